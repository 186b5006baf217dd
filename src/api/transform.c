/* Sums of matrices in any types and orders. */
#include "api/typed_views.h"

#include "api/series.h"
#include "call/actuals.h"

#include <inttypes.h>

enum { OPERANDS = 3 };

/* The sums that are still to be made. */
typedef struct {
    char transa, transb;
    int64_t m, n;
    const void *alpha, *beta;
    operand operands[OPERANDS]; /* A, B and C of the next one */
    int64_t strides[OPERANDS], count;
    bool has_begun;
    conversion next;
} sums;

/* The scalars are read only once, since a result may overwrite them. */
static void read_next(call *c, sums *s)
{
    conversion *x = &s->next;
    int64_t m = s->count ? s->m : 0;
    x->c = view_of(c, s->operands[2], REPLACED, 'N', m, s->n);
    if (!s->has_begun) {
        x->alpha = call_scalar(c, "alpha", widened(x->c.type), s->alpha);
        x->beta = call_scalar(c, "beta", widened(x->c.type), s->beta);
    }
    if (!scalar_is(x->alpha, 0))
        x->a = view_of(c, s->operands[0], READ, call_option(c, "transa", s->transa, "NTC"), m, s->n);
    if (!scalar_is(x->beta, 0))
        x->b = view_of(c, s->operands[1], READ, call_option(c, "transb", s->transb, "NTC"), m, s->n);
    call_require(c, is_complex(x->c.type) || !(is_complex(x->a.type) || is_complex(x->b.type)),
                 "c is real, and a or b is complex");
    if (x->a.type == TYPE_E2M1 || x->b.type == TYPE_E2M1 || x->c.type == TYPE_E2M1)
        fail(&c->fault, STATUS_UNSUPPORTED,
             "an operand is FP4, which scalift_quantize makes and scalift_dequantize reads");
}

static const view *operand_view(const conversion *x, int which)
{
    return (const view *const[OPERANDS]){&x->a, &x->b, &x->c}[which];
}

/* Before the first sum, for all of them. */
static void check_batch(call *c, sums *s)
{
    array_series all[OPERANDS];
    int used = 0;
    call_note(c, "count", s->count);
    call_require(c, s->count >= 0 && s->count <= INT32_MAX, "count must be from 0 to 2^31 - 1, not %" PRId64,
                 s->count);
    call_require(c, s->strides[2] || s->count <= 1, "stride_c is 0, so the results would overlap");
    for (int i = 0; i < OPERANDS && s->count > 1; i++) {
        const view *v = operand_view(&s->next, i);
        const char *name = s->operands[i].name;
        s->strides[i] = v->operand ? s->strides[i] : 0;
        if (!v->operand ||
            !call_require(c, s->strides[i] >= -LARGEST_SIZE && s->strides[i] <= LARGEST_SIZE,
                          "stride_%s must be from -2^40 to 2^40, not %" PRId64, name, s->strides[i]))
            continue;
        require_actual_array(c, name, v, s->strides[i], s->count);
        all[used++] =
            (array_series){name, *v, s->strides[i] * element_size(v->type), .is_written = v == &s->next.c};
    }
    if (!call_is_sound(c) || call_only_measures(c) || view_is_empty(s->next.c))
        return;
    require_apart(c, all, used, s->count, true);
    for (int i = 0; i < used; i++)
        require_series_within(c, &all[i], s->count);
}

static void advance(sums *s)
{
    for (int i = 0; i < OPERANDS; i++)
        if (s->operands[i].data)
            s->operands[i].data =
                (char *)s->operands[i].data + s->strides[i] * element_size(operand_view(&s->next, i)->type);
    s->count--;
    s->has_begun = true;
}

/* Unless one task takes the whole batch, each sum is an operation of its own. */
static scalift_status transform(tally *counts, scalift_handle *handle, sums s)
{
    for (;; advance(&s)) {
        call self;
        operation_begin(&self, counts, handle, (descriptors){{s.operands[0].matrix, s.operands[2].matrix}},
                        "a");
        read_next(&self, &s);
        if (!s.has_begun)
            check_batch(&self, &s);
        batch_options batch = {s.count, false, s.strides[0], s.strides[1], s.strides[2]};
        bool is_last, is_served = serve_conversion(&self, s.next, &batch, &is_last);
        scalift_status status = operation_end(&self, handle, is_served);
        if (!is_served || is_last)
            return status && s.has_begun ? SCALIFT_OUTPUT_LOST : status;
    }
}

scalift_status scalift_transform(scalift_handle *handle, char transa, char transb, int64_t m, int64_t n,
                                 const void *alpha, const void *a, int64_t ia, int64_t ja,
                                 const scalift_matrix *desca, const void *beta, const void *b, int64_t ib,
                                 int64_t jb, const scalift_matrix *descb, void *c, int64_t ic, int64_t jc,
                                 const scalift_matrix *descc)
{
    static tally counts = {__func__};
    return transform(
        &counts, handle,
        (sums){transa, transb, m, n, alpha, beta, {OPERAND(a), OPERAND(b), OPERAND(c)}, .count = 1});
}

scalift_status scalift_transform_strided(scalift_handle *handle, char transa, char transb, int64_t m,
                                         int64_t n, const void *alpha, const void *a, int64_t ia, int64_t ja,
                                         const scalift_matrix *desca, int64_t stride_a, const void *beta,
                                         const void *b, int64_t ib, int64_t jb, const scalift_matrix *descb,
                                         int64_t stride_b, void *c, int64_t ic, int64_t jc,
                                         const scalift_matrix *descc, int64_t stride_c, int64_t count)
{
    static tally counts = {__func__};
    return transform(&counts, handle,
                     (sums){transa,
                            transb,
                            m,
                            n,
                            alpha,
                            beta,
                            {OPERAND(a), OPERAND(b), OPERAND(c)},
                            {stride_a, stride_b, stride_c},
                            count});
}
