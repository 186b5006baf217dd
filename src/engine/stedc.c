/* A merge changes each row of the vectors by itself. So each team takes a stretch of rows through all merges,
 * and only the result travels, to the teams that hold its columns.
 *
 * The products ignore deflation. It would save little on a GPU, and their shapes would have to come from it.
 */
#include "engine/stedc.h"

#include "device/merge.h"
#include "matrix/columns.h"
#include "support/arithmetic.h"

/* Blocks up to this order are too many for a gemm each. Every team merges all of them. */
enum { SMALL_BLOCK = 128 };

static int64_t largest_block(int64_t n, int depth)
{
    return divided_up(n, INT64_C(1) << depth);
}

static int64_t merged_together(int64_t n)
{
    return clamped(rounded_up(n / 16, SMALL_BLOCK), SMALL_BLOCK, INT64_C(2) * FAST_DEPTH);
}

static int64_t stretch_of(view z)
{
    return rounded_up(divided_up(view_rows(z), column_holders(z).size), CUT);
}

static range rows_of_team(view z, int team)
{
    int64_t start = team * stretch_of(z);
    return (range){start, clamped(view_rows(z) - start, 0, stretch_of(z))};
}

/* Its memory first holds a team's rows of the vectors of the even depths. */
int64_t stedc_least_columns(view a)
{
    int64_t n = view_rows(a),
            own = divided_up(stretch_of(a) * rounded_up(largest_block(n, 2), CUT), rounded_up(n, CUT));
    return axis_global_index(a.cols.layout, own - 1, 0) + 1;
}

/* The columns of the result that are formed at a time, and how many such panels can be under way. */
static int64_t panel_of(view z)
{
    return is_distributed(z) ? tile_side(z) : merged_together(view_rows(z));
}

static int panels_under_way(view z)
{
    return is_distributed(z) ? 2 : 1;
}

static view real_like(view z)
{
    return (view){real_type(z.type), .is_elsewhere = z.is_elsewhere};
}

/* Some columns of each block's vectors at this depth, in terms of those of its halves. */
static view merged_vectors(pipeline *p, const tridiagonal_solution *s, int depth, range cols)
{
    view merged = view_col_panel(s->merged, (range){0, cols.length});
    pipeline_run(p, (task){TASK_MERGE_VECTORS, .c = merged, .d = s->merge, .first = (int)cols.start,
                           .depth = depth, .vectors = s->vectors});
    return merged;
}

/* to = this team's rows of those columns, from its rows of the halves' vectors. */
static void merge_own_rows(pipeline *p, const tridiagonal_solution *s, int depth, int64_t first, view halves,
                           view to)
{
    int64_t n = view_rows(s->tridiagonal);
    view merged = merged_vectors(p, s, depth, (range){first, view_cols(to)});
    for (int64_t half = 0; half < INT64_C(2) << depth; half++) {
        int64_t start = block_start(n, depth + 1, half), end = block_start(n, depth + 1, half + 1),
                top = larger(start, s->rows.start);
        range own = {top - s->rows.start, smaller(end, range_end(s->rows)) - top};
        if (own.length > 0)
            multiply_tiles(p, ONE, view_block(halves, own, (range){0, end - start}),
                           view_row_panel(merged, (range){start, end - start}), ZERO,
                           view_row_panel(to, own));
    }
}

static int64_t small_width(int64_t n)
{
    return smaller(SMALL_BLOCK, largest_block(n, 1));
}

static view small_vectors(const tridiagonal_solution *s, int depth)
{
    int64_t n = view_rows(s->tridiagonal), width = small_width(n);
    return view_col_panel(tile_in(s->products, s->halves, n, 2 * width), (range){depth % 2 * width, width});
}

/* `to` gets this team's rows once no further merge is small. */
static void merge_small_blocks(pipeline *p, const tridiagonal_solution *s, int depth, view to)
{
    int64_t n = view_rows(s->tridiagonal);
    view all = view_col_panel(small_vectors(s, depth), all_cols(to));
    if (depth == leaf_depth(n))
        pipeline_run(p, scaled_copy(ONE, NO_VIEW, all));
    else
        pipeline_run(p, (task){TASK_MERGE_PRODUCT, .a = small_vectors(s, depth + 1),
                               .b = merged_vectors(p, s, depth, all_cols(to)), .c = all, .depth = depth});
    if (depth == 1 || largest_block(n, depth - 1) > SMALL_BLOCK)
        copy_tile(p, view_row_panel(all, s->rows), to);
}

tridiagonal_solution find_tridiagonal_values(pipeline *p, view tridiagonal, vector_kind vectors, view z)
{
    int64_t n = view_rows(tridiagonal);
    view real = real_like(z);
    tridiagonal_solution s = {tridiagonal, new_column(p, z, merge_state_bytes(n)), vectors,
                              rows_of_team(z, z.cols.coordinate)};
    if (view_cols(z)) {
        s.halves = new_tile(p, real, stretch_of(z), largest_block(n, 1));
        s.merged = new_tile(p, real, n, larger(merged_together(n), panel_of(z)));
        s.products =
            pipeline_take(p, larger(tile_bytes(real.type, n, 2 * small_width(n)),
                                    tile_bytes(real.type, stretch_of(z),
                                               panel_of(z) * panels_under_way(z) * column_holders(z).size)));
    }
    const view by_parity[] = {tile_in(z, real, stretch_of(z), largest_block(n, 2)), s.halves};
    for (int depth = leaf_depth(n); depth >= 0 && !is_trial(p); depth--) {
        pipeline_run(p,
                     (task){TASK_MERGE, .c = tridiagonal, .d = s.merge, .depth = depth, .vectors = vectors});
        if (!view_cols(z) || !depth)
            continue;
        view to =
            view_block(by_parity[depth % 2], (range){0, s.rows.length}, (range){0, largest_block(n, depth)});
        if (view_cols(to) <= SMALL_BLOCK)
            merge_small_blocks(p, &s, depth, to);
        else
            for (range cols = {0, merged_together(n)}; cols.start < view_cols(to); cols.start += cols.length)
                merge_own_rows(p, &s, depth, cols.start, by_parity[1 - depth % 2], view_col_panel(to, cols));
    }
    return s;
}

void form_tridiagonal_vectors(pipeline *p, const tridiagonal_solution *s, range wanted, view phases, view z)
{
    if (view_rows(z) == 1) {
        pipeline_run(p, scaled_copy(ONE, phases, z));
        return;
    }
    int64_t teams = column_holders(z).size, width = panel_of(z);
    view all = tile_in(s->products, real_like(z), stretch_of(z), width * panels_under_way(z) * teams);
    for (int64_t start = 0; start < turns_below(p, wanted.length); start += width) {
        view to = view_col_panel(z, (range){start, width});
        int64_t count = view_cols(to);
        view pieces =
            view_col_panel(all, (range){start / width % panels_under_way(z) * width * teams, count * teams});
        merge_own_rows(p, s, 0, wanted.start + start, s->halves,
                       view_col_panel(pieces, (range){z.cols.coordinate * count, count}));
        pipeline_communicate(p, ALL_GATHER, column_holders(z), 0, pieces);
        for (int team = 0; team < teams; team++) {
            range rows = rows_of_team(z, team);
            pipeline_run(p,
                         map_task(MAP_PRODUCT, ONE,
                                  view_block(pieces, (range){0, rows.length}, (range){team * count, count}),
                                  ZERO, view_row_panel(phases, rows), view_row_panel(own_part(to), rows)));
        }
    }
}
