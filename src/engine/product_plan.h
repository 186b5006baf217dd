/* How a product is cut into jobs for the teams, and each job into passes that fit a device. */
#ifndef SCALIFT_PRODUCT_PLAN_H
#define SCALIFT_PRODUCT_PLAN_H

#include "support/element.h"

typedef struct {
    element_type type;
    int64_t m, n, k;
    int terms;
    bool triangular_result, symmetric_factor;
} product_shape;

/* A job is a rows x cols block of the result, summed over one layer of k. */
typedef struct {
    int64_t rows, cols, layer_depth;
    int grid_rows, grid_cols; /* the blocks of one round */
    int64_t depth;            /* how much of k is on the device at a time */
} product_plan;

product_plan plan_product(product_shape shape, int teams, int64_t room);

/* The device memory that a plan takes. */
int64_t product_plan_bytes(product_shape shape, product_plan plan);

#endif
