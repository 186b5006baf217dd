/* Filling a matrix, its norms and its diagonal. */
#include "api/operation.h"

#include "engine/band.h"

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
    bool is_on_host = !c->is_enqueued;
    for (int i = 0; i < c->terms.array_count; i++)
        is_on_host &= !c->terms.arrays[i].where.is_on_device && !c->terms.arrays[i].is_overwritten;
    return call_open(c, is_on_host ? IN_QUEUE_ON_HOST : on_device, NULL);
}

static bool serve_laset(call *c, const arguments *x)
{
    scalar alpha = call_scalar(c, "alpha", widened(c->type), x->alpha),
           beta = call_scalar(c, "beta", widened(c->type), x->beta);
    char part = call_option(c, "uplo", x->uplo, "ULA");
    band kept = {part == 'L' ? 1 : -AXIS_UNBOUNDED, part == 'U' ? -1 : AXIS_UNBOUNDED};
    view a = matrix_of(c, x->a, WRITTEN, x->m, x->n);
    if (!call_offer_stream(c, true) || !open_for(c, IN_QUEUE_ON_STREAM))
        return false;
    engine_laset(c->grid, &c->venue.queue, kept, alpha, beta, a);
    return call_close(c);
}

static bool serve_shift(call *c, const arguments *x)
{
    scalar alpha = call_scalar(c, "alpha", widened(c->type), x->alpha);
    view a = matrix_of(c, x->a, WRITTEN, x->n, x->n);
    if (!call_offer_stream(c, true) || !open_for(c, IN_QUEUE_ON_STREAM))
        return false;
    engine_shift(c->grid, &c->venue.queue, alpha, a);
    return call_close(c);
}

static bool close_with_result(call *c, element_type type, scalar value, void *result)
{
    scalar stored;
    scalar_store(type, value, &stored);
    return call_close(c) && store_result(c, result, &stored, element_size(type));
}

static bool serve_trace(call *c, const arguments *x)
{
    view a = matrix_of(c, x->a, READ, x->n, x->n);
    require_number(c, widened(c->type), x->result);
    return open_for(c, IN_QUEUE) &&
           close_with_result(c, widened(c->type), engine_trace(c->grid, &c->venue.queue, a), x->result);
}

/* A symmetric or Hermitian matrix is read from the triangle `uplo`. */
static bool measure(call *c, const arguments *x, matrix_form form)
{
    view a = matrix_of(c, x->a, READ, form == FORM_PLAIN ? x->m : x->n, x->n);
    if (form != FORM_PLAIN)
        a = view_with_form(view_triangle(a, call_option(c, "uplo", x->uplo, "UL")), form);
    char letter = call_option(c, "norm", x->norm, "M1OIFE");
    norm_kind kind = letter == 'M'                    ? NORM_LARGEST
                     : letter == 'I'                  ? NORM_INFINITY
                     : letter == 'F' || letter == 'E' ? NORM_FROBENIUS
                                                      : NORM_ONE;
    require_number(c, real_type(widened(c->type)), x->result);
    if (!open_for(c, IN_QUEUE))
        return false;
    scalar value = {engine_norm(c->grid, &c->venue.queue, kind, a), 0};
    return close_with_result(c, real_type(widened(c->type)), value, x->result);
}

static bool serve_lange(call *c, const arguments *x)
{
    return measure(c, x, FORM_PLAIN);
}

static bool serve_lansy(call *c, const arguments *x)
{
    return measure(c, x, FORM_SYMMETRIC);
}

static bool serve_lanhe(call *c, const arguments *x)
{
    return measure(c, x, FORM_HERMITIAN);
}

static bool serve_get_diagonal(call *c, const arguments *x)
{
    view matrix = matrix_of(c, x->a, READ, x->n, x->n);
    stepped_vector diagonal = vector_of(c, x->x, REPLACED, x->n);
    if (!open_for(c, IN_QUEUE_ON_STREAM))
        return false;
    view column = vector_in_order(&c->venue.queue, diagonal);
    engine_get_diagonal(c->grid, &c->venue.queue, matrix, column);
    vector_write_back(&c->venue.queue, column, diagonal);
    return call_close(c);
}

static bool serve_set_diagonal(call *c, const arguments *x)
{
    view matrix = matrix_of(c, x->a, WRITTEN, x->n, x->n);
    stepped_vector diagonal = vector_of(c, x->x, READ, x->n);
    if (!open_for(c, IN_QUEUE_ON_STREAM))
        return false;
    engine_set_diagonal(c->grid, &c->venue.queue, vector_in_order(&c->venue.queue, diagonal), matrix);
    return call_close(c);
}

NATIVE(laset, serve_laset, .takes_half = true)
NATIVE(shift, serve_shift, .takes_half = true)
NATIVE(trace, serve_trace, .takes_half = true)
NATIVE(lange, serve_lange, .takes_half = true)
NATIVE(lansy, serve_lansy, .takes_half = true)
NATIVE(lanhe, serve_lanhe, .takes_half = true)
NATIVE(get_diagonal, serve_get_diagonal)
NATIVE(set_diagonal, serve_set_diagonal)
