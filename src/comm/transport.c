/* Whether a grid's devices pass data to each other. Without that, it goes by way of the host and MPI. */
#include "comm/comm.h"

#include "support/arithmetic.h"
#include "support/log.h"
#include "support/logger.h"

#include <stdatomic.h>

/* Connecting takes seconds, which is what a bus needs for this much. Waiting until each device has uploaded
 * it in vain loses at most as much again. */
#define WORTH_CONNECTING_BYTES (64 * KIB * MIB)

static void connect_leaders(const grid *grid, const backend *backend, device *device, bool is_optional)
{
    MPI_Comm leaders;
    fault own = {0};
    transport *t = &grid->teams->transport;
    t->operations = backend ? backend->device_comm : NULL;
    if (backend && !t->operations)
        fail(&own, STATUS_DEVICE_ERROR, "Scalift was built without NCCL");
    verdict outcome = grid_vote(grid, own.status, NULL, 0);
    if (outcome.status == STATUS_OK) {
        MPI_MUST(MPI_Comm_split, grid->comm, backend ? 0 : MPI_UNDEFINED, 0, &leaders);
        if (t->operations) {
            t->device_comm = t->operations->connect(device, leaders, is_optional, &own);
            MPI_MUST(MPI_Comm_free, &leaders);
        }
        outcome = grid_vote(grid, own.status, NULL, 0);
    }
    t->state = outcome.status == STATUS_OK                        ? DEVICES_CONNECTED
               : outcome.status == STATUS_DECLINED && is_optional ? CONNECTION_TOO_SLOW
                                                                  : CONNECTION_UNUSED;
    if (t->state != DEVICES_CONNECTED)
        transport_disconnect(t);
    if (outcome.status != STATUS_OK && outcome.rank == grid->rank)
        logger_write(LOG_PATH, "transport", "MPI stays in use between GPUs: %s", own.detail);
    static atomic_bool has_warned;
    if (!is_optional && outcome.status > STATUS_DECLINED && outcome.rank == grid->rank &&
        !atomic_exchange(&has_warned, true))
        log_line("warning: using MPI between GPUs, because NCCL does not work on rank %d (%s)", world_rank(),
                 own.detail);
}

void transport_begin(const grid *grid, const backend *backend, device *device, connection_need need)
{
    const transport *t = &grid->teams->transport;
    bool is_optional = need != CONNECT_AT_ANY_SPEED && !t->is_demanded,
         is_due = need == CONNECT_IF_FAST || t->repeated_bytes >= WORTH_CONNECTING_BYTES;
    if (t->state == CONNECTION_UNTRIED ? is_due || !is_optional
                                       : t->state == CONNECTION_TOO_SLOW && !is_optional)
        connect_leaders(grid, backend, device, is_optional);
}

void transport_end(transport *t, verdict outcome, int64_t repeated_bytes)
{
    t->repeated_bytes += repeated_bytes;
    /* Some leader may have abandoned an exchange. */
    if (t->state == DEVICES_CONNECTED && outcome.status > STATUS_DECLINED) {
        transport_disconnect(t);
        *t = (transport){CONNECTION_UNTRIED, t->is_demanded, t->is_trusted};
    }
}
