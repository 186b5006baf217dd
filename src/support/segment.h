/* Host memory for the program's arrays, which other processes of the node can map. On the host back end it
 * also stands in for device memory. */
#ifndef SCALIFT_SEGMENT_H
#define SCALIFT_SEGMENT_H

#include "support/status.h"

#include <stdint.h>

/* A zero token names none. */
typedef struct {
    uint64_t token;
    int id;
    bool poses_as_device;
    int64_t bytes;
} segment_name;

void *segment_create(int64_t bytes, bool poses_as_device, fault *fault);

/* False if `start` is not that of a segment of this process. */
bool segment_destroy(void *start);

/* The segment of this process that holds the address, and the address's offset in it. */
segment_name segment_around(const void *address, int64_t *offset);

/* Another mapping of a segment, from any process. NULL if that fails. */
char *segment_map(segment_name name);
void segment_unmap(char *start);

/* Whether its creator has destroyed a mapped segment. */
bool segment_is_abandoned(const char *start);

#endif
