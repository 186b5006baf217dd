/* Copies between a rank's own part of a matrix and a buffer. All access to the user's arrays is here,
 * apart from what MPI sends in place. */
#ifndef SCALIFT_PIECE_H
#define SCALIFT_PIECE_H

#include "layout/view.h"

/* Local indices in ascending runs. */
typedef struct {
    const range *runs;
    int64_t count, total;
} run_list;

static inline run_list single_run(const range *run)
{
    return (run_list){run, 1, run->length};
}

/* The local elements at these rows and columns of storage. */
typedef struct {
    run_list rows, cols;
} piece;

/* Element (i, j) of a piece is at data[i * row_stride + j * col_stride]. */
typedef struct {
    const char *data;
    int64_t row_stride, col_stride;
} piece_source;

typedef enum { THROUGH_CACHE, PAST_CACHE } store_kind;

/* Into a column-major buffer. Places of elements that the view does not store are left as they were. */
void piece_pack(const view *from, piece part, char *packed, int64_t ld, store_kind stores);

/* Writes only elements that the view stores, and makes a Hermitian diagonal real. */
void piece_unpack(const view *to, piece part, piece_source from, blend how, store_kind stores);

/* The first column of the whole array where what this rank stores of the view fails the test, or -1. */
int64_t first_own_column_failing(const view *v, elements_test *test);

#endif
