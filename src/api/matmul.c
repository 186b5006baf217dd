/* Operations whose operands have types and orders of their own. */
#include "api/operation.h"

#include "support/arithmetic.h"

static element_type type_of(call *c, const char *name, const scalift_matrix *layout)
{
    bool is_known =
        layout &&
        call_require(c, (unsigned)layout->type < TYPE_COUNT,
                     "%s's type is no scalift_type, or its Fortran array has another type or gaps", name);
    return is_known ? (element_type)layout->type : TYPE_S;
}

/* Refuses what could fit no device, before the sizes are multiplied. */
static view view_with_layout(call *c, argument x, descriptor d, usage usage, char op, int64_t m, int64_t n)
{
    element_type type = type_of(c, x.name, x.layout);
    bool fits =
        call_require(c, m <= INT32_MAX && n <= INT32_MAX, "%s has over 2^31 - 1 rows or columns", x.name);
    return call_operand(c, (operand){x.name, (void *)x.data, x.i, x.j, NULL, &d, &type}, usage, op,
                        fits ? m : 0, fits ? n : 0);
}

static view view_of(call *c, argument x, usage usage, char op, int64_t m, int64_t n)
{
    return view_with_layout(c, x, layout_on_grid(c, x.name, x.layout), usage, op, m, n);
}

static view result_view(call *c, argument x, bool is_replicated, usage usage, int64_t m, int64_t n)
{
    descriptor d = layout_on_grid(c, x.name, x.layout);
    return view_with_layout(c, x, is_replicated ? replicated(d) : d, usage, 'N', m, n);
}

static view further_view(call *c, const char *name, const scalift_operand *x, usage usage, int64_t m,
                         int64_t n)
{
    call_require(c, x->layout.rows || !m || !n, "%s is not set in the descriptor", name);
    descriptor d = x->layout.grid ? layout_on_grid(c, name, &x->layout) : replicated(layout_of(&x->layout));
    view v = view_with_layout(c, (argument){name, x->data, x->i, x->j, &x->layout}, d, usage, 'N', m, n);
    call_require(c, !is_complex(v.type), "%s must be real", name);
    return v;
}

/* Returns the scale for the whole tensor. `m` and `n` are the operand's sizes, and `k` is the depth. */
static scalar read_scales(call *c, const scalift_matmul_desc *desc, int which, int64_t m, int64_t n,
                          int64_t k, matmul *x)
{
    const char *name = (const char *const[]){"A's scale", "B's scale", "C's scale", "D's scale"}[which];
    const scalift_operand *values = &desc->scales[which].values;
    scales *s = &x->scales[which];
    s->mode = (scale_mode)desc->scales[which].mode;
    call_note(c, s->mode);
    if (s->mode == PER_TENSOR) {
        element_type type = type_of(c, name, &values->layout);
        call_require(c, !is_complex(type), "%s must be real", name);
        return values->data ? fetch_scalar(c, name, type, values->data) : ONE;
    }
    int64_t length = s->mode == PER_ROW || (s->mode != PER_COLUMN && which != OF_B) ? m : n;
    s->values =
        further_view(c, name, values, READ, s->mode == PER_BLOCK ? divided_up(length, SCALE_BLOCK) : length,
                     s->mode >= PER_RUN ? divided_up(k, SCALE_BLOCK) : 1);
    s->values = s->mode == PER_COLUMN ? view_transposed(s->values) : s->values;
    return ONE;
}

static void read_epilogue(call *c, const scalift_matmul_desc *desc, matmul *x)
{
    int64_t m = view_rows(x->d), n = view_cols(x->d);
    if (x->epilogue & (EPILOGUE_BIAS | BIAS_GRADIENTS))
        x->bias = further_view(c, "the bias", &desc->bias, x->epilogue & EPILOGUE_BIAS ? READ : REPLACED,
                               x->epilogue & EPILOGUE_BGRADB ? n : m, 1);
    if (x->epilogue & (EPILOGUE_AUX | DERIVATIVES))
        x->aux = further_view(c, "aux", &desc->aux, x->epilogue & EPILOGUE_AUX ? REPLACED : READ, m, n);
}

/* `operands` are A, B, C and D. */
static bool multiply(call *c, const scalift_matmul_desc *desc, int64_t m, int64_t n, int64_t k,
                     const void *alpha, const void *beta, const argument operands[SCALED_OPERANDS],
                     matmul_answers *answers)
{
    matmul x = {(compute_type)desc->compute, (matmul_split)desc->algorithm, (unsigned)desc->epilogue,
                .wants_largest = desc->amax, .workspace_limit = (int64_t)desc->workspace_limit};
    memcpy(&x.pinned, &desc->candidate, sizeof x.pinned);
    x.is_pinned =
        !answers->algorithms && memcmp(x.pinned.opaque, (uint64_t[8]){0}, sizeof x.pinned.opaque) != 0;
    const int64_t global[] = {x.compute,       x.split,           x.epilogue,
                              x.wants_largest, x.workspace_limit, answers->capacity};
    for (int i = 0; i < COUNT_OF(global); i++)
        call_note(c, global[i]);

    x.a = view_of(c, operands[OF_A], READ, call_option(c, "transa", desc->transa, "NTC"), m, k);
    x.b = view_of(c, operands[OF_B], READ, call_option(c, "transb", desc->transb, "NTC"), k, n);
    bool is_reduced = x.epilogue & EPILOGUE_ALLREDUCE;
    x.d = result_view(c, operands[OF_D], is_reduced, REPLACED, m, n);
    m = view_rows(x.d), n = view_cols(x.d), k = view_cols(x.a);
    element_type factor_type = x.d.type == TYPE_I ? TYPE_I : widened(x.d.type);
    x.alpha = fetch_scalar(c, "alpha", factor_type, alpha);
    x.beta = fetch_scalar(c, "beta", factor_type, beta);
    x.alpha = scalar_product(read_scales(c, desc, OF_A, m, k, k, &x), x.alpha);
    x.alpha = scalar_product(read_scales(c, desc, OF_B, k, n, k, &x), x.alpha);
    call_note(c, scalar_survives_in(TYPE_S, x.alpha)); /* the plan depends on it */
    x.d_factor = read_scales(c, desc, OF_D, m, n, k, &x);
    if (!scalar_is(x.beta, 0)) {
        bool is_in_d = operands[OF_C].data && operands[OF_C].data == operands[OF_D].data;
        x.c = result_view(c, operands[OF_C], is_reduced && is_in_d, READ, m, n);
        x.beta = scalar_product(read_scales(c, desc, OF_C, m, n, k, &x), x.beta);
    }
    read_epilogue(c, desc, &x);
    return serve_matmul(c, x, answers);
}

bool serve_mixed_gemm(call *c, char transa, char transb, int64_t m, int64_t n, int64_t k, const void *alpha,
                      argument a, argument b, const void *beta, argument result)
{
    scalift_matmul_desc desc = default_matmul_desc;
    desc.transa = transa;
    desc.transb = transb;
    return multiply(c, &desc, m, n, k, alpha, beta, (argument[]){a, b, result, result}, &(matmul_answers){0});
}

#define MULTIPLY(answers)                                                     \
    multiply(&self, desc ? desc : &default_matmul_desc, m, n, k, alpha, beta, \
             (argument[]){ARGUMENT(a), ARGUMENT(b), ARGUMENT(c), ARGUMENT(d)}, answers)

scalift_status scalift_matmul(scalift_handle *handle, const scalift_matmul_desc *desc, int64_t m, int64_t n,
                              int64_t k, const void *alpha, const void *a, int64_t ia, int64_t ja,
                              const scalift_matrix *desca, const void *b, int64_t ib, int64_t jb,
                              const scalift_matrix *descb, const void *beta, const void *c, int64_t ic,
                              int64_t jc, const scalift_matrix *descc, void *d, int64_t id, int64_t jd,
                              const scalift_matrix *descd)
{
    BEGIN_WIDE("a", false, desca, descb, descd);
    matmul_answers answers = {0};
    bool is_served = MULTIPLY(&answers);
    if (!desc || !desc->amax || !m || !n)
        return operation_end(&self, handle, is_served);
    element_type type = self.type == TYPE_D ? TYPE_D : TYPE_S;
    double largest;
    scalar_store(type, (scalar){answers.largest, 0}, &largest);
    return operation_answer(&self, handle, is_served, desc->amax, &largest, element_size(type));
}

scalift_status scalift_matmul_candidates(scalift_handle *handle, const scalift_matmul_desc *desc, int64_t m,
                                         int64_t n, int64_t k, const void *alpha, const void *a, int64_t ia,
                                         int64_t ja, const scalift_matrix *desca, const void *b, int64_t ib,
                                         int64_t jb, const scalift_matrix *descb, const void *beta,
                                         const void *c, int64_t ic, int64_t jc, const scalift_matrix *descc,
                                         void *d, int64_t id, int64_t jd, const scalift_matrix *descd,
                                         int capacity, scalift_candidate *candidates, int *count)
{
    BEGIN_WIDE("a", false, desca, descb, descd);
    matmul_choice found[MAX_ALGORITHMS];
    matmul_answers answers = {.algorithms = found, .capacity = capacity};
    call_require(&self, capacity >= 1 && capacity <= MAX_ALGORITHMS, "capacity must be from 1 to %d, not %d",
                 MAX_ALGORITHMS, capacity);
    require_on_host(&self, "candidates", candidates);
    require_on_host(&self, "count", count);
    bool is_served = MULTIPLY(&answers);
    if (is_served) {
        memcpy(candidates, found, (size_t)answers.count * sizeof *found);
        *count = answers.count;
    }
    return operation_end(&self, handle, is_served);
}

scalift_status scalift_transform(scalift_handle *handle, char transa, char transb, int64_t m, int64_t n,
                                 const void *alpha, const void *a, int64_t ia, int64_t ja,
                                 const scalift_matrix *desca, const void *beta, const void *b, int64_t ib,
                                 int64_t jb, const scalift_matrix *descb, void *c, int64_t ic, int64_t jc,
                                 const scalift_matrix *descc)
{
    BEGIN_WIDE("a", false, desca, descc);
    conversion x = {.c = view_of(&self, ARGUMENT(c), REPLACED, 'N', m, n)};
    x.alpha = fetch_scalar(&self, "alpha", widened(x.c.type), alpha);
    x.beta = fetch_scalar(&self, "beta", widened(x.c.type), beta);
    if (!scalar_is(x.alpha, 0))
        x.a = view_of(&self, ARGUMENT(a), READ, call_option(&self, "transa", transa, "NTC"), m, n);
    if (!scalar_is(x.beta, 0))
        x.b = view_of(&self, ARGUMENT(b), READ, call_option(&self, "transb", transb, "NTC"), m, n);
    call_require(&self, is_complex(x.c.type) || !(is_complex(x.a.type) || is_complex(x.b.type)),
                 "c is real, and a or b is complex");
    return operation_end(&self, handle, serve_conversion(&self, x));
}
