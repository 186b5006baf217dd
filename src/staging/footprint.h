/* The bytes that a rank's part of a matrix takes in its memory. */
#ifndef SCALIFT_FOOTPRINT_H
#define SCALIFT_FOOTPRINT_H

#include "layout/view.h"

/* This rank's part of the window. */
int64_t local_bytes(const view *window);

/* A column-major part. An empty one has no columns. */
typedef struct {
    int64_t start, height, pitch, cols;
} byte_footprint;

byte_footprint footprint_of_part(const view *window);

static inline int64_t footprint_span(byte_footprint x)
{
    return x.cols ? (x.cols - 1) * x.pitch + x.height : 0;
}

bool footprints_meet(byte_footprint x, byte_footprint y);

/* Whether this rank's parts of the two windows have a byte in common. */
bool parts_share_memory(const view *a, const view *b);

#endif
