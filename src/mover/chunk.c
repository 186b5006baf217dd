#include "mover/chunk.h"

#include "layout/packed.h"
#include "support/arithmetic.h"

/* Tall enough for long runs on each rank, and wide enough to give several process columns work. */
enum { TALLNESS = 256, LEAST_HEIGHT = 16 };

chunk chunk_at(const view *host, cursor at, int64_t bytes)
{
    int64_t elements = bytes / element_size(host->type), tallest = LEAST_HEIGHT;
    while (tallest * tallest < elements * TALLNESS && 2 * tallest <= elements)
        tallest *= 2;
    int64_t height = divided_up(view_rows(*host), divided_up(view_rows(*host), tallest));
    range cols = {at.col, smaller(elements / height, view_cols(*host) - at.col)};
    range strip = view_stored_rows(view_col_panel(*host, cols));
    range rows = {strip.start + at.row, smaller(height, strip.length - at.row)};

    cursor next = {at.transfer, at.row + rows.length, at.col, at.ordinal + 1};
    if (next.row == strip.length)
        next = (cursor){at.transfer, 0, range_end(cols), next.ordinal};
    if (next.col == view_cols(*host))
        next = (cursor){at.transfer + 1};
    return (chunk){at.transfer, rows, cols, next, at.ordinal};
}

static packed_index piece_along(const dimension *d, int coordinate)
{
    axis own = axis_from(d->layout, d->window.start);
    return packed_piece(own, d->window.length, axis_place(own, coordinate));
}

share chunk_share(const view *block, int grid_row, int grid_col)
{
    grid_row = coordinate_in(&block->rows, grid_row);
    grid_col = coordinate_in(&block->cols, grid_col);
    if (grid_row < 0 || grid_col < 0)
        return (share){0};
    packed_index row = piece_along(&block->rows, grid_row), col = piece_along(&block->cols, grid_col);
    int64_t size = element_size(block->type);
    return (share){.rows = local_range(&block->rows, grid_row),
                   .cols = local_range(&block->cols, grid_col),
                   .offset = packed_offset(row, col, block->rows.window.length) * size,
                   .bytes = row.piece_length * col.piece_length * size,
                   .is_first_copy =
                       grid_row < block->rows.layout.procs && grid_col < block->cols.layout.procs};
}

view chunk_packed(const view *block, char *data)
{
    view packed = view_dense(block->type, IN_PACKED, data, view_rows(*block), view_cols(*block), 0);
    packed.rows.layout = axis_from(block->rows.layout, block->rows.window.start);
    packed.cols.layout = axis_from(block->cols.layout, block->cols.window.start);
    packed.conjugated = block->conjugated;
    return view_shaped_like(packed, *block);
}
