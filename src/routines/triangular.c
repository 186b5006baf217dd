/* The drivers for a triangle. */
#include "routines/routines.h"

#include "engine/trtri.h"

workload work_of_inverse(int64_t n, bool is_from_cholesky)
{
    double order = (double)n, square = order * order;
    return (workload){square * order / (is_from_cholesky ? 3 : 6), square, LIKE_CHOLESKY, order};
}

static void invert(pipeline *p, void *triangle)
{
    const view *l = triangle;
    engine_trtri(p, *l, l->transposed);
}

static void invert_product(pipeline *p, void *triangle)
{
    const view *l = triangle;
    engine_potri(p, *l, l->transposed);
}

static void multiply_by_adjoint(pipeline *p, void *triangle)
{
    engine_lauum(p, *(const view *)triangle);
}

bool serve_inverse(call *c, bool is_from_cholesky, view l)
{
    call_limit_result(c, l);
    return call_find_zero_pivot(c, l) &&
           (c->answer.info ? call_close(c)
                           : call_run(c, (pipeline_request){is_from_cholesky ? invert_product : invert, &l}));
}

static matrix_form form_of(call *c, char diag)
{
    return call_option(c, "diag", diag, "NU") == 'U' ? FORM_UNIT_DIAGONAL : FORM_PLAIN;
}

bool serve_trtri(call *c, const arguments *x)
{
    if (!call_may_gain(c, work_of_inverse(x->n, false)))
        return false;
    view l = call_lower_triangle(c, x->a, WRITTEN, x->uplo, x->n, form_of(c, x->diag));
    return x->n ? serve_inverse(c, false, l) : call_end_empty(c);
}

bool serve_trtrs(call *c, const arguments *x)
{
    if (!call_may_gain(c, work_of_square(x->n, x->nrhs, LIKE_TRIANGLE)))
        return false;
    view stored =
        view_triangle(call_matrix(c, x->a, READ, x->n, x->n), call_option(c, "uplo", x->uplo, "UL"));
    stored.form = form_of(c, x->diag);
    view a = view_with_op(stored, call_option(c, "trans", x->trans, "NTC"));
    view b = call_matrix(c, x->b, WRITTEN, x->n, x->nrhs);
    if (!x->n || !x->nrhs)
        return call_end_empty(c);
    return call_find_zero_pivot(c, stored) &&
           (c->answer.info ? call_close(c) : serve_with_triangle(c, TASK_TRSM, ONE, a, b));
}

bool serve_potri(call *c, const arguments *x)
{
    if (!call_may_gain(c, work_of_inverse(x->n, true)))
        return false;
    view l = call_lower_triangle(c, x->a, WRITTEN, x->uplo, x->n, FORM_PLAIN);
    return x->n ? serve_inverse(c, true, l) : call_end_empty(c);
}

bool serve_lauum(call *c, const arguments *x)
{
    if (!call_may_gain(c, work_of_inverse(x->n, false)))
        return false;
    view l = call_lower_triangle(c, x->a, WRITTEN, x->uplo, x->n, FORM_PLAIN);
    if (!x->n)
        return call_end_empty(c);
    call_limit_result(c, l);
    if (!call_join_grid(c))
        return false;
    /* ScaLAPACK drops the imaginary parts in some of its steps. */
    if (is_complex(c->type) && !c->terms.cannot_forward)
        call_require(c, call_failing_column(c, diagonal_band(l), elements_are_real) == INT64_MAX,
                     "the diagonal is not real");
    return call_run(c, (pipeline_request){multiply_by_adjoint, &l});
}
