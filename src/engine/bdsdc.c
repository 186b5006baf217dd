/* The tasks take a lower bidiagonal matrix, so they work on the adjoint. Their left side is its right. */
#include "engine/bdsdc.h"

#include "engine/stedc.h"
#include "matrix/columns.h"
#include "matrix/scaling.h"

bidiagonal_problem new_bidiagonal_problem(pipeline *p, view like, int64_t order, bool wants_vectors)
{
    bidiagonal_problem x = {new_doubles(p, like, order, SUBDIAGONAL + 1), 1};
    x.phases = new_tile(p, (view){TYPE_Z, .is_elsewhere = like.is_elsewhere}, SIDES * order, 1);
    x.z = new_matrix_like(p, like, order, wants_vectors ? order : 0);
    return x;
}

static view phases_of(const bidiagonal_problem *x, matrix_side side)
{
    view both = reshaped(x->phases, TYPE_Z, SIDES, view_rows(x->z), SIDES);
    return view_transposed(view_row_panel(both, (range){side == LEFT_SIDE, 1}));
}

void read_bidiagonal(pipeline *p, const bidiagonal_problem *x, view tile)
{
    int64_t n = view_cols(tile);
    pipeline_run(p, scaled_copy(ZERO, NO_VIEW, x->elements));
    for (int64_t k = DIAGONAL; k <= SUBDIAGONAL; k++) {
        view square = view_block(tile, (range){0, n - k}, from_index(k));
        pipeline_run(p, scaled_copy(ONE, view_transposed(diagonal_of(square)),
                                    view_block(x->elements, all_rows(square), (range){k, 1})));
    }
    /* The merges take any signs, but for that of the last element. */
    view last = view_block(x->elements, from_index(n - 1), (range){DIAGONAL, 1}),
         sign = view_row_panel(phases_of(x, LEFT_SIDE), from_index(n - 1));
    pipeline_run(p, scaled_copy(ONE, NO_VIEW, x->phases));
    pipeline_run(p, map_task(MAP_STEP, ONE, last, ZERO, NO_VIEW, sign));
    pipeline_run(p, map_task(MAP_SUM, (scalar){2, 0}, sign, MINUS_ONE, NO_VIEW, sign));
}

void scale_bidiagonal(pipeline *p, bidiagonal_problem *x, double largest)
{
    double factor = factor_towards(0, largest);
    scale_matrix(p, factor, x->elements);
    x->scale *= factor;
}

/* On a copy, since each side needs the merges for itself. */
static tridiagonal_solution merge_copy(pipeline *p, const bidiagonal_problem *x, matrix_side side, view z)
{
    view copy = new_doubles(p, z, view_rows(z), TRIDIAGONAL_COLUMNS);
    copy_tile(p, x->elements, tile_for(x->elements, copy));
    return find_tridiagonal_values(p, copy, side == LEFT_SIDE ? RIGHT_VECTORS : LEFT_VECTORS, z);
}

bool fetch_singular_values(pipeline *p, const bidiagonal_problem *x, bool keeps_digits, void *values)
{
    int64_t room = pipeline_room(p), n = view_rows(x->z);
    view column = new_tile(p, (view){real_type(x->z.type), .is_elsewhere = x->z.is_elsewhere}, n, 1),
         found = new_doubles(p, x->z, n, 1), no_vectors = view_col_panel(x->z, (range){0, 0});
    if (keeps_digits)
        pipeline_run(p, (task){TASK_BISECT, .a = x->elements, .c = found});
    else
        found = view_col_panel(merge_copy(p, x, RIGHT_SIDE, no_vectors).tridiagonal, (range){DIAGONAL, 1});
    pipeline_run(p, scaled_copy((scalar){1 / x->scale, 0}, found, column));
    bool is_done = pipeline_fetch(p, column, values);
    pipeline_release(p, room);
    return is_done;
}

void form_bidiagonal_vectors(pipeline *p, const bidiagonal_problem *x, matrix_side side)
{
    int64_t room = pipeline_room(p);
    tridiagonal_solution merged = merge_copy(p, x, side, x->z);
    form_tridiagonal_vectors(p, &merged, all_cols(x->z), phases_of(x, side), x->z);
    pipeline_release(p, room);
}
