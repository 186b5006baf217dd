/* Counts calls per routine, and prints them at exit if SCALIFT_REPORT asks. */
#ifndef SCALIFT_REPORT_H
#define SCALIFT_REPORT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Of one device: over its bus, and to or from the ranks and devices of other teams. */
typedef struct {
    int64_t bus_bytes, peer_bytes;
} traffic;

/* One static instance per routine; only the name is set by its owner. */
typedef struct tally {
    const char *name;
    _Atomic int64_t calls, offloaded, device_calls, bus_bytes, peer_bytes;
    struct tally *_Atomic next;
} tally;

/* Only a rank that was first in some grid prints. */
void report_call(tally *routine, bool first_in_grid);

/* `moved` is NULL for a call that used no device. */
void report_offloaded(tally *routine, const traffic *moved);

/* The routines called so far, in the order of their first calls. */
const tally *report_tallies(void);

#endif
