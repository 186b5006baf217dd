/* trsm and trmm. `a` is a lower or upper triangle on the left; transpose both views for one on the right. */
#ifndef SCALIFT_TRSM_H
#define SCALIFT_TRSM_H

#include "pipeline/pipeline.h"

/* b = alpha inv(a) b for TASK_TRSM, alpha a b for TASK_TRMM. Both are on the host, or both are tiles. */
void engine_triangular(pipeline *p, task_kind kind, scalar alpha, view a, view b);

#endif
