/* A transfer crosses the bus in chunks: rectangles of the host view that fit a slot of the ring. */
#ifndef SCALIFT_CHUNK_H
#define SCALIFT_CHUNK_H

#include "layout/view.h"

/* A position in a sequence of transfers. Zero is the start. */
typedef struct {
    int64_t transfer;
    int64_t row, col; /* `row` counts from the first stored row of the strip that starts at `col` */
    int64_t ordinal;  /* chunks of this transfer so far */
} cursor;

typedef struct {
    int64_t transfer;
    range rows, cols; /* of the transfer's views */
    cursor next;
    int64_t ordinal;
} chunk;

/* `host` is not transposed, and each of its columns holds a stored element. */
chunk chunk_at(const view *host, cursor at, int64_t bytes);

static inline view chunk_of(const view *whole, const chunk *c)
{
    return view_block(*whole, c->rows, c->cols);
}

/* One process's part of a chunk. */
typedef struct {
    range rows, cols;      /* local indices */
    int64_t offset, bytes; /* in the slot */
    bool is_first_copy;    /* of a replicated matrix, only one copy is read */
} share;

share chunk_share(const view *block, int grid_row, int grid_col);

/* The chunk as it lies at `data`, in the order of layout/packed.h. */
view chunk_packed(const view *block, char *data);

#endif
