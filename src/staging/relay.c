/* The members of a team carry the shares of all other ranks to and from its ring. Sends are synchronous
 * throughout, so that no rank can run ahead and fill another's memory with unexpected messages. */
#include "staging/staging.h"

#include "grid/tags.h"

/* The outsiders in the order in which they come to this team: the nearest team before it first. */
static int outsider_number(const teams *teams, int size, int number)
{
    return teams->members[(teams->first_member[teams->mine] + size - 1 - number) % size];
}

/* False if the queue has filled up first. */
static bool post_messages(staging *s, lane_id direction, const view *block)
{
    const teams *teams = s->grid->teams;
    staging_lane *l = &s->lanes[direction];
    char *slot = ring_slot(s, direction, l->relay_at.chunks);
    for (int *turn = &l->relay_at.turn; *turn < s->grid->size - team_size(teams, teams->mine); ++*turn) {
        int rank = outsider_number(teams, s->grid->size, *turn);
        share x = team_relay(teams, teams->mine, rank) == s->grid->rank ? share_of_rank(s->grid, block, rank)
                                                                        : (share){0};
        if (!x.bytes || (direction == LANE_UP && !x.is_first_copy))
            continue;
        MPI_Request *request = queue_request(&l->relayed);
        if (!request)
            return false;
        s->ring->relayed_bytes.value += x.bytes;
        if (direction == LANE_DOWN)
            MPI_MUST(MPI_Issend, slot + x.offset, (int)x.bytes, MPI_BYTE, rank, TAG_DOWNLOAD, s->grid->comm,
                     request);
        else
            MPI_MUST(MPI_Irecv, slot + x.offset, (int)x.bytes, MPI_BYTE, rank, TAG_UPLOAD, s->grid->comm,
                     request);
    }
    return queue_request(&l->relayed);
}

bool advance_relay(staging *s, lane_id direction)
{
    staging_lane *l = &s->lanes[direction];
    if (!l->others)
        return false;
    int64_t finished = l->relayed.marks;
    bool moved = queue_advance(&l->relayed);
    for (; finished < l->relayed.marks; finished++)
        tick_slot(s, direction, finished);
    cursor *at = &l->relay_at;
    chunk next;
    if (!find_own_chunk(s, direction, at, &next) || !slot_is_ready(s, direction, at->chunks))
        return moved;
    view block = chunk_of(&transfer_at(s, direction, at->transfer)->own.host, &next);
    if (!post_messages(s, direction, &block))
        return moved;
    *at = (cursor){at->transfer, at->round + 1, 0, at->chunks + 1};
    return true;
}
