/* What every rank does for a transfer: it moves its own share of each chunk. Within its team that is a copy
 * to or from the ring. For another team it is a message, which a member there relays. */
#include "mover/pipeline_state.h"

#include "mover/piece.h"

/* The next chunk of a lane, with this rank's share of it. */
typedef struct {
    const transfer *transfer;
    chunk chunk;
    view block;
    share own;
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
    next->chunk = chunk_at(&t->host, l->at, p->chunk_bytes);
    next->block = chunk_of(&t->host, &next->chunk);
    next->own = chunk_share(&next->block, t->host.rows.coordinate, t->host.cols.coordinate);
    return true;
}

static bool finish_errand(lane *l, const errand *done)
{
    l->at = done->chunk.next;
    l->chunks++;
    l->in_flight = false;
    return true;
}

static piece piece_of(const share *s)
{
    return (piece){single_run(&s->rows), single_run(&s->cols)};
}

/* Posts the messages between the slot and the outsiders that this rank relays for. Sends are synchronous
 * throughout, so that no rank can run ahead and fill another's memory with unexpected messages. */
static void start_relaying(pipeline *p, lane_id direction, const view *block, char *slot)
{
    const teams *teams = p->teams;
    int count = 0;
    for (int rank = teams->position; rank < p->grid->size; rank += team_size(teams, teams->mine)) {
        if (teams->team_of[rank] == teams->mine)
            continue;
        share s = chunk_share(block, rank / p->grid->cols, rank % p->grid->cols);
        if (s.bytes && direction == LANE_DOWN)
            MPI_MUST(MPI_Issend, slot + s.offset, (int)s.bytes, MPI_BYTE, rank, TAG_DOWNLOAD, p->grid->comm,
                     &p->relayed[direction][count++]);
        else if (s.bytes && s.is_first_copy)
            MPI_MUST(MPI_Irecv, slot + s.offset, (int)s.bytes, MPI_BYTE, rank, TAG_UPLOAD, p->grid->comm,
                     &p->relayed[direction][count++]);
    }
    p->relayed_count[direction] = count;
    p->lanes[teams->mine][direction].in_flight = true;
}

static bool all_complete(int count, MPI_Request *requests)
{
    int complete;
    MPI_MUST(MPI_Testall, count, requests, &complete, MPI_STATUSES_IGNORE);
    return complete;
}

static bool fill_slot(pipeline *p, lane *l, const errand *e)
{
    if (!l->in_flight) {
        char *slot = ring_slot(p, LANE_UP, l->chunks);
        start_relaying(p, LANE_UP, &e->block, slot);
        if (e->own.is_first_copy && p->gate.state != GATE_SHUT)
            piece_pack(&e->block, piece_of(&e->own), slot + e->own.offset, PAST_CACHE);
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
                 team_relay(p->teams, team, p->grid->rank), TAG_UPLOAD, p->grid->comm, &l->send);
        MPI_MUST(MPI_Type_free, &columns);
        l->in_flight = true;
    }
    return all_complete(1, &l->send) && finish_errand(l, e);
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

static void store_share(const pipeline *p, const errand *e, const char *data)
{
    if (p->gate.state == GATE_OPEN)
        piece_unpack(
            &e->block, piece_of(&e->own), (piece_source){data, 1, e->own.rows.length},
            (blend){.alpha = ONE,
                    .beta = e->block.conjugated ? scalar_conjugate(e->transfer->beta) : e->transfer->beta},
            PAST_CACHE);
}

static bool empty_slot(pipeline *p, lane *l, const errand *e)
{
    if (!l->in_flight) {
        char *slot = ring_slot(p, LANE_DOWN, l->chunks);
        start_relaying(p, LANE_DOWN, &e->block, slot);
        store_share(p, e, slot + e->own.offset);
    }
    if (!all_complete(p->relayed_count[LANE_DOWN], p->relayed[LANE_DOWN]))
        return false;
    p->ring->emptied[l->chunks % RING_SLOTS].value++;
    return finish_errand(l, e);
}

/* Receives only what has already been sent, so one inbox serves all teams. */
static bool receive_share(pipeline *p, int team, lane *l, const errand *e)
{
    if (e->own.bytes) {
        int arrived;
        MPI_Message message;
        MPI_MUST(MPI_Improbe, team_relay(p->teams, team, p->grid->rank), TAG_DOWNLOAD, p->grid->comm,
                 &arrived, &message, MPI_STATUS_IGNORE);
        if (!arrived)
            return false;
        MPI_MUST(MPI_Mrecv, p->inbox, (int)e->own.bytes, MPI_BYTE, &message, MPI_STATUS_IGNORE);
        store_share(p, e, p->inbox);
    }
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

/* The vote comes as late as it can: once the first result lies in the ring. Until it is over, any failure
 * still lets the call go to ScaLAPACK. */
bool advance_gate(pipeline *p)
{
    write_gate *gate = &p->gate;
    if (gate->state == GATE_WANTED) {
        if (is_leader(p) && p->teams->mine == gate->first_team && !p->leader.finished[QUEUE_COPY_OUT])
            return false;
        MPI_MUST(MPI_Ibarrier, p->grid->comm, &gate->request);
        gate->state = GATE_GATHERING;
    } else if (gate->state == GATE_GATHERING && all_complete(1, &gate->request)) {
        gate->any_failed = failed(p->fault);
        MPI_MUST(MPI_Iallreduce, MPI_IN_PLACE, &gate->any_failed, 1, MPI_INT, MPI_MAX, p->grid->comm,
                 &gate->request);
        gate->state = GATE_VOTING;
    } else if (gate->state == GATE_VOTING && all_complete(1, &gate->request)) {
        gate->state = gate->any_failed ? GATE_SHUT : GATE_OPEN;
    } else {
        return false;
    }
    return true;
}
