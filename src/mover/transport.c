/* Whether a grid's devices pass data to each other. Without that, each gets its own copy by way of MPI. */
#include "mover/pipeline_state.h"

#include "support/log.h"
#include "support/logger.h"

/* Connecting takes seconds, which is what a bus needs for this much. Waiting until each device has uploaded
 * it in vain loses at most as much again. */
#define WORTH_CONNECTING_BYTES (64 * KIB * MIB)

static void connect_leaders(pipeline *p, transport *t)
{
    MPI_Comm leaders;
    fault own = {0};
    const station *s = p->leader.station;
    t->operations = s ? s->backend->fabric : NULL;
    if (s && !t->operations)
        fail(&own, STATUS_DEVICE_ERROR, "Scalift was built without NCCL");
    verdict outcome = grid_vote(p->grid, own.status, NULL, 0);
    if (outcome.status == STATUS_OK) {
        MPI_MUST(MPI_Comm_split, p->grid->comm, s ? 0 : MPI_UNDEFINED, 0, &leaders);
        if (t->operations) {
            t->fabric = t->operations->connect(s->device, leaders, !t->is_demanded, &own);
            MPI_MUST(MPI_Comm_free, &leaders);
        }
        outcome = grid_vote(p->grid, own.status, NULL, 0);
    }
    t->state = outcome.status == STATUS_OK ? FABRIC_CONNECTED : FABRIC_UNUSED;
    if (t->state == FABRIC_UNUSED)
        transport_disconnect(t);
    if (outcome.status != STATUS_OK && outcome.rank == p->grid->rank)
        logger_write(LOG_PATH, "transport", "MPI stays in use between GPUs: %s", own.detail);
    static atomic_bool has_warned;
    if (t->is_demanded && outcome.status > STATUS_DECLINED && outcome.rank == p->grid->rank &&
        !atomic_exchange(&has_warned, true))
        log_line("warning: using MPI between GPUs, because NCCL does not work on rank %d (%s)", world_rank(),
                 own.detail);
}

void transport_begin(pipeline *p)
{
    transport *t = &p->grid->teams->transport;
    if (t->state == FABRIC_UNTRIED && (t->is_demanded || p->terms->has_device_array ||
                                       t->repeated_bytes / p->teams->count >= WORTH_CONNECTING_BYTES))
        connect_leaders(p, t);
}

void transport_end(pipeline *p, verdict outcome)
{
    transport *t = &p->grid->teams->transport;
    t->repeated_bytes += p->repeated_bytes;
    /* Some leader may have abandoned an exchange. */
    if (t->state == FABRIC_CONNECTED && outcome.status > STATUS_DECLINED) {
        transport_disconnect(t);
        *t = (transport){FABRIC_UNTRIED, t->is_demanded};
    }
}
