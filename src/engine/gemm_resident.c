/* Products whose operands are all on the device. */
#include "engine/gemm_jobs.h"

#include "matrix/panels.h"
#include "support/arithmetic.h"

enum { DIAGONAL_SIDE = FAST_DEPTH / 2 };

static void multiply_block(pipeline *p, const product *x, range rows, range cols, scalar beta, view target)
{
    for (int t = 0; t < x->count; t++)
        multiply_tiles(p, x->terms[t].alpha, view_row_panel(x->terms[t].a, rows),
                       view_col_panel(x->terms[t].b, cols), t ? ONE : beta, target);
}

view completed_copy(pipeline *p, view triangle)
{
    view lower = view_is_lower(triangle) ? triangle : view_mirrored(triangle),
         whole = new_tile(p, view_plain(lower.type), view_rows(lower), view_cols(lower));
    copy_tile(p, lower, whole);
    copy_tile(p, implied_upper(lower), whole);
    return whole;
}

/* The caller's other triangle is no scratch, so a block on the diagonal is made aside and then added in. Half
 * of that work is wasted, so the blocks are narrower than the panels. */
static void update_by_panels(pipeline *p, const product *x, range span, int64_t width, view aside)
{
    for (int64_t start = span.start; start < range_end(span); start += width) {
        range cols = {start, smaller(width, range_end(span) - start)};
        range beside = view_is_lower(x->c) ? (range){range_end(cols), range_end(span) - range_end(cols)}
                                           : (range){span.start, start - span.start};
        multiply_block(p, x, beside, cols, x->beta, view_block(x->c, beside, cols));
        if (cols.length > view_rows(aside)) {
            update_by_panels(p, x, cols, view_rows(aside), aside);
            continue;
        }
        view diagonal = view_block(x->c, cols, cols),
             sum = view_block(aside, all_rows(diagonal), all_cols(diagonal));
        multiply_block(p, x, cols, cols, ZERO, sum);
        pipeline_run(
            p, (task){TASK_TRANSFORM, ONE, x->beta, .a = view_shaped_like(sum, diagonal), .c = diagonal});
    }
}

static void take_square(pipeline *p, void *tile, int64_t side)
{
    *(view *)tile = new_tile(p, *(view *)tile, side, side);
}

static void update_callers_triangle(pipeline *p, const product *x)
{
    view aside = x->c;
    take_square(p, &aside, fitting_or_least(p, take_square, &aside, smaller(DIAGONAL_SIDE, view_rows(x->c))));
    if (!is_trial(p))
        update_by_panels(p, x, all_rows(x->c), FAST_DEPTH, aside);
}

/* Completes a symmetric or Hermitian matrix from its lower triangle. */
static void mirror(panel_pool *pool, view lower)
{
    int64_t side = is_distributed(lower) ? tile_side(lower) : view_cols(lower);
    for (range cols = {0, side}; cols.start < turns_below(pool->pipeline, view_cols(lower));
         cols.start += side) {
        range above = {0, cols.start};
        copy_tile(pool->pipeline, panel_for(pool, view_block(implied_upper(lower), above, cols), lower),
                  own_part(view_block(lower, above, cols)));
        mirror_tile(pool->pipeline, own_tile(view_block(lower, cols, cols)), (range){0, side});
    }
}

/* The result stays where it is, and the factors come to it a panel at a time. */
void multiply_resident(pipeline *p, const product *x)
{
    view c = x->c;
    if (is_triangle(c) && c.operand) {
        update_callers_triangle(p, x);
        return;
    }
    if (c.operand) {
        const term *t = x->terms;
        multiply_tiles(p, t->alpha, is_symmetric(t->a) ? completed_copy(p, t->a) : t->a, t->b, x->beta, c);
        return;
    }
    int64_t depth = view_cols(x->terms[0].a), step = is_distributed(c) ? tile_side(c) : depth;
    panel_pool pool = panel_pool_open(p, c, larger(view_rows(c), view_cols(c)));
    if (is_symmetric(x->terms[0].a))
        mirror(&pool, x->terms[0].a);
    for (range k = {0, step}; k.start < turns_below(p, depth); k.start += step)
        for (const term *t = x->terms; t < x->terms + x->count; t++) {
            view a = panel_for(&pool, view_col_panel(t->a, k), c);
            view b = panel_for(&pool, view_transposed(view_row_panel(t->b, k)), view_transposed(c));
            update_own_part(
                p, LANE_COMPUTE,
                &(panel_update){t->alpha, a, view_transposed(b), k.start || t > x->terms ? ONE : x->beta, c},
                all_rows(c), all_cols(c));
        }
    step = is_distributed(c) ? step : view_cols(c);
    for (range k = {0, step}; k.start < view_cols(c); k.start += step)
        clean_diagonal(p, own_tile(view_block(c, k, k)));
    panel_pool_close(&pool);
}
