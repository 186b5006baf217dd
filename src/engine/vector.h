/* Operations with vectors, which are columns. Each rank works on its own part of the largest operand, on its
 * own device. What it needs of an operand that lies otherwise comes by way of the host.
 *
 * All are collective. Those that write say whether they began to: they do only if no rank has had a fault. */
#ifndef SCALIFT_VECTOR_H
#define SCALIFT_VECTOR_H

#include "pipeline/local_queue.h"

/* TASK_DOT, TASK_NRM2, TASK_ASUM or TASK_IAMAX. Every rank gets the same result. */
scalar engine_vector_sum(const grid *grid, local_queue *w, task_kind kind, view x, view y);

/* y = alpha x + beta y */
bool engine_vector_update(const grid *grid, local_queue *w, scalar alpha, view x, scalar beta, view y);
bool engine_vector_swap(const grid *grid, local_queue *w, view x, view y);

/* y = alpha a x + beta y */
bool engine_gemv(const grid *grid, local_queue *w, scalar alpha, view a, view x, scalar beta, view y);

/* a = alpha x y^T + a */
bool engine_ger(const grid *grid, local_queue *w, scalar alpha, view x, view y, view a);

/* c = diag(x) a */
bool engine_dgmm(const grid *grid, local_queue *w, view x, view a, view c);

#endif
