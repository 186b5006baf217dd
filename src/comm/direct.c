/* A collective over NCCL.
 *
 * Its kernel would wait for ever for a leader that has failed. So the group votes over MPI on whether all can
 * start it, and again on whether all have. After that only a broken device or network can stop it, and a
 * watchdog ends the wait. */
#include "comm/comm.h"

#include "support/clock.h"

/* The watchdog allows this long, and the time of the data at this rate. */
#define PATIENCE_SECONDS 60
#define SLOWEST_BYTES_PER_SECOND 1e7

static void begin_vote(direct_state *s, const exchange *x, bool is_well)
{
    s->are_well = is_well;
    MPI_MUST(MPI_Iallreduce, MPI_IN_PLACE, &s->are_well, 1, MPI_INT, MPI_MIN, x->link->comm, &s->vote);
}

/* A leader whose other work has failed meanwhile still finishes the collective, since its peers wait. */
static exchange_progress watch(comm_lane *lane, const exchange *x)
{
    direct_state *s = &lane->direct;
    fault own = {0};
    if (lane->teams->transport.operations->has_finished(x->link->device_comm, &own))
        return EXCHANGE_DONE;
    /* A long gap counts for little, because the job may have been suspended. */
    double now = clock_seconds();
    s->waited += fmin(now - s->last_seen, 1);
    s->last_seen = now;
    if (s->waited > PATIENCE_SECONDS + (double)x->collective.bytes / SLOWEST_BYTES_PER_SECOND)
        fail(&own, STATUS_DEVICE_ERROR, "a collective between GPUs has not ended in %.0f s", s->waited);
    if (!failed(&own))
        return EXCHANGE_WAITS;
    fail(lane->runtime->fault, own.status, "%s", own.detail);
    link_disconnect(&lane->teams->transport, x->link);
    return EXCHANGE_DONE;
}

static exchange_progress take_step(comm_lane *lane, const exchange *x)
{
    direct_state *s = &lane->direct;
    if (s->phase == DIRECT_MOVING)
        return watch(lane, x);
    if (s->phase != DIRECT_IDLE && !all_complete(1, &s->vote))
        return EXCHANGE_WAITS;
    if (s->phase != DIRECT_IDLE && !s->are_well) {
        if (!runtime_is_draining(lane->runtime))
            fail(lane->runtime->fault, STATUS_PEER_FAILED, "another rank has failed");
        if (s->phase == DIRECT_CONFIRMING)
            link_disconnect(&lane->teams->transport, x->link);
        return EXCHANGE_DONE;
    }
    if (s->phase == DIRECT_IDLE)
        begin_vote(s, x, !runtime_is_draining(lane->runtime));
    else if (s->phase == DIRECT_AGREEING)
        begin_vote(s, x,
                   lane->teams->transport.operations->start(x->link->device_comm, &x->collective,
                                                            lane->runtime->fault));
    s->phase++;
    return EXCHANGE_MOVED;
}

exchange_progress exchange_directly(comm_lane *lane, const exchange *x)
{
    exchange_progress progress = take_step(lane, x);
    if (progress == EXCHANGE_DONE)
        lane->direct = (direct_state){0};
    return progress;
}
