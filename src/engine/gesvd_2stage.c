#include "engine/gesvd_2stage.h"

#include "device/chase.h"
#include "matrix/scaling.h"
#include "matrix/tiling.h"

/* The task takes a lower band, which is the adjoint's. */
static void chase_bulges(pipeline *p, view a, const bidiagonal_stages *s)
{
    int64_t room = pipeline_room(p);
    pipeline_run_in(p, LANE_PRIORITY,
                    &(task){TASK_CHASE, .a = view_upper(view_lower(view_adjoint(a), 0), -BAND),
                            .b = s->bulges, .c = s->bidiagonal.elements, .d = s->bidiagonal.phases,
                            .scratch = new_column(p, a, chase_scratch_bytes(a.type, (int)view_rows(a))),
                            .share = {a.cols.layout}, .vectors = LEFT_VECTORS});
    for (matrix_side side = 0; side < SIDES; side++)
        form_block_factors(p, &s->panels[side]);
    pipeline_release(p, room);
}

bidiagonal_stages reduce_in_two_stages(pipeline *p, view a, double largest, const bool wants_vectors[SIDES])
{
    bidiagonal_stages s;
    double scale = factor_for_squares(a.type, largest);
    scale_matrix(p, scale, a);
    reduce_to_upper_band(p, a, wants_vectors, s.panels);
    s.bidiagonal =
        new_bidiagonal_problem(p, a, view_rows(a), wants_vectors[LEFT_SIDE] || wants_vectors[RIGHT_SIDE]);
    s.bulges = new_tile(p, a, view_cols(s.bidiagonal.z), view_cols(s.bidiagonal.z));
    chase_bulges(p, a, &s);
    s.bidiagonal.scale = scale;
    scale_bidiagonal(p, &s.bidiagonal, largest * scale);
    return s;
}

void form_singular_vectors(pipeline *p, const bidiagonal_stages *s, matrix_side side, vector_destination to)
{
    int64_t room = pipeline_room(p);
    view z = s->bidiagonal.z;
    form_bidiagonal_vectors(p, &s->bidiagonal, side);
    apply_bulges(p, side == LEFT_SIDE ? view_transposed(s->bulges) : s->bulges, z);
    apply_panels(p, &s->panels[side], z, view_cols(z), to);
    pipeline_release(p, room);
}
