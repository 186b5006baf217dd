/* Turns a matmul's arguments and attributes into views. */
#include "api/matmul.h"

#include "api/matmul_batch.h"
#include "api/typed_views.h"
#include "grid/teams.h"
#include "support/arithmetic.h"

static view result_view(call *c, operand x, bool is_replicated, usage usage, char op, int64_t m, int64_t n)
{
    descriptor d = layout_on_grid(c, x.name, x.matrix);
    /* The leading dimension vouches for the other side. */
    bool has_all_lines =
        d.is_row_major ? d.rows.source < 0 || c->place.rows == 1 : d.cols.source < 0 || c->place.cols == 1;
    call_require(
        c, !is_replicated || has_all_lines,
        "ALLREDUCE gives every rank all of %s, so desc%s must describe it as replicated, with sources of -1",
        x.name, x.name);
    return view_with_layout(c, x, is_replicated ? replicated(d) : d, usage, op, m, n);
}

static scalar tensor_scale(call *c, const char *name, const scalift_operand *values)
{
    element_type type = type_of(c, name, &values->layout);
    require_real(c, name, type);
    return values->data ? call_scalar(c, name, type, values->data) : ONE;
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
    if (s->mode == PER_TENSOR)
        return tensor_scale(c, name, values);
    int64_t length = s->mode == PER_ROW || (s->mode != PER_COLUMN && which != OF_B) ? m : n;
    s->values =
        further_view(c, name, values, READ, s->mode == PER_BLOCK ? divided_up(length, SCALE_BLOCK) : length,
                     s->mode >= PER_RUN ? divided_up(k, scale_run(s->mode)) : 1);
    s->values = s->mode == PER_COLUMN ? view_transposed(s->values) : s->values;
    return ONE;
}

static void read_epilogue(call *c, const scalift_matmul_desc *desc, matmul *x)
{
    int64_t m = value_rows(x->d), n = value_cols(x->d);
    bool is_mask = x->epilogue & EPILOGUE_BIT_MASK;
    if (x->epilogue & (EPILOGUE_BIAS | BIAS_GRADIENTS))
        x->bias = further_view(c, "the bias", &desc->bias, x->epilogue & EPILOGUE_BIAS ? READ : REPLACED,
                               x->epilogue & EPILOGUE_BGRADB ? n : m, 1);
    if (x->epilogue & (EPILOGUE_AUX | DERIVATIVES))
        x->aux = further_view(c, "aux", &desc->aux, x->epilogue & EPILOGUE_AUX ? REPLACED : READ,
                              is_mask ? divided_up(m, MASK_RUN) : m, n);
    call_require(c, !is_mask || x->aux.type == TYPE_I8, "aux is %s, and for BIT_MASK must be INT8",
                 type_name(x->aux.type));
    call_require(c,
                 (!desc->aux_scale.values.data && !desc->aux_amax) ||
                     (x->epilogue & EPILOGUE_GELU && x->epilogue & EPILOGUE_AUX),
                 "AUX_SCALE and AUX_AMAX need an epilogue with GELU and AUX");
    x->aux_factor = tensor_scale(c, "aux's scale", &desc->aux_scale.values);
}

static void read_out_scales(call *c, const scalift_matmul_desc *desc, matmul *x)
{
    x->d_out.mode = (scale_mode)desc->d_out_scale.mode;
    if (is_quantized(x) && call_require(c, x->scales[OF_D].mode == PER_TENSOR,
                                        "with D_OUT_SCALE, the mode of D_SCALE must be TENSOR"))
        x->d_out.values = run_scales_view(c, "D_OUT_SCALE", &desc->d_out_scale, REPLACED, x->d);
}

static void note_attributes(call *c, const scalift_matmul_desc *desc, const matmul *x, int capacity)
{
    const matmul_wishes *w = &desc->wishes;
    const struct {
        const char *name;
        int64_t value;
    } all[] = {{"the compute type", x->compute},
               {"the algorithm", x->split},
               {"the epilogue", x->epilogue},
               {"whether amax is wanted", x->wants_largest},
               {"whether aux's amax is wanted", x->wants_aux_largest},
               {"the mode of D_OUT_SCALE", desc->d_out_scale.mode},
               {"the workspace limit", x->workspace_limit},
               {"capacity", capacity},
               {"the batch's count", desc->batch.count},
               {"FAST_ACCUMULATION", w->accumulates_fast != 0},
               {"COMMUNICATION_SM_COUNT", desc->communication_sms}};
    for (int i = 0; i < COUNT_OF(all); i++)
        call_note(c, all[i].name, all[i].value);
}

typedef enum { ALONE, FIRST_OF_BATCH, LATER_IN_BATCH, ONLY_LISTED } occasion;

static bool multiply(call *c, const batch_cursor *batch, int64_t m, int64_t n, int64_t k, const void *alpha,
                     const void *beta, occasion when, matmul_answers *answers)
{
    const scalift_matmul_desc *desc = &batch->desc;
    const operand *operands = batch->operands;
    matmul x = {c->terms.compute ? c->terms.compute : (compute_type)desc->compute,
                (matmul_split)desc->algorithm,
                (unsigned)desc->epilogue,
                .wants_largest = desc->amax,
                .wants_aux_largest = desc->aux_amax,
                .workspace_limit = (int64_t)desc->workspace_limit,

                .wishes = &desc->wishes};
    memcpy(&x.pinned, &desc->candidate, sizeof x.pinned);
    x.is_pinned = memcmp(x.pinned.opaque, (uint64_t[8]){0}, sizeof x.pinned.opaque) != 0;
    batch_offer(batch, &x);
    note_attributes(c, desc, &x, answers->capacity);
    c->terms.communication_sms = desc->communication_sms;

    x.a = view_of(c, operands[OF_A], READ, call_option(c, "transa", desc->transa, "NTC"), m, k);
    x.b = view_of(c, operands[OF_B], READ, call_option(c, "transb", desc->transb, "NTC"), k, n);
    if ((x.a.type == TYPE_E2M1 && !x.a.transposed) || (x.b.type == TYPE_E2M1 && x.b.transposed))
        fail(&c->fault, STATUS_UNSUPPORTED,
             "an FP4 factor is not stored along k: for column-major parts, transa must be T and transb N");
    bool is_reduced = x.epilogue & EPILOGUE_ALLREDUCE;
    x.d = result_view(c, operands[OF_D], is_reduced, REPLACED, 'N', m, n);
    m = value_rows(x.d), n = value_cols(x.d), k = value_cols(x.a);
    element_type factor_type = x.d.type == TYPE_I ? TYPE_I : widened(x.d.type);
    x.alpha = fetch_factor(c, "alpha", factor_type, x.compute, alpha);
    x.beta = fetch_factor(c, "beta", factor_type, x.compute, beta);
    x.alpha = scalar_product(read_scales(c, desc, OF_A, m, k, k, &x), x.alpha);
    x.alpha = scalar_product(read_scales(c, desc, OF_B, k, n, k, &x), x.alpha);
    call_note_consequence(c, scalar_survives_in(TYPE_S, x.alpha)); /* the plan depends on it */
    x.d_factor = read_scales(c, desc, OF_D, m, n, k, &x);
    if (!scalar_is(x.beta, 0)) {
        bool is_in_d = operands[OF_C].data && operands[OF_C].data == operands[OF_D].data;
        x.c = result_view(c, operands[OF_C], is_reduced && is_in_d, READ,
                          call_option(c, "transc", desc->transc, "NTC"), m, n);
        x.beta = scalar_product(read_scales(c, desc, OF_C, m, n, k, &x), x.beta);
    }
    read_epilogue(c, desc, &x);
    read_out_scales(c, desc, &x);
    require_actual_batch(c, &desc->batch);
    if ((when == FIRST_OF_BATCH || (when == ALONE && (desc->amax || desc->aux_amax))) && call_is_sound(c) &&
        !call_only_measures(c) && !view_is_empty(x.d))
        batch_check_memory(c, batch, &x, alpha, beta);
    whereabouts where = find_whereabouts(desc->amax, true);
    if (c->grid->size == 1 && when == ALONE &&
        is_on_this_device(&where, c->grid->teams->backend, c->grid->teams->device))
        x.largest_on_device = view_dense(largest_type(c), IN_DEVICE, desc->amax, 1, 1, 1);
    return serve_matmul(c, x, answers);
}

bool serve_gemm_as_matmul(call *c, const arguments *x)
{
    batch_cursor one = batch_of(NULL, (operand[]){x->a, x->b, x->c, x->c});
    one.desc.transa = x->transa;
    one.desc.transb = x->transb;
    return multiply(c, &one, x->m, x->n, x->k, x->alpha, x->beta, ALONE, &(matmul_answers){0});
}

static bool store_largest(call *c, void *address, scalar largest)
{
    double stored;
    scalar_store(largest_type(c), largest, &stored);
    return !address || store_result(c, address, &stored, element_size(largest_type(c)));
}

#define OPERANDS ((operand[]){OPERAND(a), OPERAND(b), OPERAND(c), OPERAND(d)})

/* Unless one call of cuBLASLt takes the whole batch, each product is an operation of its own. */
scalift_status scalift_matmul(scalift_handle *handle, const scalift_matmul_desc *desc, int64_t m, int64_t n,
                              int64_t k, const void *alpha, const void *a, int64_t ia, int64_t ja,
                              const scalift_matrix *desca, const void *b, int64_t ib, int64_t jb,
                              const scalift_matrix *descb, const void *beta, const void *c, int64_t ic,
                              int64_t jc, const scalift_matrix *descc, void *d, int64_t id, int64_t jd,
                              const scalift_matrix *descd)
{
    batch_cursor batch = batch_of(desc, OPERANDS);
    scalift_matmul_desc *own = &batch.desc;
    int64_t count = own->batch.count;
    scalar largest = ZERO, aux_largest = ZERO;
    if (!count) /* An empty list gives its operand no address. */
        m = 0, n = smaller(n, 0), k = smaller(k, 0);
    for (;; batch_advance(&batch)) {
        static tally counts = {__func__};
        call self;
        operation_begin(&self, &counts, handle, (descriptors){{desca, descb, descd}}, "a");
        own->compute = self.terms.compute ? (int)self.terms.compute : own->compute;
        if (!batch.done)
            batch_open(&self, &batch);
        matmul_answers answers = {.products = 1};
        occasion when = count <= 1 ? ALONE : batch.done ? LATER_IN_BATCH : FIRST_OF_BATCH;
        bool is_served = multiply(&self, &batch, m, n, k, alpha, beta, when, &answers),
             is_last = !is_served || answers.products >= own->batch.count || !m || !n;
        self.work.multiply_adds *= (double)answers.products;
        largest = folded(FOLD_LARGEST, largest, (scalar){answers.largest, 0});
        aux_largest = folded(FOLD_LARGEST, aux_largest, (scalar){answers.aux_largest, 0});
        if (is_served && is_last && m && n)
            is_served = store_largest(&self, answers.has_stored_largest ? NULL : own->amax, largest) &&
                        store_largest(&self, own->aux_amax, aux_largest);
        scalift_status status = operation_end(&self, handle, is_served);
        if (is_last) {
            batch_close(&batch);
            return status && batch.done ? SCALIFT_OUTPUT_LOST : status;
        }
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
    batch_cursor batch = batch_of(desc, operands);
    batch.desc.candidate = checked ? *checked : (scalift_candidate){0};
    batch_open(c, &batch);
    bool is_served = multiply(c, &batch, m, n, k, alpha, beta, ONLY_LISTED, &answers);
    batch_close(&batch);
    if (!is_served || !candidates || !count)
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
    operation_begin(&self, &counts, handle, (descriptors){{desca, descb, descd}}, "a");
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
    operation_begin(&self, &counts, handle, (descriptors){{desca, descb, descd}}, "a");
    bool is_given = call_require_on_host(&self, "candidate", candidate);
    return operation_end(&self, handle,
                         list_candidates(&self, desc, m, n, k, alpha, beta, OPERANDS,
                                         is_given ? candidate : NULL, 1, candidate, &(int){0}));
}
