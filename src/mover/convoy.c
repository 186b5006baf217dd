/* One exchange of parcels between leaders, over the fabric.
 *
 * They tell each other over MPI that they are well, before the exchange and after it. So it starts only when
 * all are about to start it: a kernel that waited for a peer could block a leader on which that peer depends.
 * And one that a peer cannot finish is abandoned. */
#include "mover/pipeline_state.h"

#include <assert.h>

void convoy_add_peer(convoy *c, int team)
{
    for (int i = 0; i < c->peer_count; i++)
        if (c->peers[i] == team)
            return;
    assert(c->peer_count < MAX_SHARERS);
    c->peers[c->peer_count++] = team;
}

static void tell_peers(const pipeline *p, convoy *c)
{
    c->is_well = !is_draining(p);
    for (int i = 0; i < c->peer_count; i++)
        MPI_MUST(MPI_Isend, &c->is_well, 1, MPI_INT, team_leader(p->teams, c->peers[i]), TAG_CONVOY,
                 p->grid->comm, &c->sends[i]);
}

static void listen_to_peers(const pipeline *p, convoy *c)
{
    for (int i = 0; i < c->peer_count; i++)
        MPI_MUST(MPI_Irecv, &c->peer_is_well[i], 1, MPI_INT, team_leader(p->teams, c->peers[i]), TAG_CONVOY,
                 p->grid->comm, &c->receives[i]);
}

static bool have_all_spoken(convoy *c)
{
    return all_complete(c->peer_count, c->sends) && all_complete(c->peer_count, c->receives);
}

static void heed_peers(const pipeline *p, convoy *c)
{
    for (int i = 0; i < c->peer_count; i++)
        if (all_complete(1, &c->receives[i]) && !c->peer_is_well[i])
            fail(p->fault, STATUS_DECLINED, "another rank has failed");
}

void convoy_begin(pipeline *p)
{
    convoy *c = &p->leader.convoy;
    for (int i = 0; i < c->parcel_count; i++)
        convoy_add_peer(c, c->parcels[i].peer);
    listen_to_peers(p, c);
    tell_peers(p, c);
    c->phase = CONVOY_AGREEING;
}

/* A leader that stays out still reports, since its peers need not have heard the same as it has. */
static void set_out(pipeline *p, convoy *c)
{
    const transport *way = &p->teams->transport;
    heed_peers(p, c);
    listen_to_peers(p, c);
    if (is_draining(p))
        tell_peers(p, c);
    c->phase = is_draining(p) ? CONVOY_REPORTING : CONVOY_MOVING;
    if (c->phase == CONVOY_MOVING)
        way->operations->start(way->fabric, c->parcels, c->parcel_count, p->fault);
}

static bool has_arrived(pipeline *p, convoy *c)
{
    transport *way = &p->grid->teams->transport;
    heed_peers(p, c);
    bool has_finished = !failed(p->fault) && way->operations->has_finished(way->fabric, p->fault);
    if (failed(p->fault))
        transport_disconnect(way);
    return has_finished || failed(p->fault);
}

bool advance_convoy(pipeline *p)
{
    convoy *c = &p->leader.convoy;
    if (c->phase == CONVOY_AGREEING && have_all_spoken(c)) {
        set_out(p, c);
    } else if (c->phase == CONVOY_MOVING && has_arrived(p, c)) {
        tell_peers(p, c);
        c->phase = CONVOY_REPORTING;
    } else if (c->phase == CONVOY_REPORTING && have_all_spoken(c)) {
        c->phase = CONVOY_IDLE;
        c->peer_count = c->parcel_count = 0;
    } else {
        return false;
    }
    return true;
}
