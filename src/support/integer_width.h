/* Whether a BLAS has 64-bit integers. Its names do not tell: Debian's and MKL's ILP64 libraries use the plain
 * ones. */
#ifndef SCALIFT_INTEGER_WIDTH_H
#define SCALIFT_INTEGER_WIDTH_H

#include <stdbool.h>
#include <stdint.h>

/* This length is 2 in its low half, and negative as a whole. So isamax finds the second element, or returns 0
 * at once. */
#define TELLING_LENGTH (2 - (INT64_C(1) << 32))
#define TELLING_VECTOR ((const float[]){0, 1})

typedef int fortran_isamax(const int64_t *n, const float *x, const int64_t *increment);
typedef int c_isamax(int64_t n, const float *x, int64_t increment);

static inline bool blas_is_wide(fortran_isamax *isamax)
{
    return !isamax(&(int64_t){TELLING_LENGTH}, TELLING_VECTOR, &(int64_t){1});
}

static inline bool cblas_is_wide(c_isamax *isamax)
{
    return !isamax(TELLING_LENGTH, TELLING_VECTOR, 1);
}

#endif
