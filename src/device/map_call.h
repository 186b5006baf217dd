/* Element-wise tasks in terms of storage, and their formulas. Shared with the CUDA kernels. */
#ifndef SCALIFT_MAP_CALL_H
#define SCALIFT_MAP_CALL_H

#include "layout/strided.h"

#include <math.h>

/* The operands may have any types. Each result is computed in double precision, and rounded once. */
typedef enum {
    MAP_SUM,           /* c = alpha a + beta b */
    MAP_PRODUCT,       /* c = alpha a b + beta c */
    MAP_RELU,          /* c = max(a, 0) */
    MAP_STEP,          /* c = 1 where a > 0, else 0 */
    MAP_GELU,          /* c = gelu(a), by way of tanh */
    MAP_RELU_GRADIENT, /* c = a where b > 0, else 0 */
    MAP_GELU_GRADIENT, /* c = a gelu'(b) */

    /* These make one column. */
    FOLD_SUM,    /* c = the sum of a's columns + beta c */
    FOLD_LARGEST /* c = the largest of beta c and the magnitudes in a's row, or a NaN among them */
} formula;

/* Block scales cover so many rows or columns. */
enum { SCALE_BLOCK = 128 };

/* An input without data counts as all ones. One that has a zero factor is not read, and has none here. */
typedef struct {
    formula how;
    int64_t rows, cols; /* of c; of a, for a fold */
    scalar alpha, beta;
    strided a, b, c;
    bool a_is_coarse; /* it has a row for each SCALE_BLOCK rows of c */
} map_call;

SHARED_FUNCTION double gelu_tanh(double x)
{
    return tanh(0.7978845608028654 * (x + 0.044715 * x * x * x));
}

SHARED_FUNCTION double gelu_slope(double x)
{
    double t = gelu_tanh(x);
    return (1 + t) * (1 + x * (1 - t) * 0.7978845608028654 * (1 + 3 * 0.044715 * x * x)) / 2;
}

/* `kept` is the element that beta multiplies. */
SHARED_FUNCTION scalar map_value(const map_call *x, scalar a, scalar b, scalar kept)
{
    if (x->how <= MAP_PRODUCT) {
        scalar term = scalar_product(x->alpha, x->how == MAP_PRODUCT ? scalar_product(b, a) : a);
        return scalar_is(x->beta, 0) ? term : scalar_sum(term, scalar_product(x->beta, kept));
    }
    scalar value = {x->how == MAP_RELU            ? (a.re < 0 ? 0 : a.re)
                    : x->how == MAP_STEP          ? (a.re > 0 ? 1 : 0)
                    : x->how == MAP_GELU          ? a.re * (1 + gelu_tanh(a.re)) / 2
                    : x->how == MAP_RELU_GRADIENT ? (b.re > 0 ? a.re : 0)
                                                  : a.re * gelu_slope(b.re),
                    0};
    return value;
}

SHARED_FUNCTION scalar folded(formula how, scalar so_far, scalar next)
{
    scalar size = {fabs(next.re), 0};
    return how == FOLD_SUM ? scalar_sum(so_far, next) : size.re > so_far.re || isnan(size.re) ? size : so_far;
}

#endif
