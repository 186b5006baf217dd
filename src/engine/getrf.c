/* A matrix that does not fit is halved by columns, as in Toledo's recursion: panels of whole columns are
 * factored on the first device, and all devices stream the swaps, solves and products between them. */
#include "engine/lu.h"

#include "engine/gemm.h"
#include "engine/trsm.h"
#include "matrix/cusolvermp.h"
#include "matrix/scaling.h"
#include "support/arithmetic.h"

#include <stdlib.h>

static int64_t step_count(view a)
{
    return smaller(view_rows(a), view_cols(a));
}

static int64_t pivot_bytes(view a)
{
    return step_count(a) * (int64_t)sizeof(int64_t);
}

/* Where ScaLAPACK cannot be asked, a NaN or infinity spreads to every result. cuSOLVER could lose it. */
static bool ends_as_nan(pipeline *p, view a, view b, view a_here, int64_t room, pivots pivots)
{
    if (isfinite(matrix_largest(p, a_here)))
        return false;
    if (pipeline_decline(p, "a is not finite"))
        return true;
    for (int64_t i = 0; i < step_count(a); i++)
        pivots.swaps[i] = i + 1;
    pipeline_release(p, room);
    scale_matrix(p, NAN, a);
    scale_matrix(p, NAN, b);
    return true;
}

static int64_t call_solver(pipeline *p, view tile, pivots pivots)
{
    int64_t room = pipeline_room(p);
    view swaps = new_column(p, tile, pivot_bytes(tile));
    int64_t info = pipeline_solve(p, (task){TASK_GETRF, .b = swaps, .c = tile});
    if (info != SOLVER_FAILED && !pipeline_fetch(p, swaps, pivots.swaps))
        info = SOLVER_FAILED;
    pipeline_release(p, room);
    return info;
}

int64_t engine_getrf(pipeline *p, view a, view b, pivots pivots)
{
    int64_t room = pipeline_room(p);
    view a_tile = move_in(p, FIRST_TEAM, a);
    if (ends_as_nan(p, a, b, a_tile, room, pivots))
        return 0;
    view b_tile = move_in(p, FIRST_TEAM, b);
    int64_t info = call_solver(p, a_tile, pivots);
    if (info == SOLVER_FAILED || (info && pipeline_decline(p, NOT_FACTORABLE)))
        return info;
    if (!is_trial(p) && !pivots_are_in_range(pivots, step_count(a), view_rows(a))) {
        pipeline_refuse(p, STATUS_DECLINED, "the factors of a overflow");
        return info;
    }
    bool solves = !info && !view_is_empty(b);
    if (solves)
        solve_with_lu(p, a_tile, false, b_tile, pivots);
    move_out(p, a_tile, a);
    if (solves)
        move_out(p, b_tile, b);
    return info;
}

static int64_t factor(pipeline *p, view a, pivots pivots);

static int64_t factor_in_halves(pipeline *p, view a, int64_t width, pivots first)
{
    range left = {0, width}, rest = from_index(width);
    view beside = view_block(a, left, rest), below = view_block(a, rest, left),
         trailing = view_block(a, rest, rest);
    int64_t info = factor(p, view_col_panel(a, left), first);
    if (info == SOLVER_FAILED)
        return info;
    swap_rows(p, view_col_panel(a, rest), first, width, false);
    engine_triangular(p, TASK_TRSM, ONE,
                      view_with_form(view_lower(view_block(a, left, left), 0), FORM_UNIT_DIAGONAL), beside);
    if (!view_rows(trailing) || is_trial(p))
        return info;
    engine_gemm(p, one_term(MINUS_ONE, below, beside, ONE, trailing));
    pivots second = {first.swaps + width, first.order};
    int64_t later = factor(p, trailing, second);
    if (later == SOLVER_FAILED)
        return later;
    swap_rows(p, below, second, step_count(trailing), false);
    for (int64_t i = 0; i < step_count(trailing); i++)
        second.swaps[i] += width;
    return info || !later ? info : width + later;
}

typedef struct {
    view a;
    pivots pivots;
} factorization;

static void factor_first_panel(pipeline *p, void *state, int64_t width)
{
    const factorization *f = state;
    factor(p, move_in(p, FIRST_TEAM, view_col_panel(f->a, (range){0, width})), f->pivots);
}

/* On the host or a tile. */
static int64_t factor(pipeline *p, view a, pivots pivots)
{
    int64_t room = pipeline_room(p), steps = step_count(a),
            widest = a.space == IN_HOST
                         ? fitting_or_least(p, factor_first_panel, &(factorization){a, pivots}, view_cols(a))
                         : LEAF_ORDER,
            info;
    if (view_cols(a) > widest)
        return factor_in_halves(p, a, steps <= widest ? steps : divided_up(steps, widest) / 2 * widest,
                                pivots);
    if (a.space == IN_HOST) {
        view tile = move_in(p, FIRST_TEAM, a);
        info = factor(p, tile, pivots);
        move_out(p, tile, a);
        pipeline_release(p, room);
        return info;
    }
    info = call_solver(p, a, pivots);
    /* Factors that overflow have no meaningful pivots, and it may be too late to decline. */
    for (int64_t i = 0; i < steps; i++)
        pivots.swaps[i] = clamped(pivots.swaps[i], i + 1, view_rows(a));
    return info;
}

static bool has_regular_factors(pipeline *p, view matrix, pivots pivots)
{
    int64_t steps = step_count(matrix);
    void *diagonal = pipeline_allocate(p, steps, element_size(matrix.type));
    bool is_regular = diagonal && isfinite(matrix_largest(p, matrix)) &&
                      fetch_diagonal(p, matrix, matrix.type, diagonal) &&
                      elements_are_nonzero(matrix.type, diagonal, steps) &&
                      pivots_are_in_range(pivots, steps, view_rows(matrix));
    free(diagonal);
    return is_regular;
}

/* Writes nothing unless it returns true. What cuSOLVERMp makes of a singular matrix is of no use.
 */
static bool factor_on_all_devices(pipeline *p, view a, pivots pivots)
{
    int64_t room = pipeline_room(p);
    view matrix = move_in(p, pipeline_cusolvermp(p)->layout, a);
    bool is_done = isfinite(matrix_largest(p, matrix)) && factor_in_cusolvermp(p, matrix, pivots.swaps) &&
                   has_regular_factors(p, matrix, pivots);
    if (is_done)
        move_out(p, matrix, a);
    pipeline_release(p, room);
    return is_done;
}

int64_t engine_getrf_large(pipeline *p, view a, view b, pivots pivots)
{
    int64_t info = 0;
    if (!pipeline_cusolvermp(p) || !factor_on_all_devices(p, a, pivots)) {
        pipeline_note_method(p, IN_PASSES_METHOD);
        if (ends_as_nan(p, a, b, a, pipeline_room(p), pivots))
            return 0;
        info = factor(p, a, pivots);
    }
    if (!info && !view_is_empty(b))
        solve_with_lu(p, a, false, b, pivots);
    return info;
}
