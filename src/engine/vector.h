/* Operations with vectors, which are columns. Each rank works on its own part of the largest operand, on its
 * own device. What it needs of an operand that lies otherwise comes by way of the host.
 *
 * All are collective. Those that write do so only if no rank has had a fault. */
#ifndef SCALIFT_VECTOR_H
#define SCALIFT_VECTOR_H

#include "pipeline/local_queue.h"

/* A vector as BLAS takes it. Only a rank's own can have another direction than 1. */
typedef struct {
    view stored;   /* in the order of memory */
    int direction; /* -1 for the reverse; 0 repeats its one element */
    int64_t length;
    usage usage;
} stepped_vector;

/* Its elements as a column: itself, or a copy, which the second then stores if need be. */
view vector_in_order(local_queue *w, stepped_vector x);
void vector_write_back(local_queue *w, view ordered, stepped_vector x);

/* A column on the device, read in that direction. Only TASK_MAP takes it. */
view with_step(view column, int direction, int64_t length);

/* TASK_DOT, TASK_NRM2, TASK_ASUM or TASK_IAMAX. Every rank gets the same result. */
scalar engine_vector_sum(const grid *grid, local_queue *w, task_kind kind, view x, view y);

/* y = alpha x + beta y */
void engine_vector_update(const grid *grid, local_queue *w, scalar alpha, view x, scalar beta, view y);
void engine_vector_swap(const grid *grid, local_queue *w, view x, view y);

/* y = alpha a x + beta y */
void engine_gemv(const grid *grid, local_queue *w, scalar alpha, view a, view x, scalar beta, view y);

/* a = alpha x y^T + a */
void engine_ger(const grid *grid, local_queue *w, scalar alpha, view x, view y, view a);

/* c = diag(x) a */
void engine_dgmm(const grid *grid, local_queue *w, view x, view a, view c);

/* The steps of those, for other algorithms. */

/* Collective. Whether no rank has a fault. The second notes that the program's arrays will then change. */
bool all_are_well(const grid *grid, const local_queue *w);
bool begin_writing(const grid *grid, local_queue *w);

/* Whether this rank's part counts, which on a replicated side only the first one's does. */
bool is_first_copy(const view *v);

/* This rank's part, on its device. */
view own_queue_tile(local_queue *w, view v, usage usage);

/* On the device, the elements of x that go with this rank's rows of `a`. */
view beside_rows(const grid *grid, local_queue *w, view x, view a);

/* A column for a number from each of those rows, and then y = alpha (their sums along the rows) + beta y. */
view partial_sums(local_queue *w, view a);
void add_partial_sums(const grid *grid, local_queue *w, scalar alpha, view a, view own, scalar beta, view y);

#endif
