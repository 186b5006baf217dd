#include "routines/orthogonal.h"

#include "engine/geqrf.h"
#include "routines/placement.h"
#include "support/arithmetic.h"
#include "support/memory.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static view in_columns(view v, reflector_storage storage)
{
    return storage == IN_ROWS ? view_adjoint(v) : v;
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

qr_problem read_qr(call *c, reflector_storage storage, int64_t m, int64_t n, operand a)
{
    view v = in_columns(call_matrix(c, a, WRITTEN, m, n), storage);
    return (qr_problem){v, .count = smaller(view_rows(v), view_cols(v))};
}

qr_problem read_q(call *c, reflector_storage storage, int64_t m, int64_t n, int64_t k, operand a)
{
    qr_problem x = read_qr(c, storage, m, n, a);
    call_require(c, x.count == view_cols(x.a), "%s is %" PRId64 ", and must be at most %s, which is %" PRId64,
                 storage == IN_ROWS ? "m" : "n", view_cols(x.a), storage == IN_ROWS ? "n" : "m",
                 view_rows(x.a));
    x.count = read_count(c, k, x.count);
    return x;
}

/* The Q of LQ is the adjoint of the reflectors' product. */
qr_problem read_reflection(call *c, reflector_storage storage, char side, char trans, int64_t m, int64_t n,
                           int64_t k, operand a, operand target)
{
    bool is_right = call_option(c, "side", side, "LR") == 'R', in_rows = storage == IN_ROWS;
    int64_t length = is_right ? n : m;
    qr_problem x = {.is_adjoint = read_trans(c, trans) ^ is_right ^ in_rows};
    x.count = read_count(c, k, larger(length, 0));
    x.a =
        in_columns(call_matrix(c, a, READ, in_rows ? x.count : length, in_rows ? length : x.count), storage);
    x.b = view_with_op(call_matrix(c, target, WRITTEN, m, n), is_right ? 'C' : 'N');
    return x;
}

qr_problem read_least_squares(call *c, char trans, int64_t m, int64_t n, int64_t sides, operand a, operand b)
{
    qr_problem x = read_qr(c, m < n ? IN_ROWS : IN_COLUMNS, m, n, a);
    x.is_adjoint = read_trans(c, trans) != (m < n);
    x.b = call_matrix(c, b, WRITTEN, larger(m, n), sides);
    return x;
}

static void *allocate_elements(call *c, element_type type, int64_t count)
{
    return call_is_sound(c) ? allocate(larger(count, 1), element_size(type), &c->fault) : NULL;
}

/* In passes, only a solve has work for the other devices. */
static bool open_qr(call *c, const qr_problem *x)
{
    task solver = qr_solver(x->a);
    int64_t bytes = qr_wanted_bytes(x->a, x->b);
    driver_needs needs = {
        {bytes, bytes, .solvers = {&solver}, .first_team_only = true},
        {qr_least_bytes(x->a, x->b), bytes, .solvers = {&solver}, .first_team_only = view_is_empty(x->b)},
        TASK_GEQRF,
        x->a};
    return call_open_driver(c, &needs) != NOT_OPENED;
}

bool serve_qr(call *c, const qr_problem *x, void *taus)
{
    void *own = allocate_elements(c, c->type, 2 * x->count);
    bool is_served = open_qr(c, x);
    if (is_served) {
        assert(own);
        engine_geqrf(c->pipeline, x->a, own);
        is_served = call_close(c);
    }
    if (is_served)
        memcpy(taus, own, (size_t)(x->count * element_size(c->type)));
    free(own);
    return is_served;
}

static bool open_sweep(call *c, const qr_problem *x, view target, const void *taus, reflectors *q)
{
    if (!call_open(c, &(pipeline_request){sweep_least_bytes(target, x->count),
                                          sweep_wanted_bytes(target, x->count), .first_team_only = true}))
        return false;
    *q = reflectors_from_host(c->pipeline, view_col_panel(x->a, (range){0, x->count}), (void *)taus);
    return true;
}

bool serve_q(call *c, const qr_problem *x, const void *taus)
{
    reflectors q;
    if (!open_sweep(c, x, x->a, taus, &q))
        return false;
    engine_orgqr(c->pipeline, q, NO_VIEW, x->a);
    return call_close(c);
}

bool serve_reflection(call *c, const qr_problem *x, const void *taus)
{
    reflectors q;
    if (!open_sweep(c, x, x->b, taus, &q))
        return false;
    engine_ormqr(c->pipeline, q, x->is_adjoint, x->b);
    return call_close(c);
}

bool serve_least_squares(call *c, const qr_problem *x, int64_t *info)
{
    void *numbers = allocate_elements(c, c->type, 2 * x->count);
    bool is_served = open_qr(c, x);
    if (is_served) {
        *info = engine_gels(c->pipeline, x->a, x->is_adjoint, x->b, numbers);
        is_served = call_close(c);
    }
    free(numbers);
    return is_served;
}

svd_problem read_svd(call *c, char jobu, char jobvt, int64_t m, int64_t n, operand a, const operand *u,
                     const operand *vt)
{
    call_option(c, "jobu", jobu, "VN");
    call_option(c, "jobvt", jobvt, "VN");
    view matrix = call_matrix(c, a, WRITTEN, m, n);
    view left = u ? call_matrix(c, *u, WRITTEN, m, smaller(m, n)) : NO_VIEW;
    view right = vt ? view_adjoint(call_matrix(c, *vt, WRITTEN, smaller(m, n), n)) : NO_VIEW;
    return m < n ? (svd_problem){view_adjoint(matrix), right, left} : (svd_problem){matrix, left, right};
}

bool serve_svd(call *c, svd_problem x, void *values)
{
    if (!call_find_devices(c))
        return false;
    /* The first rank decides, since its device does the work. */
    int tries_polar = !c->grid->rank && polar_method_pays(&x, call_device_traits(c).bytes);
    grid_broadcast(c->grid, &tries_polar, sizeof tries_polar, 0);
    /* QR iteration finds even the least value of a bidiagonal matrix to all its digits. */
    x.tries_polar = tries_polar && !call_is_tridiagonal(c, x.a);
    task shapes[MOST_SOLVERS];
    pipeline_request request = {svd_least_bytes(&x), svd_wanted_bytes(&x), .first_team_only = true};
    for (int i = svd_solvers(&x, shapes) - 1; i >= 0; i--)
        request.solvers[i] = &shapes[i];
    void *own = allocate_elements(c, real_type(c->type), view_cols(x.a));
    bool is_served = call_open(c, &request);
    if (is_served) {
        assert(own);
        engine_gesvd(c->pipeline, &x, own);
        is_served = call_close(c);
    }
    if (is_served)
        memcpy(values, own, (size_t)(view_cols(x.a) * element_size(real_type(c->type))));
    free(own);
    return is_served;
}
