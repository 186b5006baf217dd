#include "engine/gesvd.h"

#include "engine/gebrd.h"
#include "engine/geqrf.h"
#include "matrix/grading.h"
#include "matrix/matrix.h"
#include "matrix/scaling.h"
#include "support/arithmetic.h"

static bool wants_vectors(const svd_problem *x)
{
    return !view_is_empty(x->u) || !view_is_empty(x->v);
}

static bool is_tall(const svd_problem *x)
{
    return view_rows(x->a) > view_cols(x->a);
}

bool polar_method_pays(const svd_problem *x, int64_t device_bytes)
{
    enum { POLAR_MATRICES = 16 };
    return wants_vectors(x) &&
           tile_bytes(x->a.type, view_cols(x->a), view_cols(x->a)) <= device_bytes / POLAR_MATRICES;
}

typedef struct {
    view input;       /* a tile or part of one, or an upper triangle on the host */
    view a, u, right; /* the last two are empty unless vectors are wanted */
    view column;
    void *values;
} square_svd;

/* The polar method's values are eigenvalues, which rounding can leave out of order or below zero. Beyond
 * rounding, the solver has failed, as cuSOLVER can at large orders without saying so. */
static bool put_in_order(element_type type, char *values, int64_t count)
{
    double least = INFINITY,
           slack = (double)(count + 8) * epsilon_of_type(type) * fabs(scalar_load(type, values).re);
    for (char *value = values; value < values + count * element_size(type); value += element_size(type)) {
        double found = scalar_load(type, value).re;
        least = fmin(least, fmax(0, found));
        if (!(fabs(found - least) <= slack))
            return false;
        scalar_store(type, (scalar){least, 0}, value);
    }
    return true;
}

static bool decompose(pipeline *p, const square_svd *s, task_kind kind)
{
    view a = s->a;
    if (s->input.space == IN_HOST) {
        move_into(p, view_general(s->input), a);
        pipeline_run(p, (task){TASK_TRANSFORM, ZERO, .a = view_lower(a, 1), .c = a}); /* it is finite */
    } else {
        pipeline_run(p, scaled_copy(ZERO, NO_VIEW, a));
        copy_tile(p, s->input, a);
    }
    return pipeline_solve(p, (task){kind, .a = s->u, .b = s->column, .c = a, .d = s->right}) == 0 &&
           pipeline_fetch(p, s->column, s->values) &&
           elements_are_finite(real_type(a.type), s->values, view_rows(a)) &&
           put_in_order(real_type(a.type), s->values, view_rows(a));
}

static void divide_values(element_type type, char *values, int64_t count, double divisor)
{
    for (char *value = values; value < values + count * element_size(type); value += element_size(type))
        scalar_store(type, (scalar){scalar_load(type, value).re / divisor, 0}, value);
}

/* The squares of such numbers can still be added up. That leaves the most room for small ones. */
static int top_exponent(element_type type)
{
    return real_type(type) == TYPE_S ? 40 : 450;
}

/* A square with the same singular values. Its q and p have no vectors where they are the identity. */
static bidiagonal_form reduced(pipeline *p, view a, bool bidiagonalizes, bool goes_by_column)
{
    if (bidiagonalizes)
        return reduce_to_bidiagonal(p, a);
    if (view_rows(a) == view_cols(a))
        return (bidiagonal_form){a};
    return (bidiagonal_form){view_upper(view_row_panel(a, all_cols(a)), 0),
                             factor_qr(p, a, goes_by_column, NO_VIEW).q};
}

static void deliver_vectors(pipeline *p, const svd_problem *x, const bidiagonal_form *form, view u, view v)
{
    if (!view_is_empty(x->v) && view_cols(form->p.vectors))
        engine_ormqr(p, form->p, false, view_row_panel(v, from_index(1)));
    if (!view_is_empty(x->v))
        move_out(p, v.transposed ? view_adjoint(v) : v, v.transposed ? view_adjoint(x->v) : x->v);
    if (!view_is_empty(x->u) && view_cols(form->q.vectors))
        engine_orgqr(p, form->q, u, x->u);
    else if (!view_is_empty(x->u))
        move_out(p, u, x->u);
}

/* Returns false if the solver fails. */
static bool decompose_reduced(pipeline *p, const svd_problem *x, bidiagonal_form form, bool tries_polar,
                              void *values)
{
    int64_t n = view_cols(x->a);
    view like = on_first_team(p, x->a.type);
    square_svd s = {form.b, .values = values};
    s.a = new_tile(p, like, n, n);
    s.u = wants_vectors(x) ? new_tile(p, like, n, n) : NO_VIEW;
    s.right = wants_vectors(x) ? new_tile(p, like, n, n) : NO_VIEW;
    s.column = new_column(p, like, n * element_size(real_type(like.type)));
    bool is_polar = tries_polar && decompose(p, &s, TASK_POLAR_SVD);
    if (!is_polar && !decompose(p, &s, wants_vectors(x) ? TASK_SVD : TASK_SINGULAR_VALUES))
        return false;
    deliver_vectors(p, x, &form, s.u, is_polar ? s.right : view_adjoint(s.right));
    return true;
}

static void decompose_matrix(pipeline *p, const svd_problem *x, bool fits, void *values)
{
    if (x->overwrites_a && is_tall(x) && !fits &&
        pipeline_decline(p, "the vectors are to overwrite a matrix that does not fit one GPU"))
        return;
    view a = fits || !is_tall(x) ? move_in(p, FIRST_TEAM, x->a) : x->a;
    extent sizes = matrix_extent(p, a);
    if (!isfinite(sizes.largest)) {
        pipeline_refuse(p, STATUS_DECLINED, "a is not finite");
        return;
    }
    /* cuSOLVER bidiagonalizes a square itself, but not safely at extreme sizes. */
    bool is_extreme = endangers_squares(a.type, sizes),
         is_graded = is_graded_for_svd(p, a, sizes) && !is_trial(p),
         needs_care = is_graded && (is_tall(x) || is_extreme);
    if (needs_care && !fits && pipeline_decline(p, "the matrix is graded, and does not fit one GPU whole"))
        return;
    if (is_trial(p) && fits) { /* It takes the way of a graded matrix too. */
        int64_t room = pipeline_room(p);
        decompose_reduced(p, x, reduce_to_bidiagonal(p, a), false, values);
        pipeline_release(p, room);
    }
    double scale = is_extreme ? factor_towards(is_graded ? top_exponent(a.type) : 0, sizes.largest) : 1;
    scale_matrix(p, scale, a);
    /* The polar method's errors are relative to the norm, and would swamp what small rows or columns add. */
    if (decompose_reduced(p, x, reduced(p, a, needs_care && fits, is_extreme && needs_care),
                          x->tries_polar && sizes.largest > 0 && !is_graded, values))
        divide_values(real_type(a.type), values, view_cols(a), scale);
    else
        pipeline_refuse(p, STATUS_NO_CONVERGENCE, "the singular values did not converge");
}

void engine_gesvd(pipeline *p, const svd_problem *x, void *values)
{
    pipeline trial = trial_of(p);
    decompose_matrix(&trial, x, true, values);
    decompose_matrix(p, x, trial_fits(&trial, p), values);
}
