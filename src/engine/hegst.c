/* The symmetric product is added in two halves, around the rank-2k update, so that the update also supplies
 * the term that is quadratic in l. */
#include "engine/hegst.h"

#include "engine/gemm.h"
#include "engine/trsm.h"
#include "matrix/panels.h"

/* Each triangle of the result is exact for a slightly different, unsymmetric a. So is their mean for a
 * symmetric one, but either triangle alone is not, and would be off by the square of the factor's condition.
 */
static void average_triangles(pipeline *p, view a)
{
    const scalar half = {0.5, 0};
    int64_t side = is_distributed(a) ? tile_side(a) : view_cols(a);
    panel_pool pool = panel_pool_open(p, a, view_rows(a));
    for (range cols = {0, side}; cols.start < view_cols(a); cols.start += side) {
        view diagonal = own_tile(view_block(a, cols, cols)),
             below = view_block(a, from_index(range_end(cols)), cols);
        pipeline_run(
            p, (task){TASK_TRANSFORM, half, half, .a = view_lower(view_adjoint(diagonal), 1), .c = diagonal});
        clean_diagonal(p, view_with_form(view_lower(diagonal, 0), FORM_HERMITIAN));
        if (view_is_empty(below))
            break;
        view beside = view_adjoint(view_block(a, cols, from_index(range_end(cols))));
        pipeline_run(p, (task){TASK_TRANSFORM, half, half, .a = panel_for(&pool, beside, below),
                               .c = own_part(below)});
    }
    panel_pool_close(&pool);
}

void apply_congruence(pipeline *p, task_kind kind, view on_left, view a)
{
    if (is_symmetric(a))
        mirror_tile(p, a, all_cols(a));
    a = view_general(a);
    engine_triangular(p, kind, ONE, on_left, a);
    engine_triangular(p, kind, ONE, on_left, view_adjoint(a));
    average_triangles(p, a);
}

static void divide_in_halves(pipeline *p, quarters a, quarters l)
{
    product half = one_term((scalar){-0.5, 0}, a.top, view_adjoint(l.below), ONE, view_adjoint(a.below));
    engine_hegst(p, TASK_TRSM, a.top, l.top);
    engine_triangular(p, TASK_TRSM, ONE, l.top, view_adjoint(a.below));
    engine_gemm(p, half);
    engine_gemm(p, rank_update(2, MINUS_ONE, a.below, l.below, ONE, a.bottom));
    engine_gemm(p, half);
    engine_triangular(p, TASK_TRSM, ONE, l.bottom, a.below);
    engine_hegst(p, TASK_TRSM, a.bottom, l.bottom);
}

static void multiply_in_halves(pipeline *p, quarters a, quarters l)
{
    product half = one_term((scalar){0.5, 0}, a.bottom, l.below, ONE, a.below);
    engine_hegst(p, TASK_TRMM, a.top, l.top);
    engine_triangular(p, TASK_TRMM, ONE, view_adjoint(l.top), view_adjoint(a.below));
    engine_gemm(p, half);
    engine_gemm(p, rank_update(2, ONE, view_adjoint(a.below), view_adjoint(l.below), ONE, a.top));
    engine_gemm(p, half);
    engine_triangular(p, TASK_TRMM, ONE, view_adjoint(l.bottom), a.below);
    engine_hegst(p, TASK_TRMM, a.bottom, l.bottom);
}

static void reduce_resident(pipeline *p, view a, view l)
{
    engine_hegst(p, TASK_TRSM, a, l);
}

void engine_hegst(pipeline *p, task_kind kind, view a, view l)
{
    l = view_with_form(l, FORM_PLAIN);
    device_layout layout;
    if (is_leaf(a)) {
        apply_congruence(p, kind, own_tile(kind == TASK_TRSM ? l : view_adjoint(l)), own_tile(a));
    } else if (choose_layout(p, reduce_resident, a, l, &layout)) {
        int64_t room = pipeline_room(p);
        view a_tile = move_in(p, layout, a), l_tile = move_in(p, layout, l);
        engine_hegst(p, kind, a_tile, l_tile);
        move_out(p, a_tile, a);
        pipeline_release(p, room);
    } else if (!is_trial(p) || a.space == IN_DEVICE) {
        (kind == TASK_TRSM ? divide_in_halves : multiply_in_halves)(p, quartered(a), quartered(l));
    }
}
