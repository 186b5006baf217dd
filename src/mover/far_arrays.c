/* Transfers between tiles and arrays in device memory, where a grid has several teams. The leaders do all of
 * it.
 *
 * A transfer is held until something depends on it. By then every team usually has one, and they go together,
 * chunk by chunk, while the device works on what was recorded before. */
#include "mover/pipeline_state.h"

static party *party_of(const pipeline *p, int team)
{
    return &p->leader.courier.parties[team];
}

/* Part 0 holds this team's chunk. The others hold this team's shares of other teams' chunks. */
static char *part_at(const pipeline *p, int part)
{
    return staging_slot(p, LANE_UP, 0) + 2 * p->slot_bytes * RING_SLOTS + part * courier_part_bytes(p);
}

/* Of a replicated matrix, a team may hold a share several times. Gives the first member that does, or -1. */
static int first_holder(const pipeline *p, const view *block, int team, share wanted)
{
    for (int position = 0; position < team_size(p->teams, team); position++) {
        share s = share_of_member(p, block, team, position);
        if (s.bytes && s.offset == wanted.offset)
            return position;
    }
    return -1;
}

/* Whether this member's share travels between its team and the one whose chunk it is part of. */
static bool travels(const pipeline *p, int owner, int team, int position, share s, bool is_to_chunk)
{
    const view *block = &party_of(p, owner)->block;
    if (!s.bytes || !is_replicated(p, block))
        return s.bytes;
    return is_to_chunk && team != owner ? s.is_first_copy && first_holder(p, block, owner, s) < 0
                                        : first_holder(p, block, team, s) == position;
}

typedef struct {
    bool is_to_chunk;
    int copies, parcels; /* listed so far */
} leg;

/* For `team`'s shares of the chunk of `owner`, one of which is this leader's. */
static void list_shares(pipeline *p, leg *x, int owner, int team, char *part)
{
    courier *c = &p->leader.courier;
    const party *theirs = party_of(p, owner);
    bool are_mine = team == p->teams->mine;
    for (int position = 0; theirs->moves && position < team_size(p->teams, team); position++) {
        share s = share_of_member(p, &theirs->block, team, position);
        bool does_travel = travels(p, owner, team, position, s, x->is_to_chunk);
        if (are_mine && (x->is_to_chunk ? does_travel : s.bytes > 0))
            c->copies[x->copies++] = direct_copy(p, &theirs->block, position, s, part, x->is_to_chunk);
        if (does_travel && team != owner)
            c->parcels[x->parcels++] =
                (parcel){part + s.offset, s.bytes, are_mine ? owner : team, are_mine == x->is_to_chunk};
    }
}

/* Between the arrays and the chunks of the parties that move. */
static void move_shares(pipeline *p, bool is_to_chunk)
{
    int teams = p->teams->count, mine = p->teams->mine, reach = p->leader.courier.reach;
    const rectangle_copy *copies = p->leader.courier.copies;
    leg own = {is_to_chunk};
    list_shares(p, &own, mine, mine, part_at(p, 0));
    courier_copy(p, copies, own.copies);
    for (int nearest = 1; nearest < teams; nearest += reach) {
        leg x = {is_to_chunk};
        for (int distance = nearest; distance < smaller(nearest + reach, teams); distance++) {
            list_shares(p, &x, (mine + distance) % teams, mine, part_at(p, 1 + distance - nearest));
            list_shares(p, &x, mine, (mine + teams - distance) % teams, part_at(p, 0));
        }
        if (is_to_chunk)
            courier_copy(p, copies, x.copies);
        courier_exchange(p, x.parcels);
        if (!is_to_chunk)
            courier_copy(p, copies, x.copies);
    }
}

/* Returns whether any team has one left. A download that keeps some of the old chunk fetches that first. */
static bool take_next_chunks(pipeline *p, lane_id direction)
{
    bool has_any = false;
    for (party *x = party_of(p, 0); x < party_of(p, p->teams->count); x++) {
        const transfer *t = &x->held[direction];
        x->has_chunk = x->holds[direction];
        if (x->has_chunk) {
            x->chunk = chunk_at(&t->host, x->at, courier_part_bytes(p));
            x->block = chunk_of(&t->host, &x->chunk);
            x->holds[direction] = x->chunk.next.transfer == 0;
            x->at = x->holds[direction] ? x->chunk.next : (cursor){0};
        }
        x->moves = x->has_chunk && (direction == LANE_UP || !is_overwritten(t, &x->chunk));
        has_any |= x->has_chunk;
    }
    return has_any;
}

static void finish_held(pipeline *p, lane_id direction)
{
    courier *c = &p->leader.courier;
    party *own = party_of(p, p->teams->mine);
    const transfer *t = &own->held[direction];
    if (!c->holds_any[direction])
        return;
    c->holds_any[direction] = false;
    if (own->holds[direction])
        courier_await(p, task_of_transfer(direction, t));
    if (direction == LANE_DOWN) {
        want_gate(p, NO_TEAM);
        await_gate(p);
    }
    while (take_next_chunks(p, direction)) {
        move_shares(p, true);
        if (own->has_chunk) {
            task work = transform_of_chunk(direction, t, &own->chunk, part_at(p, 0));
            work.beta = t->beta;
            courier_run(p, work);
        }
        for (party *x = party_of(p, 0); x < party_of(p, p->teams->count); x++)
            x->moves = x->has_chunk;
        if (direction == LANE_DOWN)
            move_shares(p, false);
    }
}

void finish_held_transfers(pipeline *p)
{
    if (!p->leader.courier.parties)
        return;
    finish_held(p, LANE_UP);
    finish_held(p, LANE_DOWN);
}

void make_way_for(pipeline *p, int team, const task *next)
{
    for (lane_id direction = LANE_UP; p->leader.courier.parties && direction <= LANE_DOWN; direction++)
        if (party_of(p, team)->holds[direction] &&
            is_in_the_way(direction, &party_of(p, team)->held[direction], next))
            finish_held(p, direction);
}

/* Parts that locality has cut for different teams share no element, though their windows may overlap. */
static bool arrays_overlap(const view *a, const view *b)
{
    return views_overlap(a, b) && a->rows.group == b->rows.group && a->cols.group == b->cols.group;
}

void hold_far_transfer(pipeline *p, lane_id direction, transfer next)
{
    if (!is_leader(p)) {
        if (direction == LANE_DOWN)
            want_gate(p, NO_TEAM);
        return;
    }
    for (lane_id held = LANE_UP; held <= LANE_DOWN; held++)
        for (int team = 0; team < p->teams->count; team++) {
            const party *x = party_of(p, team);
            bool takes_its_place = held == direction && team == next.tile.team;
            bool either_writes = held == LANE_DOWN || direction == LANE_DOWN;
            if (x->holds[held] &&
                (takes_its_place || (either_writes && arrays_overlap(&x->held[held].host, &next.host))))
                finish_held(p, held);
        }
    party *x = party_of(p, next.tile.team);
    x->held[direction] = next;
    x->holds[direction] = p->leader.courier.holds_any[direction] = true;
}
