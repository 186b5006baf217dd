#include "engine/heev_2stage.h"

#include "device/chase.h"
#include "matrix/columns.h"
#include "matrix/scaling.h"
#include "support/arithmetic.h"

#include <string.h>

/* Every reflection rounds the diagonal. Where that is nearly constant, its mean is best left out of them. */
static double shift_for(element_type type, const char *diagonal, int64_t n)
{
    double sum = 0, squares = 0;
    for (int64_t i = 0; i < n; i++) {
        double element = scalar_load(type, diagonal + i * element_size(type)).re;
        sum += element;
        squares += element * element;
    }
    double mean = sum / (double)n, variance = squares / (double)n - mean * mean;
    return 64 * variance < mean * mean ? mean : 0;
}

static void add_to_all(pipeline *p, double number, view v)
{
    if (number != 0)
        pipeline_run(p, map_task(MAP_SUM, ONE, v, (scalar){number, 0}, NO_VIEW, v));
}

static void add_to_diagonal(pipeline *p, double number, view a)
{
    int64_t side = tile_side(a);
    for (range tile = first_own_tile(&a.cols, side); tile.length; tile = next_own_tile(&a.cols, side, tile))
        add_to_all(p, number, diagonal_of(own_tile(view_block(a, tile, tile))));
}

/* Every team gets the band, whose columns then lie closer together than those of a square. */
static view gather_band(pipeline *p, view a)
{
    int64_t n = view_rows(a);
    view storage = new_tile(p, a, BAND + 1, is_distributed(a) ? n : 0);
    return gather_columns(p, view_upper(view_lower(a, 0), -BAND),
                          reshaped(storage, a.type, n, n, storage.ld - 1));
}

/* The chase cannot fill one GPU, so each team runs all of it, and keeps the reflectors for its own columns.
 */
static void chase_bulges(pipeline *p, const two_stages *s, view tridiagonal)
{
    int64_t room = pipeline_room(p);
    view a = s->a, scratch = new_column(p, a, chase_scratch_bytes(a.type, (int)view_rows(a))),
         kept = is_distributed(a) ? own_part(a) : view_upper(a, 1); /* other tasks read below the diagonal */
    pipeline_run_in(p, LANE_PRIORITY,
                    &(task){TASK_CHASE, .a = gather_band(p, a), .b = view_cols(s->z) ? kept : NO_VIEW,
                            .c = tridiagonal, .d = s->phases, .scratch = scratch,
                            .share = {a.cols.layout, a.cols.coordinate}});
    form_block_factors(p, &s->panels);
    pipeline_release(p, room);
}

/* Each team has chased and merged by itself, and their parts fit together only if all have rounded alike. The
 * gather joins the bits of all teams' values, which then are those of the first. */
static bool teams_agree(pipeline *p, view values, char *of_first)
{
    int64_t bytes = view_rows(values) * element_size(values.type);
    char *of_all = of_first + bytes;
    if (!pipeline_gather(p, values, values.rows, of_all))
        return false;
    bool agree = memcmp(of_first, of_all, (size_t)bytes) == 0;
    if (!agree)
        pipeline_refuse(p, STATUS_NO_CONVERGENCE, "the GPUs have found different eigenvalues");
    return agree;
}

bool two_stage_values(pipeline *p, view a, double largest, int64_t vectors, void *values, two_stages *s)
{
    int64_t n = view_rows(a);
    view column = new_tile(p, (view){real_type(a.type), .is_elsewhere = a.is_elsewhere}, n, 1);
    double scale = factor_towards(-1, largest); /* so that no later step needs to scale */
    pipeline_link(p, column_holders(a));
    pipeline_run(p, scaled_copy((scalar){scale, 0}, own_part(a), own_part(a)));
    if (!fetch_diagonal(p, a, column.type, values))
        return false;
    double shift = shift_for(column.type, values, n);
    add_to_diagonal(p, -shift, a);
    s->most_vectors = vectors;
    s->a = a;
    s->panels = reduce_to_band(p, a, vectors);
    view tridiagonal = new_doubles(p, a, n, TRIDIAGONAL_COLUMNS);
    s->phases = new_tile(p, (view){TYPE_Z, .is_elsewhere = a.is_elsewhere}, n, 1);
    s->z = new_matrix_like(p, a, n, vectors ? larger(vectors, stedc_least_columns(a)) : 0);
    chase_bulges(p, s, tridiagonal);
    s->room = pipeline_room(p);
    view found = view_col_panel(tridiagonal, (range){DIAGONAL, 1});
    add_to_all(p, shift, found); /* so that what is negligible beside it deflates */
    s->tridiagonal = find_tridiagonal_values(p, tridiagonal, EIGENVECTORS, s->z);
    pipeline_run(p, scaled_copy((scalar){1 / scale, 0}, found, column));
    return pipeline_fetch(p, column, values) && (!is_distributed(a) || teams_agree(p, column, values));
}

view two_stage_vectors(pipeline *p, const two_stages *s, range wanted, vector_destination to)
{
    view z = view_col_panel(s->z, (range){0, wanted.length});
    form_tridiagonal_vectors(p, &s->tridiagonal, wanted, s->phases, z);
    pipeline_release(p, s->room);
    apply_bulges(p, s->a, z);
    apply_panels(p, &s->panels, z, s->most_vectors, to);
    return z;
}
