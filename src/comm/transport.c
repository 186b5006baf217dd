#include "comm/transport.h"

#include "support/arithmetic.h"
#include "support/log.h"
#include "support/logger.h"

#include <stdatomic.h>

/* Connecting takes seconds, which is what a bus needs for this much. Waiting until each device has uploaded
 * it in vain loses at most as much again. */
#define WORTH_CONNECTING_BYTES (64 * KIB * MIB)

/* An optional connection is timed against MPI. No plan or sum may rely on one. */
static bool is_optional(const transport *t, connection_need need)
{
    return need != CONNECT_AT_ANY_SPEED && !connection_is_expected(t, need == CONNECT_IF_FAST);
}

static void connect_link(const grid *grid, const device_context *context, team_link *link,
                         connection_need need)
{
    fault own = {0};
    transport *t = &grid->teams->transport;
    links_drain(t);
    bool is_timed = is_optional(t, need);
    t->operations = context ? context->backend->device_comm : NULL;
    if (context && !t->operations)
        fail(&own, STATUS_DEVICE_ERROR,
             is_guest(context->backend) ? "another process holds the GPU's only context"
                                        : "Scalift was built without NCCL");
    verdict outcome = grid_vote(grid, own.status, NULL, 0);
    if (outcome.status == STATUS_OK) {
        if (t->operations && link->comm != MPI_COMM_NULL)
            link->device_comm = t->operations->connect(context->device, link->comm, is_timed, &own);
        outcome = grid_vote(grid, own.status, NULL, 0);
    }
    link->state = outcome.status == STATUS_OK                     ? DEVICES_CONNECTED
                  : outcome.status == STATUS_DECLINED && is_timed ? CONNECTION_TOO_SLOW
                                                                  : CONNECTION_UNUSED;
    if (link->state != DEVICES_CONNECTED)
        link_disconnect(t, link);
    if (outcome.status == STATUS_OK || outcome.rank != grid->rank)
        return;
    logger_write(LOG_PATH, "transport", "MPI stays in use between GPUs: %s", own.detail);
    /* NCCL refuses two teams on one GPU, which is no news. */
    bool is_news = need != CONNECT_IF_FAST || t->is_demanded || grid->teams->spans_devices;
    static atomic_bool has_warned;
    if (!is_timed && is_news && outcome.status > STATUS_DECLINED && !atomic_exchange(&has_warned, true))
        log_line("warning: using MPI between GPUs, because NCCL does not work on rank %d (%s)", world_rank(),
                 own.detail);
}

void transport_begin(const grid *grid, const device_context *context, connection_need need)
{
    transport *t = &grid->teams->transport;
    links_drain(t); /* The watchdog must not count the time of another stream's work. */
    bool is_due =
        need != CONNECT_WHEN_IT_PAYS || t->is_demanded || t->repeated_bytes >= WORTH_CONNECTING_BYTES;
    if ((t->links->state == CONNECTION_UNTRIED && is_due) ||
        (t->links->state == CONNECTION_TOO_SLOW && !is_optional(t, need)))
        connect_link(grid, context, t->links, need);
}

void transport_extend(const grid *grid, const device_context *context, team_link *link)
{
    connect_link(grid, context, link, CONNECT_AT_ANY_SPEED);
}

/* After a failure, some leader may have abandoned a collective. Those of earlier calls must still finish,
 * unless a device is broken. */
void transport_end(transport *t, verdict outcome, int64_t repeated_bytes)
{
    t->repeated_bytes += repeated_bytes;
    t->has_unfinished &= outcome.status != STATUS_DEVICE_ERROR;
    if (outcome.status > STATUS_DECLINED)
        links_drain(t);
    for (team_link *link = t->links; link < t->links + t->link_count; link++)
        if (link->state == DEVICES_CONNECTED && outcome.status > STATUS_DECLINED) {
            link_disconnect(t, link);
            link->state = CONNECTION_UNTRIED;
            t->repeated_bytes = 0;
        }
}
