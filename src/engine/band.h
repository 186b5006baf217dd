/* Work on the diagonals of a matrix, or on all of it, which each rank does on its own part. A band is counted
 * from the view's corner.
 *
 * All are collective. Those that write do so only if no rank has had a fault. */
#ifndef SCALIFT_BAND_H
#define SCALIFT_BAND_H

#include "pipeline/local_queue.h"

#define MAIN_DIAGONAL ((band){0, 0})

/* The band becomes `value`, and then the diagonal `on_diagonal`. */
void engine_laset(const grid *grid, local_queue *w, band part, scalar value, scalar on_diagonal, view a);

void engine_shift(const grid *grid, local_queue *w, scalar alpha, view a);

/* Of a square, and a column. */
void engine_get_diagonal(const grid *grid, local_queue *w, view a, view x);
void engine_set_diagonal(const grid *grid, local_queue *w, view x, view a);

/* Every rank gets the same result. */
scalar engine_trace(const grid *grid, local_queue *w, view a);

typedef enum { NORM_LARGEST, NORM_ONE, NORM_INFINITY, NORM_FROBENIUS } norm_kind;

/* Of a general matrix, or of the symmetric or Hermitian one that a triangle stands for. */
double engine_norm(const grid *grid, local_queue *w, norm_kind kind, view a);

#endif
