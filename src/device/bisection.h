/* The singular values of a bidiagonal matrix to all their digits, however small, by bisection. Shared with
 * the CUDA kernels. */
#ifndef SCALIFT_BISECTION_H
#define SCALIFT_BISECTION_H

#include "device/eigen_call.h"

#include <string.h>

/* The pivots are those of the tridiagonal matrix that has all elements beside a diagonal of -bound (Golub
 * and Kahan). No element is squared, so that none underflows. */
SHARED_FUNCTION double next_pivot(double pivot, double element, double bound)
{
    return -bound - (element == 0 ? 0 : element * (element / pivot));
}

SHARED_FUNCTION int count_values_from(const eigen_call *x, double bound)
{
    const double *diagonal = (const double *)strided_element(&x->a, 0, DIAGONAL),
                 *subdiagonal = (const double *)strided_element(&x->a, 0, SUBDIAGONAL);
    double pivot = -bound;
    int count = 0;
    for (int i = 0; i < x->rows; i++) {
        count += pivot >= 0;
        pivot = next_pivot(pivot, diagonal[i], bound);
        count += pivot >= 0;
        pivot = next_pivot(pivot, subdiagonal[i], bound);
    }
    return count;
}

/* On a GPU several lanes try the values of a digit at once. */
#ifdef __CUDACC__
#include "warp.cuh"
enum { DIGIT_BITS = 3 };
#define BISECTION_STEP __device__ static inline
#define over_trials lanes_sum<1, 1 << DIGIT_BITS>
#else
enum { DIGIT_BITS = 1 };
#define BISECTION_STEP static inline
#define over_trials(x) (x)
#endif

SHARED_FUNCTION double from_bits(uint64_t bits)
{
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

/* Counted from the largest. Positive numbers are in the order of their bits, so these are found digit by
 * digit. `trial` is the digit that this lane tries. */
BISECTION_STEP double singular_value(const eigen_call *x, int number, int trial)
{
    uint64_t found = 0;
    for (int shift = 63 - DIGIT_BITS; shift >= 0; shift -= DIGIT_BITS) {
        int is_reached = trial && count_values_from(x, from_bits(found | (uint64_t)trial << shift)) > number;
        found |= (uint64_t)over_trials(is_reached) << shift;
    }
    return from_bits(found);
}

#endif
