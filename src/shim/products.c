/* p?gemm, p?symm, p?hemm, and the rank-k and rank-2k updates. */
#include "shim/entry.h"

#include "engine/product.h"
#include "shim/additions.h"
#include "shim/descriptor.h"

static bool serve_product(call *c, product x)
{
    term *first = &x.terms[0];
    if (scalar_is(first->alpha, 0) || !view_cols(first->a) || view_is_empty(x.c))
        return serve_scaling(c, x.beta, x.c);
    pipeline_request request = {.wanted_tile_bytes = product_wanted_bytes(&x),
                                .claim = x.count == 1 && views_share_array(&first->a, &first->b)};
    if (!call_open(c, &request))
        return false;
    if (request.claim)
        first->b.array = first->a.array;
    engine_product(c->pipeline, x);
    return call_close(c);
}

static double unless_zero(scalar alpha, double multiply_adds)
{
    return scalar_is(alpha, 0) ? 0 : multiply_adds;
}

static bool try_gemm(routine *self, const char *transa, const char *transb, int m, int n, int k,
                     const void *alpha_in, operand a, operand b, const void *beta, operand result)
{
    call c;
    scalar alpha = scalar_load(self->type, alpha_in);
    workload work = {unless_zero(alpha, (double)m * n * k), ((double)m + n) * k + (double)m * n};
    if (!call_start(&c, self, a.descriptor[DESCRIPTOR_CONTEXT]) || !call_is_worth_a_device(&c, work))
        return false;
    view left = call_operand(&c, a, call_option(&c, transa, "NTC"), m, k);
    view right = call_operand(&c, b, call_option(&c, transb, "NTC"), k, n);
    view target = call_operand(&c, result, 'N', m, n);
    return serve_product(&c, one_term(alpha, left, right, scalar_load(self->type, beta), target));
}

static bool try_symm(routine *self, matrix_form form, const char *side, const char *uplo, int m, int n,
                     const void *alpha_in, operand a, operand b, const void *beta, operand result)
{
    call c;
    if (!call_start(&c, self, a.descriptor[DESCRIPTOR_CONTEXT]))
        return false;
    bool on_left = call_option(&c, side, "LR") == 'L';
    int order = on_left ? m : n;
    scalar alpha = scalar_load(self->type, alpha_in);
    if (!call_is_worth_a_device(
            &c, (workload){unless_zero(alpha, (double)m * n * order), 0.5 * order * order + 2.0 * m * n}))
        return false;
    view symmetric = view_with_form(
        view_triangle(call_operand(&c, a, 'N', order, order), call_option(&c, uplo, "UL")), form);
    view general = call_operand(&c, b, 'N', m, n), target = call_operand(&c, result, 'N', m, n);
    if (!on_left) {
        symmetric = view_transposed(symmetric);
        general = view_transposed(general);
        target = view_transposed(target);
    }
    return serve_product(&c, one_term(alpha, symmetric, general, scalar_load(self->type, beta), target));
}

/* A rank-k update has no `b`. Hermitian updates take a real beta, and herk a real alpha too. */
static bool try_rank_update(routine *self, matrix_form form, const char *uplo, const char *trans, int n,
                            int k, const void *alpha_in, operand a, const operand *b, const void *beta_in,
                            operand result)
{
    call c;
    bool is_hermitian = form == FORM_HERMITIAN;
    int terms = b ? 2 : 1;
    scalar alpha = scalar_load(is_hermitian && !b ? real_type(self->type) : self->type, alpha_in);
    scalar beta = scalar_load(is_hermitian ? real_type(self->type) : self->type, beta_in);
    workload work = {unless_zero(alpha, 0.5 * terms * n * n * k), (double)terms * n * k + 0.5 * n * n};
    if (!call_start(&c, self, a.descriptor[DESCRIPTOR_CONTEXT]) || !call_is_worth_a_device(&c, work))
        return false;
    char op = call_option(&c, trans, is_hermitian ? "NC" : is_complex(self->type) ? "NT" : "NTC");
    view left = call_operand(&c, a, op, n, k);
    view right = b ? call_operand(&c, *b, op, n, k) : left;
    view target =
        view_with_form(view_triangle(call_operand(&c, result, 'N', n, n), call_option(&c, uplo, "UL")), form);
    return serve_product(&c, rank_update(terms, alpha, left, right, beta, target));
}

#define GEMM_ENTRY(x, X, name, NAME)                                                                  \
    ENTRY_POINT(                                                                                      \
        x, X, name, NAME,                                                                             \
        (const char *transa, const char *transb, const int *m, const int *n, const int *k,            \
         const void *alpha, MATRIX_PARAMETERS(a), MATRIX_PARAMETERS(b), const void *beta,             \
         MATRIX_PARAMETERS(c)),                                                                       \
        try_gemm(&self, transa, transb, *m, *n, *k, alpha, OPERAND(a), OPERAND(b), beta, OPERAND(c)), \
        (transa, transb, m, n, k, alpha, MATRIX_ARGUMENTS(a), MATRIX_ARGUMENTS(b), beta,              \
         MATRIX_ARGUMENTS(c)))

#define SYMM_ENTRY(x, X, name, NAME, form)                                                          \
    ENTRY_POINT(                                                                                    \
        x, X, name, NAME,                                                                           \
        (const char *side, const char *uplo, const int *m, const int *n, const void *alpha,         \
         MATRIX_PARAMETERS(a), MATRIX_PARAMETERS(b), const void *beta, MATRIX_PARAMETERS(c)),       \
        try_symm(&self, form, side, uplo, *m, *n, alpha, OPERAND(a), OPERAND(b), beta, OPERAND(c)), \
        (side, uplo, m, n, alpha, MATRIX_ARGUMENTS(a), MATRIX_ARGUMENTS(b), beta, MATRIX_ARGUMENTS(c)))

#define SYRK_ENTRY(x, X, name, NAME, form)                                                            \
    ENTRY_POINT(                                                                                      \
        x, X, name, NAME,                                                                             \
        (const char *uplo, const char *trans, const int *n, const int *k, const void *alpha,          \
         MATRIX_PARAMETERS(a), const void *beta, MATRIX_PARAMETERS(c)),                               \
        try_rank_update(&self, form, uplo, trans, *n, *k, alpha, OPERAND(a), NULL, beta, OPERAND(c)), \
        (uplo, trans, n, k, alpha, MATRIX_ARGUMENTS(a), beta, MATRIX_ARGUMENTS(c)))

#define SYR2K_ENTRY(x, X, name, NAME, form)                                                                  \
    ENTRY_POINT(                                                                                             \
        x, X, name, NAME,                                                                                    \
        (const char *uplo, const char *trans, const int *n, const int *k, const void *alpha,                 \
         MATRIX_PARAMETERS(a), MATRIX_PARAMETERS(b), const void *beta, MATRIX_PARAMETERS(c)),                \
        try_rank_update(&self, form, uplo, trans, *n, *k, alpha, OPERAND(a), &OPERAND(b), beta, OPERAND(c)), \
        (uplo, trans, n, k, alpha, MATRIX_ARGUMENTS(a), MATRIX_ARGUMENTS(b), beta, MATRIX_ARGUMENTS(c)))

FOR_ALL_TYPES(GEMM_ENTRY, gemm, GEMM)
FOR_ALL_TYPES(SYMM_ENTRY, symm, SYMM, FORM_SYMMETRIC)
FOR_COMPLEX_TYPES(SYMM_ENTRY, hemm, HEMM, FORM_HERMITIAN)
FOR_ALL_TYPES(SYRK_ENTRY, syrk, SYRK, FORM_SYMMETRIC)
FOR_COMPLEX_TYPES(SYRK_ENTRY, herk, HERK, FORM_HERMITIAN)
FOR_ALL_TYPES(SYR2K_ENTRY, syr2k, SYR2K, FORM_SYMMETRIC)
FOR_COMPLEX_TYPES(SYR2K_ENTRY, her2k, HER2K, FORM_HERMITIAN)
