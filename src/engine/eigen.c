/* A subset is picked from the full decomposition: on a GPU the reduction to tridiagonal form takes most of
 * the time either way. */
#include "engine/eigen.h"

#include "engine/cholesky.h"
#include "engine/reduction.h"
#include "engine/residence.h"
#include "engine/triangular.h"

static int64_t value_bytes(const eigenproblem *x)
{
    return view_rows(x->a) * element_size(real_type(x->a.type));
}

int64_t eigen_bytes(const eigenproblem *x)
{
    return (x->form == EIGEN_STANDARD ? 1 : 2) * resident_bytes(x->a) + column_bytes(value_bytes(x));
}

task eigen_solver(const eigenproblem *x)
{
    return solver_shape(view_is_empty(x->z) ? TASK_EIGENVALUES : TASK_EIGENVECTORS, x->a.type,
                        view_rows(x->a), view_rows(x->a));
}

static int64_t count_up_to(const eigenproblem *x, const char *values, double limit)
{
    element_type type = real_type(x->a.type);
    int64_t count = 0;
    while (count < view_rows(x->a) && scalar_load(type, values + count * element_size(type)).re <= limit)
        count++;
    return count;
}

static range wanted_indices(const eigenproblem *x, const void *values)
{
    if (!x->is_by_value)
        return x->indices;
    int64_t start = count_up_to(x, values, x->above);
    return (range){start, count_up_to(x, values, x->up_to) - start};
}

static bool decompose(pipeline *p, const eigenproblem *x, view a, void *values)
{
    view column = pipeline_column(p, value_bytes(x));
    return pipeline_solve(p, (task){eigen_solver(x).kind, .b = column, .c = view_general(a)}) == 0 &&
           pipeline_fetch(p, column, values) && elements_are_finite(real_type(a.type), values, view_rows(a));
}

eigen_result engine_eigen(pipeline *p, const eigenproblem *x, void *values)
{
    bool is_generalized = x->form != EIGEN_STANDARD;
    view b = is_generalized ? move_in(p, x->b) : x->b, a = move_in(p, x->a);
    int64_t bad_minor = is_generalized ? engine_cholesky(p, b) : 0;
    if (bad_minor) {
        pipeline_decline(p);
        return (eigen_result){.bad_minor = bad_minor};
    }
    if (is_generalized)
        engine_reduce(p, x->form == EIGEN_A_B ? TASK_TRSM : TASK_TRMM, a, b);
    if (!decompose(p, x, a, values)) {
        pipeline_refuse(p, "the eigenvalues did not converge");
        return (eigen_result){0};
    }
    range wanted = wanted_indices(x, values);
    if (is_generalized)
        move_out(p, b, x->b);
    if (view_is_empty(x->z))
        return (eigen_result){wanted};
    view vectors = view_col_panel(view_general(a), wanted), l = view_with_form(b, FORM_PLAIN);
    if (x->form == EIGEN_BA)
        engine_triangular(p, TASK_TRMM, ONE, l, vectors);
    else if (is_generalized)
        engine_triangular(p, TASK_TRSM, ONE, view_adjoint(l), vectors);
    move_out(p, vectors, view_col_panel(x->z, all_cols(vectors)));
    return (eigen_result){wanted};
}
