/* Matrices for cuSOLVERMp, and its results. */
#ifndef SCALIFT_MATRIX_CUSOLVERMP_H
#define SCALIFT_MATRIX_CUSOLVERMP_H

#include "matrix/matrix.h"

/* False if the matrix is too small for so many teams. */
bool plan_cusolvermp(task_kind kind, view a, int teams, cusolvermp_problem *problem);

/* Collective. LU or QR of a matrix in the layout of pipeline_cusolvermp. Every rank gets all pivots or taus
 * in `numbers`. Returns false after a fault. */
bool factor_in_cusolvermp(pipeline *p, view a, void *numbers);

/* Collective. Destroys `a`, and gives every rank all values. Returns false unless they have converged. */
bool diagonalize_in_cusolvermp(pipeline *p, view a, view vectors, void *values);

/* Collective. Gives every rank the diagonal. Returns false after a fault. */
bool fetch_diagonal(pipeline *p, view a, void *diagonal);

#endif
