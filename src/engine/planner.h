/* How a product is cut into jobs for the teams, and each job into passes that fit a device. A job is a block
 * of the result, summed over one layer of k. In a round, each team does at most one. */
#ifndef SCALIFT_PLANNER_H
#define SCALIFT_PLANNER_H

#include "grid/links.h"

typedef struct {
    int64_t rows, cols, layer_depth;
    int grid_rows, grid_cols, layers; /* the jobs of one round */
    int64_t depth;                    /* how much of k is on the device at a time */
} product_plan;

/* Over how many teams k may be split. */
typedef enum { ONE_LAYER = 1, LAYER_FOR_EACH_TEAM = 2, OTHER_LAYERS = 4, ANY_LAYERS = 7 } layer_choices;

typedef struct {
    int64_t m, n, k;
    int terms;
    bool triangular_result;
    int64_t grain; /* of all cuts */
    layer_choices layers;
    double result_size; /* of an element, in units of a factor's */
    /* The depth that goes with these blocks in so much room, or 0 if they should be smaller. */
    int64_t (*fitting_depth)(const void *problem, product_plan plan, int64_t room);
    const void *problem;
} product_shape;

/* Gives the smallest plan if none fits. */
product_plan plan_product(product_shape shape, int teams, int64_t room);

int64_t plan_rounds(const product_shape *shape, const product_plan *plan, int teams);

/* They may reach beyond the matrices. */
typedef struct {
    range rows, cols, k;
} job_extent;

/* False if the team rests. A triangle is taken to be the lower one. */
bool locate_job(const product_shape *shape, const product_plan *plan, int teams, int64_t round, int team,
                job_extent *found);

/* The teams whose jobs need the same part of a factor, where the result is not triangular. */
static inline team_group sharers_of_a(const product_plan *plan)
{
    return (team_group){plan->layers * plan->grid_rows, plan->grid_cols};
}

static inline team_group sharers_of_b(const product_plan *plan)
{
    return (team_group){plan->layers, plan->grid_rows};
}

#endif
