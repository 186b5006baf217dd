/* QR and LQ, their factors Q, and least squares. Each problem is brought to one form: reflectors in columns,
 * applied from the left. */
#include "routines/routines.h"

#include "engine/geqrf.h"
#include "routines/placement.h"
#include "support/arithmetic.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>

static workload work_of_qr(int64_t m, int64_t n, int64_t sides)
{
    double length = (double)larger(m, n), count = (double)smaller(m, n), cols = count + (double)sides;
    return (workload){count * (count * (length - count / 3) + (double)sides * (2 * length - count / 2)),
                      2 * length * cols, LIKE_QR, count};
}

/* `count` reflectors of that length, applied to so many vectors. */
static workload work_of_reflection(int64_t length, int64_t vectors, int64_t count)
{
    double stored = (double)count * ((double)length - (double)count / 2);
    return (workload){2 * stored * (double)vectors, stored + 2 * (double)length * (double)vectors,
                      LIKE_REFLECTION, (double)count};
}

/* Forming Q applies the reflectors to the first columns of the identity. */
static workload work_of_q(int64_t length, int64_t vectors, int64_t count)
{
    double m = (double)length, n = (double)vectors, k = (double)count;
    return (workload){k * (2 * m * n - (m + n) * k + k * k * 2 / 3), m * (n + k), LIKE_REFLECTION, k};
}

typedef enum { IN_COLUMNS, IN_ROWS } reflector_storage; /* as after QR, and after LQ */

typedef struct {
    view a, b;
    bool is_adjoint;
    step_list tau;
    void *numbers; /* the taus, and after a factorization R's diagonal */
    int64_t *info;
} qr_problem;

static qr_problem read_reflectors(call *c, const arguments *x, reflector_storage storage, usage usage,
                                  int64_t m, int64_t n)
{
    view a = view_with_op(call_matrix(c, x->a, usage, m, n), storage == IN_ROWS ? 'C' : 'N');
    return (qr_problem){a, .tau = {x->tau, a, smaller(view_rows(a), view_cols(a))}, .info = &c->answer.info};
}

static bool read_trans(call *c, char trans)
{
    return call_option(c, "trans", trans,
                       is_complex(c->type)   ? "NC"
                       : c->origin.is_native ? "NTC"
                                             : "NT") != 'N';
}

static int64_t read_count(call *c, int64_t k, int64_t most)
{
    call_note(c, "k", k);
    return call_require(c, 0 <= k && k <= most, "k is %" PRId64 ", and must be from 0 to %" PRId64, k, most)
               ? k
               : 0;
}

static void factor_placed(pipeline *p, const qr_problem *x, bool fits)
{
    if (view_is_empty(x->b))
        engine_geqrf(p, x->a, fits, x->numbers);
    else
        *x->info = engine_gels(p, x->a, x->is_adjoint, x->b, fits, x->numbers);
}

static void factor_on_first_device(pipeline *p, void *problem)
{
    factor_placed(p, problem, true);
}

static void factor_otherwise(pipeline *p, void *problem)
{
    factor_placed(p, problem, false);
}

/* In passes, only a solve has work for the other devices. */
static bool run_factorization(call *c, qr_problem *x)
{
    return call_run_driver(c, &(driver){x, factor_on_first_device, factor_otherwise, TASK_GEQRF, x->a,
                                        .passes_first_team_only = view_is_empty(x->b)});
}

static bool serve_factors(call *c, const arguments *x, reflector_storage storage)
{
    if (!call_may_gain(c, work_of_qr(x->m, x->n, 0)))
        return false;
    qr_problem qr = read_reflectors(c, x, storage, WRITTEN, x->m, x->n);
    if (!x->m || !x->n)
        return call_end_empty(c);
    qr.numbers = call_allocate_list(c, &qr.tau, 2 * qr.tau.count);
    bool is_served = run_factorization(c, &qr);
    if (is_served)
        call_write_list(c, &qr.tau, qr.numbers);
    free(qr.numbers);
    return is_served;
}

bool serve_geqrf(call *c, const arguments *x)
{
    return serve_factors(c, x, IN_COLUMNS);
}

bool serve_gelqf(call *c, const arguments *x)
{
    return serve_factors(c, x, IN_ROWS);
}

bool serve_gels(call *c, const arguments *x)
{
    if (!call_may_gain(c, work_of_qr(x->m, x->n, x->nrhs)))
        return false;
    bool is_wide = x->m < x->n;
    qr_problem qr = read_reflectors(c, x, is_wide ? IN_ROWS : IN_COLUMNS, WRITTEN, x->m, x->n);
    qr.is_adjoint = read_trans(c, x->trans) != is_wide;
    qr.b = call_matrix(c, x->b, WRITTEN, larger(x->m, x->n), x->nrhs);
    if (!x->nrhs || (!x->m && !x->n))
        return call_end_empty(c);
    if (!qr.tau.count)
        return call_join_grid(c) && serve_sum(c, ZERO, qr.b, ZERO, qr.b);
    qr.numbers = call_allocate_list(c, &(step_list){.matrix = qr.a}, 2 * qr.tau.count);
    bool is_served = run_factorization(c, &qr);
    free(qr.numbers);
    return is_served;
}

/* Forms Q if there is no `b`. */
static void apply_q(pipeline *p, void *problem)
{
    const qr_problem *x = problem;
    reflectors q = reflectors_from_host(p, view_col_panel(x->a, (range){0, x->tau.count}), x->numbers);
    if (view_is_empty(x->b))
        engine_orgqr(p, q, NO_VIEW, x->a);
    else
        engine_ormqr(p, q, x->is_adjoint, x->b);
}

static bool serve_with_taus(call *c, qr_problem qr)
{
    qr.numbers = call_allocate_list(c, &qr.tau, qr.tau.count);
    bool is_served = call_read_list(c, &qr.tau, qr.numbers) &&
                     call_run(c, (pipeline_request){apply_q, &qr, .busy_teams = 1});
    free(qr.numbers);
    return is_served;
}

/* The Q of LQ is the adjoint of the reflectors' product. */
static bool serve_reflection(call *c, const arguments *x, reflector_storage storage)
{
    bool is_right = ascii_upper(x->side) == 'R', in_rows = storage == IN_ROWS;
    int64_t length = is_right ? x->n : x->m;
    if (!call_may_gain(c, work_of_reflection(length, is_right ? x->m : x->n, x->k)))
        return false;
    call_option(c, "side", x->side, "LR");
    bool is_adjoint = read_trans(c, x->trans) ^ is_right ^ in_rows;
    int64_t count = read_count(c, x->k, larger(length, 0));
    qr_problem qr = read_reflectors(c, x, storage, READ, in_rows ? count : length, in_rows ? length : count);
    qr.b = view_with_op(call_matrix(c, x->c, WRITTEN, x->m, x->n), is_right ? 'C' : 'N');
    qr.is_adjoint = is_adjoint;
    return x->m && x->n && x->k ? serve_with_taus(c, qr) : call_end_empty(c);
}

bool serve_ormqr(call *c, const arguments *x)
{
    return serve_reflection(c, x, IN_COLUMNS);
}

bool serve_ormlq(call *c, const arguments *x)
{
    return serve_reflection(c, x, IN_ROWS);
}

static bool serve_q(call *c, const arguments *x, reflector_storage storage)
{
    if (!call_may_gain(c, work_of_q(larger(x->m, x->n), smaller(x->m, x->n), x->k)))
        return false;
    qr_problem qr = read_reflectors(c, x, storage, WRITTEN, x->m, x->n);
    call_require(
        c, qr.tau.count == view_cols(qr.a), "%s is %" PRId64 ", and must be at most %s, which is %" PRId64,
        storage == IN_ROWS ? "m" : "n", view_cols(qr.a), storage == IN_ROWS ? "n" : "m", view_rows(qr.a));
    qr.tau.count = read_count(c, x->k, qr.tau.count);
    return x->m && x->n ? serve_with_taus(c, qr) : call_end_empty(c);
}

bool serve_orgqr(call *c, const arguments *x)
{
    return serve_q(c, x, IN_COLUMNS);
}

bool serve_orglq(call *c, const arguments *x)
{
    return serve_q(c, x, IN_ROWS);
}
