/* Block-cyclic arithmetic along one dimension, in constant time. Shared with the CUDA kernels. */
#ifndef SCALIFT_AXIS_H
#define SCALIFT_AXIS_H

#include "support/element.h"

/* Indices are dealt out in blocks, starting with a block of length `first` on process `source`.
 * A process's *place* is its distance from the source. A replicated axis has one place, which every
 * process of the grid takes. */
typedef struct {
    int64_t first, block;
    int source, procs;
} axis;

#define AXIS_UNBOUNDED (INT64_C(1) << 48)

SHARED_FUNCTION axis axis_undivided(void)
{
    axis whole = {AXIS_UNBOUNDED, AXIS_UNBOUNDED, 0, 1};
    return whole;
}

/* A negative source means replicated. */
SHARED_FUNCTION axis axis_cyclic(int64_t first, int64_t block, int source, int procs)
{
    axis cyclic = {first, block, source, procs};
    return source < 0 || procs == 1 ? axis_undivided() : cyclic;
}

SHARED_FUNCTION int axis_place(axis a, int coordinate)
{
    return (coordinate - a.source + a.procs) % a.procs;
}

SHARED_FUNCTION int axis_place_of_index(axis a, int64_t index)
{
    return index < a.first ? 0 : (int)(((index - a.first) / a.block + 1) % a.procs);
}

SHARED_FUNCTION int64_t axis_left_in_block(axis a, int64_t index)
{
    return index < a.first ? a.first - index : a.block - (index - a.first) % a.block;
}

/* How many of the first `length` indices lie on places before `place`. */
SHARED_FUNCTION int64_t axis_count_before(axis a, int64_t length, int place)
{
    if (place == 0)
        return 0;
    if (length <= a.first)
        return length;
    int64_t padded = length - a.first + a.block, cycle = a.block * a.procs, share = a.block * place;
    int64_t rest = padded % cycle;
    return a.first - a.block + padded / cycle * share + (rest < share ? rest : share);
}

/* How many of the first `length` indices lie on `place`; also the local position of index `length`. */
SHARED_FUNCTION int64_t axis_count(axis a, int64_t length, int place)
{
    return axis_count_before(a, length, place + 1) - axis_count_before(a, length, place);
}

SHARED_FUNCTION int64_t axis_global_index(axis a, int64_t local, int place)
{
    if (place == 0 && local < a.first)
        return local;
    int64_t padded = place == 0 ? local - a.first + a.block : local;
    return a.first - a.block + (padded / a.block * a.procs + place) * a.block + padded % a.block;
}

/* The same layout, with index `start` renamed to 0. */
SHARED_FUNCTION axis axis_from(axis a, int64_t start)
{
    return axis_cyclic(axis_left_in_block(a, start), a.block,
                       (a.source + axis_place_of_index(a, start)) % a.procs, a.procs);
}

#endif
