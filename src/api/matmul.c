/* Operations whose operands have types and orders of their own. */
#include "api/operation.h"

#include "api/series.h"
#include "grid/teams.h"
#include "support/arithmetic.h"

#include <inttypes.h>

static element_type type_of(call *c, const char *name, const scalift_matrix *layout)
{
    bool is_known = layout && require_known_type(c, name, layout->type);
    return is_known ? (element_type)layout->type : TYPE_S;
}

static void require_real(call *c, const char *name, element_type type)
{
    call_require(c, !is_complex(type) && type != TYPE_E2M1, "%s must be real and not FP4, and is %s", name,
                 type_name(type));
}

/* Refuses what could fit no device, before the sizes are multiplied. */
static view view_with_layout(call *c, operand x, descriptor d, usage usage, char op, int64_t m, int64_t n)
{
    element_type type = type_of(c, x.name, x.matrix);
    bool fits = call_require(
        c, m <= INT32_MAX && n <= INT32_MAX,
        "%s is %" PRId64 " x %" PRId64 ", and may have at most 2^31 - 1 rows and columns", x.name, m, n);
    return call_operand(c, (operand){x.name, x.data, x.i, x.j, NULL, &d, &type}, usage, op, fits ? m : 0,
                        fits ? n : 0);
}

static view view_of(call *c, operand x, usage usage, char op, int64_t m, int64_t n)
{
    return view_with_layout(c, x, layout_on_grid(c, x.name, x.matrix), usage, op, m, n);
}

static view result_view(call *c, operand x, bool is_replicated, usage usage, int64_t m, int64_t n)
{
    descriptor d = layout_on_grid(c, x.name, x.matrix);
    /* The leading dimension vouches for the other side. */
    bool has_all_lines =
        d.is_row_major ? d.rows.source < 0 || c->place.rows == 1 : d.cols.source < 0 || c->place.cols == 1;
    call_require(
        c, !is_replicated || has_all_lines,
        "ALLREDUCE gives every rank all of %s, so desc%s must describe it as replicated, with sources of -1",
        x.name, x.name);
    return view_with_layout(c, x, is_replicated ? replicated(d) : d, usage, 'N', m, n);
}

static view further_view(call *c, const char *name, const scalift_operand *x, usage usage, int64_t m,
                         int64_t n)
{
    call_require(c, x->layout.rows || !m || !n, "%s is not set in the descriptor, or its layout has no rows",
                 name);
    descriptor d = x->layout.grid ? layout_on_grid(c, name, &x->layout) : replicated(layout_of(&x->layout));
    view v =
        view_with_layout(c, (operand){name, x->data, x->i, x->j, .matrix = &x->layout}, d, usage, 'N', m, n);
    require_real(c, name, v.type);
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
    call_note_part(c, name, " mode", s->mode);
    if (s->mode == PER_TENSOR) {
        element_type type = type_of(c, name, &values->layout);
        require_real(c, name, type);
        return values->data ? fetch_scalar(c, name, type, values->data) : ONE;
    }
    int64_t length = s->mode == PER_ROW || (s->mode != PER_COLUMN && which != OF_B) ? m : n;
    s->values =
        further_view(c, name, values, READ, s->mode == PER_BLOCK ? divided_up(length, SCALE_BLOCK) : length,
                     s->mode >= PER_RUN ? divided_up(k, scale_run(s->mode)) : 1);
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

static element_type largest_type(const call *c)
{
    return c->type == TYPE_D ? TYPE_D : TYPE_S;
}

/* A number that the call reads or writes. */
static void require_beside_results(call *c, const array_series *results, int64_t count, const char *name,
                                   const void *address, element_type type)
{
    array_series pair[] = {*results, {name, view_dense(type, IN_HOST, (void *)address, 1, 1, 1)}};
    require_apart(c, pair, COUNT_OF(pair), count, false);
}

/* Each product of a batch reads the scalars again. */
static void check_memory(call *c, const scalift_matmul_desc *desc, const matmul *x, const void *alpha,
                         const void *beta)
{
    const scalift_batch *batch = &desc->batch;
    const view *const strided[] = {&x->a, &x->b, &x->c, &x->d, &x->bias, &x->aux};
    const int64_t strides[] = {batch->stride_a, batch->stride_b,    batch->stride_c,
                               batch->stride_d, batch->stride_bias, batch->stride_aux};
    array_series all[MAX_OPERANDS];
    for (int i = 0; i < c->terms.array_count; i++)
        all[i] = (array_series){c->terms.arrays[i].name, c->terms.arrays[i].window,
                                .is_written = c->terms.arrays[i].usage != READ};
    for (int i = 0; i < COUNT_OF(strides); i++)
        if (strided[i]->operand)
            all[strided[i]->operand - 1].stride =
                strides[i] * element_size(strided[i]->type) / values_per_element(strided[i]->type);
    require_apart(c, all, c->terms.array_count, batch->count, true);
    for (const array_series *s = all; s < all + c->terms.array_count; s++) {
        require_series_within(c, s, batch->count);
        if (s->is_written)
            require_beside_results(c, s, batch->count, "amax", desc->amax, largest_type(c));
        if (!s->is_written || batch->count == 1)
            continue;
        require_beside_results(c, s, batch->count, "alpha", alpha, TYPE_I8);
        require_beside_results(c, s, batch->count, "beta", beta, TYPE_I8);
        for (int i = 0; i < SCALED_OPERANDS; i++)
            if (x->scales[i].mode == PER_TENSOR)
                require_beside_results(c, s, batch->count, "a scale", desc->scales[i].values.data, TYPE_I8);
    }
}

typedef enum { ALONE, FIRST_OF_BATCH, LATER_IN_BATCH, ONLY_LISTED } occasion;

/* `operands` are A, B, C and D. */
static bool multiply(call *c, const scalift_matmul_desc *desc, int64_t m, int64_t n, int64_t k,
                     const void *alpha, const void *beta, const operand operands[SCALED_OPERANDS],
                     occasion when, matmul_answers *answers)
{
    const scalift_batch *batch = &desc->batch;
    call_require(c, is_alive(desc), "desc has been destroyed");
    matmul x = {c->terms.compute ? c->terms.compute : (compute_type)desc->compute,
                (matmul_split)desc->algorithm,
                (unsigned)desc->epilogue,
                .wants_largest = desc->amax,
                .workspace_limit = (int64_t)desc->workspace_limit,
                .batch = {batch->count, false, batch->stride_a, batch->stride_b, batch->stride_d,
                          batch->stride_c, batch->stride_bias}};
    memcpy(&x.pinned, &desc->candidate, sizeof x.pinned);
    x.is_pinned = memcmp(x.pinned.opaque, (uint64_t[8]){0}, sizeof x.pinned.opaque) != 0;
    static const char *const names[] = {"the compute type",       "the algorithm",       "the epilogue",
                                        "whether amax is wanted", "the workspace limit", "capacity",
                                        "the batch's count"};
    const int64_t global[] = {x.compute,         x.split,           x.epilogue,  x.wants_largest,
                              x.workspace_limit, answers->capacity, batch->count};
    for (int i = 0; i < COUNT_OF(global); i++)
        call_note(c, names[i], global[i]);

    x.a = view_of(c, operands[OF_A], READ, call_option(c, "transa", desc->transa, "NTC"), m, k);
    x.b = view_of(c, operands[OF_B], READ, call_option(c, "transb", desc->transb, "NTC"), k, n);
    if ((x.a.type == TYPE_E2M1 && !x.a.transposed) || (x.b.type == TYPE_E2M1 && x.b.transposed))
        fail(&c->fault, STATUS_UNSUPPORTED,
             "an FP4 factor is not stored along k: for column-major parts, transa must be T and transb N");
    bool is_reduced = x.epilogue & EPILOGUE_ALLREDUCE;
    x.d = result_view(c, operands[OF_D], is_reduced, REPLACED, m, n);
    m = view_rows(x.d), n = view_cols(x.d), k = view_cols(x.a) * values_per_element(x.a.type);
    element_type factor_type = x.d.type == TYPE_I ? TYPE_I : widened(x.d.type);
    x.alpha = fetch_factor(c, "alpha", factor_type, x.compute, alpha);
    x.beta = fetch_factor(c, "beta", factor_type, x.compute, beta);
    x.alpha = scalar_product(read_scales(c, desc, OF_A, m, k, k, &x), x.alpha);
    x.alpha = scalar_product(read_scales(c, desc, OF_B, k, n, k, &x), x.alpha);
    call_note_consequence(c, scalar_survives_in(TYPE_S, x.alpha)); /* the plan depends on it */
    x.d_factor = read_scales(c, desc, OF_D, m, n, k, &x);
    if (!scalar_is(x.beta, 0)) {
        bool is_in_d = operands[OF_C].data && operands[OF_C].data == operands[OF_D].data;
        x.c = result_view(c, operands[OF_C], is_reduced && is_in_d, READ, m, n);
        x.beta = scalar_product(read_scales(c, desc, OF_C, m, n, k, &x), x.beta);
    }
    read_epilogue(c, desc, &x);
    require_actual_batch(c, batch);
    if ((when == FIRST_OF_BATCH || (when == ALONE && desc->amax)) && call_is_sound(c) &&
        !call_only_measures(c) && !view_is_empty(x.d))
        check_memory(c, desc, &x, alpha, beta);
    whereabouts where = find_whereabouts(desc->amax, true);
    if (c->grid->size == 1 && when == ALONE &&
        is_on_this_device(&where, c->grid->teams->backend, c->grid->teams->device))
        x.largest_on_device = view_dense(largest_type(c), IN_DEVICE, desc->amax, 1, 1, 1);
    return serve_matmul(c, x, answers);
}

static bool is_plain(const scalift_matrix *matrix)
{
    return !matrix || ((unsigned)matrix->type <= SCALIFT_COMPLEX_DOUBLE && !matrix->is_row_major);
}

/* What the usual gemm cannot take is a matmul with the default attributes. */
static bool serve_any_gemm(call *c, const arguments *x)
{
    if (!c->terms.compute && is_plain(x->a.matrix) && is_plain(x->b.matrix) && is_plain(x->c.matrix))
        return serve_gemm(c, x);
    scalift_matmul_desc desc = default_matmul_desc;
    desc.transa = x->transa;
    desc.transb = x->transb;
    return multiply(c, &desc, x->m, x->n, x->k, x->alpha, x->beta, (operand[]){x->a, x->b, x->c, x->c}, ALONE,
                    &(matmul_answers){0});
}

NATIVE(gemm, serve_any_gemm, .takes_any_type = true)

#define OPERANDS ((operand[]){OPERAND(a), OPERAND(b), OPERAND(c), OPERAND(d)})

static void require_stride(call *c, const scalift_batch *batch, const char *name, int64_t stride,
                           const scalift_matrix *layout, bool is_written)
{
    call_require(c, stride || !is_written || batch->count <= 1,
                 "stride_%s is 0, so the results would overlap", name);
    call_require(c, !layout || layout->type != SCALIFT_FP4_E2M1 || stride % 2 == 0,
                 "stride_%s is %" PRId64 ", and must be even for FP4", name, stride);
}

static void *advanced(const void *data, int64_t stride, const scalift_matrix *layout)
{
    element_type type = layout && (unsigned)layout->type < TYPE_COUNT ? (element_type)layout->type : TYPE_S;
    return data ? (char *)data + stride * element_size(type) / values_per_element(type) : NULL;
}

/* On to the batch's next product. */
static void advance(scalift_matmul_desc *desc, operand operands[SCALED_OPERANDS])
{
    const int64_t strides[] = {desc->batch.stride_a, desc->batch.stride_b, desc->batch.stride_c,
                               desc->batch.stride_d};
    for (int i = 0; i < SCALED_OPERANDS; i++)
        operands[i].data = advanced(operands[i].data, strides[i], operands[i].matrix);
    desc->bias.data = advanced(desc->bias.data, desc->batch.stride_bias, &desc->bias.layout);
    desc->aux.data = advanced(desc->aux.data, desc->batch.stride_aux, &desc->aux.layout);
    desc->batch.count--;
}

/* Unless one call of cuBLASLt takes the whole batch, each product is an operation of its own. */
scalift_status scalift_matmul(scalift_handle *handle, const scalift_matmul_desc *desc, int64_t m, int64_t n,
                              int64_t k, const void *alpha, const void *a, int64_t ia, int64_t ja,
                              const scalift_matrix *desca, const void *b, int64_t ib, int64_t jb,
                              const scalift_matrix *descb, const void *beta, const void *c, int64_t ic,
                              int64_t jc, const scalift_matrix *descc, void *d, int64_t id, int64_t jd,
                              const scalift_matrix *descd)
{
    scalift_matmul_desc own = desc ? *desc : default_matmul_desc;
    operand *operands = OPERANDS;
    int64_t count = own.batch.count;
    scalar largest = ZERO;
    m = count ? m : 0;
    for (;; advance(&own, operands)) {
        static tally counts = {__func__};
        call self;
        operation_begin(&self, &counts, handle, (descriptors){{desca, descb, descd}}, "a", false);
        own.compute = self.terms.compute ? (int)self.terms.compute : own.compute;
        require_stride(&self, &own.batch, "a", own.batch.stride_a, desca, false);
        require_stride(&self, &own.batch, "b", own.batch.stride_b, descb, false);
        require_stride(&self, &own.batch, "d", own.batch.stride_d, NULL, true);
        require_stride(&self, &own.batch, "bias", own.batch.stride_bias, NULL, own.epilogue & BIAS_GRADIENTS);
        require_stride(&self, &own.batch, "aux", own.batch.stride_aux, NULL, own.epilogue & EPILOGUE_AUX);
        matmul_answers answers = {.products = 1};
        bool is_served = multiply(&self, &own, m, n, k, alpha, beta, operands,
                                  count <= 1                 ? ALONE
                                  : own.batch.count == count ? FIRST_OF_BATCH
                                                             : LATER_IN_BATCH,
                                  &answers),
             is_last = !is_served || answers.products >= own.batch.count || !m || !n;
        self.work.multiply_adds *= (double)answers.products;
        largest = folded(FOLD_LARGEST, largest, (scalar){answers.largest, 0});
        double stored;
        scalar_store(largest_type(&self), largest, &stored);
        if (is_served && is_last && own.amax && m && n && !answers.has_stored_largest)
            is_served = store_result(&self, own.amax, &stored, element_size(largest_type(&self)));
        scalift_status status = operation_end(&self, handle, is_served);
        if (is_last)
            return status && own.batch.count < count ? SCALIFT_OUTPUT_LOST : status;
    }
}

/* With `checked`, only that one is listed. */
static bool list_candidates(call *c, const scalift_matmul_desc *desc, int64_t m, int64_t n, int64_t k,
                            const void *alpha, const void *beta, const operand operands[SCALED_OPERANDS],
                            const scalift_candidate *checked, int capacity, scalift_candidate *candidates,
                            int *count)
{
    matmul_choice found[MAX_ALGORITHMS];
    matmul_answers answers = {.algorithms = found, .capacity = capacity};
    scalift_matmul_desc own = desc ? *desc : default_matmul_desc;
    own.candidate = checked ? *checked : (scalift_candidate){0};
    if (!multiply(c, &own, m, n, k, alpha, beta, operands, ONLY_LISTED, &answers) || !candidates || !count)
        return false;
    memcpy(candidates, found, (size_t)answers.count * sizeof *found);
    *count = answers.count;
    return true;
}

scalift_status scalift_matmul_candidates(scalift_handle *handle, const scalift_matmul_desc *desc, int64_t m,
                                         int64_t n, int64_t k, const void *alpha, const void *a, int64_t ia,
                                         int64_t ja, const scalift_matrix *desca, const void *b, int64_t ib,
                                         int64_t jb, const scalift_matrix *descb, const void *beta,
                                         const void *c, int64_t ic, int64_t jc, const scalift_matrix *descc,
                                         void *d, int64_t id, int64_t jd, const scalift_matrix *descd,
                                         int capacity, scalift_candidate *candidates, int *count)
{
    static tally counts = {__func__};
    call self;
    operation_begin(&self, &counts, handle, (descriptors){{desca, descb, descd}}, "a", false);
    call_require(&self, capacity >= 1 && capacity <= MAX_ALGORITHMS, "capacity must be from 1 to %d, not %d",
                 MAX_ALGORITHMS, capacity);
    call_require_on_host(&self, "candidates", candidates);
    call_require_on_host(&self, "count", count);
    return operation_end(
        &self, handle,
        list_candidates(&self, desc, m, n, k, alpha, beta, OPERANDS, NULL, capacity, candidates, count));
}

scalift_status scalift_matmul_check(scalift_handle *handle, const scalift_matmul_desc *desc, int64_t m,
                                    int64_t n, int64_t k, const void *alpha, const void *a, int64_t ia,
                                    int64_t ja, const scalift_matrix *desca, const void *b, int64_t ib,
                                    int64_t jb, const scalift_matrix *descb, const void *beta, const void *c,
                                    int64_t ic, int64_t jc, const scalift_matrix *descc, void *d, int64_t id,
                                    int64_t jd, const scalift_matrix *descd, scalift_candidate *candidate)
{
    static tally counts = {__func__};
    call self;
    operation_begin(&self, &counts, handle, (descriptors){{desca, descb, descd}}, "a", false);
    bool is_given = call_require_on_host(&self, "candidate", candidate);
    return operation_end(&self, handle,
                         list_candidates(&self, desc, m, n, k, alpha, beta, OPERANDS,
                                         is_given ? candidate : NULL, 1, candidate, &(int){0}));
}

scalift_status scalift_transform(scalift_handle *handle, char transa, char transb, int64_t m, int64_t n,
                                 const void *alpha, const void *a, int64_t ia, int64_t ja,
                                 const scalift_matrix *desca, const void *beta, const void *b, int64_t ib,
                                 int64_t jb, const scalift_matrix *descb, void *c, int64_t ic, int64_t jc,
                                 const scalift_matrix *descc)
{
    static tally counts = {__func__};
    call self;
    operation_begin(&self, &counts, handle, (descriptors){{desca, descc}}, "a", false);
    conversion x = {.c = view_of(&self, OPERAND(c), REPLACED, 'N', m, n)};
    x.alpha = fetch_scalar(&self, "alpha", widened(x.c.type), alpha);
    x.beta = fetch_scalar(&self, "beta", widened(x.c.type), beta);
    if (!scalar_is(x.alpha, 0))
        x.a = view_of(&self, OPERAND(a), READ, call_option(&self, "transa", transa, "NTC"), m, n);
    if (!scalar_is(x.beta, 0))
        x.b = view_of(&self, OPERAND(b), READ, call_option(&self, "transb", transb, "NTC"), m, n);
    call_require(&self, is_complex(x.c.type) || !(is_complex(x.a.type) || is_complex(x.b.type)),
                 "c is real, and a or b is complex");
    if (x.a.type == TYPE_E2M1 || x.b.type == TYPE_E2M1 || x.c.type == TYPE_E2M1)
        fail(&self.fault, STATUS_UNSUPPORTED, "an operand is FP4, which only matmul and gemr2d take");
    return operation_end(&self, handle, serve_conversion(&self, x));
}
