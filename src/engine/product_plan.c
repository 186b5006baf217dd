#include "engine/product_plan.h"

#include "matrix/tiling.h"
#include "support/arithmetic.h"

/* A device does about this many multiply-adds while one element crosses the bus. */
#define MULTIPLY_ADDS_PER_TRANSFER 6000.0

/* How many pieces each dimension is cut into. */
typedef struct {
    int64_t rows, cols, layers;
} cuts;

static int64_t piece_length(int64_t length, int64_t pieces)
{
    return rounded_up(divided_up(length, pieces), CUT);
}

static int64_t block_count(product_shape s, cuts c)
{
    return s.triangular_result ? c.rows * (c.rows + 1) / 2 : c.rows * c.cols;
}

/* The time that the busiest team takes, in units of one element's transfer. */
static double busiest_time(product_shape s, cuts c, int teams)
{
    double rows = (double)piece_length(s.m, c.rows), cols = (double)piece_length(s.n, c.cols);
    double depth = (double)(piece_length(s.k, c.layers) * s.terms);
    double result = c.layers > 1 ? 1.5 : 1; /* layers must be added up on the host */
    double job = (rows + cols) * depth + rows * cols * (result + depth / MULTIPLY_ADDS_PER_TRANSFER);
    /* A lone triangular block is half the work, and moves its one factor once. */
    if (s.triangular_result && c.rows == 1)
        job /= 2;
    return job * (double)divided_up(block_count(s, c) * c.layers, teams);
}

static cuts device_grid(product_shape s, int teams)
{
    cuts best = {1, 1, 1};
    for (int64_t rows = 1; rows <= teams; rows++)
        for (int64_t cols = 1; cols <= (s.triangular_result ? 1 : teams / rows); cols++) {
            cuts c = {rows, s.triangular_result ? rows : cols, 1};
            c.layers = larger(1, teams / block_count(s, c));
            if (busiest_time(s, c, teams) < busiest_time(s, best, teams))
                best = c;
        }
    return best;
}

/* Factors stream through the device, so more depth than the pipeline can use would only hold memory.
 * A symmetric factor is the exception: kept whole, it supplies its own other half. */
static int64_t useful_depth(product_shape s, product_plan plan)
{
    int64_t depth = larger(8192, 256 * MIB / element_size(s.type) / (plan.rows + plan.cols));
    return rounded_down(smaller(plan.layer_depth, s.symmetric_factor ? LONGEST_SIDE : depth), CUT);
}

int64_t product_plan_bytes(product_shape s, product_plan plan)
{
    return tile_bytes(s.type, plan.rows, plan.cols) +
           s.terms * tile_bytes(s.type, plan.rows + plan.cols, plan.depth);
}

/* Multiples of the device grid keep the teams evenly loaded. */
static int64_t more_pieces(int64_t pieces, int64_t unit)
{
    return rounded_up(pieces + pieces / 16 + 1, unit);
}

product_plan plan_product(product_shape s, int teams, int64_t room)
{
    cuts grid = device_grid(s, teams), c = grid;
    for (;;) {
        product_plan plan = {piece_length(s.m, c.rows), piece_length(s.n, c.cols),
                             piece_length(s.k, c.layers), (int)grid.rows, (int)grid.cols};
        int64_t longer = larger(plan.rows, plan.cols);
        int64_t spare = longer <= LONGEST_SIDE ? room - tile_bytes(s.type, plan.rows, plan.cols) : 0;
        int64_t fitting = rounded_down(spare / element_size(s.type) / s.terms / (plan.rows + plan.cols), CUT);
        int64_t useful = useful_depth(s, plan);
        /* Large blocks save traffic, so they get most of the room; the depth needs only a few panels. */
        if (fitting >= smaller(useful, clamped(longer / 4, CUT, 4096))) {
            plan.depth = smaller(fitting, useful);
            return plan;
        }
        if (plan.rows == longer)
            c.rows = more_pieces(c.rows, grid.rows);
        if (plan.rows != longer || s.triangular_result)
            c.cols = more_pieces(c.cols, grid.cols);
    }
}
