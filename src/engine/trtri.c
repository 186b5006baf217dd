#include "engine/trtri.h"

#include "engine/gemm.h"
#include "engine/trsm.h"
#include "matrix/matrix.h"
#include "matrix/tiling.h"

typedef void step(pipeline *p, view l, bool is_flipped);

/* Each step here takes as much memory as this one. */
static void square_resident(pipeline *p, view l, view unused)
{
    (void)unused;
    engine_lauum(p, l);
}

/* Runs the step on the device if the triangle is on the host and fits; says whether nothing is left to do. */
static bool ran_resident(pipeline *p, step *run, view l, bool is_flipped, view result)
{
    device_layout layout;
    if (!choose_layout(p, square_resident, l, NO_VIEW, &layout))
        return is_trial(p) && l.space == IN_HOST;
    int64_t room = pipeline_room(p);
    view tile = move_in(p, layout, l);
    run(p, tile, is_flipped);
    move_out(p, tile, result);
    pipeline_release(p, room);
    return true;
}

/* Solves l x = I if it is flipped, and else x l = I. */
static void invert_leaf(pipeline *p, view l, bool is_flipped)
{
    int64_t room = pipeline_room(p);
    view x = new_tile(p, l, view_rows(l), view_cols(l));
    make_identity(p, x);
    engine_triangular(p, TASK_TRSM, ONE, is_flipped ? l : view_adjoint(l), is_flipped ? x : view_adjoint(x));
    copy_tile(p, view_lower(x, l.form == FORM_UNIT_DIAGONAL), view_general(l));
    pipeline_release(p, room);
}

/* One product with the inverse of one half, and then one solve with the other. */
void engine_trtri(pipeline *p, view l, bool is_flipped)
{
    if (is_leaf(l)) {
        invert_leaf(p, own_tile(l), is_flipped);
    } else if (!ran_resident(p, engine_trtri, l, is_flipped, l)) {
        quarters q = quartered(l);
        const view halves[] = {q.bottom, q.top}, factors[] = {q.bottom, view_adjoint(q.top)},
                   sides[] = {q.below, view_adjoint(q.below)};
        int first = is_flipped, second = !is_flipped;
        engine_trtri(p, halves[first], is_flipped);
        engine_triangular(p, TASK_TRMM, ONE, factors[first], sides[first]);
        engine_triangular(p, TASK_TRSM, MINUS_ONE, factors[second], sides[second]);
        engine_trtri(p, halves[second], is_flipped);
    }
}

static void square_leaf(pipeline *p, view l)
{
    int64_t room = pipeline_room(p);
    view full = new_tile(p, l, view_rows(l), view_cols(l));
    pipeline_run(p, (task){TASK_TRANSFORM, ZERO, .a = view_general(l), .c = full});
    copy_tile(p, l, full);
    engine_triangular(p, TASK_TRMM, ONE, view_adjoint(l), full);
    copy_tile(p, view_with_form(view_lower(full, 0), FORM_HERMITIAN), view_general(l));
    pipeline_release(p, room);
}

static void lauum_step(pipeline *p, view l, bool is_flipped)
{
    (void)is_flipped;
    engine_lauum(p, l);
}

void engine_lauum(pipeline *p, view l)
{
    if (is_leaf(l)) {
        square_leaf(p, own_tile(l));
    } else if (!ran_resident(p, lauum_step, l, false, view_with_form(l, FORM_HERMITIAN))) {
        quarters q = quartered(l);
        view beside = view_adjoint(q.below);
        engine_lauum(p, q.top);
        engine_gemm(p, rank_update(1, ONE, beside, beside, ONE, view_with_form(q.top, FORM_HERMITIAN)));
        engine_triangular(p, TASK_TRMM, ONE, view_adjoint(q.bottom), q.below);
        engine_lauum(p, q.bottom);
    }
}

void engine_potri(pipeline *p, view l, bool is_flipped)
{
    if (ran_resident(p, engine_potri, l, is_flipped, view_with_form(l, FORM_HERMITIAN)))
        return;
    engine_trtri(p, l, is_flipped);
    engine_lauum(p, l);
}
