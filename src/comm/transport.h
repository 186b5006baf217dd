/* When NCCL connects a grid's devices. Until then their data go by way of the host and MPI.
 *
 * The steps are collective. Only leaders pass a context. */
#ifndef SCALIFT_TRANSPORT_H
#define SCALIFT_TRANSPORT_H

#include "grid/teams.h"
#include "runtime/device_context.h"

typedef enum { CONNECT_WHEN_IT_PAYS, CONNECT_IF_FAST, CONNECT_AT_ANY_SPEED } connection_need;

static inline bool is_connected(const transport *t)
{
    return t->links->state == DEVICES_CONNECTED;
}

/* Whether a call can count on NCCL, unless that fails, whatever calls came before it. */
static inline bool connection_is_expected(const transport *t, bool has_device_array)
{
    return t->links->state != CONNECTION_UNUSED && (t->is_demanded || (t->is_trusted && has_device_array));
}

/* Before a call that waits. Connects the link of all leaders, if that is due. */
void transport_begin(const grid *grid, const device_context *context, connection_need need);

/* For another link, once that one is connected. */
void transport_extend(const grid *grid, const device_context *context, team_link *link);

/* After a call. `repeated_bytes` crossed the busiest bus for want of a connection. */
void transport_end(transport *t, verdict outcome, int64_t repeated_bytes);

#endif
