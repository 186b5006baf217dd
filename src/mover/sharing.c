/* Leaders pass the chunks of a shared upload from staging area to staging area, a batch at a time.
 *
 * They tell each other over MPI that they are well, before a batch and after it. So an exchange starts only
 * when all are about to start it: a kernel that waited for a peer could block a leader on which that peer
 * depends. And one that a peer cannot finish is abandoned. */
#include "mover/pipeline_state.h"

enum { BATCH_CHUNKS = RING_SLOTS / 2 };
_Static_assert(BATCH_CHUNKS *(MAX_SHARERS - 1) <= MAX_PARCELS, "a batch is one exchange");

static int leader_of(const pipeline *p, int team)
{
    return p->teams->members[p->teams->first_member[team]];
}

static void tell_peers(pipeline *p, const sharers *all)
{
    batch *b = &p->leader.batch;
    b->is_well = !is_draining(p);
    for (int i = 0; i < all->count; i++)
        MPI_MUST(MPI_Isend, &b->is_well, 1, MPI_INT, leader_of(p, all->teams[i]), TAG_SHARING, p->grid->comm,
                 &b->sends[i]);
}

static void listen_to_peers(pipeline *p, const sharers *all)
{
    batch *b = &p->leader.batch;
    for (int i = 0; i < all->count; i++)
        MPI_MUST(MPI_Irecv, &b->peer_is_well[i], 1, MPI_INT, leader_of(p, all->teams[i]), TAG_SHARING,
                 p->grid->comm, &b->receives[i]);
}

static bool have_all_spoken(batch *b, const sharers *all)
{
    return all_complete(all->count, b->sends) && all_complete(all->count, b->receives);
}

static bool has_any_failed(batch *b, const sharers *all)
{
    for (int i = 0; i < all->count; i++)
        if (all_complete(1, &b->receives[i]) && !b->peer_is_well[i])
            return true;
    return false;
}

/* Whether all chunks of the next batch have their staging slots, and this team's own are in them. */
static bool find_batch(pipeline *p)
{
    leader_state *l = &p->leader;
    for (int64_t n = l->staged; n < l->finished[QUEUE_COPY_IN]; n++) {
        const chunk *c = chunk_number(p, LANE_UP, n);
        l->batch.end = n + 1;
        if (l->batch.end - l->staged == BATCH_CHUNKS || c->next.transfer != c->transfer)
            return true;
    }
    return false;
}

static void start_batch(pipeline *p, const transfer *t)
{
    parcel parcels[MAX_PARCELS];
    int count = 0, mine = p->teams->mine;
    for (int64_t n = p->leader.staged; n < p->leader.batch.end; n++) {
        const chunk *c = chunk_number(p, LANE_UP, n);
        int carrier = carrier_of(t, c);
        for (const int *peer = t->sharers.teams; peer < t->sharers.teams + t->sharers.count; peer++)
            if (*peer != mine && (carrier == mine || carrier == *peer))
                parcels[count++] =
                    (parcel){staging_slot(p, LANE_UP, n), chunk_size(t, c), *peer, carrier == mine};
        p->leader.moved.peer_bytes += carrier == mine ? 0 : chunk_size(t, c);
    }
    const transport *way = &p->teams->transport;
    if (!failed(p->fault))
        way->operations->start(way->fabric, parcels, count, p->fault);
}

static bool batch_is_over(pipeline *p, const sharers *all)
{
    transport *way = &p->grid->teams->transport;
    if (has_any_failed(&p->leader.batch, all))
        fail(p->fault, STATUS_DECLINED, "another rank has failed");
    bool has_finished = !failed(p->fault) && way->operations->has_finished(way->fabric, p->fault);
    if (failed(p->fault))
        transport_disconnect(way);
    return has_finished || failed(p->fault);
}

static bool end_batch(leader_state *l)
{
    l->staged = l->batch.end;
    l->batch.phase = BATCH_NONE;
    return true;
}

bool advance_sharing(pipeline *p)
{
    leader_state *l = &p->leader;
    batch *b = &l->batch;
    if (l->staged == l->finished[QUEUE_COPY_IN])
        return false;
    const transfer *t = own_transfer(p, LANE_UP, chunk_number(p, LANE_UP, l->staged)->transfer);
    const sharers *all = &t->sharers;
    if (all->count <= 1) {
        l->staged++;
    } else if (b->phase == BATCH_NONE && find_batch(p)) {
        listen_to_peers(p, all);
        tell_peers(p, all);
        b->phase = BATCH_AGREEING;
    } else if (b->phase == BATCH_AGREEING && have_all_spoken(b, all)) {
        if (has_any_failed(b, all))
            return end_batch(l);
        listen_to_peers(p, all);
        start_batch(p, t);
        b->phase = BATCH_MOVING;
    } else if (b->phase == BATCH_MOVING && batch_is_over(p, all)) {
        tell_peers(p, all);
        b->phase = BATCH_REPORTING;
    } else {
        return b->phase == BATCH_REPORTING && have_all_spoken(b, all) && end_batch(l);
    }
    return true;
}
