#include "matrix/cusolvermp.h"

#include "support/arithmetic.h"

/* gemm of this depth is within a tenth of its peak, and wider panels would delay the other devices. */
enum { LARGEST_SIDE = 512 };

bool plan_cusolvermp(task_kind kind, view a, int teams, cusolvermp_problem *problem)
{
    int64_t m = view_rows(a), steps = smaller(m, view_cols(a));
    device_layout l = {1, teams};
    /* The shortest panels for each device. */
    for (int rows = 2; rows <= teams; rows++)
        if (teams % rows == 0 && m * (teams / rows) + steps * rows < m * l.cols + steps * l.rows)
            l = (device_layout){rows, teams / rows};
    l.side = rounded_down(smaller(LARGEST_SIDE, smaller(m / l.rows, steps / l.cols) / LEAST_TILES_PER_DEVICE),
                          CUT);
    if (l.side)
        *problem =
            (cusolvermp_problem){kind, a.type, m, view_cols(a), l, rounded_up(most_local_rows(l, m), CUT)};
    return l.side;
}

/* For pivots or taus. */
static int64_t number_bytes(int64_t cols)
{
    return cols * (int64_t)sizeof(scalar);
}

/* Only the device with a panel's diagonal tile is sure to have its taus. */
static bool gather_taus(pipeline *p, view a, view own, void *taus)
{
    int64_t side = tile_side(a);
    dimension steps = steps_of(a);
    for (range tile = first_own_tile(&steps, side); tile.length; tile = next_own_tile(&steps, side, tile)) {
        view square = own_tile(view_block(a, tile, tile));
        if (!view_rows(square))
            pipeline_run(p, scaled_copy(ZERO, NO_VIEW, view_row_panel(own, own_span(&steps, tile))));
    }
    return pipeline_gather(p, own, steps, taus);
}

bool factor_in_cusolvermp(pipeline *p, view a, void *numbers)
{
    int64_t room = pipeline_room(p);
    view column = new_column(p, a, number_bytes(view_cols(a))),
         like_pivots = {TYPE_D, .is_elsewhere = a.rows.coordinate != 0}; /* one is as large as a double */
    bool is_done =
        pipeline_solve_in_cusolvermp(p, a, column) != SOLVER_FAILED &&
        (pipeline_cusolvermp(p)->kind == TASK_GETRF
             ? pipeline_gather(p, tile_in(column, like_pivots, view_cols(a), 1), steps_of(a), numbers)
             : gather_taus(p, a, tile_in(column, a, view_cols(a), 1), numbers));
    pipeline_release(p, room);
    return is_done;
}
