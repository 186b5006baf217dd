/* The products and triangular operations of level 3. */
#include "routines/routines.h"

#include "engine/trsm.h"
#include "staging/redistribute.h"

bool serve_product(call *c, product x)
{
    term *first = &x.terms[0];
    call_note_consequence(c, scalar_is(first->alpha, 0));
    if (scalar_is(first->alpha, 0) || !view_cols(first->a) || view_is_empty(x.c))
        return serve_sum(c, ZERO, x.c, x.beta, x.c);
    call_limit_result(c, x.c);
    bool enqueues = call_enqueues(c); /* then even a copy of a symmetric factor is better than waiting */
    pipeline_request request = {.wanted_tile_bytes = enqueues ? 0 : product_wanted_bytes(&x),
                                .claim = x.count == 1 && views_share_array(&first->a, &first->b),
                                .in_place_bytes =
                                    enqueues || !is_symmetric(first->a) ? in_place_product_bytes(&x) : 0};
    if (!call_open(c, &request))
        return false;
    if (request.claim)
        first->b.array = first->a.array;
    x.c = pipeline_in_place(c->pipeline, x.c);
    for (term *t = x.terms; t < x.terms + x.count; t++)
        *t = (term){t->alpha, pipeline_in_place(c->pipeline, t->a), pipeline_in_place(c->pipeline, t->b)};
    engine_gemm(c->pipeline, x);
    return call_close(c);
}

static double unless_zero(scalar alpha, double multiply_adds)
{
    return scalar_is(alpha, 0) ? 0 : multiply_adds;
}

bool serve_gemm(call *c, char transa, char transb, int64_t m, int64_t n, int64_t k, const void *alpha,
                operand a, operand b, const void *beta, operand result)
{
    scalar factor = scalar_load(c->type, alpha);
    double area = (double)m * (double)n;
    if (!call_may_gain(
            c, (workload){unless_zero(factor, area * (double)k), ((double)m + (double)n) * (double)k + area}))
        return false;
    view left = call_operand(c, a, READ, call_option(c, "transa", transa, "NTC"), m, k);
    view right = call_operand(c, b, READ, call_option(c, "transb", transb, "NTC"), k, n);
    view target = call_operand(c, result, WRITTEN, 'N', m, n);
    return serve_product(c, one_term(factor, left, right, scalar_load(c->type, beta), target));
}

/* For a square or triangular factor on one side of an m x n matrix. */
static bool is_worth_a_square(call *c, bool on_left, int64_t m, int64_t n, scalar alpha, work_kind kind)
{
    double order = (double)(on_left ? m : n), area = (double)m * (double)n,
           density = kind == LIKE_TRIANGLE ? 0.5 : 1;
    return call_may_gain(
        c, (workload){unless_zero(alpha, density * area * order), order * order / 2 + 2 * area, kind, order});
}

static view stored_triangle(call *c, operand a, char uplo, int64_t order)
{
    view square = call_operand(c, a, READ, 'N', order, order);
    return view_triangle(square, call_option(c, "uplo", uplo, "UL"));
}

/* A factor on the right is one on the left of the transposed equation. */
static view as_if_on_left(view v, bool on_left)
{
    return on_left ? v : view_transposed(v);
}

bool serve_symm(call *c, matrix_form form, char side, char uplo, int64_t m, int64_t n, const void *alpha,
                operand a, operand b, const void *beta, operand result)
{
    bool on_left = call_option(c, "side", side, "LR") == 'L';
    scalar factor = scalar_load(c->type, alpha);
    if (!is_worth_a_square(c, on_left, m, n, factor, LIKE_GEMM))
        return false;
    view symmetric =
        as_if_on_left(view_with_form(stored_triangle(c, a, uplo, on_left ? m : n), form), on_left);
    view general = as_if_on_left(call_operand(c, b, READ, 'N', m, n), on_left);
    view target = as_if_on_left(call_operand(c, result, WRITTEN, 'N', m, n), on_left);
    return serve_product(c, one_term(factor, symmetric, general, scalar_load(c->type, beta), target));
}

/* Hermitian updates take a real beta, and herk a real alpha too. */
bool serve_rank_update(call *c, matrix_form form, char uplo, char trans, int64_t n, int64_t k,
                       const void *alpha, operand a, const operand *b, const void *beta, operand result)
{
    bool is_hermitian = form == FORM_HERMITIAN && is_complex(c->type);
    int terms = b ? 2 : 1;
    scalar factor = scalar_load(is_hermitian && !b ? real_type(c->type) : c->type, alpha);
    scalar kept = scalar_load(is_hermitian ? real_type(c->type) : c->type, beta);
    double inputs = terms * (double)n * (double)k;
    if (!call_may_gain(
            c, (workload){unless_zero(factor, inputs * (double)n / 2), inputs + (double)n * (double)n / 2}))
        return false;
    char op = call_option(c, "trans", trans, is_hermitian ? "NC" : is_complex(c->type) ? "NT" : "NTC");
    view left = call_operand(c, a, READ, op, n, k);
    view right = b ? call_operand(c, *b, READ, op, n, k) : left;
    view square = call_operand(c, result, WRITTEN, 'N', n, n);
    view target = view_with_form(view_triangle(square, call_option(c, "uplo", uplo, "UL")), form);
    return serve_product(c, rank_update(terms, factor, left, right, kept, target));
}

bool serve_triangular(call *c, task_kind kind, char side, char uplo, char trans, char diag, int64_t m,
                      int64_t n, const void *alpha, operand a, operand b)
{
    bool on_left = call_option(c, "side", side, "LR") == 'L';
    scalar factor = scalar_load(c->type, alpha);
    if (!is_worth_a_square(c, on_left, m, n, factor, LIKE_TRIANGLE))
        return false;
    view triangle = stored_triangle(c, a, uplo, on_left ? m : n);
    triangle = as_if_on_left(view_with_op(triangle, call_option(c, "trans", trans, "NTC")), on_left);
    triangle.form = call_option(c, "diag", diag, "NU") == 'U' ? FORM_UNIT_DIAGONAL : FORM_PLAIN;
    view target = call_operand(c, b, WRITTEN, 'N', m, n);
    call_note_consequence(c, scalar_is(factor, 0));
    if (scalar_is(factor, 0) || view_is_empty(target))
        return serve_sum(c, ZERO, target, ZERO, target);
    target = as_if_on_left(target, on_left);
    if (kind == TASK_TRSM && !call_examine_diagonal(c, triangle, view_cols(target)))
        return false;
    if (!call_open(c, &(pipeline_request){.wanted_tile_bytes = triangular_wanted_bytes(kind, target),
                                          .in_place_bytes = NO_ROOM_NEEDED}))
        return false;
    engine_triangular(c->pipeline, kind, factor, pipeline_in_place(c->pipeline, triangle),
                      pipeline_in_place(c->pipeline, target));
    return call_close(c);
}

bool serve_triangular_product(call *c, view triangle, view b, view result)
{
    if (!call_open(c, &(pipeline_request){.wanted_tile_bytes = triangular_wanted_bytes(TASK_TRMM, result)}))
        return false;
    add_locally(ONE, b, ZERO, result);
    engine_triangular(c->pipeline, TASK_TRMM, ONE, triangle, result);
    return call_close(c);
}
