/* An open device and its memory, with a pinned ring once a leader has needed one. Device contexts belong to
 * the process and serve one call at a time, on any grid. */
#ifndef SCALIFT_DEVICE_CONTEXT_H
#define SCALIFT_DEVICE_CONTEXT_H

#include "device/device.h"
#include "runtime/ledger.h"
#include "runtime/ring.h"
#include "sharing/sharing.h"

enum { MAX_MAPPED_SEGMENTS = 1024, MAX_SCRATCH_BUFFERS = 12 };

typedef enum { HELD_BY_NOBODY, HELD_WITH_RING, HELD_WITHOUT_RING } device_context_hold;

typedef struct {
    int64_t backend;
    device_id id;
    device_access access;
} device_wish;

typedef struct device_context {
    const backend *backend;
    device *device;
    device_id id;
    device_access access; /* with which the device was opened */
    ring *ring;
    segment_name address;
    bool is_ring_pinned;
    buffer arena, scratch[MAX_SCRATCH_BUFFERS];
    workspace workspace;
    void *pinned_arrays[MAX_OPERANDS]; /* the program's, until the device context is returned */
    int pinned_count;
    struct {
        uint64_t token;
        char *start;
    } segments[MAX_MAPPED_SEGMENTS]; /* mapped and pinned, until their creators destroy them */
    int segment_count;
    int64_t total_bytes; /* of the device; 0 until measured */
    ledger ledger;
    double retry_time; /* after a failed start, no new attempt before this */
    double start_seconds;
    fault last_start;
    device_context_hold hold; /* this and `next` are under the pool's lock */
    struct device_context *next;
} device_context;

/* Never waits: where other calls are in the way, the fault says so. Unless it insists, it does not repeat a
 * failed start soon. The calling thread is on the device until it returns the device context. */
device_context *device_context_lease(device_wish wish, int64_t ring_bytes, bool insists, fault *fault);

/* The same for work that needs no ring. It always insists, and any number may be out at once. */
device_context *device_context_lease_without_ring(device_wish wish, fault *fault);

/* NULL if the segment cannot be mapped and pinned. */
char *device_context_map(device_context *context, segment_name name);

/* Whether the device can copy from and to this part of the program's memory, until the device context is
 * returned.
 */
bool device_context_reach(device_context *context, void *memory, int64_t bytes, bool may_pin);

/* Whether a call that ended so must give back its host memory, which ScaLAPACK or the program may need. */
bool is_short_of_host_memory(status outcome);

/* A device that failed is closed, and opened afresh by the next call. */
void device_context_return(device_context *context, bool device_failed, status outcome);

/* Before a call that ended so is forwarded. Where host memory is short, frees all that earlier calls have
 * kept. */
void give_back_idle_memory(status outcome);

#endif
