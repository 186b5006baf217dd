/* Matrix arguments, checked as ScaLAPACK checks them but without printing. */
#ifndef SCALIFT_DESCRIPTOR_H
#define SCALIFT_DESCRIPTOR_H

#include "call/notes.h"
#include "support/integers.h"

/* Far inside the range in which the layout's arithmetic is exact. */
#define LARGEST_SIZE (INT64_C(1) << 40)
#define LARGEST_AREA 0x1p56

typedef struct {
    int64_t length, first_block, block;
    int source;
} descriptor_axis;

typedef struct descriptor {
    descriptor_axis rows, cols;
    int64_t ld;
    bool is_row_major;
} descriptor;

enum { DESCRIPTOR_TYPE, DESCRIPTOR_CONTEXT };

/* A submatrix. It has ScaLAPACK's descriptor, or one of ours, or a native caller's scalift_matrix. In a
 * serial call it has only a leading dimension. */
typedef struct {
    const char *name;
    void *data;
    int64_t i, j; /* from 1 */
    const void *descriptor;
    const descriptor *native;
    const element_type *type; /* NULL for the call's */
    const void *matrix;
    int64_t ld;
    bool is_wide; /* ScaLAPACK's descriptor has integers of 64 bits */
} operand;

/* Of ScaLAPACK's descriptor. */
static inline int64_t entry_of(operand x, int entry)
{
    return get_integer(x.is_wide, x.descriptor, entry);
}

/* Reads the 9 entries of type 1, or the 11 of type 2. */
descriptor descriptor_read(const int *entries, bool is_type_2);
descriptor descriptor_given(operand x, bool is_type_2);

/* The m x n submatrix on a grid; empty, with the reason in the call, if anything about it is invalid. */
view checked_view(call *c, operand x, descriptor d, blacs_place place, int64_t m, int64_t n);

/* op(x) as an m x n view on the call's grid, op being N, T or C. */
view call_operand(call *c, operand x, usage usage, char op, int64_t m, int64_t n);

/* For a solver. Refuses what could fit no device, before the sizes are multiplied. */
view call_matrix(call *c, operand x, usage usage, int64_t m, int64_t n);

/* The triangle `uplo` of a solver's square matrix. An upper one is turned into a lower one. */
view call_lower_triangle(call *c, operand x, usage usage, char uplo, int64_t n, matrix_form form);

/* Makes `window` the view of one of the call's arrays, and returns it with that array's numbers. */
view call_attach(call *c, user_array *array, view window);

/* Tells the call that it touches only this part of the part's operand. */
void call_narrow(call *c, view part);

/* Says that no more of an operand is written than this view stores. A mirror then gives back only that. */
void call_limit_result(call *c, view part);

/* The rows or columns of the whole matrix that this rank stores. */
int64_t local_extent(const dimension *d, int64_t length);

/* Whether, on this rank, two views name elements of the same array by the same indices. */
bool views_share_array(const view *a, const view *b);

static inline view view_triangle(view v, char uplo)
{
    return uplo == 'L' ? view_lower(v, 0) : view_upper(v, 0);
}

/* The stored triangle as a lower one. */
static inline view view_as_lower(view square, char uplo, matrix_form form)
{
    return view_with_form(view_lower(uplo == 'L' ? square : view_adjoint(square), 0), form);
}

static inline view view_with_op(view v, char op)
{
    return op == 'N' ? v : op == 'C' ? view_adjoint(v) : view_transposed(v);
}

#endif
