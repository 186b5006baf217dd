#include "matrix/tiling.h"

#include "support/arithmetic.h"

/* Keeps columns aligned for cuBLAS's widest loads, and every tile on a 256-byte boundary. */
int64_t tile_bytes(element_type type, int64_t rows, int64_t cols)
{
    return rounded_up(rows, CUT) * rounded_up(cols, CUT) * element_size(type);
}

view tile_in(view memory, view like, int64_t rows, int64_t cols)
{
    int64_t height = like.transposed ? cols : rows, width = like.transposed ? rows : cols;
    view tile = view_dense(like.type, IN_DEVICE, memory.data, height, width, rounded_up(height, CUT));
    tile.array = memory.array;
    tile.is_elsewhere = like.is_elsewhere;
    tile.transposed = like.transposed;
    tile.conjugated = like.conjugated;
    return tile;
}

view new_tile(pipeline *p, view like, int64_t rows, int64_t cols)
{
    return tile_in(pipeline_take(p, tile_bytes(like.type, rows, cols)), like, rows, cols);
}

view on_first_team(const pipeline *p, element_type type)
{
    return (view){type, .is_elsewhere = pipeline_team(p) != 0};
}

view new_column(pipeline *p, view beside, int64_t bytes)
{
    return tile_in(pipeline_take(p, rounded_up(bytes, tile_bytes(TYPE_I, CUT, CUT))),
                   (view){TYPE_I, .is_elsewhere = beside.is_elsewhere}, divided_up(bytes, sizeof(int)), 1);
}

int64_t panel_width(const pipeline *p, element_type type, int64_t length, int64_t breadth)
{
    int64_t one_chunk = pipeline_chunk_bytes(p) / element_size(type) / breadth;
    return rounded_up(clamped(larger(smaller(FAST_DEPTH, length / 8), one_chunk), 1, length), CUT);
}

bool is_worth_several_teams(const pipeline *p, int64_t bytes)
{
    return bytes > 128 * pipeline_chunk_bytes(p);
}

void halve(int64_t length, int64_t grain, range *first, range *second)
{
    *first = (range){0, rounded_up(length / 2, grain)};
    *second = (range){first->length, length - first->length};
}

int64_t square_count(view v, int64_t side)
{
    return divided_up(view_rows(v), side) * divided_up(view_cols(v), side);
}

view square_number(view v, int64_t side, int64_t number)
{
    int64_t down = larger(1, divided_up(view_rows(v), side));
    return view_block(v, (range){number % down * side, side}, (range){number / down * side, side});
}

view tile_for(view part, view buffer)
{
    return view_block(buffer, all_rows(part), all_cols(part));
}

void multiply_tiles(pipeline *p, scalar alpha, view a, view b, scalar beta, view c)
{
    if (view_cols(a))
        pipeline_run(p, (task){TASK_GEMM, alpha, beta, a, b, c});
}

void copy_tile(pipeline *p, view from, view to)
{
    range rows = view_stored_rows(from), cols = view_stored_cols(from);
    pipeline_run(
        p, (task){TASK_TRANSFORM, ONE, .a = view_block(from, rows, cols), .c = view_block(to, rows, cols)});
}

void clean_diagonal(pipeline *p, view lower)
{
    if (is_complex(lower.type) && lower.form == FORM_HERMITIAN)
        copy_tile(p, view_upper(lower, 0), view_general(lower));
}

view implied_upper(view lower)
{
    return view_with_form(view_mirrored(view_lower(lower, 1)), FORM_PLAIN);
}

void mirror_tile(pipeline *p, view lower, range cols)
{
    copy_tile(p, view_col_panel(implied_upper(lower), cols), view_col_panel(view_general(lower), cols));
}

view make_general(pipeline *p, view lower)
{
    clean_diagonal(p, lower);
    mirror_tile(p, lower, all_cols(lower));
    return view_general(lower);
}

view reshaped(view tile, element_type type, int64_t rows, int64_t cols, int64_t ld)
{
    view other = view_dense(type, IN_DEVICE, operand_data(&tile), rows, cols, ld);
    other.array = tile.array;
    other.is_elsewhere = tile.is_elsewhere;
    return other;
}

view diagonal_of(view tile)
{
    return reshaped(tile, tile.type, 1, view_cols(tile), tile.ld + 1);
}

void make_identity(pipeline *p, view square)
{
    pipeline_run(p, scaled_copy(ZERO, NO_VIEW, square));
    pipeline_run(p, scaled_copy(ONE, NO_VIEW, diagonal_of(square)));
}

/* The real and imaginary parts of a column-major tile, in turn down each column. */
static view reals_of(view tile)
{
    int64_t parts = is_complex(tile.type) ? 2 : 1;
    return reshaped(tile, real_type(tile.type), parts * view_rows(tile), view_cols(tile), parts * tile.ld);
}

view new_doubles(pipeline *p, view beside, int64_t rows, int64_t cols)
{
    return new_tile(p, (view){TYPE_D, .is_elsewhere = beside.is_elsewhere}, rows, cols);
}

void fold_rows_of(pipeline *p, formula how, view a, view column)
{
    pipeline_run(p, map_task(how, ONE, a, ZERO, NO_VIEW, column));
}

double tile_largest(pipeline *p, view tile)
{
    int64_t room = pipeline_room(p), rows = view_rows(reals_of(tile));
    view scratch = new_doubles(p, tile, rows + 1, 1);
    view by_row = view_row_panel(scratch, (range){0, rows}),
         largest = view_row_panel(scratch, (range){rows, 1});
    fold_rows_of(p, FOLD_LARGEST, reals_of(tile), by_row);
    fold_rows_of(p, FOLD_LARGEST, view_transposed(by_row), largest);
    double result;
    pipeline_largest(p, largest, &result);
    pipeline_release(p, room);
    return result;
}
