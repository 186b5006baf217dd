#include "engine/planner.h"

#include "support/arithmetic.h"

/* A device does about this many multiply-adds while one element crosses the bus. */
#define MULTIPLY_ADDS_PER_TRANSFER 6000.0

/* How many pieces each dimension is cut into. */
typedef struct {
    int64_t rows, cols, layers;
} cuts;

static int64_t piece_length(const product_shape *s, int64_t length, int64_t pieces)
{
    return rounded_up(divided_up(larger(length, 1), pieces), s->grain);
}

static int64_t block_count(const product_shape *s, int64_t rows, int64_t cols)
{
    return s->triangular_result ? rows * (rows + 1) / 2 : rows * cols;
}

/* The time that the busiest team takes, in units of one element's transfer. */
static double busiest_time(const product_shape *s, cuts c, int teams)
{
    double rows = (double)piece_length(s, s->m, c.rows), cols = (double)piece_length(s, s->n, c.cols);
    double depth = (double)(piece_length(s, s->k, c.layers) * s->terms);
    double result = s->result_size * (c.layers > 1 ? 1.5 : 1); /* layers must be added up */
    double job = (rows + cols) * depth + rows * cols * (result + depth / MULTIPLY_ADDS_PER_TRANSFER);
    /* A lone triangular block is half the work, and moves its one factor once. */
    if (s->triangular_result && c.rows == 1)
        job /= 2;
    return job * (double)divided_up(block_count(s, c.rows, c.cols) * c.layers, teams);
}

static cuts device_grid(const product_shape *s, int teams)
{
    cuts best = {1, 1, s->layers & ONE_LAYER ? 1 : teams};
    for (int64_t rows = 1; rows <= teams && s->layers & ONE_LAYER; rows++)
        for (int64_t cols = 1; cols <= (s->triangular_result ? 1 : teams / rows); cols++) {
            cuts c = {rows, s->triangular_result ? rows : cols};
            c.layers = larger(1, teams / block_count(s, c.rows, c.cols));
            if (!(s->layers & (c.layers == teams ? LAYER_FOR_EACH_TEAM : OTHER_LAYERS)))
                c.layers = 1;
            if (busiest_time(s, c, teams) < busiest_time(s, best, teams))
                best = c;
        }
    return best;
}

/* Multiples of the device grid keep the teams evenly loaded. */
static int64_t more_pieces(int64_t pieces, int64_t unit)
{
    return rounded_up(pieces + pieces / 16 + 1, unit);
}

product_plan plan_product(product_shape s, int teams, int64_t room)
{
    cuts grid = device_grid(&s, teams), c = room > 0 ? grid : (cuts){larger(s.m, 1), larger(s.n, 1)};
    for (;;) {
        product_plan plan = {piece_length(&s, s.m, c.rows),
                             piece_length(&s, s.n, c.cols),
                             piece_length(&s, s.k, grid.layers),
                             (int)grid.rows,
                             (int)grid.cols,
                             (int)grid.layers};
        if (s.layers & OTHER_LAYERS)
            plan.layers = (int)divided_up(s.k, plan.layer_depth);
        int64_t longer = larger(plan.rows, plan.cols);
        plan.depth = s.fitting_depth(s.problem, plan, room);
        if (plan.depth || longer == s.grain) {
            plan.depth = larger(plan.depth, s.grain);
            return plan;
        }
        if (plan.rows == longer)
            c.rows = more_pieces(c.rows, grid.rows);
        if (plan.rows != longer || s.triangular_result)
            c.cols = more_pieces(c.cols, grid.cols);
    }
}

int64_t plan_rounds(const product_shape *s, const product_plan *plan, int teams)
{
    int64_t down = divided_up(s->m, plan->rows);
    return s->triangular_result ? divided_up(block_count(s, down, down), teams / plan->layers)
                                : divided_up(down, plan->grid_rows) *
                                      divided_up(divided_up(s->n, plan->cols), plan->grid_cols);
}

/* A round is a grid of blocks, or the next ones of a triangle's. Both go down the columns. */
bool locate_job(const product_shape *s, const product_plan *plan, int teams, int64_t round, int team,
                job_extent *found)
{
    int64_t place = team / plan->layers, down = plan->grid_rows, blocks_down = divided_up(s->m, plan->rows),
            rounds_down = divided_up(blocks_down, down);
    int64_t places = s->triangular_result ? teams / plan->layers : down * plan->grid_cols;
    int64_t row = round % rounds_down * down + place % down,
            col = round / rounds_down * plan->grid_cols + place / down;
    if (s->triangular_result) {
        for (col = 0, row = round * places + place; col < blocks_down && row >= blocks_down - col; col++)
            row -= blocks_down - col;
        row += col;
    }
    *found = (job_extent){{row * plan->rows, plan->rows},
                          {col * plan->cols, plan->cols},
                          {team % plan->layers * plan->layer_depth, plan->layer_depth}};
    return place < places && row < blocks_down;
}
