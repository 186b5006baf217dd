#include "matrix/columns.h"

#include "matrix/panels.h"
#include "support/arithmetic.h"

view new_matrix_like(pipeline *p, view matrix, int64_t rows, int64_t cols)
{
    return new_matrix(p, (device_layout){1, matrix.cols.layout.procs, matrix.cols.layout.block},
                      view_dense(matrix.type, IN_HOST, NULL, rows, cols, rows));
}

range rest_of_tile(view matrix, int64_t start, int64_t most)
{
    return (range){start,
                   smaller(most, axis_left_in_block(matrix.cols.layout, matrix.cols.window.start + start))};
}

void broadcast_from_holder(pipeline *p, view matrix, int64_t col, view tile)
{
    pipeline_communicate(p, BROADCAST, column_holders(matrix),
                         axis_place_of_index(matrix.cols.layout, matrix.cols.window.start + col), tile);
}

view gather_columns(pipeline *p, view part, view copy)
{
    if (!is_distributed(part))
        return part;
    copy = view_shaped_like(tile_for(part, copy), part);
    for (range cols = {0, 0}; range_end(cols) < view_cols(part);) {
        cols = rest_of_tile(part, range_end(cols), view_cols(part));
        view from = view_col_panel(part, cols), to = view_col_panel(copy, cols);
        copy_tile(p, own_tile(from), to);
        broadcast_from_holder(p, part, cols.start, view_row_panel(to, view_stored_rows(to)));
    }
    return copy;
}

view complete_hermitian(pipeline *p, view lower)
{
    if (!is_distributed(lower))
        return make_general(p, lower);
    view a = view_general(lower);
    panel_pool pool = panel_pool_open(p, a, view_rows(a));
    for (range cols = {0, tile_side(a)}; cols.start < turns_below(p, view_cols(a));
         cols.start += cols.length) {
        range beyond = from_index(range_end(cols));
        view below = view_block(a, beyond, cols), beside = view_adjoint(view_block(a, cols, beyond));
        make_general(p, own_tile(view_block(lower, cols, cols)));
        if (view_rows(below))
            pipeline_run(
                p, (task){TASK_TRANSFORM, ONE, .a = panel_for(&pool, below, beside), .c = own_part(beside)});
    }
    panel_pool_close(&pool);
    return a;
}
