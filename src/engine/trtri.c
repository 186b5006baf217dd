#include "engine/trtri.h"

#include "engine/gemm.h"
#include "engine/trsm.h"
#include "matrix/matrix.h"
#include "matrix/tiling.h"

int64_t inverse_wanted_bytes(view l)
{
    range leaf = {0, LEAF_ORDER};
    return resident_bytes(l) + resident_bytes(view_block(l, leaf, leaf));
}

/* Runs the step on the device if the triangle is on the host and fits; says whether it did. */
static bool ran_resident(pipeline *p, void (*step)(pipeline *p, view l), view l, view result)
{
    device_layout layout;
    if (!choose_layout(p, l, NO_VIEW, inverse_wanted_bytes(l) - resident_bytes(l), &layout))
        return false;
    int64_t room = pipeline_room(p);
    view tile = move_in(p, layout, l);
    step(p, tile);
    move_out(p, tile, result);
    pipeline_release(p, room);
    return true;
}

/* One product and one solve, in LAPACK's order, which keeps the left residual small. */
void engine_trtri(pipeline *p, view l)
{
    if (is_leaf(l)) {
        pipeline_run(p, (task){TASK_TRTRI, .c = own_tile(l)});
    } else if (!ran_resident(p, engine_trtri, l, l)) {
        quarters q = quartered(l);
        engine_trtri(p, q.bottom);
        engine_triangular(p, TASK_TRMM, ONE, q.bottom, q.below);
        engine_triangular(p, TASK_TRSM, MINUS_ONE, view_adjoint(q.top), view_adjoint(q.below));
        engine_trtri(p, q.top);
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

void engine_lauum(pipeline *p, view l)
{
    if (is_leaf(l)) {
        square_leaf(p, own_tile(l));
    } else if (!ran_resident(p, engine_lauum, l, view_with_form(l, FORM_HERMITIAN))) {
        quarters q = quartered(l);
        view beside = view_adjoint(q.below);
        engine_lauum(p, q.top);
        engine_gemm(p, rank_update(1, ONE, beside, beside, ONE, view_with_form(q.top, FORM_HERMITIAN)));
        engine_triangular(p, TASK_TRMM, ONE, view_adjoint(q.bottom), q.below);
        engine_lauum(p, q.bottom);
    }
}

void engine_potri(pipeline *p, view l)
{
    if (ran_resident(p, engine_potri, l, view_with_form(l, FORM_HERMITIAN)))
        return;
    engine_trtri(p, l);
    engine_lauum(p, l);
}
