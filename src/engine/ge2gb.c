/* A panel of columns and a panel of rows are factored in turn. The second is the first on the adjoint.
 *
 * A panel's reflectors I - V T V' change the rest of the matrix by -V (A' V T)'. Several panels' changes
 * gather as the columns of two factors, and are then made at once. They gather from the last column to the
 * first, so that the panel's task can put V in its place, and V T into the room before it. */
#include "engine/ge2gb.h"

#include "matrix/tiling.h"
#include "support/arithmetic.h"

/* The matrix or its adjoint is a - own other', in the gathered columns of those two. */
typedef struct {
    view a, own, other;
    view inverse_taus;
    int64_t first_row; /* of the first panel */
} reduced_side;

typedef struct {
    range gathered;
    view along, panel, exchange;
} reduction_scratch;

static view gathered_rows(const reduction_scratch *s, view factor, range rows)
{
    return view_block(factor, rows, s->gathered);
}

static void make_changes(pipeline *p, const reduced_side *x, const reduction_scratch *s, range rows,
                         range cols)
{
    multiply_tiles(p, MINUS_ONE, gathered_rows(s, x->own, rows),
                   view_adjoint(gathered_rows(s, x->other, cols)), ONE, view_block(x->a, rows, cols));
}

/* The task takes only BAND columns that lie as columns. */
static void factor_panel(pipeline *p, const reduction_scratch *s, view home, view both, view inverse_taus)
{
    bool is_narrow = view_cols(home) < BAND, is_copied = home.transposed || is_narrow;
    view panel = is_copied ? view_row_panel(s->panel, all_rows(home)) : home;
    if (is_narrow)
        pipeline_run(p, scaled_copy(ZERO, NO_VIEW, panel));
    if (is_copied)
        copy_tile(p, home, tile_for(home, panel));
    pipeline_run(p, (task){TASK_PANEL_QR, .b = both, .c = panel, .d = inverse_taus, .scratch = s->exchange});
    if (is_copied)
        copy_tile(p, tile_for(home, panel), home);
}

static void reduce_panel(pipeline *p, const reduced_side *x, reduction_scratch *s, int64_t start)
{
    range cols = {start, BAND}, rows = from_index(start + x->first_row), beyond = from_index(start + BAND),
          next = {s->gathered.start - BAND, BAND};
    if (rows.start >= view_rows(x->a))
        return;
    view both = view_block(x->own, rows, (range){next.start - BAND, INT64_C(2) * BAND}),
         y = view_col_panel(both, (range){0, BAND}), product = view_block(x->other, beyond, next),
         along = view_row_panel(s->along, (range){0, s->gathered.length});
    make_changes(p, x, s, rows, cols);
    factor_panel(p, s, view_block(x->a, rows, cols), both, view_col_panel(x->inverse_taus, cols));
    multiply_tiles(p, ONE, view_adjoint(view_block(x->a, rows, beyond)), y, ZERO, product);
    multiply_tiles(p, ONE, view_adjoint(gathered_rows(s, x->own, rows)), y, ZERO, along);
    multiply_tiles(p, MINUS_ONE, gathered_rows(s, x->other, beyond), along, ONE, product);
    s->gathered = (range){next.start, s->gathered.length + BAND};
    if (s->gathered.start == BAND) {
        make_changes(p, x, s, rows, beyond);
        s->gathered = (range){range_end(s->gathered), 0};
    }
}

void reduce_to_upper_band(pipeline *p, view a, const bool wants_vectors[SIDES], panel_reflectors made[SIDES])
{
    int64_t n = view_rows(a), depth = reflector_block_width(a) / 2;
    made[LEFT_SIDE] = new_panel_reflectors(p, a, 0, wants_vectors[LEFT_SIDE]);
    made[RIGHT_SIDE] = new_panel_reflectors(p, view_adjoint(a), BAND, wants_vectors[RIGHT_SIDE]);
    int64_t room = pipeline_room(p);
    view left = new_tile(p, a, n, BAND + depth), right = new_tile(p, a, n, BAND + depth);
    const reduced_side columns = {a, left, right, made[LEFT_SIDE].inverse_taus, 0},
                       rows = {view_adjoint(a), right, left, made[RIGHT_SIDE].inverse_taus, BAND};
    reduction_scratch s = {{BAND + depth, 0}, new_tile(p, a, depth, BAND)};
    s.panel = new_tile(p, a, n, BAND);
    s.exchange = new_column(p, a, panel_scratch_bytes(a.type));
    for (int64_t start = 0; start < turns_below(p, n); start += BAND) {
        reduce_panel(p, &columns, &s, start);
        reduce_panel(p, &rows, &s, start);
    }
    pipeline_release(p, room);
}
