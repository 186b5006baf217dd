/* A leader's collectives. They run one at a time, in the order in which they were recorded. All teams record
 * in one order, so none waits for ever. */
#ifndef SCALIFT_COMM_H
#define SCALIFT_COMM_H

#include "grid/teams.h"
#include "runtime/runtime.h"

/* A collective, and the way that it takes. */
typedef struct {
    collective collective;
    team_link *link;
    bool is_direct; /* by NCCL, and not through the host */
} exchange;

typedef enum { EXCHANGE_WAITS, EXCHANGE_MOVED, EXCHANGE_DONE } exchange_progress;

/* How far a direct exchange has come. All zeros is the start. */
typedef struct {
    enum { DIRECT_IDLE, DIRECT_AGREEING, DIRECT_CONFIRMING, DIRECT_MOVING } phase;
    int are_well;
    mpi_handle vote;
    double last_seen, waited; /* in seconds */
} direct_state;

enum { BOUNCE_SLOTS = 16 };
#define BOUNCE_SLOT_BYTES (INT64_C(2) << 20)

/* Part of an exchange, in a slot of pinned host memory. It is copied out, goes through MPI, and is copied in.
 */
typedef struct {
    rectangle_copy out, in; /* Either may be empty. */
    collective collective;  /* on the slot, unless that is for the message */
    device_message message;
    int64_t ticket;
    mpi_handle request;
} bounce_segment;

/* Segments that pass through the slots in order. */
typedef struct {
    char *memory;
    int message;                          /* that is being cut into segments */
    int64_t offset;                       /* of the next segment, in that message or in the collective */
    int64_t begun, posted, landed, ended; /* counts of segments */
    bounce_segment segments[BOUNCE_SLOTS];
} bounce_queue;

typedef struct comm_lane {
    const teams *teams;
    runtime *runtime;
    direct_state direct;
    bounce_queue bounces[2]; /* The second takes the outgoing messages of an all-to-all. */
    int64_t received_bytes, bounced_bytes;
    exchange waiting[WINDOW];
} comm_lane;

/* LANE_COMM must have room. */
void comm_record(comm_lane *lane, const exchange *x, const footprint *touches);

/* These do what can be done without waiting. The first says whether anything could. */
bool comm_advance(comm_lane *lane);
exchange_progress exchange_directly(comm_lane *lane, const exchange *x);
exchange_progress exchange_through_host(comm_lane *lane, const exchange *x);

#endif
