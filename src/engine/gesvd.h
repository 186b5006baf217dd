/* The singular value decomposition a = u s v', on the first team's device. A tall matrix is first reduced to
 * the R of its QR factors, and only that must fit. */
#ifndef SCALIFT_GESVD_H
#define SCALIFT_GESVD_H

#include "pipeline/pipeline.h"

typedef struct {
    view a;            /* not wide. It may be destroyed */
    view u, v;         /* with as many columns, or u is square; empty if not wanted */
    bool overwrites_a; /* one of those does */
    bool tries_polar;
} svd_problem;

/* cuSOLVER's polar method is far faster for vectors, but takes more memory. */
bool polar_method_pays(const svd_problem *x, int64_t device_bytes);

/* Every rank gets the values, which descend. */
void engine_gesvd(pipeline *p, const svd_problem *x, void *values);

#endif
