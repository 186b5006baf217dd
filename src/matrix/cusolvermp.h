/* Matrices for cuSOLVERMp, and its results. */
#ifndef SCALIFT_MATRIX_CUSOLVERMP_H
#define SCALIFT_MATRIX_CUSOLVERMP_H

#include "matrix/matrix.h"

/* False if the matrix is too small for so many teams. */
bool plan_cusolvermp(task_kind kind, view a, int teams, cusolvermp_problem *problem);

/* Collective. LU or QR of a matrix in the layout of pipeline_cusolvermp. Every rank gets all pivots or taus
 * in `numbers`. Returns false after a fault. */
bool factor_in_cusolvermp(pipeline *p, view a, void *numbers);

#endif
