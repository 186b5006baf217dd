/* LU with partial pivoting, and the solves and inverse from its factors. Only a few whole columns need to fit
 * a device. */
#ifndef SCALIFT_LU_H
#define SCALIFT_LU_H

#include "pipeline/pipeline.h"

/* Host memory that every rank has. */
typedef struct {
    int64_t *swaps; /* row i was swapped with row swaps[i], counted from 1 */
    int *order;     /* scratch, for each row */
} pivots;

bool pivots_are_in_range(pivots pivots, int64_t count, int64_t rows);

/* Makes the first `count` swaps in b, or undoes them. It is on the host, or a tile on the first device. */
void swap_rows(pipeline *p, view b, pivots pivots, int64_t count, bool undoes);

/* b = inv(op(a)) b, from the factors of a, which come with op applied. Both are on the host, or both tiles.
 */
void solve_with_lu(pipeline *p, view factors, bool is_transposed, view b, pivots pivots);

/* The same for matrices on the host, which it moves in if they fit. A transposed view asks for op. */
void engine_getrs(pipeline *p, view factors, view b, pivots pivots);

/* These factor a, fill in the pivots, solve for b unless that is empty, and return LAPACK's INFO. The first
 * is for a matrix that fits the first device. The second uses cuSOLVERMp if the pipeline has it, or else
 * passes. */
int64_t engine_getrf(pipeline *p, view a, view b, pivots pivots);
int64_t engine_getrf_large(pipeline *p, view a, view b, pivots pivots);

/* These invert in place. U must have no zero on its diagonal. The first needs the matrix to fit one device.
 */
void engine_getri(pipeline *p, view factors, pivots pivots);
void engine_getri_in_passes(pipeline *p, view factors, pivots pivots);

#endif
