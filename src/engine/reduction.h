/* The reduction of a generalized eigenproblem to a standard one. Both triangles are lower ones. */
#ifndef SCALIFT_REDUCTION_H
#define SCALIFT_REDUCTION_H

#include "mover/pipeline.h"

/* For the Hermitian a: a = inv(l) a inv(l') with TASK_TRSM, and a = l' a l with TASK_TRMM. */
void engine_reduce(pipeline *p, task_kind kind, view a, view l);

#endif
