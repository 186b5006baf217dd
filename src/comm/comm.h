/* A leader's collectives. They run one at a time, in the order in which they were recorded. All teams record
 * in one order, so none waits for ever. */
#ifndef SCALIFT_COMM_H
#define SCALIFT_COMM_H

#include "comm/collective.h"
#include "comm/exchange.h"

typedef struct comm_lane {
    exchange exchange; /* of the round in progress, if it has a count */
    int round;         /* the next */
    direct_exchange direct;
    bounce bounces[2];
    int64_t received_bytes, bounced_bytes;
    collective waiting[WINDOW];
} comm_lane;

/* LANE_COMM has room. */
void comm_record(comm_lane *lane, const collective *c, const footprint *touches);

/* Like every `advance`, does what can be done without waiting, and says whether anything could. */
bool comm_advance(comm_lane *lane);

/* The first two lose nothing but speed without a connection, and give the same bits. */
typedef enum { CONNECT_WHEN_IT_PAYS, CONNECT_IF_FAST, CONNECT_AT_ANY_SPEED } connection_need;

/* Collective, before a call. Connects the devices if that is due. Only leaders pass a back end and a device.
 */
void transport_begin(const grid *grid, const backend *backend, device *device, connection_need need);

/* After a call, alike on all ranks. `repeated_bytes` crossed the busiest bus for want of a connection. */
void transport_end(transport *t, verdict outcome, int64_t repeated_bytes);

#endif
