/* An exchange over NCCL.
 *
 * The leaders tell each other over MPI that they are well, before it and after. So it starts only when all
 * are about to start it: a kernel that waited for a peer could block a leader on which that peer depends. And
 * one that a peer cannot finish is abandoned. */
#include "comm/exchange.h"

#include "grid/tags.h"

#include <assert.h>

static void add_peer(direct_exchange *s, int rank)
{
    for (int i = 0; i < s->peer_count; i++)
        if (s->peers[i] == rank)
            return;
    assert(s->peer_count < MAX_PEERS);
    s->peers[s->peer_count++] = rank;
}

static void tell_peers(const exchange *x, direct_exchange *s)
{
    s->is_well = !runtime_is_draining(x->runtime);
    for (int i = 0; i < s->peer_count; i++)
        MPI_MUST(MPI_Isend, &s->is_well, 1, MPI_INT, s->peers[i], TAG_HEALTH, x->grid->comm, &s->sends[i]);
}

static void listen_to_peers(const exchange *x, direct_exchange *s)
{
    for (int i = 0; i < s->peer_count; i++)
        MPI_MUST(MPI_Irecv, &s->peer_is_well[i], 1, MPI_INT, s->peers[i], TAG_HEALTH, x->grid->comm,
                 &s->receives[i]);
}

static bool have_all_spoken(direct_exchange *s)
{
    return all_complete(s->peer_count, s->sends) && all_complete(s->peer_count, s->receives);
}

static void heed_peers(const exchange *x, direct_exchange *s)
{
    for (int i = 0; i < s->peer_count; i++)
        if (all_complete(1, &s->receives[i]) && !s->peer_is_well[i])
            fail(x->runtime->fault, STATUS_PEER_FAILED, "another rank has failed");
}

/* A leader that stays out still reports, since its peers need not have heard the same as it has. */
static void start(const exchange *x, direct_exchange *s)
{
    const transport *way = &x->grid->teams->transport;
    heed_peers(x, s);
    listen_to_peers(x, s);
    s->phase = runtime_is_draining(x->runtime) ? DIRECT_REPORTING : DIRECT_MOVING;
    if (s->phase == DIRECT_MOVING)
        way->operations->start(way->device_comm, x->messages, x->count, x->runtime->fault);
    else
        tell_peers(x, s);
}

static bool has_arrived(const exchange *x, direct_exchange *s)
{
    transport *way = &x->grid->teams->transport;
    fault *fault = x->runtime->fault;
    heed_peers(x, s);
    bool has_finished = !failed(fault) && way->operations->has_finished(way->device_comm, fault);
    if (failed(fault))
        transport_disconnect(way);
    return has_finished || failed(fault);
}

exchange_progress exchange_directly(const exchange *x, direct_exchange *s)
{
    if (s->phase == DIRECT_IDLE) {
        for (int i = 0; i < x->count; i++)
            add_peer(s, team_leader(x->grid->teams, x->messages[i].peer));
        listen_to_peers(x, s);
        tell_peers(x, s);
        s->phase = DIRECT_AGREEING;
    } else if (s->phase == DIRECT_AGREEING && have_all_spoken(s)) {
        start(x, s);
    } else if (s->phase == DIRECT_MOVING && has_arrived(x, s)) {
        tell_peers(x, s);
        s->phase = DIRECT_REPORTING;
    } else if (s->phase == DIRECT_REPORTING && have_all_spoken(s)) {
        *s = (direct_exchange){0};
        return EXCHANGE_DONE;
    } else {
        return EXCHANGE_WAITS;
    }
    return EXCHANGE_MOVED;
}
