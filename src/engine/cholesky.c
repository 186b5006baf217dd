#include "engine/cholesky.h"

#include "engine/product.h"
#include "engine/residence.h"
#include "engine/triangular.h"

static int64_t factor_in_halves(pipeline *p, view a)
{
    quarters q = quartered(a);
    int64_t info = engine_cholesky(p, q.top);
    if (info)
        return info;
    engine_triangular(p, TASK_TRSM, ONE, view_with_form(q.top, FORM_PLAIN), view_adjoint(q.below));
    engine_product(p, rank_update(1, MINUS_ONE, q.below, q.below, ONE, q.bottom));
    info = engine_cholesky(p, q.bottom);
    return info > 0 ? view_rows(q.top) + info : info;
}

/* Only ScaLAPACK knows what it makes of a NaN, and which partial factor it leaves. Where it is too late to
 * ask, the factor of the last good minor is left. */
static void return_factor(pipeline *p, view tile, view host, int64_t info)
{
    if (info == SOLVER_FAILED || (info && pipeline_decline(p, NOT_FACTORABLE)))
        return;
    range good = {0, info ? info - 1 : view_rows(host)};
    move_out(p, view_block(tile, good, good), view_block(host, good, good));
}

int64_t engine_cholesky(pipeline *p, view a)
{
    if (is_leaf(a))
        return pipeline_solve(p, (task){TASK_POTRF, .c = a});
    if (!should_move_in(p, a, resident_bytes(a)))
        return factor_in_halves(p, a);
    int64_t room = pipeline_room(p);
    view tile = move_in(p, a);
    int64_t info = engine_cholesky(p, tile);
    return_factor(p, tile, a, info);
    pipeline_release(p, room);
    return info;
}

void engine_cholesky_solve(pipeline *p, view l, view b)
{
    l = view_with_form(l, FORM_PLAIN);
    if (!should_move_in(p, l, resident_bytes(l) + resident_bytes(b))) {
        engine_triangular(p, TASK_TRSM, ONE, l, b);
        engine_triangular(p, TASK_TRSM, ONE, view_adjoint(l), b);
        return;
    }
    view l_tile = move_in(p, l), b_tile = move_in(p, b);
    engine_cholesky_solve(p, l_tile, b_tile);
    move_out(p, b_tile, b);
}

int64_t engine_cholesky_system(pipeline *p, view a, view b)
{
    bool moves_in = should_move_in(p, a, resident_bytes(a) + resident_bytes(b));
    view a_here = moves_in ? move_in(p, a) : a, b_here = moves_in ? move_in(p, b) : b;
    int64_t info = engine_cholesky(p, a_here);
    if (moves_in)
        return_factor(p, a_here, a, info);
    if (info)
        return info;
    engine_cholesky_solve(p, a_here, b_here);
    if (moves_in)
        move_out(p, b_here, b);
    return 0;
}
