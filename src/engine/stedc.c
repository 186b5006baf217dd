/* The products ignore deflation. It would save little on a GPU, and their shapes would have to come from it.
 */
#include "engine/stedc.h"

#include "device/merge.h"
#include "matrix/tiling.h"
#include "support/arithmetic.h"

/* Blocks up to this order are too many for a gemm each. */
enum { SMALL_BLOCK = 128 };

static int64_t largest_block(int64_t n, int depth)
{
    return divided_up(n, INT64_C(1) << depth);
}

static int64_t merged_together(int64_t n)
{
    return clamped(rounded_up(n / 16, SMALL_BLOCK), SMALL_BLOCK, INT64_C(2) * FAST_DEPTH);
}

int64_t stedc_least_columns(int64_t n)
{
    return largest_block(n, 2);
}

/* to = some columns of the vectors of each block at this depth, from those of its halves. */
static void merge_vectors(pipeline *p, const tridiagonal_solution *s, int depth, int64_t first, view halves,
                          view to)
{
    int64_t n = view_rows(to);
    view merged = tile_for(to, s->merged);
    pipeline_run(p,
                 (task){TASK_MERGE_VECTORS, .c = merged, .d = s->merge, .first = (int)first, .depth = depth});
    if (largest_block(n, depth) <= SMALL_BLOCK) {
        pipeline_run(p, (task){TASK_MERGE_PRODUCT, .a = halves, .b = merged, .c = to, .depth = depth});
        return;
    }
    for (int64_t half = 0; half < INT64_C(2) << depth; half++) {
        int start = block_start(n, depth + 1, half);
        range rows = {start, block_start(n, depth + 1, half + 1) - start};
        multiply_tiles(p, ONE, view_block(halves, rows, (range){0, rows.length}),
                       view_row_panel(merged, rows), ZERO, view_row_panel(to, rows));
    }
}

tridiagonal_solution find_tridiagonal_values(pipeline *p, view tridiagonal, view z)
{
    int64_t n = view_rows(tridiagonal);
    view real = {real_type(z.type), .is_elsewhere = z.is_elsewhere};
    tridiagonal_solution s = {tridiagonal, new_column(p, z, merge_state_bytes(n))};
    if (view_cols(z)) {
        s.halves = new_tile(p, real, n, largest_block(n, 1));
        s.merged = new_tile(p, real, n, merged_together(n));
        s.product = new_tile(p, real, n, merged_together(n));
    }
    const view by_parity[] = {tile_in(z, real, n, stedc_least_columns(n)), s.halves};
    for (int leaves = leaf_depth(n), depth = leaves; depth >= 0 && !is_trial(p); depth--) {
        pipeline_run(p, (task){TASK_MERGE, .c = tridiagonal, .d = s.merge, .depth = depth});
        if (!view_cols(z) || !depth)
            continue;
        view to = view_col_panel(by_parity[depth % 2], (range){0, largest_block(n, depth)});
        if (depth == leaves)
            pipeline_run(p, scaled_copy(ONE, NO_VIEW, to));
        for (range cols = {0, merged_together(n)}; depth < leaves && cols.start < view_cols(to);
             cols.start += cols.length)
            merge_vectors(p, &s, depth, cols.start, by_parity[1 - depth % 2], view_col_panel(to, cols));
    }
    return s;
}

void form_tridiagonal_vectors(pipeline *p, const tridiagonal_solution *s, range wanted, view phases, view z)
{
    if (view_rows(z) == 1) {
        pipeline_run(p, scaled_copy(ONE, NO_VIEW, z));
        return;
    }
    for (range cols = {0, view_cols(s->product)}; cols.start < wanted.length; cols.start += cols.length) {
        view to = view_col_panel(z, cols), product = tile_for(to, s->product);
        merge_vectors(p, s, 0, wanted.start + cols.start, s->halves, product);
        pipeline_run(p, map_task(MAP_PRODUCT, ONE, product, ZERO, phases, to));
    }
}
