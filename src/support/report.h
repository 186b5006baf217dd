/* Counts calls per routine, and writes them out at exit if the settings ask. */
#ifndef SCALIFT_REPORT_H
#define SCALIFT_REPORT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Of one device: over its bus, and to or from the ranks and devices of other teams. */
typedef struct {
    int64_t bus_bytes, peer_bytes;
} traffic;

/* What is kept of a call only for the report. */
typedef struct {
    double began, seconds, flops;
    const char *reason; /* why it was not served; NULL if it was, or only asked for a workspace */
    bool is_query, lacked_device;
    bool is_inner; /* part of a call that was forwarded */
    double saving; /* the seconds that the cost model expects a device to save */
} call_record;

enum { MOST_REASONS = 6 };

/* One static instance per routine; only the name is set by its owner. */
typedef struct tally {
    const char *name;
    _Atomic int64_t calls, offloaded, device_calls, bus_bytes, peer_bytes;
    const char *_Atomic backend; /* of the calls on a device if there are any, and else of the others */
    int64_t queries;
    double seconds, flops, saving;
    struct {
        char *text;
        int64_t count;
    } reasons[MOST_REASONS]; /* the last takes all that find no room */
    struct tally *_Atomic next;
} tally;

void report_call(tally *routine);

/* Only a rank that was first in some grid reports. A call without a grid has the size 0. The first says
 * whether a grid of that size is news. */
bool report_wants_author(int grid_size);
void report_set_author(int world_rank, int grid_size);

/* For a program that has loaded this library late. The time is by clock_seconds. */
void report_note_start(double time);

/* For a program whose calls cannot be read. Its warning has named the cause, and a report would guess
 * another. */
void report_omit_silence(void);

/* `backend` is NULL for a call that ran on none, and `moved` for one that used no device. */
void report_offloaded(tally *routine, const char *backend, const traffic *moved);

bool report_is_wanted(void);
void report_record(tally *routine, call_record record);

/* Of starting CUDA, which the estimate takes off the savings. */
#define START_SECONDS 0.5

/* The routines called so far, in the order of their first calls. */
const tally *report_tallies(void);

#endif
