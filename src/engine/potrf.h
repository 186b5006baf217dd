/* Cholesky's factorization and its solves. Triangles are lower ones; pass the adjoint of an upper one. */
#ifndef SCALIFT_POTRF_H
#define SCALIFT_POTRF_H

#include "pipeline/pipeline.h"

/* a = l, where l l' is the Hermitian a. Returns 0, SOLVER_FAILED, or the order of the first minor that is not
 * positive definite. Such a call is declined if it has written nothing yet. */
int64_t engine_potrf(pipeline *p, view a);

/* b = inv(l l') b */
void engine_potrs(pipeline *p, view l, view b);

/* Both steps. b stays as it is unless the result is 0. */
int64_t engine_posv(pipeline *p, view a, view b);

#endif
