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

/* What is brought to bidiagonal form: the matrix, or the R of its QR factors. */
typedef struct {
    view a;
    reflectors q;   /* without vectors in the first case */
    double largest; /* of the matrix's elements */
} reduced_input;

static reduced_input triangle_of(pipeline *p, view a, bool goes_by_column, double largest)
{
    reflectors q = factor_qr(p, a, goes_by_column, NO_VIEW).q;
    return (reduced_input){general_copy(p, view_upper(view_row_panel(a, all_cols(a)), 0)), q, largest};
}

static bool decompose_in_two_stages(pipeline *p, const svd_problem *x, reduced_input r, void *values)
{
    const bool wants_vectors[SIDES] = {!view_is_empty(x->u), !view_is_empty(x->v)};
    bidiagonal_stages s = reduce_in_two_stages(p, r.a, r.largest, wants_vectors);
    bool keeps_digits = r.largest == 0; /* The merges would give a matrix of zeros tiny values. */
    if (!fetch_singular_values(p, &s.bidiagonal, keeps_digits, values))
        return false;
    if (wants_vectors[RIGHT_SIDE])
        form_singular_vectors(p, &s, RIGHT_SIDE, (vector_destination){deliver_part, &x->v});
    if (wants_vectors[LEFT_SIDE])
        form_singular_vectors(p, &s, LEFT_SIDE,
                              (vector_destination){is_tall(x) ? NULL : deliver_part, &x->u});
    if (wants_vectors[LEFT_SIDE] && is_tall(x))
        engine_orgqr(p, r.q, s.bidiagonal.z, x->u);
    return true;
}

/* These are the reflectors of the program's own library, so small values keep the digits that they keep
 * there.
 */
static bool decompose_in_one_stage(pipeline *p, const svd_problem *x, reduced_input r, void *values)
{
    /* A chain's large elements often cancel exactly. In a sum of changes they would first swallow small ones.
     */
    bidiagonal_reflectors made = reduce_to_bidiagonal(p, r.a, !x->is_tridiagonal);
    bidiagonal_problem b =
        new_bidiagonal_problem(p, r.a, view_cols(r.a), !view_is_empty(x->u) || !view_is_empty(x->v));
    read_bidiagonal(p, &b, r.a);
    scale_bidiagonal(p, &b, r.largest);
    if (!fetch_singular_values(p, &b, true, values))
        return false;
    if (!view_is_empty(x->v)) {
        form_bidiagonal_vectors(p, &b, RIGHT_SIDE);
        if (view_cols(r.a) > 1)
            engine_ormqr(p, made.right, false, view_row_panel(b.z, from_index(1)));
        move_out(p, b.z, x->v);
    }
    if (!view_is_empty(x->u)) {
        form_bidiagonal_vectors(p, &b, LEFT_SIDE);
        if (view_cols(r.q.vectors))
            engine_ormqr(p, made.left, false, b.z);
        engine_orgqr(p, view_cols(r.q.vectors) ? r.q : made.left, b.z, x->u);
    }
    return true;
}

static void decompose_scaled(pipeline *p, const svd_problem *x, view a, extent sizes, bool needs_care,
                             void *values)
{
    double scale = endangers_squares(a.type, sizes) ? factor_for_squares(a.type, sizes.largest) : 1;
    scale_matrix(p, scale, a);
    reduced_input r = {a, .largest = sizes.largest * scale};
    if (is_tall(x) && (!needs_care || x->takes_qr_first || a.space == IN_HOST))
        r = triangle_of(p, a, needs_care && qr_needs_single_columns(a.type, sizes), r.largest);
    pipeline_note_method(p, needs_care ? "in one stage" : "in two stages");
    if ((needs_care ? decompose_in_one_stage : decompose_in_two_stages)(p, x, r, values))
        divide_values(real_type(a.type), values, view_cols(a), scale);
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
    if (needs_care && a.space == IN_HOST && !x->takes_qr_first &&
        pipeline_decline(p, "the matrix is graded, and does not fit one GPU whole"))
        return;
    if (is_trial(p)) { /* It takes the way of a graded matrix too. */
        int64_t room = pipeline_room(p);
        decompose_scaled(p, x, a, sizes, true, values);
        pipeline_release(p, room);
    }
    decompose_scaled(p, x, a, sizes, needs_care, values);
}

void engine_gesvd(pipeline *p, const svd_problem *x, void *values)
{
    pipeline trial = trial_of(p);
    decompose_matrix(&trial, x, true, values);
    decompose_matrix(p, x, trial_fits(&trial, p), values);
}
