#include "engine/reflectors.h"

#include "engine/trsm.h"
#include "matrix/matrix.h"
#include "support/arithmetic.h"

enum { NARROWEST_FAST_BLOCK = 128 };

/* With fewer blocks in a strip, uploading the reflectors again would outweigh the arithmetic. */
enum { LEAST_BLOCKS_PER_STRIP = 4 };

view copy_reflectors(pipeline *p, view stored, view buffer)
{
    view v = tile_for(stored, buffer);
    make_identity(p, view_row_panel(v, all_cols(v)));
    copy_tile(p, view_lower(stored, 1), v);
    return v;
}

void apply_block(pipeline *p, view v, view t, view products, view c)
{
    int64_t count = view_cols(c);
    view along = view_block(products, all_cols(v), (range){0, count}),
         weighted = view_block(products, all_cols(v), (range){count, count});
    multiply_tiles(p, ONE, view_adjoint(v), c, ZERO, along);
    multiply_tiles(p, ONE, t, along, ZERO, weighted);
    multiply_tiles(p, MINUS_ONE, v, weighted, ONE, c);
}

void reflect_column(pipeline *p, view column, view tau, view rest, view buffer, view products)
{
    view both = view_block(buffer, all_rows(column), (range){0, 2}),
         along = view_block(products, (range){0, 1}, all_cols(rest));
    pipeline_run(p, (task){TASK_REFLECTOR, .b = both, .c = column, .d = tau});
    multiply_tiles(p, ONE, view_adjoint(view_col_panel(both, (range){0, 1})), rest, ZERO, along);
    multiply_tiles(p, MINUS_ONE, view_col_panel(both, (range){1, 1}), along, ONE, rest);
}

reflectors reflectors_from_host(pipeline *p, view vectors, void *taus)
{
    int64_t count = view_cols(vectors);
    view column = view_dense(vectors.type, IN_HOST, taus, count, 1, count);
    column.array = MAX_OPERANDS; /* unlike any of the caller's */
    return (reflectors){vectors, move_in(p, FIRST_TEAM, column)};
}

static int64_t widest_block(int64_t count)
{
    return rounded_up(clamped(count, 1, clamped(count / 8, NARROWEST_FAST_BLOCK, FAST_DEPTH)), CUT);
}

static void take_buffers(pipeline *p, void *state, int64_t width)
{
    reflector_sweep *s = state;
    view like = on_first_team(p, s->c.type);
    int64_t rows = view_rows(s->c);
    s->width = smaller(width, view_cols(s->c));
    if (s->c.space == IN_HOST) {
        s->strip = new_tile(p, like, rows, s->width);
        s->incoming = new_tile(p, like, rows, s->depth);
    }
    s->v = new_tile(p, like, rows, s->depth);
    s->gram = new_tile(p, like, s->depth, s->depth);
    s->t = new_tile(p, like, s->depth, s->depth);
    s->products = new_tile(p, like, s->depth, 2 * s->width);
}

/* Makes the blocks shallower until a strip has room for several, and returns the strips' width. */
static int64_t fit_strips(reflector_sweep *s)
{
    for (int64_t cols = view_cols(s->c);; s->depth = rounded_up(s->depth / 2, CUT)) {
        int64_t fitting = largest_fitting(s->pipeline, take_buffers, s, cols);
        if (s->depth == CUT || fitting >= smaller(cols, LEAST_BLOCKS_PER_STRIP * s->depth))
            return fitting >= cols ? cols : larger(CUT, rounded_down(fitting, s->depth));
    }
}

reflector_sweep sweep_open(pipeline *p, view c, int64_t count)
{
    reflector_sweep s = {p, pipeline_room(p), widest_block(count), .c = c};
    take_buffers(p, &s, c.space == IN_HOST ? fit_strips(&s) : view_cols(c));
    return s;
}

void sweep_close(const reflector_sweep *s)
{
    pipeline_release(s->pipeline, s->room);
}

view sweep_strip(const reflector_sweep *s, view c, range cols)
{
    return as_tile(s->pipeline, view_col_panel(c, cols), s->strip);
}

/* With the taus on the diagonal of D, and V'V above that of U, T = inv(I + D U) D. So a tau may be zero. */
static view triangular_factor(const reflector_sweep *s, view v, view taus)
{
    pipeline *p = s->pipeline;
    view gram = view_block(s->gram, all_cols(v), all_cols(v)), t = tile_for(gram, s->t);
    multiply_tiles(p, ONE, view_adjoint(v), v, ZERO, t);
    pipeline_run(p, map_task(MAP_PRODUCT, ONE, taus, ZERO, t, gram));
    pipeline_run(p, scaled_copy(ZERO, NO_VIEW, t));
    pipeline_run(p, scaled_copy(ONE, view_transposed(taus), diagonal_of(t)));
    engine_triangular(p, TASK_TRSM, ONE, view_with_form(view_upper(gram, 0), FORM_UNIT_DIAGONAL), t);
    return t;
}

static void apply_blocks_to(const reflector_sweep *s, reflectors q, bool is_adjoint, view c,
                            int64_t identity_from)
{
    pipeline *p = s->pipeline;
    int64_t blocks = view_cols(c) && !is_trial(p) ? divided_up(view_cols(q.vectors), s->depth) : 0;
    for (int64_t i = 0; i < blocks; i++) {
        range cols = {(is_adjoint ? i : blocks - 1 - i) * s->depth, s->depth}, rows = from_index(cols.start);
        view stored = view_lower(view_block(q.vectors, rows, cols), 1);
        view v = copy_reflectors(p, as_tile(p, stored, s->incoming), s->v);
        view t = triangular_factor(s, v, view_row_panel(q.taus, (range){cols.start, view_cols(v)}));
        /* The identity's columns to the left of the block are still zero in its rows. */
        apply_block(p, v, is_adjoint ? view_adjoint(t) : t, s->products,
                    view_block(c, rows, from_index(larger(0, cols.start - identity_from))));
    }
}

#define NO_IDENTITY AXIS_UNBOUNDED

void sweep_apply(const reflector_sweep *s, reflectors q, bool is_adjoint, view c)
{
    apply_blocks_to(s, q, is_adjoint, c, NO_IDENTITY);
}

void engine_ormqr(pipeline *p, reflectors q, bool is_adjoint, view c)
{
    reflector_sweep s = sweep_open(p, c, view_cols(q.vectors));
    for (range cols = {0, s.width}; cols.start < turns_below(p, view_cols(c)); cols.start += s.width) {
        view strip = sweep_strip(&s, c, cols);
        sweep_apply(&s, q, is_adjoint, strip);
        if (c.space == IN_HOST)
            move_out(p, strip, view_col_panel(c, cols));
    }
    sweep_close(&s);
}

/* From the right, since a column of the identity needs no reflector to its right. */
void engine_orgqr(pipeline *p, reflectors q, view top, view result)
{
    reflector_sweep s = sweep_open(p, result, view_cols(q.vectors));
    for (range cols = {rounded_down(view_cols(result) - 1, s.width), s.width};
         cols.start >= 0 && !is_trial(p); cols.start -= s.width) {
        view home = view_col_panel(result, cols), strip = tile_for(home, s.strip);
        pipeline_run(p, scaled_copy(ZERO, NO_VIEW, strip));
        if (view_is_empty(top)) {
            reflectors needed = {view_col_panel(q.vectors, (range){0, range_end(cols)}), q.taus};
            pipeline_run(p, scaled_copy(ONE, NO_VIEW, diagonal_of(view_row_panel(strip, cols))));
            apply_blocks_to(&s, needed, false, strip, cols.start);
        } else {
            range beyond = from_index(larger(view_cols(top), cols.start));
            if (cols.start < view_cols(top))
                copy_tile(p, view_col_panel(top, cols), strip);
            if (beyond.start < cols.start + view_cols(strip))
                pipeline_run(p, scaled_copy(ONE, NO_VIEW,
                                            diagonal_of(view_block(view_row_panel(strip, cols),
                                                                   from_index(beyond.start - cols.start),
                                                                   from_index(beyond.start - cols.start)))));
            sweep_apply(&s, q, false, strip);
        }
        pipeline_fence(p);
        move_out(p, strip, home);
    }
    sweep_close(&s);
}
