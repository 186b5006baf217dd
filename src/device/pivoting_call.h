/* A panel of QR with column pivoting, in terms of storage. Shared with the CUDA kernel.
 *
 * The panel's reflectors V are not applied to the columns on their right. Each such column only collects a
 * weight for each reflector, and below the finished rows it stands for itself minus V times its weights. */
#ifndef SCALIFT_PIVOTING_CALL_H
#define SCALIFT_PIVOTING_CALL_H

#include "device/householder.h"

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

/* The kernel's warps share the matrix in patches of a few columns by a slab of rows. The slabs follow from
 * the shape alone, and so does the order of sums over them. */
enum { PATCH_COLUMNS = 4, SLAB_GRAIN = 256, MOST_SLABS = 128, ENOUGH_PATCHES = 16384 };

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
    square_sums tails[MOST_GRID_BLOCKS];
    pivot_candidate candidates[MOST_GRID_BLOCKS];
} pivoting_exchange;

/* That, and then a sum for each column in each slab. */
SHARED_FUNCTION int64_t pivoting_scratch_bytes(int rows, int cols)
{
    return (int64_t)sizeof(pivoting_exchange) + (int64_t)sizeof(square_sums) * most_slabs(rows, cols) * cols;
}

#endif
