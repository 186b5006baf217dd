/* Leaders pass the chunks of a shared upload from staging area to staging area, a batch at a time. */
#include "mover/pipeline_state.h"

enum { BATCH_CHUNKS = RING_SLOTS / 2 };
_Static_assert(BATCH_CHUNKS *(MAX_SHARERS - 1) <= MAX_PARCELS, "a batch is one exchange");

/* The end of the next batch, once all its chunks have their staging slots and this team's own are in them. */
static int64_t batch_end(const pipeline *p)
{
    const leader_state *l = &p->leader;
    for (int64_t n = l->staged; n < l->finished[QUEUE_COPY_IN]; n++) {
        const chunk *c = chunk_number(p, LANE_UP, n);
        if (n + 1 - l->staged == BATCH_CHUNKS || c->next.transfer != c->transfer)
            return n + 1;
    }
    return l->staged;
}

static void send_batch(pipeline *p, const transfer *t)
{
    leader_state *l = &p->leader;
    int mine = p->teams->mine;
    for (int64_t n = l->staged; n < l->batch_end; n++) {
        const chunk *c = chunk_number(p, LANE_UP, n);
        int carrier = carrier_of(t, c);
        for (const int *peer = t->sharers.teams; peer < t->sharers.teams + t->sharers.count; peer++) {
            convoy_add_peer(&l->convoy, *peer);
            if (*peer != mine && (carrier == mine || carrier == *peer))
                l->convoy.parcels[l->convoy.parcel_count++] =
                    (parcel){staging_slot(p, LANE_UP, n), chunk_size(t, c), *peer, carrier == mine};
        }
        l->moved.peer_bytes += carrier == mine ? 0 : chunk_size(t, c);
    }
    convoy_begin(p);
}

bool advance_sharing(pipeline *p)
{
    leader_state *l = &p->leader;
    if (l->staged == l->finished[QUEUE_COPY_IN])
        return false;
    const transfer *t = own_transfer(p, LANE_UP, chunk_number(p, LANE_UP, l->staged)->transfer);
    if (t->sharers.count <= 1) {
        l->staged++;
    } else if (l->batch_end > l->staged) {
        if (l->convoy.phase != CONVOY_IDLE)
            return false;
        l->staged = l->batch_end;
    } else {
        l->batch_end = batch_end(p);
        if (l->batch_end == l->staged)
            return false;
        send_batch(p, t);
    }
    return true;
}
