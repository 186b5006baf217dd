/* What a leader needs to run a call: an open device, a pinned ring and device memory. Stations belong to
 * the process and serve one call at a time, on any grid. */
#ifndef SCALIFT_STATION_H
#define SCALIFT_STATION_H

#include "device/device.h"
#include "mover/ring.h"

typedef struct {
    const backend *backend;
    device *device;
    ring *ring;
    ring_address address;
    char *arena;
    int64_t arena_bytes;
    workspace workspace;
    void *pinned_arrays[3]; /* the program's, until the station is returned */
    int pinned_count;
    int64_t kept_bytes; /* an arena up to this size stays allocated between calls */
    double retry_time;  /* after a failed start, no new attempt before this */
    fault last_start;
    atomic_bool leased;
} station;

/* Never waits. The calling thread is on the device until it returns the station. */
station *station_lease(device_id id, fault *fault);

bool budget_allows(int64_t bytes, fault *fault);

/* Makes the arena as near to `wanted` as the budget allows, and a workspace for `solver` unless that is NULL.
 * Returns the bytes of the arena that the call may use, at least `least`, or 0 with a fault. */
int64_t station_reserve(station *station, int64_t least, int64_t wanted, const task *solver, fault *fault);

/* Whether the device can copy from and to this part of the program's memory, until the station is returned.
 */
bool station_reach(station *station, void *memory, int64_t bytes, bool may_pin);

/* A device that failed is closed, and opened afresh by the next call. */
void station_return(station *station, bool device_failed);

#endif
