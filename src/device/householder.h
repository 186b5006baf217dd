/* Norms and reflectors of columns whose elements may have any size. Shared with the CUDA kernels. */
#ifndef SCALIFT_HOUSEHOLDER_H
#define SCALIFT_HOUSEHOLDER_H

#include "layout/strided.h"

#include <math.h>

/* A sum of squares at three scales, of which one is always in range. */
typedef struct {
    double raised, plain, lowered;
} square_sums;

/* Of a cooperative kernel. Its scratch holds one such sum for each block. */
enum { MOST_GRID_BLOCKS = 256 };

#define SQUARES_SCALE 0x1p600

SHARED_FUNCTION square_sums plus_square(square_sums sum, scalar x)
{
    double up = SQUARES_SCALE, down = 1 / SQUARES_SCALE;
    sum.raised += (x.re * up) * (x.re * up) + (x.im * up) * (x.im * up);
    sum.plain += x.re * x.re + x.im * x.im;
    sum.lowered += (x.re * down) * (x.re * down) + (x.im * down) * (x.im * down);
    return sum;
}

/* The norm of the elements times *scale, which is a power of two. */
SHARED_FUNCTION double scaled_norm(square_sums sum, double *scale)
{
    *scale = sum.plain < 0x1p-900 ? SQUARES_SCALE : sum.plain > 0x1p900 ? 1 / SQUARES_SCALE : 1;
    return sqrt(*scale > 1 ? sum.raised : *scale < 1 ? sum.lowered : sum.plain);
}

SHARED_FUNCTION double norm_of_squares(square_sums sum)
{
    double scale, norm = scaled_norm(sum, &scale);
    return norm / scale;
}

/* As LAPACK's larfg makes it. The last three members are for reflector_element. */
typedef struct {
    scalar beta, tau;
    double scale, slope, divisor;
} householder;

/* For the column that starts with `head`, and whose other squares are `tail`. */
SHARED_FUNCTION householder householder_for(scalar head, square_sums tail)
{
    householder h = {head, {0, 0}, 1, 0, 1};
    if (tail.raised == 0 && head.im == 0)
        return h;
    double beta = -copysign(scaled_norm(plus_square(tail, head), &h.scale), head.re);
    double gap = head.re * h.scale - beta, im = head.im * h.scale;
    h.beta.re = beta / h.scale;
    h.beta.im = 0;
    h.tau.re = -gap / beta;
    h.tau.im = -im / beta;
    h.slope = im / gap;
    h.divisor = gap + h.slope * im;
    return h;
}

/* It divides, so that an element that dwarfs the others becomes exactly 1 in size, and its row cancels. */
SHARED_FUNCTION scalar reflector_element(const householder *h, scalar x)
{
    double re = x.re * h->scale, im = x.im * h->scale;
    scalar element = {(re + im * h->slope) / h->divisor, (im - re * h->slope) / h->divisor};
    return element;
}

#endif
