/* What every rank does for a transfer: it moves its own share of each chunk. Within its team that is a copy
 * to or from the ring. For another team it is a message, which a member there relays. */
#include "mover/pipeline_state.h"

#include "mover/piece.h"
#include "support/threads.h"

#define BYTES_PER_PART (128 * KIB)

/* The next chunk of a lane, with this rank's share of it. */
typedef struct {
    const transfer *transfer;
    chunk chunk;
    view block;
    share own;
    bool is_carried; /* by this lane, and not passed on from another team's device */
} errand;

static bool next_errand(const pipeline *p, int team, lane_id direction, errand *next)
{
    const lane *l = &p->lanes[team][direction];
    if (l->at.transfer == l->recorded)
        return false;
    const transfer *t = transfer_at(p, l, l->at.transfer);
    if (p->lanes[team][!direction].at.transfer < t->after_opposite ||
        p->lanes[t->followed_team][LANE_DOWN].at.transfer < t->after_followed)
        return false;
    next->transfer = t;
    next->chunk = chunk_at(&t->host, l->at, t->chunk_bytes);
    next->block = chunk_of(&t->host, &next->chunk);
    next->is_carried = carrier_of(t, &next->chunk) == team;
    next->own = next->is_carried ? share_of_rank(p, &next->block, p->grid->rank) : (share){0};
    return true;
}

static bool finish_errand(lane *l, const errand *done)
{
    l->at = done->chunk.next;
    l->chunks++;
    l->in_flight = false;
    return true;
}

/* This rank's share of a chunk, cut into parts that threads claim one by one. */
typedef struct {
    pipeline *pipeline;
    const errand *errand;
    lane_id direction;
    char *data;
    int64_t parts;
    _Atomic int64_t next_part;
} share_copy;

/* Parts are sets of columns, or of rows if there are too few. */
static void copy_part(const share_copy *copy, int64_t part)
{
    const errand *e = copy->errand;
    range rows = e->own.rows, cols = e->own.cols, *split = cols.length >= copy->parts ? &cols : &rows;
    int64_t skipped = split->length * part / copy->parts;
    *split = (range){split->start + skipped, split->length * (part + 1) / copy->parts - skipped};
    int64_t ld = e->own.rows.length;
    char *data = copy->data + skipped * (split == &cols ? ld : 1) * element_size(e->block.type);
    piece own = {single_run(&rows), single_run(&cols)};
    scalar beta = e->block.conjugated ? scalar_conjugate(e->transfer->beta) : e->transfer->beta;
    if (copy->direction == LANE_UP)
        piece_pack(&e->block, own, data, ld, PAST_CACHE);
    else
        piece_unpack(&e->block, own, (piece_source){data, 1, ld}, (blend){ONE, beta}, PAST_CACHE);
}

/* A leader's own thread first feeds the device, which takes as long as all threads need for a chunk. */
static void copy_parts(void *context, bool is_calling_thread)
{
    share_copy *copy = context;
    if (is_calling_thread && is_leader(copy->pipeline)) {
        advance_device(copy->pipeline);
        copy->pipeline->fed_while_copying = true;
    }
    for (int64_t part; (part = atomic_fetch_add(&copy->next_part, 1)) < copy->parts;)
        copy_part(copy, part);
}

static void copy_share(pipeline *p, lane_id direction, const errand *e, char *data)
{
    if (!e->own.bytes || p->gate.state == GATE_SHUT)
        return;
    int threads = p->teams->threads;
    share_copy copy = {p, e, direction, data, threads > 1 ? divided_up(e->own.bytes, BYTES_PER_PART) : 1};
    if (copy.parts > 1)
        threads_run(threads, copy_parts, &copy);
    else
        copy_part(&copy, 0);
}

/* Posts the messages between the slot and the outsiders that this rank relays for. Sends are synchronous
 * throughout, so that no rank can run ahead and fill another's memory with unexpected messages. */
static void start_relaying(pipeline *p, lane_id direction, const errand *e, char *slot)
{
    const teams *teams = p->teams;
    int count = 0;
    for (int rank = teams->position; e->is_carried && rank < p->grid->size;
         rank += team_size(teams, teams->mine)) {
        if (teams->team_of[rank] == teams->mine)
            continue;
        share s = share_of_rank(p, &e->block, rank);
        if (!s.bytes || (direction == LANE_UP && !s.is_first_copy))
            continue;
        p->ring->relayed_bytes.value += s.bytes;
        if (direction == LANE_DOWN)
            MPI_MUST(MPI_Issend, slot + s.offset, (int)s.bytes, MPI_BYTE, rank, TAG_DOWNLOAD, p->grid->comm,
                     &p->relayed[direction][count++]);
        else
            MPI_MUST(MPI_Irecv, slot + s.offset, (int)s.bytes, MPI_BYTE, rank, TAG_UPLOAD, p->grid->comm,
                     &p->relayed[direction][count++]);
    }
    p->relayed_count[direction] = count;
    p->lanes[teams->mine][direction].in_flight = true;
}

static bool fill_slot(pipeline *p, lane *l, const errand *e)
{
    if (!l->in_flight) {
        char *slot = ring_slot(p, LANE_UP, l->chunks);
        start_relaying(p, LANE_UP, e, slot);
        if (e->own.is_first_copy && !is_direct(p, LANE_UP, e->transfer, &e->chunk))
            copy_share(p, LANE_UP, e, slot + e->own.offset);
    }
    if (!all_complete(p->relayed_count[LANE_UP], p->relayed[LANE_UP]))
        return false;
    p->leader.on_the_way[LANE_UP][l->chunks % CHUNKS_ON_THE_WAY] = e->chunk;
    p->ring->filled[l->chunks % RING_SLOTS].value++;
    return finish_errand(l, e);
}

/* A share is a rectangle of the user's array, so MPI sends it from there and needs no buffer of ours. */
static bool send_share(pipeline *p, int team, lane *l, const errand *e)
{
    if (!e->own.bytes || !e->own.is_first_copy)
        return finish_errand(l, e);
    if (!l->in_flight) {
        int64_t size = element_size(e->block.type);
        MPI_Datatype columns;
        MPI_MUST(MPI_Type_create_hvector, (int)e->own.cols.length, (int)(e->own.rows.length * size),
                 (MPI_Aint)(e->block.ld * size), MPI_BYTE, &columns);
        MPI_MUST(MPI_Type_commit, &columns);
        MPI_MUST(MPI_Issend, local_element(&e->block, e->own.rows.start, e->own.cols.start), 1, columns,
                 team_relay(p->teams, team, p->grid->rank), TAG_UPLOAD, p->grid->comm, &l->request);
        MPI_MUST(MPI_Type_free, &columns);
        l->in_flight = true;
    }
    return all_complete(1, &l->request) && finish_errand(l, e);
}

bool advance_uploads(pipeline *p, int team)
{
    lane *l = &p->lanes[team][LANE_UP];
    bool is_mine = team == p->teams->mine;
    errand e;
    if ((is_mine && l->chunks >= p->ring->uploaded.value + RING_SLOTS) || !next_errand(p, team, LANE_UP, &e))
        return false;
    return is_mine ? fill_slot(p, l, &e) : send_share(p, team, l, &e);
}

static bool empty_slot(pipeline *p, lane *l, const errand *e)
{
    if (!l->in_flight) {
        char *slot = ring_slot(p, LANE_DOWN, l->chunks);
        start_relaying(p, LANE_DOWN, e, slot);
        if (!is_direct(p, LANE_DOWN, e->transfer, &e->chunk))
            copy_share(p, LANE_DOWN, e, slot + e->own.offset);
    }
    if (!all_complete(p->relayed_count[LANE_DOWN], p->relayed[LANE_DOWN]))
        return false;
    p->ring->emptied[l->chunks % RING_SLOTS].value++;
    return finish_errand(l, e);
}

/* Receives only what has already been sent, and one message at a time, so one inbox serves all teams. It must
 * not wait for the sender, who may be a leader that is waiting for this one. */
static bool receive_share(pipeline *p, int team, lane *l, const errand *e)
{
    if (!e->own.bytes)
        return finish_errand(l, e);
    if (!p->inbox_is_taken) {
        int arrived;
        MPI_Message message;
        MPI_MUST(MPI_Improbe, team_relay(p->teams, team, p->grid->rank), TAG_DOWNLOAD, p->grid->comm,
                 &arrived, &message, MPI_STATUS_IGNORE);
        if (arrived)
            MPI_MUST(MPI_Imrecv, p->inbox, (int)e->own.bytes, MPI_BYTE, &message, &l->request);
        l->in_flight = p->inbox_is_taken = arrived;
    }
    if (!l->in_flight || !all_complete(1, &l->request))
        return false;
    copy_share(p, LANE_DOWN, e, p->inbox);
    p->inbox_is_taken = false;
    return finish_errand(l, e);
}

bool advance_downloads(pipeline *p, int team)
{
    lane *l = &p->lanes[team][LANE_DOWN];
    bool is_mine = team == p->teams->mine;
    errand e;
    if (p->gate.state < GATE_OPEN || (is_mine && l->chunks >= p->ring->landed.value) ||
        !next_errand(p, team, LANE_DOWN, &e))
        return false;
    return is_mine ? empty_slot(p, l, &e) : receive_share(p, team, l, &e);
}
