/* The lengths that the reference ScaLAPACK demands of work arrays, and reports in their first elements.
 * Scalift needs none of that memory, but any call may be forwarded, so one with too little is refused
 * everywhere. */
#ifndef SCALIFT_WORK_ARRAYS_H
#define SCALIFT_WORK_ARRAYS_H

#include "interpose/blacs.h"
#include "support/element.h"

#include <stdint.h>

typedef struct {
    int64_t least, best;
} work_length;

typedef struct {
    work_length work, real_work;
    int64_t integer_work;
} work_lengths;

work_length reduction_work_length(blacs_place place, int64_t n, int64_t block, bool has_fast_path);

/* For a valid descriptor with square blocks, and a corner at row `ia` that starts one. */
work_lengths lu_inverse_work_lengths(blacs_place place, int64_t n, int64_t ia, const int *descriptor);

/* A submatrix's rows or columns. */
typedef struct {
    int64_t length, block, offset; /* the last within the first block */
    int procs, place;              /* this rank's distance from that block's */
} span;

/* `start` counts from 1. */
span span_of(int64_t start, int64_t length, int64_t block, int source, int procs, int coordinate);

/* This rank's part, from the start of the first block. */
int64_t span_share(span s);

/* Each reflector lies along one span, and they follow each other across the other. For making them or Q. */
int64_t qr_work_length(span along, span across);

/* For applying them, in blocks of that size, to a matrix with these two spans. */
int64_t reflection_work_length(span along, int64_t block, span reflected, span other, bool are_parallel);

typedef struct {
    blacs_place place;
    bool is_complex;
    span rows, cols;
    span u_cols, vt_rows; /* of no length where they are not wanted */
} svd_shape;

int64_t svd_work_length(const svd_shape *shape);

/* By the ends of their names. */
typedef enum { DRIVER_EV, DRIVER_EVD, DRIVER_EVX, DRIVER_EVR, DRIVER_GVX } eigen_driver;

typedef struct {
    eigen_driver driver;
    bool is_complex, has_vectors, is_by_value, is_upper;
    blacs_place place;
    int64_t n, block, wanted;
    int row_place, col_place; /* this rank's distances from the first block's */
} eigen_shape;

work_lengths eigen_work_lengths(const eigen_shape *shape);

/* What ScaLAPACK's eigensolvers may need beyond their own figures, which forget some of their inner steps'.
 */
int64_t eigen_work_padding(const eigen_shape *shape);

/* The longest work array where integers have 32 bits: it fits an int, and single precision has this number
 * too. */
#define LONGEST_WORK (INT64_C(0x7FFFFF80))

/* Writes a length to the first element of a work array, rounded up. */
void store_work_length(element_type type, bool is_wide, int64_t length, void *work);

/* A length that another library has written there, allowing for its rounding. */
int64_t load_work_length(element_type type, const void *work);

#endif
