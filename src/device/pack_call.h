/* Packing a matrix into few bits, in terms of storage. Shared with the CUDA kernels. */
#ifndef SCALIFT_PACK_CALL_H
#define SCALIFT_PACK_CALL_H

#include "layout/strided.h"

/* Each column of alpha a is cut into runs, of which the last may be short. Each run gets a scale, and an FP4
 * or FP8 c gets the values divided by that. An INT8 c is a mask instead: it has no scales, and a run's byte
 * gets a bit for each value of 0 or more, as in cuBLASLt. */
typedef struct {
    int64_t rows, cols; /* of a */
    int run;
    double alpha;
    strided a, c, scales; /* the last has a row for each run */
} pack_call;

/* The scale that takes a run's largest magnitude to the largest number of the type, before it is rounded. */
SHARED_FUNCTION double exact_scale(element_type type, double largest)
{
    return largest / (type == TYPE_E2M1 ? 6 : type == TYPE_E4M3 ? 448 : 57344);
}

/* A scale is 0 where its whole run is too small for it. */
SHARED_FUNCTION double unscaled(double value, double scale)
{
    return scale == 0 ? 0 : value / scale;
}

#endif
