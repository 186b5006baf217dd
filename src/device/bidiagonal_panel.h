/* A panel of the reduction to bidiagonal form in one stage. Shared with the CUDA kernel.
 *
 * Each step makes a reflector for a column, and then one for a row. A row is a column of the adjoint, so both
 * are one kind of turn. The reflectors are not applied. The matrix stands for itself minus left right', where
 * each turn adds a column to both factors: its reflector v to one, and tau times the product with v to the
 * other. The columns of the left reflectors come first. As in ScaLAPACK their changes are subtracted first,
 * so that a large element can cancel before it swallows a small one. */
#ifndef SCALIFT_BIDIAGONAL_PANEL_H
#define SCALIFT_BIDIAGONAL_PANEL_H

#include "device/eigen_call.h"
#include "device/householder.h"

enum { MOST_BIDIAGONAL_STEPS = 32 };

/* The matrix as one turn sees it. */
typedef struct {
    int side, step;     /* the side is 1 for a row */
    int head, length;   /* the reflector's first row, and the rows of the matrix */
    int column;         /* of the factors */
    strided matrix;     /* the adjoint for a row */
    strided own, other; /* the factors with its rows, and with its columns */
} panel_turn;

SHARED_FUNCTION panel_turn turn_number(const eigen_call *x, int number)
{
    int side = number % 2, step = number / 2;
    strided adjoint = {x->c.type, true, x->c.data, x->c.col_step, x->c.row_step};
    panel_turn t = {side,
                    step,
                    step + side,
                    side ? x->cols : x->rows,
                    side * x->depth + step,
                    side ? adjoint : x->c,
                    side ? x->b : x->a,
                    side ? x->a : x->b};
    return t;
}

/* How many reflectors of that side come before the turn. */
SHARED_FUNCTION int made_before(int turn, int side)
{
    return (turn + 1 - side) / 2;
}

/* The kernel's warps cut each long sum into slabs, so that all have work. */
enum { MOST_SUM_SLABS = 64, LEAST_SLAB = 32, SLAB_SUMS = 1 << 17 };

/* What its thread blocks tell each other. The slabs' sums for the product follow it in the scratch. */
typedef struct {
    scalar head;
    square_sums tails[MOST_GRID_BLOCKS];
} turn_exchange;

SHARED_FUNCTION int slabs_at_most(int length)
{
    return length < MOST_SUM_SLABS * LEAST_SLAB ? (length + LEAST_SLAB - 1) / LEAST_SLAB
                                                : (int)MOST_SUM_SLABS;
}

/* For a matrix that is not wide. First come the sums for the product with a factor. */
SHARED_FUNCTION int64_t bidiagonal_scratch_bytes(element_type type, int rows, int cols)
{
    int64_t of_columns = (int64_t)slabs_at_most(rows) * cols, of_rows = (int64_t)slabs_at_most(cols) * rows,
            sums = of_columns > of_rows ? of_columns : of_rows;
    sums = (sums < SLAB_SUMS ? sums : (int64_t)SLAB_SUMS) + rows;
    return (int64_t)sizeof(turn_exchange) +
           (sums + INT64_C(2) * MOST_BIDIAGONAL_STEPS * MOST_SUM_SLABS) * element_size(type);
}

#endif
