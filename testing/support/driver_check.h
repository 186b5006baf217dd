/* Whether a driver's results are right. Each function returns what is wrong, or NULL, and is collective over
 * the world, which must be the grid. */
#ifndef SCALIFT_TESTING_DRIVER_CHECK_H
#define SCALIFT_TESTING_DRIVER_CHECK_H

#include "driver_call.h"

/* Checks eigenvectors by residual and orthogonality. Other results must be close to stock's, with the same
 * NaNs, and the same to the bit outside their submatrices. */
const char *driver_error(const driver_call *ours);

/* Only the eigenvalues and the vectors, for results of stock's. */
const char *eigenpairs_error(const driver_call *x);

/* The residual of a linear system whose right-hand sides have been replaced by `solution`. */
const char *solution_error(const driver_call *x, const test_matrix *solution);

#endif
