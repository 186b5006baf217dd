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
    MAP_RELU_GRADIENT, /* c = a where b > 0, else 0. With a b_shift, b is a mask of bits */
    MAP_GELU_GRADIENT, /* c = a gelu'(b) */

    /* These make one column. */
    FOLD_SUM,      /* c = the sum of a's columns + beta c */
    FOLD_SIZES,    /* likewise of their magnitudes */
    FOLD_SQUARES,  /* likewise of the squares of the magnitudes of alpha a b, where b is real or empty */
    FOLD_NONZEROS, /* likewise of 1 for each element that is not zero */
    FOLD_LARGEST,  /* c = the largest of beta c and the magnitudes in a's row, or a NaN among them */
    FOLD_LARGEST_INVERSE /* likewise of the reciprocals of those that are not zero */
} formula;

/* Block scales cover so many rows or columns. */
enum { SCALE_BLOCK = 128 };

/* A byte of a mask covers so many rows, of which the first is in its lowest bit. */
enum { MASK_RUN = 8 };

/* A rank's indices along one side of a distributed matrix. */
typedef struct {
    axis layout;
    int place;
} index_side;

/* Limits a task on a rank's part to a band of the whole matrix. */
typedef struct {
    bool is_set, takes_real_part;
    index_side rows, cols;
    band kept;
} index_mask;

/* An input without data counts as all ones. One that has a zero factor is not read, and has none here. */
typedef struct {
    formula how;
    int64_t rows, cols; /* of c; of a, for a fold */
    scalar alpha, beta;
    strided a, b, c;
    int b_shift;    /* b has a row for each 2^b_shift rows of c */
    int tiled_cols; /* unless 0, c is part of a matrix with so many columns, stored as in tiled_offset */
    index_mask mask;
    double *largest; /* of TASK_FINISH, or NULL */
} map_call;

/* cuBLASLt's order of the scales for runs of 16 and 32: tiles of 128 x 4, one row of them after the other. */
SHARED_FUNCTION int64_t tiled_offset(int64_t i, int64_t j, int64_t cols)
{
    return (i / 128 * (cols / 4) + j / 4) * 512 + i % 32 * 16 + i % 128 / 32 * 4 + j % 4;
}

SHARED_FUNCTION int64_t count_before(index_side side, int64_t index, int64_t most)
{
    int64_t count = index <= 0                    ? 0
                    : index >= AXIS_UNBOUNDED / 2 ? most
                                                  : axis_count(side.layout, index, side.place);
    return count < most ? count : most;
}

/* The rows of a column that the task touches, or the columns of a row. */
SHARED_FUNCTION range kept_range(const map_call *x, bool is_of_column, int64_t index)
{
    const index_mask *m = &x->mask;
    range kept = {0, is_of_column ? x->rows : x->cols};
    if (!m->is_set)
        return kept;
    index_side own = is_of_column ? m->cols : m->rows, other = is_of_column ? m->rows : m->cols;
    int64_t global = axis_global_index(own.layout, index, own.place);
    kept.start = count_before(other, global + (is_of_column ? m->kept.low : -m->kept.high), kept.length);
    kept.length =
        count_before(other, global + 1 + (is_of_column ? m->kept.high : -m->kept.low), kept.length) -
        kept.start;
    return kept;
}

SHARED_FUNCTION double gelu_tanh(double x)
{
    return tanh(0.7978845608028654 * (x + 0.044715 * x * x * x));
}

SHARED_FUNCTION double gelu_slope(double x)
{
    double t = gelu_tanh(x);
    return (1 + t) * (1 + x * (1 - t) * 0.7978845608028654 * (1 + 3 * 0.044715 * x * x)) / 2;
}

/* What b's element means for row i of c. */
SHARED_FUNCTION scalar b_for_row(const map_call *x, scalar element, int64_t i)
{
    if (x->how == MAP_RELU_GRADIENT && x->b_shift)
        element.re = (unsigned)(int)element.re >> i % MASK_RUN & 1;
    return element;
}

/* `kept` is the element that beta multiplies. */
SHARED_FUNCTION scalar map_value(const map_call *x, scalar a, scalar b, scalar kept)
{
    if (x->how <= MAP_PRODUCT) {
        a = x->how == MAP_PRODUCT ? scalar_product(b, a) : a;
        scalar term =
            scalar_is(a, 1) ? x->alpha : scalar_product(x->alpha, a); /* an infinite alpha stays real */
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

/* Of TASK_FINISH, before alpha. */
SHARED_FUNCTION scalar finished_value(const map_call *x, scalar sum, scalar bias)
{
    scalar value = x->b.data ? scalar_sum(sum, bias) : sum;
    return x->how == MAP_SUM ? value : map_value(x, value, bias, bias);
}

/* What a fold makes of one element. */
SHARED_FUNCTION scalar fold_term(const map_call *x, scalar a, scalar b)
{
    a.im = x->mask.takes_real_part ? 0 : a.im;
    if (x->how == FOLD_SUM)
        return a;
    double re = a.re * x->alpha.re * b.re, im = a.im * x->alpha.re * b.re;
    scalar term = {x->how == FOLD_SQUARES      ? re * re + im * im
                   : isnan(re + im) || im == 0 ? fabs(re) + fabs(im)
                                               : hypot(re, im),
                   0};
    if (x->how == FOLD_NONZEROS)
        term.re = term.re != 0;
    if (x->how == FOLD_LARGEST_INVERSE && term.re != 0)
        term.re = 1 / term.re;
    return term;
}

SHARED_FUNCTION scalar folded(formula how, scalar so_far, scalar next)
{
    scalar size = {fabs(next.re), 0};
    return how < FOLD_LARGEST                      ? scalar_sum(so_far, next)
           : size.re > so_far.re || isnan(size.re) ? size
                                                   : so_far;
}

#endif
