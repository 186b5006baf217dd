/* What every rank does for a transfer: it moves its own share of each chunk. Within its team that is a copy
 * to or from the ring. For another team it is a message, which a member there relays. */
#include "staging/staging.h"

#include "grid/tags.h"
#include "staging/piece.h"
#include "support/copiers.h"

#define BYTES_PER_PART (128 * KIB)

/* This rank's share of a chunk. For a copy, it is cut into parts that threads claim one by one. */
typedef struct {
    staging *staging;
    lane_id direction;
    view block;
    scalar beta;
    share own;
    char *data;
    int64_t parts;
    _Atomic int64_t next_part;
} share_move;

/* Parts are sets of columns, or of rows if there are too few. */
static void copy_part(const share_move *m, int64_t part)
{
    range rows = m->own.rows, cols = m->own.cols, *split = cols.length >= m->parts ? &cols : &rows;
    int64_t skipped = split->length * part / m->parts;
    *split = (range){split->start + skipped, split->length * (part + 1) / m->parts - skipped};
    int64_t ld = m->own.rows.length;
    char *data = m->data + skipped * (split == &cols ? ld : 1) * element_size(m->block.type);
    piece own = {single_run(&rows), single_run(&cols)};
    scalar beta = m->block.conjugated ? scalar_conjugate(m->beta) : m->beta;
    if (m->direction == LANE_UP)
        piece_pack(&m->block, own, data, ld, PAST_CACHE);
    else
        piece_unpack(&m->block, own, (piece_source){data, 1, ld}, (blend){ONE, beta}, PAST_CACHE);
}

/* A leader's own thread first feeds the device, which takes as long as all threads need for a chunk. */
static void copy_parts(void *context, bool is_calling_thread)
{
    share_move *m = context;
    if (is_calling_thread && m->staging->runtime) {
        advance_device(m->staging);
        m->staging->fed_while_copying = true;
    }
    for (int64_t part; (part = atomic_fetch_add(&m->next_part, 1)) < m->parts;)
        copy_part(m, part);
}

static void copy_share(share_move *m, char *data)
{
    if (!m->own.bytes || m->staging->vote.state == VOTE_FAILED)
        return;
    int threads = m->staging->grid->teams->copiers.count;
    m->data = data;
    m->parts = threads > 1 ? divided_up(m->own.bytes, BYTES_PER_PART) : 1;
    if (m->parts > 1)
        m->staging->grid->teams->copiers.run(threads, copy_parts, m);
    else
        copy_part(m, 0);
}

/* These three say whether the share is dealt with. */
static bool use_ring(share_move *m)
{
    staging *s = m->staging;
    int64_t *n = &s->lanes[m->direction].at.chunks;
    bool is_upload = m->direction == LANE_UP;
    if (!slot_is_ready(s, m->direction, *n))
        return false;
    if ((m->own.is_first_copy || !is_upload) && !is_direct(&s->direct, is_upload, &m->block, m->beta))
        copy_share(m, ring_slot(s, m->direction, *n) + m->own.offset);
    tick_slot(s, m->direction, (*n)++);
    return true;
}

/* A share is a rectangle of the user's array, so MPI sends it from there and needs no buffer of ours. */
static bool send_share(const share_move *m, int relay)
{
    if (!m->own.bytes || !m->own.is_first_copy)
        return true;
    MPI_Request *request = queue_request(&m->staging->lanes[LANE_UP].sends);
    if (!request)
        return false;
    int64_t size = element_size(m->block.type);
    MPI_Datatype columns;
    MPI_MUST(MPI_Type_create_hvector, (int)m->own.cols.length, (int)(m->own.rows.length * size),
             (MPI_Aint)(m->block.ld * size), MPI_BYTE, &columns);
    MPI_MUST(MPI_Type_commit, &columns);
    MPI_MUST(MPI_Issend, local_element(&m->block, m->own.rows.start, m->own.cols.start), 1, columns, relay,
             TAG_UPLOAD, m->staging->grid->comm, request);
    MPI_MUST(MPI_Type_free, &columns);
    return true;
}

static bool receive_share(share_move *m, int relay)
{
    staging *s = m->staging;
    if (!m->own.bytes)
        return true;
    if (!s->is_receiving)
        MPI_MUST(MPI_Irecv, s->inbox, (int)m->own.bytes, MPI_BYTE, relay, TAG_DOWNLOAD, s->grid->comm,
                 &s->inbox_request);
    s->is_receiving = !all_complete(1, &s->inbox_request);
    if (!s->is_receiving)
        copy_share(m, s->inbox);
    return !s->is_receiving;
}

/* Ranks start with their own teams, so that they do not all turn to one at a time. */
static bool take_turn(staging *s, lane_id direction)
{
    const teams *teams = s->grid->teams;
    const staging_lane *l = &s->lanes[direction];
    const staged_transfer *staged = transfer_at(s, direction, l->at.transfer);
    const transfers *all = l->others ? &l->others[l->at.transfer % WINDOW].all : NULL;
    int team = all && all->is_sum ? l->at.turn : (teams->mine + l->at.turn) % teams->count;
    transfer t = team == teams->mine ? staged->own : staging_part(s, all, team);
    chunk c = chunk_at(&t.host, team == teams->mine ? staged->cut : chunking_of(&t.host, staged->chunk_bytes),
                       l->at.round);
    if (!c.rows.length)
        return true;
    share_move m = {s, direction, chunk_of(&t.host, &c), t.beta};
    m.own = share_of_rank(s->grid, &m.block, s->grid->rank);
    int relay = team_relay(teams, team, s->grid->rank);
    return team == teams->mine    ? use_ring(&m)
           : direction == LANE_UP ? send_share(&m, relay)
                                  : receive_share(&m, relay);
}

bool advance_shares(staging *s, lane_id direction)
{
    staging_lane *l = &s->lanes[direction];
    cursor *at = &l->at;
    bool moved = queue_advance(&l->sends);
    const staged_transfer *t = transfer_at(s, direction, at->transfer);
    if (at->transfer == l->recorded || s->lanes[!direction].sends.marks < t->after_opposite ||
        (direction == LANE_DOWN && s->vote.state < VOTE_PASSED))
        return moved;
    if (at->round == t->rounds) {
        if (!queue_request(&l->sends))
            return moved;
        *at = (cursor){at->transfer + 1, .chunks = at->chunks};
    } else if (!take_turn(s, direction)) {
        return moved;
    } else if (++at->turn == s->grid->teams->count) {
        at->turn = 0;
        at->round++;
    }
    return true;
}
