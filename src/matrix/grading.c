#include "matrix/grading.h"

#include "matrix/matrix.h"

static bool sum_row_squares(pipeline *p, view a, double factor, view weights, view own, double *sums)
{
    pipeline_run(p, map_task(FOLD_SQUARES, (scalar){factor, 0}, own_part(a), ZERO, weights, own));
    return pipeline_add_up(p, own, a.rows, sums);
}

/* In a wider type, since the total is compared to a few roundings. */
static double total_of(const double *terms, int64_t count)
{
    long double total = 0;
    for (int64_t i = 0; i < count; i++)
        total += terms[i];
    return (double)total;
}

double sum_of_squares(pipeline *p, view a, double *scratch)
{
    int64_t room = pipeline_room(p);
    bool are_known = sum_row_squares(p, a, 1, NO_VIEW, new_doubles(p, a, view_rows(own_part(a)), 1), scratch);
    pipeline_release(p, room);
    return are_known ? total_of(scratch, view_rows(a)) : NAN;
}

bool has_chain_row(pipeline *p, view a, double *scratch)
{
    int64_t room = pipeline_room(p);
    view counts = new_doubles(p, a, view_rows(own_part(a)), 1);
    fold_rows_of(p, FOLD_NONZEROS, own_part(a), counts);
    bool are_known = pipeline_add_up(p, counts, a.rows, scratch), has_any = false;
    pipeline_release(p, room);
    for (int64_t i = 0; are_known && i < view_rows(a); i++)
        has_any |= scratch[i] <= 3;
    return has_any;
}

double least_on_diagonal(pipeline *p, view a, double *scratch)
{
    int64_t room = pipeline_room(p);
    view sizes = new_doubles(p, a, view_rows(a), 1);
    fold_rows_of(p, FOLD_LARGEST, view_transposed(diagonal_of(a)), sizes);
    bool are_known = pipeline_gather(p, sizes, sizes.rows, scratch);
    pipeline_release(p, room);
    double least = INFINITY;
    for (int64_t i = 0; are_known && i < view_rows(a); i++)
        least = fmin(least, scratch[i]);
    return least;
}

/* In D H D with a diagonal D, row i has the scale d(i)^2, but the norm r(i) ~ d(i) max(d). The sum over j of
 * |a(i, j)|^2 / r(j) gives the former, and equals the norm where all rows are alike. `factor` takes the
 * largest element near 1. */
static grading compare_rows(pipeline *p, view a, double factor, view columns, double *scratch)
{
    int64_t n = view_rows(a);
    double *norms = scratch, *scales = scratch + n, largest_norm = 0, least_scale = INFINITY;
    view sums = view_block(columns, all_rows(own_part(a)), (range){0, 1}),
         weights = view_block(columns, all_cols(own_part(a)), (range){1, 1});
    if (!sum_row_squares(p, a, factor, NO_VIEW, sums, norms))
        return (grading){NAN};
    double squares = total_of(norms, n);
    for (int64_t i = 0; i < n; i++) {
        norms[i] = sqrt(norms[i]);
        scales[i] = norms[i] > 0 ? 1 / sqrt(norms[i]) : 0;
    }
    pipeline_deal(p, scales, a.cols, weights);
    if (!sum_row_squares(p, a, factor, view_transposed(weights), sums, scales))
        return (grading){NAN};
    for (int64_t i = 0; i < n; i++) {
        largest_norm = fmax(largest_norm, norms[i]);
        least_scale = fmin(least_scale, fmin(norms[i], scales[i]));
    }
    return (grading){.norm = largest_norm / factor, .spread = largest_norm / least_scale, .squares = squares};
}

grading hermitian_grading(pipeline *p, view a, double *scratch)
{
    double largest = matrix_largest(p, a);
    if (largest == 0 || !isfinite(largest))
        return (grading){largest, largest, 1};
    int64_t room = pipeline_room(p);
    double factor = factor_towards(0, largest);
    grading found = compare_rows(p, a, factor, new_doubles(p, a, view_rows(a), 2), scratch);
    found.squares /= pow(largest * factor, 2);
    found.largest = isnan(found.largest) ? NAN : largest;
    pipeline_release(p, room);
    return found;
}

static void take_rows(pipeline *p, void *matrix, int64_t count)
{
    view tile = new_matrix(p, FIRST_TEAM, view_row_panel(*(view *)matrix, (range){0, count}));
    new_doubles(p, tile, view_rows(tile), 1);
}

/* Also leaves each column's largest magnitude in `col_sizes`. */
static int64_t count_large_rows(pipeline *p, view a, double least, view col_sizes)
{
    enum { MOST_ROWS = 4096 };
    double sizes[MOST_ROWS];
    int64_t room = pipeline_room(p), count = 0;
    range rows = {0, a.space == IN_HOST ? fitting_or_least(p, take_rows, &a, MOST_ROWS) : MOST_ROWS};
    for (; rows.start < turns_below(p, view_rows(a)); rows.start += rows.length) {
        view part = view_row_panel(a, rows), tile = a.space == IN_HOST ? move_in(p, FIRST_TEAM, part) : part,
             row_sizes = new_doubles(p, tile, view_rows(tile), 1);
        pipeline_run(p, map_task(FOLD_LARGEST, ONE, view_transposed(tile), rows.start ? ONE : ZERO, NO_VIEW,
                                 col_sizes));
        if (count < view_cols(a)) {
            fold_rows_of(p, FOLD_LARGEST, tile, row_sizes);
            bool are_known = pipeline_gather(p, row_sizes, row_sizes.rows, sizes);
            for (int64_t i = 0; are_known && i < view_rows(tile); i++)
                count += sizes[i] >= least;
        }
        pipeline_release(p, room);
    }
    return count;
}

bool is_graded_for_svd(pipeline *p, view a, extent sizes)
{
    enum { GRADED_SPREAD = 32 };
    double least = sizes.largest / GRADED_SPREAD;
    if (fmin(sizes.least_row, sizes.least_col) >= least && !is_trial(p))
        return false;
    int64_t room = pipeline_room(p);
    view like = on_first_team(p, TYPE_D), col_sizes = new_tile(p, like, view_cols(a), 1),
         inverse = new_tile(p, like, 1, 1);
    int64_t large_rows = count_large_rows(p, a, least, col_sizes);
    fold_rows_of(p, FOLD_LARGEST_INVERSE, view_transposed(col_sizes), inverse);
    bool has_small_column = tile_largest(p, inverse) > 1 / least;
    pipeline_release(p, room);
    return has_small_column || large_rows < view_cols(a);
}
