/* ScaLAPACK's descriptors, checked as ScaLAPACK checks them but without printing. */
#ifndef SCALIFT_DESCRIPTOR_H
#define SCALIFT_DESCRIPTOR_H

#include "shim/call.h"

typedef struct {
    int length, first_block, block, source;
} descriptor_axis;

typedef struct {
    descriptor_axis rows, cols;
    int ld;
} descriptor;

/* Reads the 9 entries of type 1, or the 11 of type 2. */
descriptor descriptor_read(const int *entries, bool is_type_2);

/* `start` counts from 1. */
bool descriptor_axis_is_valid(descriptor_axis d, int start, int length, int procs);

/* The m x n submatrix at (i, j), which must be valid. */
view descriptor_view(element_type type, descriptor d, void *data, int i, int j, int m, int n,
                     blacs_place place);

/* The rows or columns of the whole matrix that this rank stores. */
int64_t local_extent(const dimension *d, int length);

/* op(x) as an m x n view, op being N, T or C. Errors go into the call. */
view call_operand(call *c, operand x, char op, int m, int n);

/* Whether, on this rank, two views name elements of the same array by the same indices. */
bool views_share_array(const view *a, const view *b);

static inline view view_triangle(view v, char uplo)
{
    return uplo == 'L' ? view_lower(v, 0) : view_upper(v, 0);
}

static inline view view_with_op(view v, char op)
{
    return op == 'N' ? v : op == 'C' ? view_adjoint(v) : view_transposed(v);
}

#endif
