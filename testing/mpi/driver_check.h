/* Whether a driver's results are right. Each function returns what is wrong, or NULL. */
#ifndef SCALIFT_TESTING_DRIVER_CHECK_H
#define SCALIFT_TESTING_DRIVER_CHECK_H

#include "driver_call.h"

/* Local. Matrices must be close, with the same NaNs, and bit for bit the same outside their submatrices. */
const char *differs_from(const driver_call *ours, const driver_call *stock);

/* Collective over the world, which must be the grid. */
const char *eigen_error(const driver_call *x);
const char *solution_error(const driver_call *x, const test_matrix *solution);

/* The check that suits the routine, for a call that has run. */
const char *driver_error(const driver_call *ours);

#endif
