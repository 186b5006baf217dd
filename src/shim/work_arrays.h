/* The lengths that the reference ScaLAPACK demands of work arrays, and reports in their first elements.
 * Scalift needs none of that memory, but any call may be forwarded, so one with too little is refused
 * everywhere. */
#ifndef SCALIFT_WORK_ARRAYS_H
#define SCALIFT_WORK_ARRAYS_H

#include "call/blacs.h"

#include <stdint.h>

typedef struct {
    int64_t least, best;
} work_length;

work_length reduction_work_length(blacs_place place, int64_t n, int64_t block, bool has_fast_path);

/* By the ends of their names. */
typedef enum { DRIVER_EV, DRIVER_EVD, DRIVER_EVX, DRIVER_EVR, DRIVER_GVX } eigen_driver;

typedef struct {
    eigen_driver driver;
    bool is_complex, has_vectors, is_by_value, is_upper;
    blacs_place place;
    int64_t n, block, wanted;
    int row_place, col_place; /* this rank's distances from the first block's */
} eigen_shape;

typedef struct {
    work_length work, real_work;
    int64_t integer_work;
} eigen_lengths;

eigen_lengths eigen_work_lengths(const eigen_shape *shape);

#endif
