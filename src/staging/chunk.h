/* A transfer crosses the bus in chunks: rectangles of the host view that fit a slot of the ring. */
#ifndef SCALIFT_CHUNK_H
#define SCALIFT_CHUNK_H

#include "layout/view.h"

/* Strips of columns, each cut from its first stored row down. */
typedef struct {
    int64_t height, width, per_strip, count;
} chunking;

/* `host` is not transposed, and each of its columns holds a stored element. */
chunking chunking_of(const view *host, int64_t bytes);

typedef struct {
    range rows, cols; /* of the transfer's views; no rows where a strip is short, or beyond the last */
    bool is_last;
} chunk;

chunk chunk_at(const view *host, chunking cut, int64_t number);

static inline view chunk_of(const view *whole, const chunk *c)
{
    return view_block(*whole, c->rows, c->cols);
}

/* One process's part of a chunk. */
typedef struct {
    range rows, cols;       /* local indices */
    int64_t offset, bytes;  /* in the slot */
    bool is_first_copy;     /* of a replicated matrix, only one copy is read */
    int grid_row, grid_col; /* of its owner, along the view's own axes */
} share;

share chunk_share(const view *block, int grid_row, int grid_col);

static inline int64_t chunk_bytes_of(const view *block)
{
    return view_rows(*block) * view_cols(*block) * element_size(block->type);
}

/* The chunk as it lies at `data`, in the order of layout/packed.h. */
view chunk_packed(const view *block, char *data);

#endif
