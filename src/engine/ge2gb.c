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
    view taus;         /* a row; their inverses for panels of BAND */
    int64_t first_row; /* of the first panel */
} reduced_side;

typedef struct {
    int64_t width; /* of a panel: BAND or 1 */
    int64_t depth; /* the most columns that gather */
    range gathered;
    view along, panel, exchange;
} reduction_scratch;

/* The changes of single reflectors are made in two turns, first those from the left, as in ScaLAPACK. A large
 * element of a graded matrix can then cancel before it swallows a small one. */
static int turns_of(const reduction_scratch *s)
{
    return s->width == 1 ? SIDES : 1;
}

static view gathered_rows(const reduction_scratch *s, view factor, range rows, int turn)
{
    int turns = turns_of(s);
    view rest = view_col_panel(view_block(factor, rows, s->gathered),
                               from_index((s->gathered.start + s->depth + turn) % turns));
    return reshaped(rest, rest.type, view_rows(rest), divided_up(view_cols(rest), turns), turns * rest.ld);
}

static void make_changes(pipeline *p, const reduced_side *x, const reduction_scratch *s, range rows,
                         range cols)
{
    for (int turn = 0; turn < turns_of(s); turn++)
        multiply_tiles(p, MINUS_ONE, gathered_rows(s, x->own, rows, turn),
                       view_adjoint(gathered_rows(s, x->other, cols, turn)), ONE,
                       view_block(x->a, rows, cols));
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

/* Changing such a matrix at once takes less time than the further tasks for gathered changes. */
static bool is_small(const pipeline *p, view rest)
{
    return view_rows(rest) * view_cols(rest) * element_size(rest.type) <= 12 * pipeline_chunk_bytes(p);
}

static void reduce_panel(pipeline *p, const reduced_side *x, reduction_scratch *s, int64_t start)
{
    range cols = {start, s->width}, rows = from_index(start + x->first_row),
          beyond = from_index(range_end(cols)), next = {s->gathered.start - s->width, s->width};
    if (rows.start >= view_rows(x->a))
        return;
    view panel = view_block(x->a, rows, cols), taus = view_col_panel(x->taus, cols),
         both = view_block(x->own, rows, (range){next.start - s->width, 2 * s->width}),
         y = view_col_panel(both, (range){0, s->width}), product = view_block(x->other, beyond, next);
    make_changes(p, x, s, rows, cols);
    if (s->width == BAND)
        factor_panel(p, s, panel, both, taus);
    else
        pipeline_run(p, (task){TASK_REFLECTOR, .b = both, .c = panel, .d = taus});
    multiply_tiles(p, ONE, view_adjoint(view_block(x->a, rows, beyond)), y, ZERO, product);
    for (int turn = 0; turn < turns_of(s); turn++) {
        view own = gathered_rows(s, x->own, rows, turn), along = view_row_panel(s->along, all_cols(own));
        multiply_tiles(p, ONE, view_adjoint(own), y, ZERO, along);
        multiply_tiles(p, MINUS_ONE, gathered_rows(s, x->other, beyond, turn), along, ONE, product);
    }
    s->gathered = (range){next.start, s->gathered.length + s->width};
    if (s->gathered.length == s->depth || (s->width == 1 && is_small(p, view_block(x->a, rows, beyond)))) {
        make_changes(p, x, s, rows, beyond);
        s->gathered = (range){range_end(s->gathered), 0};
    }
}

static void reduce(pipeline *p, view a, int64_t width, int64_t depth, view left_taus, view right_taus)
{
    int64_t room = pipeline_room(p);
    view left = new_tile(p, a, view_rows(a), width + depth),
         right = new_tile(p, a, view_cols(a), width + depth);
    const reduced_side columns = {a, left, right, left_taus, 0},
                       rows = {view_adjoint(a), right, left, right_taus, width};
    reduction_scratch s = {width, depth, {width + depth, 0}, new_tile(p, a, depth, width)};
    if (width == BAND) {
        s.panel = new_tile(p, a, view_rows(a), BAND);
        s.exchange = new_column(p, a, panel_scratch_bytes(a.type));
    }
    for (int64_t start = 0; start < turns_below(p, view_cols(a)); start += width) {
        reduce_panel(p, &columns, &s, start);
        reduce_panel(p, &rows, &s, start);
    }
    pipeline_release(p, room);
}

void reduce_to_upper_band(pipeline *p, view a, const bool wants_vectors[SIDES], panel_reflectors made[SIDES])
{
    made[LEFT_SIDE] = new_panel_reflectors(p, a, 0, wants_vectors[LEFT_SIDE]);
    made[RIGHT_SIDE] = new_panel_reflectors(p, view_adjoint(a), BAND, wants_vectors[RIGHT_SIDE]);
    reduce(p, a, BAND, reflector_block_width(a) / 2, made[LEFT_SIDE].inverse_taus,
           made[RIGHT_SIDE].inverse_taus);
}

void reduce_to_bidiagonal(pipeline *p, view a, bool gathers, reflectors made[SIDES])
{
    int64_t n = view_cols(a);
    made[LEFT_SIDE] = (reflectors){a, new_tile(p, a, n, 1)};
    made[RIGHT_SIDE] =
        (reflectors){view_adjoint(view_block(a, (range){0, n - 1}, from_index(1))), new_tile(p, a, n, 1)};
    /* The factors stay small beside a thin matrix. */
    reduce(p, a, 1, gathers ? SIDES * clamped(n / 16, 1, BAND) : 1, view_transposed(made[LEFT_SIDE].taus),
           view_transposed(made[RIGHT_SIDE].taus));
}
