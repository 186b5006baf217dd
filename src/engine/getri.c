/* Solves X L = inv(U) as LAPACK does, but on the transpose: there U is a lower triangle, and the pivots swap
 * rows. Each block of rows needs all below it, which pass through the device if the matrix is on the host. */
#include "engine/lu.h"

#include "engine/trsm.h"
#include "engine/trtri.h"
#include "matrix/matrix.h"
#include "support/arithmetic.h"

/* In passes, the device holds a block twice, and two slabs that are so many times thinner. */
enum { SLABS_PER_BLOCK = 4 };

static int64_t inverted_together(int64_t n)
{
    return smaller(rounded_up(divided_up(n, 4), CUT), FAST_DEPTH);
}

typedef struct {
    view x, l, block, slabs[2];
} buffers;

static void take_buffers(pipeline *p, void *state, int64_t height)
{
    buffers *b = state;
    view like = on_first_team(p, b->x.type);
    int64_t n = view_cols(b->x);
    b->l = new_tile(p, like, height, n);
    if (b->x.space == IN_DEVICE)
        return;
    b->block = new_tile(p, like, height, n);
    for (int i = 0; i < 2; i++)
        b->slabs[i] = new_tile(p, like, rounded_up(height / SLABS_PER_BLOCK, CUT), n);
}

/* solved -= beside below */
static void subtract_rows_below(pipeline *p, const buffers *b, view beside, view below, view solved)
{
    int64_t height = below.space == IN_HOST ? view_rows(b->slabs[0]) : AXIS_UNBOUNDED;
    int turn = 0;
    for (range rows = {0, height}; rows.start < view_rows(below); rows.start += height)
        multiply_tiles(p, MINUS_ONE, view_col_panel(beside, rows),
                       as_tile(p, view_row_panel(below, rows), b->slabs[turn++ % 2]), ONE, solved);
}

static void solve_block(pipeline *p, const buffers *b, view x, range rows)
{
    view solved = as_tile(p, view_row_panel(x, rows), b->block),
         stored = view_col_panel(solved, from_index(rows.start)), l = tile_for(stored, b->l);
    copy_tile(p, stored, l);
    pipeline_run(p, (task){TASK_TRANSFORM, ZERO, .a = view_upper(l, 1), .c = stored});
    subtract_rows_below(p, b, view_col_panel(l, from_index(rows.length)),
                        view_row_panel(x, from_index(range_end(rows))), solved);
    engine_triangular(p, TASK_TRSM, ONE,
                      view_with_form(view_upper(view_col_panel(l, all_rows(l)), 0), FORM_UNIT_DIAGONAL),
                      solved);
    if (x.space == IN_HOST) {
        move_out(p, solved, view_row_panel(x, rows));
        pipeline_fence(p);
    }
}

static void invert(pipeline *p, view x, pivots pivots)
{
    engine_trtri(p, view_lower(x, 0), true);
    buffers b = {x};
    int64_t n = view_rows(x), room = pipeline_room(p),
            height = x.space == IN_DEVICE ? inverted_together(n) : fitting_or_least(p, take_buffers, &b, n);
    take_buffers(p, &b, height);
    for (range rows = {rounded_down(n - 1, height), height}; rows.start >= 0 && !is_trial(p);
         rows.start -= height)
        solve_block(p, &b, x, rows);
    pipeline_release(p, room);
    swap_rows(p, x, pivots, n, true);
}

void engine_getri(pipeline *p, view factors, pivots pivots)
{
    view x = move_in(p, FIRST_TEAM, view_transposed(factors));
    invert(p, x, pivots);
    move_out(p, x, view_transposed(factors));
}

void engine_getri_in_passes(pipeline *p, view factors, pivots pivots)
{
    pipeline_note_method(p, IN_PASSES_METHOD);
    invert(p, view_transposed(factors), pivots);
}
