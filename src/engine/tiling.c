#include "engine/tiling.h"

#include "support/arithmetic.h"

int64_t panel_width(const pipeline *p, element_type type, int64_t length, int64_t breadth)
{
    int64_t one_chunk = pipeline_chunk_bytes(p) / element_size(type) / breadth;
    return rounded_up(clamped(larger(smaller(FAST_DEPTH, length / 8), one_chunk), 1, length), CUT);
}

bool is_worth_several_teams(const pipeline *p, int64_t bytes)
{
    return bytes > 64 * pipeline_chunk_bytes(p);
}

void halve(int64_t length, range *first, range *second)
{
    *first = (range){0, rounded_up(length / 2, CUT)};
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

view tile_for(view part, view buffer, int team)
{
    return on_team(view_block(buffer, all_rows(part), all_cols(part)), team);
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

int64_t finiteness_bytes(view tile)
{
    return tile_bytes(TYPE_D, 2 * view_rows(tile) + 1, 1);
}

bool tile_is_finite(pipeline *p, view tile)
{
    int64_t room = pipeline_room(p), parts = is_complex(tile.type) ? 2 : 1, rows = parts * view_rows(tile);
    view reals = view_dense(real_type(tile.type), IN_DEVICE, tile.data ? view_corner(&tile) : NULL, rows,
                            view_cols(tile), parts * tile.ld);
    reals.array = tile.array;
    view scratch = pipeline_tile(p, view_plain(TYPE_D), rows + 1, 1);
    view by_row = view_row_panel(scratch, (range){0, rows}),
         largest = view_row_panel(scratch, (range){rows, 1});
    pipeline_run(p, map_task(FOLD_LARGEST, ONE, reals, ZERO, NO_VIEW, by_row));
    pipeline_run(p, map_task(FOLD_LARGEST, ONE, view_transposed(by_row), ZERO, NO_VIEW, largest));
    bool is_finite = isfinite(pipeline_largest(p, largest, 1));
    pipeline_release(p, room);
    return is_finite;
}
