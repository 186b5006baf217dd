/* One round of messages between devices, by either of two ways. */
#ifndef SCALIFT_EXCHANGE_H
#define SCALIFT_EXCHANGE_H

#include "grid/teams.h"
#include "runtime/runtime.h"

typedef struct {
    const grid *grid;
    runtime *runtime;
    device_message messages[MAX_MESSAGES];
    int count;
} exchange;

typedef enum { EXCHANGE_WAITS, EXCHANGE_MOVED, EXCHANGE_DONE } exchange_progress;

enum { MAX_PEERS = 16 };

/* From device to device. Zero is the start, and is what a finished exchange leaves. */
typedef struct {
    enum { DIRECT_IDLE, DIRECT_AGREEING, DIRECT_MOVING, DIRECT_REPORTING } phase;
    int peer_count, peers[MAX_PEERS];
    int is_well, peer_is_well[MAX_PEERS];
    MPI_Request sends[MAX_PEERS], receives[MAX_PEERS];
} direct_exchange;

exchange_progress exchange_directly(const exchange *x, direct_exchange *state);

enum { BOUNCE_SLOTS = 16 };
#define BOUNCE_SLOT_BYTES (INT64_C(2) << 20)

/* The messages of one direction, as they pass through pinned host memory in segments. */
typedef struct {
    char *memory;
    int message;
    int64_t offset;
    int64_t begun, handed_on, ended; /* segments */
    struct {
        rectangle_copy copy;
        int peer;
        int64_t ticket;
        MPI_Request request;
    } slots[BOUNCE_SLOTS];
} bounce;

/* `ways` is indexed by is_outgoing. */
exchange_progress exchange_through_host(const exchange *x, bounce ways[2]);

#endif
