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
static bool open_for(call *c, queue_mode on_device)
{
    bool is_on_host = true;
    for (int i = 0; i < c->terms.array_count; i++)
        is_on_host &= !c->terms.arrays[i].where.is_on_device && !c->terms.arrays[i].is_overwritten;
    return call_open_queue(c, is_on_host ? QUEUE_ON_HOST : on_device);
}

#define WRITES_WITH(function, ...) \
    (open_for(c, QUEUE_ON_STREAM) && call_close_queue(c, function(c->grid, &c->queue, __VA_ARGS__)))

static bool fill(call *c, char uplo, int64_t m, int64_t n, const void *alpha, const void *beta, operand a)
{
    char part = call_option(c, "uplo", uplo, "ULA");
    band kept = {part == 'L' ? 1 : -AXIS_UNBOUNDED, part == 'U' ? -1 : AXIS_UNBOUNDED};
    view matrix = matrix_of(c, a, WRITTEN, m, n);
    return WRITES_WITH(engine_laset, kept, scalar_load(c->type, alpha), scalar_load(c->type, beta), matrix);
}

scalift_status scalift_laset(scalift_handle *handle, char uplo, int64_t m, int64_t n, const void *alpha,
                             const void *beta, void *a, int64_t ia, int64_t ja, const scalift_matrix *desca)
{
    OPERATION(fill(&self, uplo, m, n, SCALAR(alpha), SCALAR(beta), OPERAND(a)), desca);
}

static bool shift(call *c, int64_t n, const void *alpha, operand a)
{
    view matrix = matrix_of(c, a, WRITTEN, n, n);
    return WRITES_WITH(engine_shift, scalar_load(c->type, alpha), matrix);
}

scalift_status scalift_shift(scalift_handle *handle, int64_t n, const void *alpha, void *a, int64_t ia,
                             int64_t ja, const scalift_matrix *desca)
{
    OPERATION(shift(&self, n, SCALAR(alpha), OPERAND(a)), desca);
}

/* `norm` is NULL for the trace. */
static bool measure(call *c, const char *norm, view a, void *result)
{
    char letter = (char)(norm ? call_option(c, "norm", *norm, "M1OIFE") : 0);
    norm_kind kind = letter == 'M'                    ? NORM_LARGEST
                     : letter == 'I'                  ? NORM_INFINITY
                     : letter == 'F' || letter == 'E' ? NORM_FROBENIUS
                                                      : NORM_ONE;
    require_result(c, "result", result);
    if (!open_for(c, QUEUE_WAITS))
        return false;
    scalar value =
        norm ? (scalar){engine_norm(c->grid, &c->queue, kind, a), 0} : engine_trace(c->grid, &c->queue, a);
    bool is_served = call_close_queue(c, false);
    if (is_served)
        scalar_store(norm ? real_type(c->type) : c->type, value, result);
    return is_served;
}

scalift_status scalift_trace(scalift_handle *handle, int64_t n, const void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, void *result)
{
    OPERATION(measure(&self, NULL, matrix_of(&self, OPERAND(a), READ, n, n), result), desca);
}

scalift_status scalift_lange(scalift_handle *handle, char norm, int64_t m, int64_t n, const void *a,
                             int64_t ia, int64_t ja, const scalift_matrix *desca, void *result)
{
    OPERATION(measure(&self, &norm, matrix_of(&self, OPERAND(a), READ, m, n), result), desca);
}

static view triangle_of(call *c, matrix_form form, char uplo, int64_t n, operand a)
{
    return view_with_form(view_triangle(matrix_of(c, a, READ, n, n), call_option(c, "uplo", uplo, "UL")),
                          form);
}

scalift_status scalift_lansy(scalift_handle *handle, char norm, char uplo, int64_t n, const void *a,
                             int64_t ia, int64_t ja, const scalift_matrix *desca, void *result)
{
    OPERATION(measure(&self, &norm, triangle_of(&self, FORM_SYMMETRIC, uplo, n, OPERAND(a)), result), desca);
}

scalift_status scalift_lanhe(scalift_handle *handle, char norm, char uplo, int64_t n, const void *a,
                             int64_t ia, int64_t ja, const scalift_matrix *desca, void *result)
{
    OPERATION(measure(&self, &norm, triangle_of(&self, FORM_HERMITIAN, uplo, n, OPERAND(a)), result), desca);
}

static bool move_diagonal(call *c, bool is_to_matrix, int64_t n, operand a, const void *data,
                          const scalift_vector *descx)
{
    view matrix = matrix_of(c, a, is_to_matrix ? WRITTEN : READ, n, n);
    stepped_vector x = vector_of(c, "x", data, descx, is_to_matrix ? READ : REPLACED, n);
    if (!open_for(c, QUEUE_ON_STREAM))
        return false;
    view column = vector_in_order(&c->queue, x);
    bool has_written = is_to_matrix ? engine_set_diagonal(c->grid, &c->queue, column, matrix)
                                    : engine_get_diagonal(c->grid, &c->queue, matrix, column);
    if (has_written && !is_to_matrix)
        vector_write_back(&c->queue, column, x);
    return call_close_queue(c, has_written);
}

scalift_status scalift_get_diagonal(scalift_handle *handle, int64_t n, const void *a, int64_t ia, int64_t ja,
                                    const scalift_matrix *desca, void *x, const scalift_vector *descx)
{
    BEGIN_WIDE("a", true, desca, descx ? &descx->matrix : NULL);
    return operation_end(&self, handle, move_diagonal(&self, false, n, OPERAND(a), x, descx));
}

scalift_status scalift_set_diagonal(scalift_handle *handle, int64_t n, const void *x,
                                    const scalift_vector *descx, void *a, int64_t ia, int64_t ja,
                                    const scalift_matrix *desca)
{
    BEGIN_WIDE("x", true, descx ? &descx->matrix : NULL, desca);
    return operation_end(&self, handle, move_diagonal(&self, true, n, OPERAND(a), x, descx));
}
