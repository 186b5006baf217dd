/* A panel of QR with column pivoting, in terms of storage. Shared with the CUDA kernel.
 *
 * The panel's reflectors V are not applied to the columns on their right. Each such column only collects a
 * weight for each reflector, and below the finished rows it stands for itself minus V times its weights. */
#ifndef SCALIFT_PIVOTING_CALL_H
#define SCALIFT_PIVOTING_CALL_H

#include "layout/strided.h"

#include <math.h>

enum { PIVOTED_PANEL = 32 }; /* the most steps of one task */

/* The columns of the norms: of what is left of each column, and of that when it was last measured. An
 * infinite norm stays so, and its column is taken before all others. */
enum { CURRENT_NORM, MEASURED_NORM, NORM_COLUMNS };

/* In place of a current norm that must be measured before the next pivot is chosen. */
#define STALE_NORM (-1.0)

/* The matrices are column-major. Rows and columns count from the panel's first diagonal element, so the
 * `rows_above` it have negative numbers. */
typedef struct {
    strided matrix;
    strided weights, norms; /* with a row for each column of the matrix */
    int rows, cols, rows_above, steps;
    void *taus;
    int *pivots; /* the column that each step has swapped with its own */
    void *scratch;
} pivoting_call;

/* A sum of squares at three scales, of which one is always in range. */
typedef struct {
    double raised, plain, lowered;
} square_sums;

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

/* What is left of a norm without the element `lost`. It is stale once cancellation may have cost it half of
 * its digits, which is LAPACK's rule. */
SHARED_FUNCTION double downdated_norm(element_type type, double current, double measured, scalar lost)
{
    if (current == 0 || isinf(current))
        return current;
    double re = lost.re / current, im = lost.im / current, kept = fmax(0.0, 1 - (re * re + im * im)),
           shrunk = current / measured, limit = type == TYPE_S || type == TYPE_C ? 0x1p-12 : sqrt(0x1p-53);
    return kept * shrunk * shrunk <= limit ? STALE_NORM : current * sqrt(kept);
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

/* The kernel's warps share the matrix in patches of a few columns by a slab of rows. The slabs follow from
 * the shape alone, and so does the order of sums over them. */
enum {
    PATCH_COLUMNS = 4,
    SLAB_GRAIN = 256,
    MOST_SLABS = 128,
    ENOUGH_PATCHES = 16384,
    MOST_PIVOTING_BLOCKS = 256
};

SHARED_FUNCTION int most_slabs(int rows, int cols)
{
    int by_rows = (rows + SLAB_GRAIN - 1) / SLAB_GRAIN,
        by_cols = (ENOUGH_PATCHES * PATCH_COLUMNS + cols - 1) / cols;
    int slabs = by_rows < by_cols ? by_rows : by_cols;
    return slabs < MOST_SLABS ? slabs : (int)MOST_SLABS;
}

typedef struct {
    double norm;
    int column;
} pivot_candidate;

/* What the thread blocks tell each other. */
typedef struct {
    scalar head;
    square_sums tails[MOST_PIVOTING_BLOCKS];
    pivot_candidate candidates[MOST_PIVOTING_BLOCKS];
} pivoting_exchange;

/* That, and then a sum for each column in each slab. */
SHARED_FUNCTION int64_t pivoting_scratch_bytes(int rows, int cols)
{
    return (int64_t)sizeof(pivoting_exchange) + (int64_t)sizeof(square_sums) * most_slabs(rows, cols) * cols;
}

#endif
