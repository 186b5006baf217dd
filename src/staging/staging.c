#include "staging/staging.h"

#include <assert.h>

transfer staging_part(const staging *s, const transfers *all, int team)
{
    transfer t = part_of_team(all, team);
    t.host = through_mirrors(s->direct.arrays, t.host);
    return t;
}

static bool has_finished(const staging *s, lane_id direction, int64_t count)
{
    const staging_lane *l = &s->lanes[direction];
    if (count <= 0)
        return true;
    return l->sends.marks >= count && (!l->others || l->relay_at.transfer >= count) &&
           (!s->runtime || (l->device_at.transfer >= count &&
                            s->runtime->schedule.done[direction] >=
                                transfer_at(s, direction, count - 1)->number +
                                    (transfer_at(s, direction, count - 1)->cut.count > 0)));
}

bool staging_has_room(const staging *s, lane_id direction)
{
    return has_finished(s, direction, s->lanes[direction].recorded + 1 - WINDOW);
}

bool staging_is_idle(const staging *s)
{
    for (lane_id direction = LANE_UP; direction <= LANE_DOWN; direction++) {
        const staging_lane *l = &s->lanes[direction];
        if (!has_finished(s, direction, l->recorded) || l->relayed.finished < l->relayed.begun)
            return false;
    }
    return !commit_vote_is_pending(&s->vote);
}

static range joined(range a, range b)
{
    int64_t start = smaller(a.start, b.start);
    return (range){start, larger(range_end(a), range_end(b)) - start};
}

/* Returns the first team that has a part. */
static int survey(const staging *s, lane_id direction, const transfers *all, staged_transfer *next)
{
    int first = NO_TEAM;
    for (int team = 0; team < s->grid->teams->count; team++) {
        transfer t = staging_part(s, all, team);
        if (view_is_empty(t.host))
            continue;
        /* Each share of a direct chunk is a copy of its own, which must be long to fill the bus. */
        next->chunk_bytes =
            is_direct(&s->direct, direction == LANE_UP, &t.host, t.beta) ? s->slot_bytes : s->chunk_bytes;
        chunking cut = chunking_of(&t.host, next->chunk_bytes);
        next->rounds = larger(next->rounds, cut.count);
        if (team == s->grid->teams->mine)
            next->own = t, next->cut = cut;
        if (first == NO_TEAM)
            first = team, next->extent = region_of(&t.host, direction == LANE_DOWN);
        assert(t.host.array == next->extent.array);
        next->extent.stored = WHOLE_BAND;
        next->extent.rows = joined(next->extent.rows, t.host.rows.window);
        next->extent.cols = joined(next->extent.cols, t.host.cols.window);
    }
    return first;
}

static void schedule_own_part(staging *s, lane_id direction, staged_transfer *next)
{
    footprint touches = {0};
    footprint_add(&touches, region_of(&next->own.tile, direction == LANE_UP));
    /* A direct upload still reads the user's array after the ranks have finished with it. */
    if (s->direct.reached)
        footprint_add(&touches, next->extent);
    schedule *order = &s->runtime->schedule;
    next->number = next->cut.count ? schedule_record(order, direction, &touches) : order->recorded[direction];
}

void staging_record(staging *s, lane_id direction, const transfers *all)
{
    staging_lane *l = &s->lanes[direction], *opposite = &s->lanes[!direction];
    staged_transfer next = {.after_opposite = opposite->recorded};
    int first_team = survey(s, direction, all, &next);
    if (first_team == NO_TEAM)
        return;
    while (next.after_opposite > opposite->sends.marks &&
           !regions_overlap(&transfer_at(s, !direction, next.after_opposite - 1)->extent, &next.extent))
        next.after_opposite--;
    if (s->runtime)
        schedule_own_part(s, direction, &next);
    if (l->others) {
        kept_transfers *kept = &l->others[l->recorded % WINDOW];
        assert(all->state_bytes <= sizeof kept->state);
        kept->all = *all;
        kept->all.state = memcpy(kept->state, all->state, all->state_bytes);
    }
    l->transfers[l->recorded++ % WINDOW] = next;
    if (direction == LANE_DOWN)
        commit_vote_want(&s->vote, first_team);
}

bool find_own_chunk(const staging *s, lane_id direction, cursor *at, chunk *found)
{
    for (; at->transfer < s->lanes[direction].recorded; at->transfer++, at->round = 0)
        for (const staged_transfer *t = transfer_at(s, direction, at->transfer); at->round < t->cut.count;
             at->round++) {
            *found = chunk_at(&t->own.host, t->cut, at->round);
            if (found->rows.length)
                return true;
        }
    return false;
}

MPI_Request *queue_request(request_queue *q)
{
    if (q->begun == q->finished + MAX_REQUESTS)
        return NULL;
    MPI_Request *request = &q->requests[q->begun++ % MAX_REQUESTS];
    *request = MPI_REQUEST_NULL;
    return request;
}

bool queue_advance(request_queue *q)
{
    int64_t before = q->finished;
    for (; q->finished < q->begun; q->finished++) {
        MPI_Request *oldest = &q->requests[q->finished % MAX_REQUESTS];
        if (*oldest == MPI_REQUEST_NULL)
            q->marks++;
        else if (!all_complete(1, oldest))
            break;
    }
    return q->finished > before;
}
