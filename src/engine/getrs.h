/* Row swaps, and solves with the factors of LU. Only a few columns need to fit a device. */
#ifndef SCALIFT_GETRS_H
#define SCALIFT_GETRS_H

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

/* Likewise from the host, with a transposed view for a transposition. */
void engine_getrs(pipeline *p, view factors, view b, pivots pivots);

#endif
