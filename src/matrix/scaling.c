#include "matrix/scaling.h"

#include "matrix/matrix.h"
#include "support/arithmetic.h"

#include <stdlib.h>

#include <stdlib.h>

/* All three are magnitudes or their reciprocals, so that the largest of each part's stands for the whole. */
enum { LARGEST, ROW_INVERSE, COLUMN_INVERSE, MEASURES };

static void measure_largest(pipeline *p, view tile, double found[MEASURES])
{
    found[LARGEST] = tile_largest(p, tile);
}

static void measure_lines(pipeline *p, view tile, double found[MEASURES])
{
    int64_t room = pipeline_room(p);
    view scratch = new_doubles(p, tile, larger(MEASURES, larger(view_rows(tile), view_cols(tile))), 2),
         results = view_block(scratch, (range){0, MEASURES}, (range){1, 1});
    for (int which = ROW_INVERSE; which <= COLUMN_INVERSE; which++) {
        view lines = which == ROW_INVERSE ? tile : view_transposed(tile),
             sizes = view_block(scratch, all_rows(lines), (range){0, 1});
        fold_rows_of(p, FOLD_LARGEST, lines, sizes);
        fold_rows_of(p, FOLD_LARGEST_INVERSE, view_transposed(sizes),
                     view_row_panel(results, (range){which, 1}));
        if (which == COLUMN_INVERSE)
            fold_rows_of(p, FOLD_LARGEST, view_transposed(sizes),
                         view_row_panel(results, (range){LARGEST, 1}));
    }
    pipeline_largest(p, results, found);
    pipeline_release(p, room);
}

static void measure_first_square(pipeline *p, void *matrix, int64_t side)
{
    double found[MEASURES];
    view tile = move_in(p, FIRST_TEAM, square_number(*(view *)matrix, side, 0));
    measure_largest(p, tile, found);
    measure_lines(p, tile, found);
}

/* Of the squares in which a matrix passes through. */
static int64_t fitting_side(const pipeline *p, view a)
{
    return fitting_or_least(p, measure_first_square, &a, larger(view_rows(a), view_cols(a)));
}

static void measure_parts(pipeline *p, view a, void (*measure)(pipeline *, view, double[MEASURES]),
                          double all[MEASURES])
{
    if (a.space == IN_DEVICE) {
        measure(p, own_part(a), all);
        return;
    }
    int64_t room = pipeline_room(p), side = fitting_side(p, a);
    for (int64_t i = 0; i < turns_below(p, square_count(a, side)); i++) {
        double next[MEASURES] = {0};
        measure(p, move_in(p, FIRST_TEAM, square_number(a, side, i)), next);
        for (int which = 0; which < MEASURES; which++)
            all[which] = next[which] > all[which] || isnan(next[which]) ? next[which] : all[which];
        pipeline_release(p, room);
    }
}

double matrix_largest(pipeline *p, view a)
{
    double found[MEASURES] = {0};
    measure_parts(p, a, measure_largest, found);
    return found[LARGEST];
}

extent matrix_extent(pipeline *p, view a)
{
    double found[MEASURES] = {0};
    measure_parts(p, a, measure_lines, found);
    return found[LARGEST] == 0 ? (extent){0}
                               : (extent){found[LARGEST], 1 / found[ROW_INVERSE], 1 / found[COLUMN_INVERSE]};
}

/* The square of a number with this exponent stays normal, even after it has shrunk to a rounding error. */
static int harmless_exponent(element_type type)
{
    return real_type(type) == TYPE_S ? 30 : 300;
}

bool endangers_squares(element_type type, extent x)
{
    double bound = ldexp(1, harmless_exponent(type));
    return x.largest > bound || (x.largest > 0 && x.least_row / x.largest * x.least_col < 1 / bound);
}

double factor_towards(int exponent, double largest)
{
    return largest == 0 ? 1 : ldexp(1, (int)clamped(exponent - (int64_t)ilogb(largest), -1000, 1000));
}

double factor_for_squares(element_type type, double largest)
{
    return factor_towards(real_type(type) == TYPE_S ? 40 : 450, largest);
}

double balancing_factor(element_type type, double largest)
{
    int representable = real_type(type) == TYPE_S ? 120 : 1000;
    if (!isfinite(largest))
        return NAN;
    if (largest == 0 || abs(ilogb(largest)) <= harmless_exponent(type))
        return 1;
    return ldexp(1, (int)clamped(-ilogb(largest), -representable, representable) / 2 * 2);
}

double edge_factor(element_type type, double largest)
{
    int edge = real_type(type) == TYPE_S ? 100 : 960;
    if (!isfinite(largest))
        return NAN;
    return largest == 0 ? 1 : factor_towards((int)clamped(ilogb(largest), -edge, edge), largest);
}

static void scale_tile(pipeline *p, double factor, view tile)
{
    /* The task rounds its factor to the tile's type. */
    enum { MOST_SINGLE_EXPONENT = 120 };
    while (real_type(tile.type) == TYPE_S && isnormal(factor) && abs(ilogb(factor)) > MOST_SINGLE_EXPONENT) {
        double part = ldexp(1, ilogb(factor) > 0 ? MOST_SINGLE_EXPONENT : -MOST_SINGLE_EXPONENT);
        pipeline_run(p, (task){TASK_TRANSFORM, {part, 0}, .a = tile, .c = view_general(tile)});
        factor /= part;
    }
    pipeline_run(p, factor == 0 ? scaled_copy(ZERO, NO_VIEW, tile)
                                : (task){TASK_TRANSFORM, {factor, 0}, .a = tile, .c = view_general(tile)});
}

static void scale_or_clear(pipeline *p, double factor, view a)
{
    if (a.space == IN_DEVICE) {
        scale_tile(p, factor, is_distributed(a) ? own_part(a) : a);
        return;
    }
    pipeline_fence(p);
    int64_t room = pipeline_room(p), side = fitting_side(p, a);
    for (int64_t i = 0; i < turns_below(p, square_count(a, side)); i++) {
        view square = square_number(a, side, i), tile = move_in(p, FIRST_TEAM, square);
        scale_tile(p, factor, tile);
        move_out(p, tile, square);
        pipeline_release(p, room);
    }
}

void scale_matrix(pipeline *p, double factor, view a)
{
    if (factor != 1)
        scale_or_clear(p, factor, a);
}

void clear_matrix(pipeline *p, view a)
{
    scale_or_clear(p, 0, a);
}
