/* QR with column pivoting: ScaLAPACK's geqpf, and LAPACK's geqp3. */
#include "routines/routines.h"

#include "engine/geqp3.h"
#include "support/arithmetic.h"
#include "support/integers.h"
#include "support/memory.h"

#include <stdlib.h>

static double multiply_adds_of_qr(int64_t m, int64_t n)
{
    double length = (double)larger(m, n), count = (double)smaller(m, n);
    return count * count * (length - count / 3);
}

/* LAPACK takes the fixed columns in blocks, which is several times faster. */
static workload work_of_pivoted_qr(int64_t m, int64_t n, int64_t fixed)
{
    const double share_of_fixed = 0.2;
    double all = multiply_adds_of_qr(m, n), pivoted = multiply_adds_of_qr(m - fixed, n - fixed);
    return (workload){pivoted + share_of_fixed * (all - pivoted), 2 * (double)m * (double)n, LIKE_PIVOTED_QR,
                      (double)smaller(m, n)};
}

static bool is_fixed(const call *c, const arguments *x, int64_t col)
{
    return get_integer(c->origin.has_wide_integers, x->ipiv, col) != 0;
}

/* Only LAPACK's list is an input too. */
static int64_t count_fixed(const call *c, const arguments *x)
{
    int64_t count = 0;
    if (c->origin.is_serial && call_is_sound(c))
        for (int64_t col = 0; col < x->n; col++)
            count += is_fixed(c, x, col);
    return count;
}

static double *mark_fixed(call *c, const arguments *x)
{
    double *norms = allocate(x->n, sizeof *norms, &c->fault);
    for (int64_t col = 0; norms && col < x->n; col++)
        norms[col] = is_fixed(c, x, col) ? INFINITY : STALE_NORM;
    return norms;
}

static void factor(pipeline *p, void *problem)
{
    engine_geqp3(p, problem);
}

bool serve_geqpf(call *c, const arguments *x)
{
    if (!call_may_gain(c, work_of_pivoted_qr(x->m, x->n, 0)))
        return false;
    pivoted_qr qr = {call_matrix(c, x->a, WRITTEN, x->m, x->n)};
    step_list tau = {x->tau, qr.a, smaller(view_rows(qr.a), view_cols(qr.a))},
              ipiv = {x->ipiv, qr.a, view_cols(qr.a), true};
    if (!x->m || !x->n)
        return call_end_empty(c);
    int64_t fixed = count_fixed(c, x);
    if (fixed > tau.count)
        c->review.objection = "it has more fixed columns than rows";
    else if (fixed && !call_may_gain(c, work_of_pivoted_qr(x->m, x->n, fixed)))
        return false;
    qr.first_norms = fixed ? mark_fixed(c, x) : NULL;
    qr.order = call_allocate_list(c, &ipiv, ipiv.count);
    qr.taus = call_allocate_list(c, &tau, tau.count);
    qr.swaps = qr.taus ? allocate(tau.count, sizeof *qr.swaps, &c->fault) : NULL;
    bool is_served = call_run(c, (pipeline_request){factor, &qr, NEEDS_ALL_ROOM, .busy_teams = 1});
    if (is_served) {
        call_write_list(c, &ipiv, qr.order);
        call_write_list(c, &tau, qr.taus);
    }
    free(qr.first_norms), free(qr.order), free(qr.taus), free(qr.swaps);
    return is_served;
}
