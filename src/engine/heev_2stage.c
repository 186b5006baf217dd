#include "engine/heev_2stage.h"

#include "matrix/scaling.h"
#include "matrix/tiling.h"
#include "support/arithmetic.h"

static int64_t vector_columns(int64_t n, int64_t vectors)
{
    return vectors ? larger(vectors, stedc_least_columns(n)) : 0;
}

static int64_t chase_bytes(element_type type, int64_t n)
{
    return band_bytes(type, n) + n * (int64_t)sizeof(int);
}

/* Groups of sweeps follow each other down the vectors, so that few vectors can fill a GPU too. These take
 * about the room that the tridiagonal problem gives back. */
static int64_t groups_together(element_type type, int64_t n)
{
    return clamped(n * element_size(real_type(type)) / 4096, 2, 32);
}

static int64_t bulge_scratch_bytes(element_type type, int64_t n)
{
    return groups_together(type, n) * sweep_group_bytes(type, n);
}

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

/* The bulges' reflectors go above the diagonal, while other tasks read below it. */
static view above_diagonal(const two_stages *s)
{
    return view_upper(s->band.a, 1);
}

static void chase_bulges(pipeline *p, const two_stages *s, view tridiagonal)
{
    int64_t room = pipeline_room(p);
    view a = s->band.a, scratch = new_column(p, a, chase_bytes(a.type, view_rows(a)));
    pipeline_run_in(p, LANE_PRIORITY,
                    &(task){TASK_CHASE, .a = view_upper(view_lower(a, 0), -BAND),
                            .b = view_cols(s->z) ? above_diagonal(s) : NO_VIEW, .c = tridiagonal,
                            .d = s->phases, .scratch = scratch});
    if (view_cols(s->z))
        form_block_factors(p, &s->band);
    pipeline_release(p, room);
}

bool two_stage_values(pipeline *p, view a, double largest, int64_t vectors, view column, void *scratch,
                      two_stages *s)
{
    int64_t n = view_rows(a);
    view values = tile_in(column, (view){real_type(a.type), .is_elsewhere = a.is_elsewhere}, n, 1);
    double scale = factor_towards(-1, largest); /* so that no later step needs to scale */
    pipeline_run(p, scaled_copy((scalar){scale, 0}, a, a));
    pipeline_run(p, scaled_copy(ONE, diagonal_of(a), view_transposed(values)));
    if (!pipeline_fetch(p, column, scratch))
        return false;
    double shift = shift_for(values.type, scratch, n);
    add_to_all(p, -shift, diagonal_of(a));
    s->most_vectors = vectors;
    s->band = reduce_to_band(p, a, vectors);
    view tridiagonal = new_doubles(p, a, n, TRIDIAGONAL_COLUMNS);
    s->phases = new_tile(p, (view){TYPE_Z, .is_elsewhere = a.is_elsewhere}, n, 1);
    s->z = new_tile(p, a, n, vector_columns(n, vectors));
    chase_bulges(p, s, tridiagonal);
    s->room = pipeline_room(p);
    view found = view_col_panel(tridiagonal, (range){DIAGONAL, 1});
    add_to_all(p, shift, found); /* so that what is negligible beside it deflates */
    s->tridiagonal = find_tridiagonal_values(p, tridiagonal, s->z);
    pipeline_run(p, scaled_copy((scalar){1 / scale, 0}, found, values));
    return true;
}

static view band_vectors(pipeline *p, const two_stages *s, range wanted)
{
    view z = view_col_panel(s->z, (range){0, wanted.length});
    int64_t n = view_rows(z);
    form_tridiagonal_vectors(p, &s->tridiagonal, wanted, s->phases, z);
    pipeline_release(p, s->room);
    view scratch = new_column(p, z, bulge_scratch_bytes(z.type, n));
    for (int64_t end = divided_up(n, SWEEP_GROUP), first; end > 0; end = first) {
        first = rounded_down(end - 1, groups_together(z.type, n));
        pipeline_run(p, (task){TASK_APPLY_BULGES, .a = above_diagonal(s), .c = z, .scratch = scratch,
                               .first = (int)first * SWEEP_GROUP, .groups = (int)(end - first)});
    }
    pipeline_release(p, s->room);
    return z;
}

view two_stage_vectors(pipeline *p, const two_stages *s, range wanted, vector_receiver *receive,
                       const void *state)
{
    int64_t most = s->most_vectors;
    view z = band_vectors(p, s, wanted), scratch = new_block_scratch(p, &s->band, most);
    for (range cols = {0, finished_together(view_rows(z), most)}; cols.start < wanted.length;
         cols.start += cols.length) {
        view part = view_col_panel(z, cols);
        apply_blocks(p, &s->band, scratch, part);
        if (receive)
            receive(p, state, part, cols.start);
    }
    return z;
}
