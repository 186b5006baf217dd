/* The shared memory through which a team's members feed their leader's device. */
#ifndef SCALIFT_RING_H
#define SCALIFT_RING_H

#include "support/arithmetic.h"
#include "support/segment.h"

#include <stdatomic.h>

#define RING_SLOTS 16 /* at most, in each direction */
#define RING_SLOT_BYTES (4 * MIB)
#define FULL_RING_BYTES (RING_SLOTS * RING_SLOT_BYTES) /* likewise */

/* On a cache line of its own. Counts from the start of a call. */
typedef struct {
    _Alignas(128) _Atomic int64_t value;
} ring_counter;

typedef struct {
    ring_counter uploaded;            /* chunks that have left their slots for the device */
    ring_counter landed;              /* chunks that have arrived in their slots from the device */
    ring_counter relayed_bytes;       /* to and from ranks outside the team */
    ring_counter filled[RING_SLOTS];  /* each member adds one for each chunk that it has packed */
    ring_counter emptied[RING_SLOTS]; /* or unpacked */
    int64_t bytes;                    /* in each direction */
    _Alignas(4096) char slots[];
} ring;

static inline char *ring_up(ring *r)
{
    return r->slots;
}

static inline char *ring_down(ring *r)
{
    return r->slots + r->bytes;
}

static inline int64_t ring_whole_bytes(int64_t bytes)
{
    return (int64_t)sizeof(ring) + 2 * bytes;
}

/* In each direction, for so many copying threads. Pinning is slow, and each rank of a job may need a ring. */
int64_t ring_bytes_for(int64_t threads);

/* Lasts as long as some process has it mapped. */
ring *ring_create(int64_t bytes, segment_name *name, fault *fault);
void ring_reset(ring *ring);

/* Maps another process's ring. A few mappings are kept for later calls. */
ring *ring_borrow(segment_name address, fault *fault);
void ring_give_back(const ring *ring, bool unmaps);

bool ring_was_ever_borrowed(void);
void ring_unmap_idle(void);

#endif
