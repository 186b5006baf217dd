/* The products and triangular operations of level 3. */
#include "routines/routines.h"

#include "engine/own_parts.h"
#include "engine/trsm.h"
#include "pipeline/trial.h"
#include "staging/direct.h"
#include "staging/redistribute.h"

typedef struct {
    product x;
    bool shares_array; /* between its factors, so that one upload can serve both */
    device_factors factors;
} product_problem;

static void multiply(pipeline *p, void *problem)
{
    const product_problem *given = problem;
    product x = given->x;
    if (given->shares_array && !is_trial(p))
        x.terms[0].b.array = x.terms[0].a.array;
    x.c = pipeline_in_place(p, x.c);
    for (term *t = x.terms; t < x.terms + x.count; t++)
        *t = (term){t->alpha, pipeline_in_place(p, t->a), pipeline_in_place(p, t->b)};
    if (has_device_factors(&given->factors))
        multiply_with_factors(p, x, &given->factors);
    else
        engine_gemm(p, x);
}

/* Whether each rank holds the rows of a and the columns of b for its part of c. Copies of a replicated c
 * could come out differently, because cuBLAS chooses its kernel by the arrays' alignment. */
static bool can_multiply_apart(const call *c, const product *x)
{
    view a = x->terms[0].a, b = x->terms[0].b;
    return c->terms.asynchronous && !view_is_lower(x->c) && !view_is_upper(x->c) &&
           !is_replicated(c->grid, &x->c) && rows_lie_alike(a, x->c) && each_rank_has_all_cols(a) &&
           cols_lie_alike(b, x->c) && each_rank_has_all_rows(b) && (!is_symmetric(a) || each_rank_has_all(a));
}

bool serve_product(call *c, product x)
{
    const term *first = &x.terms[0];
    call_note_consequence(c, scalar_is(first->alpha, 0));
    if (scalar_is(first->alpha, 0) || !view_cols(first->a) || view_is_empty(x.c))
        return serve_sum(c, ZERO, x.c, x.beta, x.c);
    call_limit_result(c, x.c);
    if (!call_offer_stream(c, can_multiply_apart(c, &x)))
        return false;
    if (call_works_on_own_parts(c))
        x = one_term(first->alpha, part_held(first->a), part_held(first->b), x.beta, part_held(x.c));
    product_problem problem = {x, x.count == 1 && views_share_array(&first->a, &first->b),
                               call_device_factors(c)};
    /* In place, a symmetric factor must be copied whole, which is better only than waiting. */
    return call_run(c, (pipeline_request){multiply, &problem, .claim = &problem.shares_array,
                                          .can_work_in_place = call_enqueues(c) || !is_symmetric(first->a)});
}

static double unless_zero(scalar alpha, double multiply_adds)
{
    return scalar_is(alpha, 0) ? 0 : multiply_adds;
}

static workload updating(workload work, scalar beta, double results)
{
    work.elements_updated = scalar_is(beta, 0) ? 0 : results;
    return work;
}

bool serve_gemm(call *c, const arguments *x)
{
    scalar alpha = call_factor(c, FACTOR_ALPHA, c->type, x->alpha),
           beta = call_factor(c, FACTOR_BETA, c->type, x->beta);
    double m = (double)x->m, n = (double)x->n, k = (double)x->k;
    if (!call_may_gain(c,
                       updating((workload){unless_zero(alpha, m * n * k), (m + n) * k + m * n}, beta, m * n)))
        return false;
    view a = call_operand(c, x->a, READ, call_option(c, "transa", x->transa, "NTC"), x->m, x->k);
    view b = call_operand(c, x->b, READ, call_option(c, "transb", x->transb, "NTC"), x->k, x->n);
    view target = call_operand(c, x->c, WRITTEN, 'N', x->m, x->n);
    call_settle_factors(c, &alpha, &beta);
    return serve_product(c, one_term(alpha, a, b, beta, target));
}

workload work_of_square(int64_t side, int64_t other, work_kind kind)
{
    double order = (double)side, area = order * (double)other, density = kind == LIKE_TRIANGLE ? 0.5 : 1;
    return (workload){density * area * order, order * order / 2 + 2 * area, kind, order};
}

static bool is_worth_a_square(call *c, const arguments *x, bool on_left, scalar alpha, scalar beta,
                              work_kind kind)
{
    workload work = work_of_square(on_left ? x->m : x->n, on_left ? x->n : x->m, kind);
    work.multiply_adds = unless_zero(alpha, work.multiply_adds);
    return call_may_gain(c, updating(work, beta, (double)x->m * (double)x->n));
}

static view stored_triangle(call *c, const arguments *x, bool on_left)
{
    int64_t order = on_left ? x->m : x->n;
    view square = call_operand(c, x->a, READ, 'N', order, order);
    return view_triangle(square, call_option(c, "uplo", x->uplo, "UL"));
}

/* A factor on the right is one on the left of the transposed equation. */
static view as_if_on_left(view v, bool on_left)
{
    return on_left ? v : view_transposed(v);
}

static bool multiply_by_symmetric(call *c, const arguments *x, matrix_form form)
{
    bool on_left = call_option(c, "side", x->side, "LR") == 'L';
    scalar alpha = call_factor(c, FACTOR_ALPHA, c->type, x->alpha),
           beta = call_factor(c, FACTOR_BETA, c->type, x->beta);
    if (!is_worth_a_square(c, x, on_left, alpha, beta, LIKE_GEMM))
        return false;
    view a = as_if_on_left(view_with_form(stored_triangle(c, x, on_left), form), on_left);
    view b = as_if_on_left(call_operand(c, x->b, READ, 'N', x->m, x->n), on_left);
    view target = as_if_on_left(call_operand(c, x->c, WRITTEN, 'N', x->m, x->n), on_left);
    call_settle_factors(c, &alpha, &beta);
    return serve_product(c, one_term(alpha, a, b, beta, target));
}

bool serve_symm(call *c, const arguments *x)
{
    return multiply_by_symmetric(c, x, FORM_SYMMETRIC);
}

bool serve_hemm(call *c, const arguments *x)
{
    return multiply_by_symmetric(c, x, FORM_HERMITIAN);
}

/* Hermitian updates take a real beta, and herk a real alpha too. */
static bool update_triangle(call *c, const arguments *x, matrix_form form)
{
    bool is_hermitian = form == FORM_HERMITIAN && is_complex(c->type);
    int terms = x->b.name ? 2 : 1;
    scalar alpha =
        call_factor(c, FACTOR_ALPHA, is_hermitian && terms == 1 ? real_type(c->type) : c->type, x->alpha);
    scalar beta = call_factor(c, FACTOR_BETA, is_hermitian ? real_type(c->type) : c->type, x->beta);
    double n = (double)x->n, inputs = terms * n * (double)x->k;
    if (!call_may_gain(
            c, updating((workload){unless_zero(alpha, inputs * n / 2), inputs + n * n / 2}, beta, n * n / 2)))
        return false;
    char op = call_option(c, "trans", x->trans, is_hermitian ? "NC" : is_complex(c->type) ? "NT" : "NTC");
    view a = call_operand(c, x->a, READ, op, x->n, x->k);
    view b = terms == 2 ? call_operand(c, x->b, READ, op, x->n, x->k) : a;
    view square = call_operand(c, x->c, WRITTEN, 'N', x->n, x->n);
    view target = view_with_form(view_triangle(square, call_option(c, "uplo", x->uplo, "UL")), form);
    call_settle_factors(c, &alpha, &beta);
    return serve_product(c, rank_update(terms, alpha, a, b, beta, target));
}

bool serve_syrk(call *c, const arguments *x)
{
    return update_triangle(c, x, FORM_SYMMETRIC);
}

bool serve_herk(call *c, const arguments *x)
{
    return update_triangle(c, x, FORM_HERMITIAN);
}

typedef struct {
    task_kind kind;
    scalar alpha;
    view a, b;
    view source; /* of b's elements, unless that is empty */
    device_factors factors;
} triangular_problem;

static void apply_triangle(pipeline *p, void *problem)
{
    const triangular_problem *x = problem;
    if (!view_is_empty(x->source) && !is_trial(p))
        add_locally(ONE, x->source, ZERO, x->b);
    view a = pipeline_in_place(p, x->a), b = pipeline_in_place(p, x->b);
    if (has_device_factors(&x->factors))
        apply_triangle_with_factors(p, x->kind, a, b, &x->factors);
    else
        engine_triangular(p, x->kind, x->alpha, a, b);
}

bool serve_with_triangle(call *c, task_kind kind, scalar alpha, view a, view b)
{
    bool can_stay_apart = c->terms.asynchronous && each_rank_has_all(a) && each_rank_has_all_rows(b) &&
                          !is_replicated(c->grid, &b);
    if (!call_offer_stream(c, can_stay_apart) ||
        (kind == TASK_TRSM && !call_examine_diagonal(c, a, view_cols(b))))
        return false;
    triangular_problem problem = {kind, alpha, a, call_works_on_own_parts(c) ? part_held(b) : b,
                                  .factors = call_device_factors(c)};
    return call_run(c, (pipeline_request){apply_triangle, &problem, .can_work_in_place = true});
}

static bool serve_triangular(call *c, const arguments *x, task_kind kind)
{
    bool on_left = call_option(c, "side", x->side, "LR") == 'L';
    scalar alpha = call_factor(c, FACTOR_ALPHA, c->type, x->alpha);
    if (!is_worth_a_square(c, x, on_left, alpha, ZERO, LIKE_TRIANGLE))
        return false;
    view a = stored_triangle(c, x, on_left);
    a = as_if_on_left(view_with_op(a, call_option(c, "trans", x->trans, "NTC")), on_left);
    a.form = call_option(c, "diag", x->diag, "NU") == 'U' ? FORM_UNIT_DIAGONAL : FORM_PLAIN;
    view b = call_operand(c, x->b, WRITTEN, 'N', x->m, x->n);
    call_settle_factors(c, &alpha, NULL);
    call_note_consequence(c, scalar_is(alpha, 0));
    if (scalar_is(alpha, 0) || view_is_empty(b))
        return serve_sum(c, ZERO, b, ZERO, b);
    return serve_with_triangle(c, kind, alpha, a, as_if_on_left(b, on_left));
}

bool serve_trsm(call *c, const arguments *x)
{
    return serve_triangular(c, x, TASK_TRSM);
}

bool serve_trmm(call *c, const arguments *x)
{
    return serve_triangular(c, x, TASK_TRMM);
}

bool serve_triangular_product(call *c, view triangle, view b, view result)
{
    return call_run(
        c, (pipeline_request){apply_triangle, &(triangular_problem){TASK_TRMM, ONE, triangle, result, b}});
}
