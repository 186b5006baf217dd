/* The memory that an operation touches, in a form that is quick to compare. */
#ifndef SCALIFT_REGION_H
#define SCALIFT_REGION_H

#include "device/task.h"

/* Regions on the device are compared by their addresses. Others are parts of the program's distributed
 * arrays, and are compared by the array's number and their global indices. */
typedef struct {
    int array;
    bool is_written;
    range rows, cols;
    band stored;
    range bytes;        /* from the first address to the last; empty unless it is on the device */
    const char *origin; /* Two regions with the same of these three count their indices alike. */
    int64_t ld, element_bytes;
} region;

/* A view on the device must be undivided. */
region region_of(const view *v, bool is_written);

/* Exact for two parts of one matrix. It may find an overlap where there is none if they see memory in
 * different shapes. */
bool regions_overlap(const region *a, const region *b);

#endif
