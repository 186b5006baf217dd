/* LU with partial pivoting. It needs only a few whole columns to fit a device. */
#ifndef SCALIFT_GETRF_H
#define SCALIFT_GETRF_H

#include "engine/getrs.h"

/* Factors a, fills in the pivots, and solves for b unless that is empty. Returns LAPACK's INFO. This one is
 * for matrices that fit the first device, and declines a singular one where that is possible.
 */
int64_t engine_getrf(pipeline *p, view a, view b, pivots pivots);

/* Likewise on all devices: under cuSOLVERMp if the pipeline has one, or else in passes. */
int64_t engine_getrf_large(pipeline *p, view a, view b, pivots pivots);

#endif
