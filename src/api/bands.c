/* Filling a matrix, its norms and its diagonal. */
#include "api/operation.h"

#include "engine/band.h"
#include "support/text.h"

#include <inttypes.h>

static view matrix_of(call *c, operand a, usage usage, int64_t m, int64_t n)
{
    enum { LONGEST = 1 << 30 };
    call_require(c, m < LONGEST && n < LONGEST,
                 "a is %" PRId64 " x %" PRId64 ", and must have under 2^30 rows and columns", m, n);
    return call_operand(c, a, usage, 'N', m, n);
}

/* A rank whose arrays are all in host memory needs no device for this. */
static bool open_for(call *c, venue_kind on_device)
{
    bool is_on_host = true;
    for (int i = 0; i < c->terms.array_count; i++)
        is_on_host &= !c->terms.arrays[i].where.is_on_device && !c->terms.arrays[i].is_overwritten;
    return call_open(c, is_on_host ? IN_QUEUE_ON_HOST : on_device, NULL);
}

static bool fill(call *c, const arguments *x)
{
    scalar alpha = call_scalar(c, "alpha", c->type, x->alpha),
           beta = call_scalar(c, "beta", c->type, x->beta);
    char part = call_option(c, "uplo", x->uplo, "ULA");
    band kept = {part == 'L' ? 1 : -AXIS_UNBOUNDED, part == 'U' ? -1 : AXIS_UNBOUNDED};
    view a = matrix_of(c, x->a, WRITTEN, x->m, x->n);
    if (!open_for(c, IN_QUEUE_ON_STREAM))
        return false;
    engine_laset(c->grid, &c->venue.queue, kept, alpha, beta, a);
    return call_close(c);
}

scalift_status scalift_laset(scalift_handle *handle, char uplo, int64_t m, int64_t n, const void *alpha,
                             const void *beta, void *a, int64_t ia, int64_t ja, const scalift_matrix *desca)
{
    static tally counts = {__func__};
    return operate(&counts, handle, fill,
                   &(arguments){.uplo = uplo, .m = m, .n = n, .alpha = alpha, .beta = beta, .a = OPERAND(a)});
}

static bool shift(call *c, const arguments *x)
{
    scalar alpha = call_scalar(c, "alpha", c->type, x->alpha);
    view a = matrix_of(c, x->a, WRITTEN, x->n, x->n);
    if (!open_for(c, IN_QUEUE_ON_STREAM))
        return false;
    engine_shift(c->grid, &c->venue.queue, alpha, a);
    return call_close(c);
}

scalift_status scalift_shift(scalift_handle *handle, int64_t n, const void *alpha, void *a, int64_t ia,
                             int64_t ja, const scalift_matrix *desca)
{
    static tally counts = {__func__};
    return operate(&counts, handle, shift, &(arguments){.n = n, .alpha = alpha, .a = OPERAND(a)});
}

/* `norm` is NULL for the trace. A symmetric or Hermitian matrix is read from the triangle `uplo`. */
static scalift_status measure(tally *counts, scalift_handle *handle, const char *norm, matrix_form form,
                              const arguments *x, void *result)
{
    call c;
    operation_begin_standard(&c, counts, handle, x);
    view a = matrix_of(&c, x->a, READ, x->m, x->n);
    if (form != FORM_PLAIN)
        a = view_with_form(view_triangle(a, call_option(&c, "uplo", x->uplo, "UL")), form);
    char letter = (char)(norm ? call_option(&c, "norm", *norm, "M1OIFE") : 0);
    norm_kind kind = letter == 'M'                    ? NORM_LARGEST
                     : letter == 'I'                  ? NORM_INFINITY
                     : letter == 'F' || letter == 'E' ? NORM_FROBENIUS
                                                      : NORM_ONE;
    require_result(&c, "result", result);
    if (!open_for(&c, IN_QUEUE))
        return operation_end(&c, handle, false);
    scalar value = norm ? (scalar){engine_norm(c.grid, &c.venue.queue, kind, a), 0}
                        : engine_trace(c.grid, &c.venue.queue, a);
    bool is_served = call_close(&c);
    if (is_served)
        scalar_store(norm ? real_type(c.type) : c.type, value, result);
    return operation_end(&c, handle, is_served);
}

scalift_status scalift_trace(scalift_handle *handle, int64_t n, const void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, void *result)
{
    static tally counts = {__func__};
    return measure(&counts, handle, NULL, FORM_PLAIN, &(arguments){.m = n, .n = n, .a = OPERAND(a)}, result);
}

scalift_status scalift_lange(scalift_handle *handle, char norm, int64_t m, int64_t n, const void *a,
                             int64_t ia, int64_t ja, const scalift_matrix *desca, void *result)
{
    static tally counts = {__func__};
    return measure(&counts, handle, &norm, FORM_PLAIN, &(arguments){.m = m, .n = n, .a = OPERAND(a)}, result);
}

scalift_status scalift_lansy(scalift_handle *handle, char norm, char uplo, int64_t n, const void *a,
                             int64_t ia, int64_t ja, const scalift_matrix *desca, void *result)
{
    static tally counts = {__func__};
    return measure(&counts, handle, &norm, FORM_SYMMETRIC,
                   &(arguments){.uplo = uplo, .m = n, .n = n, .a = OPERAND(a)}, result);
}

scalift_status scalift_lanhe(scalift_handle *handle, char norm, char uplo, int64_t n, const void *a,
                             int64_t ia, int64_t ja, const scalift_matrix *desca, void *result)
{
    static tally counts = {__func__};
    return measure(&counts, handle, &norm, FORM_HERMITIAN,
                   &(arguments){.uplo = uplo, .m = n, .n = n, .a = OPERAND(a)}, result);
}

static bool move_diagonal(call *c, bool is_to_matrix, int64_t n, operand a, const void *data,
                          const scalift_vector *descx)
{
    view matrix = matrix_of(c, a, is_to_matrix ? WRITTEN : READ, n, n);
    stepped_vector x = vector_of(c, "x", data, descx, is_to_matrix ? READ : REPLACED, n);
    if (!open_for(c, IN_QUEUE_ON_STREAM))
        return false;
    local_queue *w = &c->venue.queue;
    view column = vector_in_order(w, x);
    if (is_to_matrix)
        engine_set_diagonal(c->grid, w, column, matrix);
    else
        engine_get_diagonal(c->grid, w, matrix, column);
    vector_write_back(w, column, x);
    return call_close(c);
}

scalift_status scalift_get_diagonal(scalift_handle *handle, int64_t n, const void *a, int64_t ia, int64_t ja,
                                    const scalift_matrix *desca, void *x, const scalift_vector *descx)
{
    static tally counts = {__func__};
    call self;
    operation_begin(&self, &counts, handle, (descriptors){{desca, descx ? &descx->matrix : NULL}}, "a", true);
    return operation_end(&self, handle, move_diagonal(&self, false, n, OPERAND(a), x, descx));
}

scalift_status scalift_set_diagonal(scalift_handle *handle, int64_t n, const void *x,
                                    const scalift_vector *descx, void *a, int64_t ia, int64_t ja,
                                    const scalift_matrix *desca)
{
    static tally counts = {__func__};
    call self;
    operation_begin(&self, &counts, handle, (descriptors){{descx ? &descx->matrix : NULL, desca}}, "x", true);
    return operation_end(&self, handle, move_diagonal(&self, true, n, OPERAND(a), x, descx));
}
