/* In D H D with a diagonal D, row i has the scale d(i)^2, but the norm r(i) ~ d(i) max(d). The sum over j of
 * |a(i, j)|^2 / r(j) gives the former, and equals the norm where all rows are alike. */
#include "matrix/grading.h"

#include "matrix/matrix.h"
#include "matrix/scaling.h"

static bool sum_squares(pipeline *p, view a, double factor, view weights, view own, double *sums)
{
    pipeline_run(p, map_task(FOLD_SQUARES, (scalar){factor, 0}, own_part(a), ZERO, weights, own));
    return pipeline_add_up(p, own, a.rows, sums);
}

/* `factor` takes the largest element near 1. */
static grading compare_rows(pipeline *p, view a, double factor, view columns, double *scratch)
{
    int64_t n = view_rows(a);
    double *norms = scratch, *scales = scratch + n, largest_norm = 0, least_scale = INFINITY;
    view sums = view_block(columns, all_rows(own_part(a)), (range){0, 1}),
         weights = view_block(columns, all_cols(own_part(a)), (range){1, 1});
    if (!sum_squares(p, a, factor, NO_VIEW, sums, norms))
        return (grading){NAN};
    for (int64_t i = 0; i < n; i++) {
        norms[i] = sqrt(norms[i]);
        scales[i] = norms[i] > 0 ? 1 / sqrt(norms[i]) : 0;
    }
    pipeline_deal(p, scales, a.cols, weights);
    if (!sum_squares(p, a, factor, view_transposed(weights), sums, scales))
        return (grading){NAN};
    for (int64_t i = 0; i < n; i++) {
        largest_norm = fmax(largest_norm, norms[i]);
        least_scale = fmin(least_scale, fmin(norms[i], scales[i]));
    }
    return (grading){.norm = largest_norm / factor, .spread = largest_norm / least_scale};
}

grading hermitian_grading(pipeline *p, view a, double *scratch)
{
    double largest = matrix_largest(p, a);
    if (largest == 0 || !isfinite(largest))
        return (grading){largest, largest, 1};
    int64_t room = pipeline_room(p);
    grading found =
        compare_rows(p, a, factor_towards(0, largest), new_doubles(p, a, view_rows(a), 2), scratch);
    found.largest = isnan(found.largest) ? NAN : largest;
    pipeline_release(p, room);
    return found;
}
