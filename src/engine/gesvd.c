#include "engine/gesvd.h"

#include "engine/gebrd.h"
#include "engine/geqrf.h"
#include "engine/gesvd_2stage.h"
#include "matrix/grading.h"
#include "matrix/matrix.h"
#include "matrix/scaling.h"
#include "support/arithmetic.h"

static bool is_tall(const svd_problem *x)
{
    return view_rows(x->a) > view_cols(x->a);
}

static void divide_values(element_type type, char *values, int64_t count, double divisor)
{
    for (char *value = values; value < values + count * element_size(type); value += element_size(type))
        scalar_store(type, (scalar){scalar_load(type, value).re / divisor, 0}, value);
}

/* The input is a part of a tile, or an upper triangle on the host. */
static view general_copy(pipeline *p, view input)
{
    view a = new_tile(p, on_first_team(p, input.type), view_rows(input), view_cols(input));
    if (input.space == IN_HOST) {
        move_into(p, view_general(input), a);
        pipeline_run(p, (task){TASK_TRANSFORM, ZERO, .a = view_lower(a, 1), .c = a}); /* it is finite */
    } else {
        pipeline_run(p, scaled_copy(ZERO, NO_VIEW, a));
        copy_tile(p, input, a);
    }
    return a;
}

static void deliver_part(pipeline *p, const void *result, view vectors, int64_t first)
{
    move_out(p, vectors, view_col_panel(*(const view *)result, (range){first, view_cols(vectors)}));
}

/* `q` has no vectors unless the stages have had the R of a tall matrix. */
static void deliver_from_stages(pipeline *p, const svd_problem *x, const bidiagonal_stages *s, reflectors q)
{
    if (!view_is_empty(x->v))
        form_singular_vectors(p, s, RIGHT_SIDE, (vector_destination){deliver_part, &x->v});
    if (view_is_empty(x->u))
        return;
    form_singular_vectors(p, s, LEFT_SIDE, (vector_destination){is_tall(x) ? NULL : deliver_part, &x->u});
    if (is_tall(x))
        engine_orgqr(p, q, s->bidiagonal.z, x->u);
}

static bool decompose_in_two_stages(pipeline *p, const svd_problem *x, view a, double largest, void *values)
{
    const bool wants_vectors[SIDES] = {!view_is_empty(x->u), !view_is_empty(x->v)};
    reflectors q = {0};
    if (is_tall(x)) {
        q = factor_qr(p, a, false, NO_VIEW).q;
        a = general_copy(p, view_upper(view_row_panel(a, all_cols(a)), 0));
    }
    bidiagonal_stages s = reduce_in_two_stages(p, a, largest, wants_vectors);
    /* The merges would give a matrix of zeros tiny values. */
    if (!fetch_singular_values(p, &s.bidiagonal, largest == 0, values))
        return false;
    deliver_from_stages(p, x, &s, q);
    return true;
}

/* These are ScaLAPACK's own reflectors, so small values keep the digits that they keep there. */
static bool decompose_in_one_stage(pipeline *p, const svd_problem *x, view a, double largest, void *values)
{
    /* A chain's large elements often cancel exactly. In a sum of changes they would first swallow small ones.
     */
    bidiagonal_reflectors made = reduce_to_bidiagonal(p, a, !x->is_tridiagonal);
    bidiagonal_problem b =
        new_bidiagonal_problem(p, a, view_cols(a), !view_is_empty(x->u) || !view_is_empty(x->v));
    read_bidiagonal(p, &b, a);
    scale_bidiagonal(p, &b, largest);
    if (!fetch_singular_values(p, &b, true, values))
        return false;
    if (!view_is_empty(x->v)) {
        form_bidiagonal_vectors(p, &b, RIGHT_SIDE);
        if (view_cols(a) > 1)
            engine_ormqr(p, made.right, false, view_row_panel(b.z, from_index(1)));
        move_out(p, b.z, x->v);
    }
    if (!view_is_empty(x->u)) {
        form_bidiagonal_vectors(p, &b, LEFT_SIDE);
        engine_orgqr(p, made.left, b.z, x->u);
    }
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
    bool needs_care =
        (is_graded_for_svd(p, a, sizes) || (x->is_tridiagonal && sizes.largest > 0)) && !is_trial(p);
    if (needs_care && a.space == IN_HOST &&
        pipeline_decline(p, "the matrix is graded, and does not fit one GPU whole"))
        return;
    if (is_trial(p) && a.space == IN_DEVICE) { /* It takes the way of a graded matrix too. */
        int64_t room = pipeline_room(p);
        decompose_in_one_stage(p, x, a, 1, values);
        pipeline_release(p, room);
    }
    double scale = endangers_squares(a.type, sizes) ? factor_for_squares(a.type, sizes.largest) : 1;
    scale_matrix(p, scale, a);
    bool takes_one_stage = needs_care && a.space == IN_DEVICE;
    pipeline_note_method(p, takes_one_stage ? "in one stage" : "in two stages");
    if ((takes_one_stage ? decompose_in_one_stage : decompose_in_two_stages)(p, x, a, sizes.largest * scale,
                                                                             values))
        divide_values(real_type(a.type), values, view_cols(a), scale);
}

void engine_gesvd(pipeline *p, const svd_problem *x, void *values)
{
    pipeline trial = trial_of(p);
    decompose_matrix(&trial, x, true, values);
    decompose_matrix(p, x, trial_fits(&trial, p), values);
}
