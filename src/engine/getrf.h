/* LU with partial pivoting. The factorization runs on one device; the solves need only a few columns to fit.
 */
#ifndef SCALIFT_GETRF_H
#define SCALIFT_GETRF_H

#include "pipeline/pipeline.h"

/* Host memory that every rank has, with an entry of each array for each pivot. */
typedef struct {
    int64_t *swaps; /* row i was swapped with row swaps[i], counted from 1 */
    int *order;     /* scratch */
} pivots;

/* Factors a, fills in the pivots, and solves for b unless that is empty. Returns LAPACK's INFO; a singular
 * matrix is declined where that is possible. */
int64_t engine_getrf(pipeline *p, view a, view b, pivots pivots);
int64_t lu_bytes(view a, view b);

/* b = inv(op(a)) b, from the factors of a, which come with op applied. Pivots out of range are refused. */
void engine_getrs(pipeline *p, view factors, view b, pivots pivots);
int64_t lu_solve_least_bytes(view b);
int64_t lu_solve_wanted_bytes(view factors, view b);

/* The factors become the inverse, on one device. U has no zero on its diagonal. Pivots out of range are
 * refused. */
void engine_getri(pipeline *p, view factors, pivots pivots);
int64_t lu_inverse_bytes(view factors);

#endif
