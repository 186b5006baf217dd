/* A merge changes each row of the vectors by itself. So each team takes a stretch of rows through all merges,
 * and only the result travels, to the teams that hold its columns.
 *
 * Vectors that deflate lie mostly at the ends of a spectrum, and leave rows of zeros at the ends of a merge's
 * factor. Large products leave those out, which saves about a third of the work on a random matrix. */
#include "engine/stedc.h"

#include "device/merge.h"
#include "matrix/columns.h"
#include "support/arithmetic.h"

/* Blocks up to this order are too many for a gemm each. Every team merges all of them. */
enum { SMALL_BLOCK = 128 };

/* Zeros are looked for in so many runs of rows. */
enum { ZERO_RUNS = 256 };

static int64_t run_of(int64_t n)
{
    return rounded_up(divided_up(n, ZERO_RUNS), CUT);
}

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

/* For each run of rows of a tile, a number that is zero only if they all are. */
typedef struct {
    int64_t run;
    double sizes[ZERO_RUNS];
} zero_pattern;

/* It is a fence, which would stall the gathers between several teams, and which only a long product repays.
 */
static bool find_zeros(pipeline *p, const tridiagonal_solution *s, int depth, view tile, zero_pattern *found)
{
    enum { CHUNKS_THAT_REPAY = 128 };
    int64_t n = view_rows(tile);
    if (s->rows.length < n ||
        tile_bytes(tile.type, n, largest_block(n, depth + 1)) <= CHUNKS_THAT_REPAY * pipeline_chunk_bytes(p))
        return false;
    found->run = run_of(n);
    view of_rows = view_row_panel(s->sizes, (range){0, found->run * ZERO_RUNS}),
         of_runs = view_row_panel(s->sizes, from_index(view_rows(of_rows)));
    pipeline_run(p, scaled_copy(ZERO, NO_VIEW, of_rows));
    fold_rows_of(p, FOLD_LARGEST, tile, view_row_panel(of_rows, all_rows(tile)));
    fold_rows_of(p, FOLD_LARGEST,
                 view_transposed(reshaped(of_rows, TYPE_D, found->run, ZERO_RUNS, found->run)), of_runs);
    return pipeline_add_up(p, of_runs, of_runs.rows, found->sizes);
}

/* It keeps at least one row, so that a product still clears its result. */
static range without_zero_ends(const zero_pattern *zeros, range rows)
{
    int64_t first = rows.start / zeros->run, last = (range_end(rows) - 1) / zeros->run;
    while (first < last && zeros->sizes[first] == 0)
        first++;
    while (first < last && zeros->sizes[last] == 0)
        last--;
    int64_t start = larger(rows.start, first * zeros->run);
    return (range){start, smaller(range_end(rows), (last + 1) * zeros->run) - start};
}

/* to = this team's rows of those columns, from its rows of the halves' vectors. */
static void merge_own_rows(pipeline *p, const tridiagonal_solution *s, int depth, int64_t first, view halves,
                           view to)
{
    int64_t n = view_rows(s->tridiagonal);
    view merged = merged_vectors(p, s, depth, (range){first, view_cols(to)});
    zero_pattern zeros;
    bool knows_zeros = find_zeros(p, s, depth, merged, &zeros);
    for (int64_t half = 0; half < INT64_C(2) << depth; half++) {
        int64_t start = block_start(n, depth + 1, half), end = block_start(n, depth + 1, half + 1),
                top = larger(start, s->rows.start);
        range own = {top - s->rows.start, smaller(end, range_end(s->rows)) - top},
              inner = {start, end - start};
        if (own.length <= 0)
            continue;
        inner = knows_zeros ? without_zero_ends(&zeros, inner) : inner;
        multiply_tiles(p, ONE, view_block(halves, own, (range){inner.start - start, inner.length}),
                       view_row_panel(merged, inner), ZERO, view_row_panel(to, own));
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
        s.sizes = new_doubles(p, real, (run_of(n) + 1) * ZERO_RUNS, 1);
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
