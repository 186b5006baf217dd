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

/* Counted from the largest. Positive numbers are in the order of their bits, so these are found one by one.
 */
SHARED_FUNCTION double singular_value(const eigen_call *x, int number)
{
    double value = 0;
    for (uint64_t bit = UINT64_C(1) << 62, found = 0; bit; bit /= 2) {
        uint64_t bits = found | bit;
        double bound;
        memcpy(&bound, &bits, sizeof bound);
        if (count_values_from(x, bound) > number)
            found = bits, value = bound;
    }
    return value;
}

#endif
