/* A solver's errors are relative to the norm, so it settles only the large eigenvalues. It still finds the
 * space Z of the others' vectors, and the product Z'AZ has only the errors of the elements that Z weighs. So
 * the solver runs again on that smaller matrix, level by level. It is always the one in two stages, since
 * cuSOLVER's fails on graded matrices.
 *
 * Z is first rotated away from the settled vectors, since a trace of one brings a share of its large value
 * along. At the end each value is taken as its vector's Rayleigh quotient, which squares the error. */
#include "engine/heev_graded.h"

#include "engine/heev_2stage.h"
#include "matrix/scaling.h"
#include "matrix/tiling.h"
#include "support/arithmetic.h"

#include <float.h>

/* A level settles the values down to this fraction of its largest. */
#define SETTLED_FRACTION (1.0 / 128)

/* A value that is so many times an open block's elements dwarfs that block's values too. */
#define FAR_FACTOR 256

/* Columns of FP64 numbers on the device. */
enum { INVERSES, ROOTS, SUMS, SQUARES, NUMBER_COLUMNS };

typedef struct {
    pipeline *pipeline;
    view a, z, numbers;
    range open;      /* the vectors that are not settled */
    double *values;  /* of all vectors, as far as they are known */
    double *scratch; /* for as many */
} refinement;

static int64_t panel_columns(int64_t n)
{
    return clamped(rounded_up(n / 8, CUT), CUT, FAST_DEPTH);
}

static view numbers_of(const refinement *r, int which, range rows)
{
    return view_block(r->numbers, rows, (range){which, 1});
}

/* Puts the block's eigenvalues in the place of the open ones. Returns its vectors, or an empty view. */
static view solve_block(const refinement *r, view block, double largest)
{
    pipeline *p = r->pipeline;
    element_type real = real_type(block.type);
    int64_t order = view_rows(block);
    double scale = factor_towards(0, largest);

    two_stages stages;
    pipeline_run(p, scaled_copy((scalar){scale, 0}, block, block));
    if (!two_stage_values(p, block, largest * scale, order, r->scratch, &stages) ||
        !elements_are_finite(real, r->scratch, order))
        return NO_VIEW;
    for (int64_t i = 0; i < order; i++)
        r->values[r->open.start + i] =
            scalar_load(real, (char *)r->scratch + i * element_size(real)).re / scale;
    return two_stage_vectors(p, &stages, all_cols(block), (vector_destination){0});
}

/* open = open rotation, in place. */
static void rotate(const refinement *r, view rotation, view panel)
{
    view open = view_col_panel(r->z, r->open);
    for (range rows = {0, view_cols(panel)}; rows.start < view_rows(open); rows.start += rows.length) {
        view part = view_row_panel(open, rows), product = tile_for(part, view_transposed(panel));
        multiply_tiles(r->pipeline, ONE, part, rotation, ZERO, product);
        copy_tile(r->pipeline, product, part);
    }
}

/* The values ascend, so the small ones lie together. If all are zero, they are settled. */
static range unsettled(const refinement *r)
{
    double largest = 0;
    for (int64_t i = r->open.start; i < range_end(r->open); i++)
        largest = fmax(largest, fabs(r->values[i]));
    int64_t first = r->open.start, end = range_end(r->open);
    while (first < end && fabs(r->values[first]) >= largest * SETTLED_FRACTION)
        first++;
    while (first < end && fabs(r->values[end - 1]) >= largest * SETTLED_FRACTION)
        end--;
    return (range){first, end - first};
}

/* couplings = z' a open */
static void find_couplings(const refinement *r, view couplings, view panel)
{
    for (range cols = {0, view_cols(panel)}; cols.start < r->open.length; cols.start += cols.length) {
        view vectors = view_col_panel(view_col_panel(r->z, r->open), cols), images = tile_for(vectors, panel);
        multiply_tiles(r->pipeline, ONE, r->a, vectors, ZERO, images);
        multiply_tiles(r->pipeline, ONE, view_adjoint(r->z), images, ZERO, view_col_panel(couplings, cols));
    }
}

/* Leaves 1 / value in the scratch for each vector to rotate away from, and 0 for the others. A coupling that
 * would need more than a tiny angle is rounding noise. */
static bool choose_far_vectors(const refinement *r, view couplings, double open_largest)
{
    view sizes = numbers_of(r, SUMS, all_rows(couplings));
    double widest_angle = sqrt(epsilon_of_type(couplings.type)),
           least = fmax(FAR_FACTOR * open_largest, DBL_MIN);
    fold_rows_of(r->pipeline, FOLD_LARGEST, couplings, sizes);
    if (!pipeline_gather(r->pipeline, sizes, sizes.rows, r->scratch))
        return false;
    for (int64_t i = 0; i < view_rows(couplings); i++) {
        double size = fabs(r->values[i]);
        bool is_far =
            !ranges_overlap((range){i, 1}, r->open) && size > least && r->scratch[i] < widest_angle * size;
        r->scratch[i] = is_far ? 1 / r->values[i] : 0;
    }
    return true;
}

static view scratch_on_device(const refinement *r, int which)
{
    view column = numbers_of(r, which, all_rows(r->a));
    pipeline_deal(r->pipeline, r->scratch, column.rows, column);
    return column;
}

/* The most by which the traces of far vectors shift an open value. Leaves their INVERSES on the device. */
static double far_shift(const refinement *r, view couplings, double open_largest)
{
    if (!choose_far_vectors(r, couplings, open_largest))
        return NAN;
    scratch_on_device(r, INVERSES);
    for (int64_t i = 0; i < view_rows(couplings); i++)
        r->scratch[i] = sqrt(fabs(r->scratch[i]));
    view roots = view_transposed(scratch_on_device(r, ROOTS)),
         shifts = numbers_of(r, SUMS, all_cols(couplings));
    pipeline_run(r->pipeline, map_task(FOLD_SQUARES, ONE, view_transposed(couplings), ZERO, roots, shifts));
    return tile_largest(r->pipeline, shifts);
}

/* The angles are so small that the rotation's first order is orthogonal. */
static void remove_traces(const refinement *r, view couplings)
{
    pipeline *p = r->pipeline;
    view angles = couplings, open = view_col_panel(r->z, r->open);
    const range settled[] = {{0, r->open.start}, from_index(range_end(r->open))};
    pipeline_run(
        p, map_task(MAP_PRODUCT, ONE, couplings, ZERO, numbers_of(r, INVERSES, all_rows(angles)), angles));
    for (int side = 0; side < 2; side++)
        multiply_tiles(p, MINUS_ONE, view_col_panel(r->z, settled[side]),
                       view_row_panel(angles, settled[side]), ONE, open);
    for (int side = 0; side < 2; side++)
        multiply_tiles(p, ONE, open, view_adjoint(view_row_panel(angles, settled[side])), ONE,
                       view_col_panel(r->z, settled[side]));
}

/* block = open' a open, once the traces no longer matter, or only rounding is left of them. Returns its
 * largest element. */
static double project(const refinement *r, view block, view panel)
{
    pipeline *p = r->pipeline;
    int64_t room = pipeline_room(p);
    double epsilon = epsilon_of_type(block.type), largest;
    view couplings = new_tile(p, block, view_rows(r->a), r->open.length),
         own = view_row_panel(couplings, r->open);
    for (double before = INFINITY;;) {
        find_couplings(r, couplings, panel);
        copy_tile(p, own, block);
        pipeline_run(p, (task){TASK_TRANSFORM, {0.5, 0}, {0.5, 0}, .a = view_adjoint(own), .c = block});
        largest = tile_largest(p, block);
        double shift = far_shift(r, couplings, largest);
        if (!(shift > epsilon * SETTLED_FRACTION * largest && shift < before / 4))
            break;
        remove_traces(r, couplings);
        before = shift;
    }
    pipeline_release(p, room);
    return largest;
}

static bool solve_levels(refinement *r, double largest, view panel)
{
    pipeline *p = r->pipeline;
    int64_t room = pipeline_room(p);
    for (bool is_first = true; r->open.length; is_first = false) {
        view block = new_tile(p, r->a, r->open.length, r->open.length);
        if (is_first)
            copy_tile(p, r->a, block);
        else
            largest = project(r, block, panel);
        view vectors = isfinite(largest) ? solve_block(r, block, largest) : NO_VIEW;
        if (view_is_empty(vectors))
            return false;
        if (is_first)
            copy_tile(p, vectors, r->z);
        else
            rotate(r, vectors, panel);
        pipeline_release(p, room);
        r->open = is_first && is_trial(p) ? r->open : unsettled(r); /* at worst, nearly all stay open */
    }
    return true;
}

static bool find_quotients(const refinement *r, view panel)
{
    pipeline *p = r->pipeline;
    range all = all_cols(r->z);
    for (range cols = {0, view_cols(panel)}; cols.start < all.length; cols.start += cols.length) {
        view vectors = view_col_panel(r->z, cols), terms = tile_for(vectors, panel);
        multiply_tiles(p, ONE, r->a, vectors, ZERO, terms);
        pipeline_run(p, map_task(MAP_PRODUCT, ONE, view_conjugated(vectors), ZERO, terms, terms));
        fold_rows_of(p, FOLD_SUM, view_transposed(terms), numbers_of(r, SUMS, cols));
    }
    view sums = numbers_of(r, SUMS, all), squares = numbers_of(r, SQUARES, all);
    fold_rows_of(p, FOLD_SQUARES, view_transposed(r->z), squares);
    if (!pipeline_gather(p, sums, sums.rows, r->values) ||
        !pipeline_gather(p, squares, squares.rows, r->scratch))
        return false;
    for (int64_t i = 0; i < all.length; i++)
        r->values[i] /= r->scratch[i];
    return true;
}

view diagonalize_graded(pipeline *p, view a, double largest, void *values, double *scratch)
{
    element_type real = real_type(a.type);
    int64_t n = view_rows(a);
    refinement r = {p, a, new_tile(p, a, n, n), .open = {0, n}, scratch, scratch + n};
    r.numbers = new_doubles(p, a, n, NUMBER_COLUMNS);
    view panel = new_tile(p, a, n, panel_columns(n));
    /* Nothing is squared, so the top of the range is safe, and leaves the most room for small values. */
    double scale = factor_towards(real == TYPE_S ? 100 : 990, largest);
    pipeline_run(p, scaled_copy((scalar){scale, 0}, a, a));
    if (!solve_levels(&r, largest * scale, panel) || !find_quotients(&r, panel))
        return NO_VIEW;
    for (int64_t i = 0; i < n; i++)
        scalar_store(real, (scalar){r.values[i] / scale, 0}, (char *)values + i * element_size(real));
    return r.z;
}
