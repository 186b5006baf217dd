/* LU with partial pivoting, and the solves and inverse from its factors. */
#include "routines/routines.h"

#include "engine/lu.h"
#include "routines/placement.h"
#include "support/arithmetic.h"

#include <inttypes.h>
#include <stdlib.h>

workload work_of_lu(int64_t m, int64_t n, int64_t sides)
{
    double steps = (double)smaller(m, n), elements = (double)n * (double)sides;
    return (workload){steps * steps * ((double)larger(m, n) / 2 - steps / 6) + elements * (double)n,
                      2 * (double)m * (double)n + 2 * elements, LIKE_LU, steps};
}

typedef struct {
    view a, b;
    step_list ipiv;
    pivots pivots;
    int64_t *info;
} lu_problem;

/* Freeing the swaps frees the order too. */
static lu_problem read_lu(call *c, const arguments *x, usage of_a, int64_t m)
{
    lu_problem lu = {call_matrix(c, x->a, of_a, m, x->n), .info = &c->answer.info};
    lu.b = x->b.name ? call_matrix(c, x->b, WRITTEN, x->n, x->nrhs) : NO_VIEW;
    int64_t rows = view_rows(lu.a);
    lu.ipiv = (step_list){x->ipiv, view_transposed(lu.a), smaller(rows, view_cols(lu.a)), true};
    int64_t *swaps = call_allocate_list(c, &lu.ipiv, 2 * rows);
    lu.pivots = (pivots){swaps, swaps ? (int *)(swaps + rows) : NULL};
    return lu;
}

static void factor_on_first_device(pipeline *p, void *problem)
{
    const lu_problem *x = problem;
    *x->info = engine_getrf(p, x->a, x->b, x->pivots);
}

static void factor_on_all_devices(pipeline *p, void *problem)
{
    const lu_problem *x = problem;
    *x->info = engine_getrf_large(p, x->a, x->b, x->pivots);
}

bool serve_getrf(call *c, const arguments *x)
{
    int64_t m = x->b.name ? x->n : x->m;
    if (!call_may_gain(c, work_of_lu(m, x->n, x->nrhs)))
        return false;
    lu_problem lu = read_lu(c, x, WRITTEN, m);
    bool is_served = !m || !x->n ? call_end_empty(c)
                                 : call_run_driver(c, &(driver){&lu, factor_on_first_device,
                                                                factor_on_all_devices, TASK_GETRF, lu.a});
    if (is_served && lu.ipiv.count)
        call_write_list(c, &lu.ipiv, lu.pivots.swaps);
    free(lu.pivots.swaps);
    return is_served;
}

/* Collective. Whether the call can go on. */
static bool read_pivots(call *c, const lu_problem *lu)
{
    const int64_t *swaps = lu->pivots.swaps, count = lu->ipiv.count;
    if (!call_read_list(c, &lu->ipiv, lu->pivots.swaps))
        return false;
    for (int64_t i = 0; i < count && !call_only_measures(c); i++)
        call_require(c, swaps[i] >= 1 && swaps[i] <= count,
                     "ipiv(%" PRId64 ") is %" PRId64 ", and must be from 1 to %" PRId64, i + 1, swaps[i],
                     count);
    return true;
}

static void solve(pipeline *p, void *problem)
{
    const lu_problem *x = problem;
    engine_getrs(p, x->a, x->b, x->pivots);
}

bool serve_getrs(call *c, const arguments *x)
{
    if (!call_may_gain(c, work_of_solves(x->n, x->nrhs, (double)x->n * (double)x->n)))
        return false;
    lu_problem lu = read_lu(c, x, READ, x->n);
    lu.a = view_with_op(lu.a, call_option(c, "trans", x->trans, "NTC"));
    bool is_served = !x->n || !x->nrhs ? call_end_empty(c)
                                       : read_pivots(c, &lu) && call_examine_diagonal(c, lu.a, x->nrhs) &&
                                             call_run(c, (pipeline_request){solve, &lu});
    free(lu.pivots.swaps);
    return is_served;
}

static void invert_on_first_device(pipeline *p, void *problem)
{
    const lu_problem *x = problem;
    engine_getri(p, x->a, x->pivots);
}

static void invert_in_passes(pipeline *p, void *problem)
{
    const lu_problem *x = problem;
    engine_getri_in_passes(p, x->a, x->pivots);
}

static bool invert(call *c, lu_problem *lu)
{
    if (!call_find_zero_pivot(c, lu->a))
        return false;
    if (c->answer.info)
        return call_close(c);
    return read_pivots(c, lu) &&
           (call_run(c, on_first_device(invert_on_first_device, lu)) ||
            (c->venue.lacks_room && call_run(c, (pipeline_request){invert_in_passes, lu})));
}

bool serve_getri(call *c, const arguments *x)
{
    double order = (double)x->n, square = order * order;
    if (!call_may_gain(c, (workload){square * order * 2 / 3, 2 * square, LIKE_CHOLESKY, order}))
        return false;
    lu_problem lu = read_lu(c, x, WRITTEN, x->n);
    bool is_served = x->n ? invert(c, &lu) : call_end_empty(c);
    free(lu.pivots.swaps);
    return is_served;
}
