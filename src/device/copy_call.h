/* A copy of bytes, in terms of storage. Shared with the CUDA kernels. */
#ifndef SCALIFT_COPY_CALL_H
#define SCALIFT_COPY_CALL_H

#include "device/map_call.h"

/* Where a copy lies in a rank's part of a matrix, of which only a band may be written. */
typedef struct {
    int64_t element_bytes; /* 0 for a copy of everything */
    index_side rows, cols;
    int64_t first_row, first_col; /* local */
    band kept;
} written_band;

/* Column-major. The height and the pitches count bytes. */
typedef struct {
    void *to;
    const void *from;
    int64_t to_pitch, from_pitch, height, width;
    written_band band;
} rectangle_copy;

SHARED_FUNCTION range copied_bytes(const rectangle_copy *copy, int64_t col)
{
    const written_band *b = &copy->band;
    range bytes = {0, copy->height};
    if (!b->element_bytes)
        return bytes;
    int64_t global = axis_global_index(b->cols.layout, b->first_col + col, b->cols.place),
            end = b->first_row + copy->height / b->element_bytes,
            start = count_before(b->rows, global + b->kept.low, end);
    start = start > b->first_row ? start : b->first_row;
    end = count_before(b->rows, global + b->kept.high + 1, end);
    bytes.start = (start - b->first_row) * b->element_bytes;
    bytes.length = end > start ? (end - start) * b->element_bytes : 0;
    return bytes;
}

#endif
