/* The reduction of a generalized eigenproblem to a standard one. Both triangles are lower ones. */
#ifndef SCALIFT_HEGST_H
#define SCALIFT_HEGST_H

#include "pipeline/pipeline.h"

/* For the Hermitian a: a = inv(l) a inv(l') with TASK_TRSM, and a = l' a l with TASK_TRMM. */
void engine_hegst(pipeline *p, task_kind kind, view a, view l);

/* a = t a t' with TASK_TRMM, and likewise for inv(t) with TASK_TRSM. On the devices: a is general,
 * or a tile whose other triangle is scratch. The result is in the lower triangle. */
void apply_congruence(pipeline *p, task_kind kind, view t, view a);

#endif
