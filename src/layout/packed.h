/* The order in which a block-cyclic rectangle crosses the bus. Shared with the CUDA kernels.
 *
 * Each rank's piece stays contiguous and column-major, so that ranks copy long runs. The pieces follow
 * one another by place: down a process column, then across. */
#ifndef SCALIFT_PACKED_H
#define SCALIFT_PACKED_H

#include "layout/axis.h"

/* Where an index lies along one axis of the packed rectangle. */
typedef struct {
    int64_t piece_start, piece_length, within;
} packed_index;

SHARED_FUNCTION packed_index packed_piece(axis a, int64_t length, int place)
{
    int64_t start = axis_count_before(a, length, place);
    packed_index piece = {start, axis_count_before(a, length, place + 1) - start, 0};
    return piece;
}

SHARED_FUNCTION packed_index packed_index_of(axis a, int64_t length, int64_t index)
{
    int place = axis_place_of_index(a, index);
    packed_index found = packed_piece(a, length, place);
    found.within = axis_count(a, index, place);
    return found;
}

/* In elements, for a rectangle with `rows` rows. With a single piece this is plain column-major order. */
SHARED_FUNCTION int64_t packed_offset(packed_index row, packed_index col, int64_t rows)
{
    return col.piece_start * rows + row.piece_start * col.piece_length + col.within * row.piece_length +
           row.within;
}

#endif
