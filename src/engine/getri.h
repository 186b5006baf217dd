/* The inverse from the factors of LU. */
#ifndef SCALIFT_GETRI_H
#define SCALIFT_GETRI_H

#include "engine/getrs.h"

/* U has no zero on its diagonal. The first is for a matrix that fits the first device, and the second needs
 * room on all. */
void engine_getri(pipeline *p, view factors, pivots pivots);
void engine_getri_in_passes(pipeline *p, view factors, pivots pivots);

#endif
