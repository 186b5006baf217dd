/* The singular value decomposition a = u s v', on the first team's device. A tall matrix is first reduced to
 * the R of its QR factors, and only that must fit. */
#ifndef SCALIFT_GESVD_H
#define SCALIFT_GESVD_H

#include "pipeline/pipeline.h"

typedef struct {
    view a;              /* not wide. It may be destroyed */
    view u, v;           /* with as many columns, or u is square; empty if not wanted */
    bool overwrites_a;   /* one of those does */
    bool takes_qr_first; /* even if it is graded, because the program's library would */
    bool is_tridiagonal; /* so that its elements may determine even the least value to all digits */
} svd_problem;

/* Every rank gets the values, which descend. */
void engine_gesvd(pipeline *p, const svd_problem *x, void *values);

#endif
