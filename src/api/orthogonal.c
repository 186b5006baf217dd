/* QR and LQ, least squares and singular values. Unlike ScaLAPACK's, they take any layout. */
#include "api/operation.h"

#include "call/notes.h"
#include "routines/orthogonal.h"
#include "support/hash.h"
#include "support/text.h"

/* Collective. Whether the call is over, with nothing to do to that matrix. */
static bool ends_early(call *c, const qr_problem *x, const void *tau, usage of_tau, view written,
                       bool *is_served)
{
    require_list(c, "tau", tau, x->count, element_size(c->type));
    if (of_tau == READ && call_is_sound(c) && !call_only_measures(c))
        call_note(c, "the checksum of tau",
                  (uint32_t)hash_bytes(EMPTY_HASH, tau, (size_t)(x->count * element_size(c->type))));
    return operation_is_trivial(c, written, is_served);
}

static bool factor(call *c, reflector_storage storage, int64_t m, int64_t n, operand a, void *tau)
{
    qr_problem x = read_qr(c, storage, m, n, a);
    c->work = work_of_qr(m, n, 0);
    bool is_served;
    return ends_early(c, &x, tau, WRITTEN, x.a, &is_served) ? is_served : serve_qr(c, &x, tau);
}

scalift_status scalift_geqrf(scalift_handle *handle, int64_t m, int64_t n, void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, void *tau)
{
    OPERATION(factor(&self, IN_COLUMNS, m, n, OPERAND(a), tau), desca);
}

scalift_status scalift_gelqf(scalift_handle *handle, int64_t m, int64_t n, void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, void *tau)
{
    OPERATION(factor(&self, IN_ROWS, m, n, OPERAND(a), tau), desca);
}

static bool reflect(call *c, qr_problem x, const void *tau)
{
    c->work = work_of_reflection(view_rows(x.b), view_cols(x.b), x.count);
    bool is_served;
    return ends_early(c, &x, tau, READ, x.count ? x.b : NO_VIEW, &is_served) ? is_served
                                                                             : serve_reflection(c, &x, tau);
}

scalift_status scalift_ormqr(scalift_handle *handle, char side, char trans, int64_t m, int64_t n, int64_t k,
                             const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca,
                             const void *tau, void *c, int64_t ic, int64_t jc, const scalift_matrix *descc)
{
    OPERATION(
        reflect(&self, read_reflection(&self, IN_COLUMNS, side, trans, m, n, k, OPERAND(a), OPERAND(c)), tau),
        desca, descc);
}

scalift_status scalift_ormlq(scalift_handle *handle, char side, char trans, int64_t m, int64_t n, int64_t k,
                             const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca,
                             const void *tau, void *c, int64_t ic, int64_t jc, const scalift_matrix *descc)
{
    OPERATION(
        reflect(&self, read_reflection(&self, IN_ROWS, side, trans, m, n, k, OPERAND(a), OPERAND(c)), tau),
        desca, descc);
}

static bool form_q(call *c, qr_problem x, const void *tau)
{
    c->work = work_of_q(view_rows(x.a), view_cols(x.a), x.count);
    bool is_served;
    return ends_early(c, &x, tau, READ, x.a, &is_served) ? is_served : serve_q(c, &x, tau);
}

scalift_status scalift_orgqr(scalift_handle *handle, int64_t m, int64_t n, int64_t k, void *a, int64_t ia,
                             int64_t ja, const scalift_matrix *desca, const void *tau)
{
    OPERATION(form_q(&self, read_q(&self, IN_COLUMNS, m, n, k, OPERAND(a)), tau), desca);
}

scalift_status scalift_orglq(scalift_handle *handle, int64_t m, int64_t n, int64_t k, void *a, int64_t ia,
                             int64_t ja, const scalift_matrix *desca, const void *tau)
{
    OPERATION(form_q(&self, read_q(&self, IN_ROWS, m, n, k, OPERAND(a)), tau), desca);
}

static bool fit(call *c, qr_problem x, int64_t *info)
{
    require_result(c, "info", info);
    c->work = work_of_qr(view_rows(x.a), view_cols(x.a), view_cols(x.b));
    int64_t result = 0;
    bool is_served;
    if (!operation_is_trivial(c, x.b, &is_served))
        is_served = x.count ? serve_least_squares(c, &x, &result) : serve_sum(c, ZERO, x.b, ZERO, x.b);
    return store_info(c, is_served, result, info);
}

scalift_status scalift_gels(scalift_handle *handle, char trans, int64_t m, int64_t n, int64_t nrhs, void *a,
                            int64_t ia, int64_t ja, const scalift_matrix *desca, void *b, int64_t ib,
                            int64_t jb, const scalift_matrix *descb, int64_t *info)
{
    OPERATION(fit(&self, read_least_squares(&self, trans, m, n, nrhs, OPERAND(a), OPERAND(b)), info), desca,
              descb);
}

static bool decompose(call *c, svd_problem x, void *s)
{
    require_list(c, "s", s, view_cols(x.a), element_size(real_type(c->type)));
    c->work = work_of_svd(view_rows(x.a), view_cols(x.a), !view_is_empty(x.u) || !view_is_empty(x.v));
    bool is_served;
    return operation_is_trivial(c, x.a, &is_served) ? is_served : serve_svd(c, x, s);
}

#define IF_WANTED(job, pointer) (ascii_upper(job) == 'V' ? (pointer) : NULL)

scalift_status scalift_gesvd(scalift_handle *handle, char jobu, char jobvt, int64_t m, int64_t n, void *a,
                             int64_t ia, int64_t ja, const scalift_matrix *desca, void *s, void *u,
                             int64_t iu, int64_t ju, const scalift_matrix *descu, void *vt, int64_t ivt,
                             int64_t jvt, const scalift_matrix *descvt)
{
    OPERATION(decompose(&self,
                        read_svd(&self, jobu, jobvt, m, n, OPERAND(a), IF_WANTED(jobu, &OPERAND(u)),
                                 IF_WANTED(jobvt, &OPERAND(vt))),
                        s),
              desca, IF_WANTED(jobu, descu), IF_WANTED(jobvt, descvt));
}
