#include "engine/potrf.h"

#include "engine/gemm.h"
#include "engine/trsm.h"
#include "matrix/matrix.h"
#include "matrix/panels.h"
#include "support/arithmetic.h"

static view first_tile(view a)
{
    return view_block(a, (range){0, tile_side(a)}, (range){0, tile_side(a)});
}

static void factor_diagonal(pipeline *p, view a, view infos)
{
    pipeline_run_in(
        p, LANE_PRIORITY,
        &(task){TASK_POTRF, .c = own_tile(first_tile(a)), .info = view_row_panel(infos, (range){0, 1})});
}

/* Returns the first tile's factor, on each team that holds part of the column below it. */
static view spread_diagonal(panel_pool *pool, view a)
{
    return view_rows(a) > tile_side(a)
               ? view_lower(view_transposed(panel_spread(pool, view_transposed(first_tile(a)))), 0)
               : NO_VIEW;
}

static void solve_and_spread(panel_pool *pool, view l, view panel, view spread, range rows)
{
    pipeline_run_in(
        pool->pipeline, LANE_PRIORITY,
        &(task){TASK_TRSM, ONE, .a = l, .c = view_adjoint(own_part(view_row_panel(panel, rows)))});
    panel_spread_strip(pool, panel, spread, rows);
}

/* Finishes the first column of tiles, given its diagonal's factor `l`, and returns the next column's.
 *
 * A panel that travels goes in two strips. The next diagonal needs only the upper one, so it is factored
 * while the lower one is under way. All this overtakes the bulk of the step before, which is in the compute
 * lane. */
static view eliminate(panel_pool *pool, view a, view l, view next_infos)
{
    pipeline *p = pool->pipeline;
    range first = {0, tile_side(a)}, rest = from_index(first.length);
    view below = view_general(view_block(a, rest, first)), trailing = view_block(a, rest, rest),
         left = panel_strips(pool, below);
    range upper = {0, rounded_up(divided_up(view_rows(below), is_distributed(a) ? 2 : 1),
                                 first.length * a.rows.layout.procs)},
          lower = from_index(upper.length);
    solve_and_spread(pool, l, below, left, upper);
    view top = panel_align(pool, view_row_panel(below, first), left, view_transposed(trailing));
    panel_update update = {MINUS_ONE, left, view_adjoint(top), ONE, trailing};
    update_own_part(p, LANE_PRIORITY, &update, upper, first);
    factor_diagonal(p, trailing, next_infos);
    solve_and_spread(pool, l, below, left, lower);
    view next_l = spread_diagonal(pool, trailing);
    update_own_part(p, LANE_PRIORITY, &update, lower, first);
    update.b = view_adjoint(panel_align(pool, below, left, view_transposed(trailing)));
    update_own_part(p, LANE_COMPUTE, &update, all_rows(trailing), rest);
    return next_l;
}

/* Where a factor's columns go as they are finished, and how many have gone. */
typedef struct {
    view host;
    int64_t columns;
} early_output;

/* Steps after a bad minor compute nonsense, and leave the factor of the last good one alone. If the left half
 * has none, it can leave during the last eighth of the arithmetic. */
static int64_t factor_on_devices(pipeline *p, view a, early_output *out)
{
    int64_t room = pipeline_room(p), order = view_rows(a), side = tile_side(a),
            steps = divided_up(order, side), info = 0;
    int64_t stride = side * a.cols.layout.procs,
            half = out && is_distributed(a) ? rounded_down(order / 2, stride) : 0;
    view infos = new_column(p, a, steps * (int64_t)sizeof(int));
    panel_pool pool = panel_pool_open(p, a, order);
    if (is_distributed(a))
        pipeline_run(p, scaled_copy(ZERO, NO_VIEW, infos));
    factor_diagonal(p, a, infos);
    view l = spread_diagonal(&pool, a);
    for (int64_t start = 0; start < turns_below(p, order - side); start += side) {
        if (half && start == half && (info = pipeline_first_info(p, infos, side)))
            break;
        l = eliminate(&pool, view_block(a, from_index(start), from_index(start)), l,
                      view_row_panel(infos, from_index(start / side + 1)));
        if (half && start >= half && out->columns < half) {
            range next = {out->columns, stride};
            move_out(p, view_col_panel(a, next), view_col_panel(out->host, next));
            out->columns += stride;
        }
    }
    info = info ? info : pipeline_first_info(p, infos, side);
    pipeline_release(p, room);
    return info;
}

static int64_t factor_in_halves(pipeline *p, view a)
{
    quarters q = quartered(a);
    int64_t info = engine_potrf(p, q.top);
    if (info)
        return info;
    engine_triangular(p, TASK_TRSM, ONE, view_with_form(q.top, FORM_PLAIN), view_adjoint(q.below));
    engine_gemm(p, rank_update(1, MINUS_ONE, q.below, q.below, ONE, q.bottom));
    info = engine_potrf(p, q.bottom);
    return info > 0 ? view_rows(q.top) + info : info;
}

/* Only ScaLAPACK knows what it makes of a NaN, and which partial factor it leaves. Where it is too late to
 * ask, the factor of the last good minor is left. */
static void return_factor(pipeline *p, view tile, early_output out, int64_t info)
{
    if (info == SOLVER_FAILED || (info && pipeline_decline(p, NOT_FACTORABLE)))
        return;
    range good = {0, info ? info - 1 : view_rows(tile)}, rest = {out.columns, good.length - out.columns};
    move_out(p, view_block(tile, good, rest), view_block(out.host, good, rest));
}

static void factor_resident(pipeline *p, view a, view b)
{
    factor_on_devices(p, a, NULL);
    if (!view_is_empty(b))
        engine_potrs(p, a, b);
}

int64_t engine_potrf(pipeline *p, view a)
{
    device_layout layout;
    if (a.space == IN_DEVICE)
        return factor_on_devices(p, a, NULL);
    if (!choose_layout(p, factor_resident, a, NO_VIEW, &layout))
        return is_trial(p) ? 0 : factor_in_halves(p, a);
    int64_t room = pipeline_room(p);
    view tile = move_in(p, layout, a);
    early_output out = {a};
    int64_t info = factor_on_devices(p, tile, &out);
    return_factor(p, tile, out, info);
    pipeline_release(p, room);
    return info;
}

void engine_potrs(pipeline *p, view l, view b)
{
    l = view_with_form(l, FORM_PLAIN);
    device_layout layout;
    if (!choose_layout(p, engine_potrs, l, b, &layout) || !keeps_all_teams_busy(layout, b)) {
        engine_triangular(p, TASK_TRSM, ONE, l, b);
        engine_triangular(p, TASK_TRSM, ONE, view_adjoint(l), b);
        return;
    }
    view l_tile = move_in(p, layout, l), b_tile = move_in(p, layout, b);
    engine_potrs(p, l_tile, b_tile);
    move_out(p, b_tile, b);
}

int64_t engine_posv(pipeline *p, view a, view b)
{
    device_layout layout;
    bool moves_in = choose_layout(p, factor_resident, a, b, &layout);
    view a_here = moves_in ? move_in(p, layout, a) : a, b_here = moves_in ? move_in(p, layout, b) : b;
    int64_t info = engine_potrf(p, a_here);
    if (moves_in)
        return_factor(p, a_here, (early_output){a}, info);
    if (info)
        return info;
    engine_potrs(p, a_here, b_here);
    if (moves_in)
        move_out(p, b_here, b);
    return 0;
}
