#include "staging/chunk.h"

#include "layout/packed.h"
#include "support/arithmetic.h"

/* Tall enough for long runs on each rank, and wide enough to give several process columns work. */
enum { TALLNESS = 256, LEAST_HEIGHT = 16 };

chunking chunking_of(const view *host, int64_t bytes)
{
    if (!view_rows(*host) || !view_cols(*host))
        return (chunking){0};
    int64_t elements = bytes / element_size(host->type), tallest = LEAST_HEIGHT;
    while (tallest * tallest < elements * TALLNESS && 2 * tallest <= elements)
        tallest *= 2;
    int64_t per_strip = divided_up(view_rows(*host), tallest),
            height = divided_up(view_rows(*host), per_strip);
    return (chunking){height, elements / height, per_strip,
                      per_strip * divided_up(view_cols(*host), elements / height)};
}

chunk chunk_at(const view *host, chunking cut, int64_t number)
{
    if (number >= cut.count)
        return (chunk){0};
    int64_t col = number / cut.per_strip * cut.width, skipped = number % cut.per_strip * cut.height;
    range cols = {col, smaller(cut.width, view_cols(*host) - col)};
    range strip = view_stored_rows(view_col_panel(*host, cols));
    range rows = {strip.start + skipped, clamped(strip.length - skipped, 0, cut.height)};
    return (chunk){rows, cols, range_end(cols) == view_cols(*host) && range_end(rows) == range_end(strip)};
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
                       grid_row < block->rows.layout.procs && grid_col < block->cols.layout.procs,
                   .grid_row = grid_row,
                   .grid_col = grid_col};
}

view chunk_packed(const view *block, char *data)
{
    view packed = view_dense(block->type, IN_PACKED, data, view_rows(*block), view_cols(*block), 0);
    packed.rows.layout = axis_from(block->rows.layout, block->rows.window.start);
    packed.cols.layout = axis_from(block->cols.layout, block->cols.window.start);
    packed.conjugated = block->conjugated;
    return view_shaped_like(packed, *block);
}
