/* The tasks of the two-stage eigensolver and SVD, in terms of storage. Shared with the CUDA kernels. */
#ifndef SCALIFT_EIGEN_CALL_H
#define SCALIFT_EIGEN_CALL_H

#include "device/copy_call.h"
#include "layout/strided.h"

#include <math.h>

enum {
    BAND = 32,         /* the diagonals below the main one that the first stage leaves */
    SWEEP_GROUP = 128, /* the sweeps whose reflectors are applied in one pass over the vectors */
    MOST_PANEL_SLABS = 128
};

/* The columns of a real tridiagonal or lower bidiagonal matrix. Merging turns the diagonal into the values,
 * and keeps the first and last rows of each block's vectors. */
enum { DIAGONAL, SUBDIAGONAL, FIRST_ROW, LAST_ROW, GIVEN_DIAGONAL, TRIDIAGONAL_COLUMNS };

/* What the tasks work towards. The last two say that the matrix is bidiagonal. */
typedef enum { EIGENVECTORS, LEFT_VECTORS, RIGHT_VECTORS } vector_kind;

/* The operands are column-major, but for a band and the reflectors of its bulges. Without elements they have
 * no data. */
typedef struct {
    strided a, b, c;
    int rows, cols; /* of c */
    int first, groups, depth;
    index_side share;
    void *scratch, *d;
    vector_kind vectors;
} eigen_call;

/* H = I - tau v v' takes x to (beta, 0, ...), where v is 1 and then the rest of x times `scale`. Unlike
 * LAPACK's, H is Hermitian and never the identity, so that tau = 2 / v'v always. */
typedef struct {
    scalar beta, scale;
    double tau;
} reflector;

/* Squares below this lose digits to underflow. The matrix is scaled to about 1, so they can count as 0. */
SHARED_FUNCTION double negligible_square(element_type type)
{
    return type == TYPE_S || type == TYPE_C ? 1e-28 : 1e-270;
}

SHARED_FUNCTION double squared_size(scalar x)
{
    return x.re * x.re + x.im * x.im;
}

/* x = size phase, but for what is negligible. */
SHARED_FUNCTION scalar polar_form(scalar x, double negligible, double *size)
{
    scalar phase = {x.re < 0 ? -1.0 : 1.0, 0};
    *size = fabs(x.re);
    if (x.im != 0 && squared_size(x) > negligible) {
        *size = sqrt(squared_size(x));
        phase.re = x.re / *size;
        phase.im = x.im / *size;
    }
    return phase;
}

/* For the x that starts with `head`, and whose other squares add up to `tail`. */
SHARED_FUNCTION reflector make_reflector(scalar head, double tail, double negligible)
{
    reflector h = {{-head.re, -head.im}, {0, 0}, 2};
    if (tail > negligible) {
        double size, norm;
        scalar phase = polar_form(head, negligible, &size);
        norm = sqrt(size * size + tail);
        double inverse = 1 / (size + norm);
        h.beta.re = -phase.re * norm;
        h.beta.im = -phase.im * norm;
        h.scale.re = phase.re * inverse;
        h.scale.im = -phase.im * inverse;
        h.tau = 1 + size / norm;
    }
    return h;
}

/* Scratch for TASK_PANEL_QR: twice over, the pivot row and each slab's products with the pivot column. */
SHARED_FUNCTION int64_t panel_scratch_bytes(element_type type)
{
    return element_size(type) * 2 * BAND * (MOST_PANEL_SLABS + 1);
}

/* TASK_SYMMETRIC_PRODUCT cuts its triangle into strips, and those into slices. */
enum { STRIP_COLUMNS = 256, SLICE_ROWS = 16 };

SHARED_FUNCTION int strip_count(int order)
{
    return (order + STRIP_COLUMNS - 1) / STRIP_COLUMNS;
}

SHARED_FUNCTION int slices_before(int order, int strip)
{
    return strip * ((order + SLICE_ROWS - 1) / SLICE_ROWS) -
           strip * (strip - 1) / 2 * (STRIP_COLUMNS / SLICE_ROWS);
}

SHARED_FUNCTION int slice_count(int order)
{
    return slices_before(order, strip_count(order));
}

/* Each takes four slices or more. */
SHARED_FUNCTION int most_product_blocks(int order)
{
    int blocks = (slice_count(order) + 3) / 4;
    return blocks < 160 ? blocks : 160;
}

/* Its scratch: a term for each slice, and one for each strip that a thread block meets. */
SHARED_FUNCTION int64_t product_scratch_bytes(int order)
{
    return ((int64_t)slice_count(order) * SLICE_ROWS +
            (int64_t)(most_product_blocks(order) + strip_count(order)) * STRIP_COLUMNS) *
           BAND * (int64_t)sizeof(double);
}

/* Bulges are chased in double precision. */
SHARED_FUNCTION element_type chased_type(element_type type)
{
    return type == TYPE_C || type == TYPE_Z ? TYPE_Z : TYPE_D;
}

/* A sweep is named after its first row, from 1. Its reflectors, of BAND rows each but for the last, lie end
 * to end above the diagonal of the matrix, in the column that has just room for them. */
SHARED_FUNCTION int sweep_column(int n, int sweep)
{
    return n - sweep;
}

/* That column in TASK_CHASE's b; or -1 if this device keeps none of the sweep's reflectors. */
SHARED_FUNCTION int kept_column(const eigen_call *x, int sweep)
{
    int col = sweep_column(x->rows, sweep);
    return x->b.data && axis_place_of_index(x->share.layout, col) == x->share.place
               ? (int)axis_count(x->share.layout, col, x->share.place)
               : -1;
}

/* Likewise in TASK_APPLY_BULGES's a, which begins with the last sweep. */
SHARED_FUNCTION int applied_column(const eigen_call *x, int sweep)
{
    int end = x->first + x->groups * SWEEP_GROUP;
    return (end < x->rows ? end : x->rows) - 1 - sweep;
}

/* Scratch for TASK_APPLY_BULGES, for each group: its reflectors, arranged for the tensor cores, and counters.
 */
SHARED_FUNCTION int64_t sweep_group_bytes(element_type type, int64_t n)
{
    return (n + BAND) * 10 * BAND * element_size(chased_type(type)) + (n / BAND + 2) * 16;
}

#endif
