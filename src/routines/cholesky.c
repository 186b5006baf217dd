/* Cholesky's factorization, and solves with its factor. */
#include "routines/routines.h"

#include "engine/potrf.h"

workload work_of_cholesky(int64_t n, int64_t sides)
{
    double order = (double)n, triangle = order * order / 2;
    workload solves = work_of_solves(n, sides, triangle);
    return (workload){solves.multiply_adds + triangle * order / 3, solves.elements_moved + triangle,
                      LIKE_CHOLESKY, order};
}

typedef struct {
    view a, b;
    int64_t *info;
} cholesky_problem;

static void factor(pipeline *p, void *problem)
{
    const cholesky_problem *x = problem;
    *x->info = view_is_empty(x->b) ? engine_potrf(p, x->a) : engine_posv(p, x->a, x->b);
}

bool serve_cholesky(call *c, view a, view b)
{
    call_limit_result(c, a);
    return call_run(c, (pipeline_request){factor, &(cholesky_problem){a, b, &c->answer.info}});
}

bool serve_potrf(call *c, const arguments *x)
{
    if (!call_may_gain(c, work_of_cholesky(x->n, x->nrhs)))
        return false;
    view a = call_lower_triangle(c, x->a, WRITTEN, x->uplo, x->n, FORM_HERMITIAN);
    view b = x->b.name ? call_matrix(c, x->b, WRITTEN, x->n, x->nrhs) : NO_VIEW;
    return x->n ? serve_cholesky(c, a, b) : call_end_empty(c);
}

static void solve(pipeline *p, void *problem)
{
    const cholesky_problem *x = problem;
    engine_potrs(p, x->a, x->b);
}

bool serve_potrs(call *c, const arguments *x)
{
    if (!call_may_gain(c, work_of_solves(x->n, x->nrhs, (double)x->n * (double)x->n / 2)))
        return false;
    cholesky_problem problem = {call_lower_triangle(c, x->a, READ, x->uplo, x->n, FORM_HERMITIAN)};
    problem.b = call_matrix(c, x->b, WRITTEN, x->n, x->nrhs);
    return x->n && x->nrhs ? call_run(c, (pipeline_request){solve, &problem}) : call_end_empty(c);
}
