/* Products whose operands are all on the device. */
#include "engine/product_jobs.h"

#include "engine/tiling.h"
#include "support/arithmetic.h"

enum { DIAGONAL_SIDE = FAST_DEPTH / 2 };

static void multiply_block(pipeline *p, const product *x, range rows, range cols, scalar beta, view target)
{
    for (int t = 0; t < x->count; t++)
        multiply_tiles(p, x->terms[t].alpha, view_row_panel(x->terms[t].a, rows),
                       view_col_panel(x->terms[t].b, cols), t ? ONE : beta, target);
}

int64_t in_place_product_bytes(const product *x)
{
    int64_t side = is_triangle(x->c) ? smaller(DIAGONAL_SIDE, view_rows(x->c)) : 1;
    return is_symmetric(x->terms[0].a) ? 0 : tile_bytes(x->c.type, side, side);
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

static void update_callers_triangle(pipeline *p, const product *x)
{
    int64_t side = smaller(DIAGONAL_SIDE, rounded_up(view_rows(x->c), CUT));
    while (tile_bytes(x->c.type, side, side) > pipeline_room(p))
        side = rounded_up(side / 2, CUT);
    update_by_panels(p, x, all_rows(x->c), FAST_DEPTH, pipeline_tile(p, x->c, side, side));
}

void multiply_resident(pipeline *p, const product *x)
{
    if (is_triangle(x->c) && x->c.operand) {
        update_callers_triangle(p, x);
        return;
    }
    if (is_symmetric(x->terms[0].a))
        mirror_tile(p, x->terms[0].a, all_cols(x->terms[0].a));
    /* A triangular tile goes by column panels, whose corners above the diagonal are scratch. */
    int64_t width = is_triangle(x->c) ? FAST_DEPTH : view_cols(x->c);
    for (range cols = {0, width}; cols.start < view_cols(x->c); cols.start += width) {
        range rows = view_stored_rows(view_col_panel(x->c, cols));
        multiply_block(p, x, rows, cols, x->beta, view_block(x->c, rows, cols));
    }
    clean_diagonal(p, x->c);
}
