/* Recording operations, and finding what each must wait for. */
#include "mover/pipeline_state.h"

#include <assert.h>
#include <sched.h>

/* Keeps columns aligned for cuBLAS's widest loads, and every tile on a 256-byte boundary. */
enum { TILE_GRAIN = 8 };

int64_t tile_bytes(element_type type, int64_t rows, int64_t cols)
{
    return rounded_up(rows, TILE_GRAIN) * rounded_up(cols, TILE_GRAIN) * element_size(type);
}

int64_t pipeline_room(const pipeline *p)
{
    return p->room;
}

view pipeline_tile(pipeline *p, view like, int64_t rows, int64_t cols)
{
    char *data = p->leader.station ? p->leader.memory.arena.data + p->capacity - p->room : NULL;
    p->room -= tile_bytes(like.type, rows, cols);
    assert(p->room >= 0);
    int64_t height = like.transposed ? cols : rows, width = like.transposed ? rows : cols;
    view tile = view_dense(like.type, IN_DEVICE, data, height, width, rounded_up(height, TILE_GRAIN));
    tile.array = --p->next_array; /* negative, unlike the arrays of the caller */
    tile.transposed = like.transposed;
    tile.conjugated = like.conjugated;
    return tile;
}

int64_t column_bytes(int64_t bytes)
{
    return tile_bytes(TYPE_I, divided_up(bytes, sizeof(int) * TILE_GRAIN), TILE_GRAIN);
}

view pipeline_column(pipeline *p, int64_t bytes)
{
    int64_t length = divided_up(bytes, sizeof(int));
    view tile = pipeline_tile(p, (view){.type = TYPE_I}, divided_up(length, TILE_GRAIN), TILE_GRAIN);
    view column = view_dense(TYPE_I, IN_DEVICE, tile.data, length, 1, length);
    column.array = tile.array;
    return column;
}

view pipeline_replicated(pipeline *p, int *values, int64_t count)
{
    view column = view_dense(TYPE_I, IN_HOST, values, count, 1, count);
    column.array = --p->next_array;
    return column;
}

void pipeline_release(pipeline *p, int64_t room)
{
    pipeline_fence(p);
    p->room = room;
}

void advance_or_yield(pipeline *p)
{
    bool moved = advance_gate(p);
    /* Ranks start with different teams, so that they do not all send to one at a time. */
    for (int i = 0; i < p->teams->count; i++) {
        int team = (p->grid->rank + i) % p->teams->count;
        moved |= advance_uploads(p, team);
        moved |= advance_downloads(p, team);
    }
    if (is_leader(p) && !(p->fed_while_copying && moved))
        moved |= advance_device(p);
    p->fed_while_copying = false;
    if (moved)
        return;
    /* The program may have messages under way that another rank needs before it can join in. */
    int unused;
    MPI_MUST(MPI_Iprobe, MPI_ANY_SOURCE, TAG_NEVER_SENT, p->grid->comm, &unused, MPI_STATUS_IGNORE);
    sched_yield();
}

static bool leads(const pipeline *p, int team)
{
    return is_leader(p) && team == p->teams->mine;
}

static int64_t unfinished_transfers(const pipeline *p, int team, lane_id direction)
{
    const lane *l = &p->lanes[team][direction];
    return l->recorded -
           (leads(p, team) ? smaller(l->at.transfer, p->leader.done[direction]) : l->at.transfer);
}

static int64_t unfinished_steps(const pipeline *p)
{
    return p->leader.recorded_steps - p->leader.done[LANE_COMPUTE];
}

static void record_held_uploads(pipeline *p);

void pipeline_fence(pipeline *p)
{
    record_held_uploads(p);
    finish_held_transfers(p);
    await_gate(p);
    for (int team = 0; team < p->teams->count; team++)
        while (unfinished_transfers(p, team, LANE_UP) || unfinished_transfers(p, team, LANE_DOWN))
            advance_or_yield(p);
    while (unfinished_steps(p))
        advance_or_yield(p);
}

static bool task_reads(const task *work, const view *v)
{
    return views_overlap(&work->a, v) || views_overlap(&work->b, v);
}

bool is_in_the_way(lane_id direction, const transfer *earlier, const task *next)
{
    return views_overlap(&earlier->tile, &next->c) ||
           (direction == LANE_UP && task_reads(next, &earlier->tile));
}

/* One past the last unfinished transfer of the leader's lane that is. */
static int64_t last_transfer_in_the_way(const pipeline *p, lane_id direction, const task *next)
{
    const lane *l = &p->lanes[p->teams->mine][direction];
    int64_t count = l->recorded;
    while (count > p->leader.done[direction] && !is_in_the_way(direction, transfer_at(p, l, count - 1), next))
        count--;
    return count;
}

static int64_t last_step_in_the_way(const pipeline *p, const task *next)
{
    int64_t count = p->leader.recorded_steps;
    for (; count > p->leader.done[LANE_COMPUTE]; count--) {
        const task *earlier = &p->leader.steps[(count - 1) % p->window].work;
        if (views_overlap(&earlier->c, &next->c) || task_reads(earlier, &next->c) ||
            task_reads(next, &earlier->c))
            break;
    }
    return count;
}

prerequisites prerequisites_of(const pipeline *p, lane_id own, const task *next)
{
    return (prerequisites){{[LANE_UP] = own == LANE_UP ? 0 : last_transfer_in_the_way(p, LANE_UP, next),
                            [LANE_DOWN] = own == LANE_DOWN ? 0 : last_transfer_in_the_way(p, LANE_DOWN, next),
                            [LANE_COMPUTE] = own == LANE_COMPUTE ? 0 : last_step_in_the_way(p, next)}};
}

static int64_t last_host_overlap(const pipeline *p, const lane *l, int64_t finished, const view *host)
{
    int64_t count = l->recorded;
    while (count > finished && !views_overlap(&transfer_at(p, l, count - 1)->host, host))
        count--;
    return count;
}

/* Returns a transfer of just the stored rows and columns, as they lie on the host. */
static transfer transfer_of(view host, view tile, scalar beta)
{
    if (host.transposed) {
        host = view_transposed(host);
        tile = view_transposed(tile);
    }
    range rows = view_stored_rows(host), cols = view_stored_cols(host);
    return (transfer){
        .host = view_block(host, rows, cols), .tile = view_block(tile, rows, cols), .beta = beta};
}

/* Each share of a direct chunk is a copy of its own, which must be long to fill the bus. */
static int64_t chunk_bytes_for(const pipeline *p, lane_id direction, const transfer *t)
{
    chunk whole = {.rows = all_rows(t->host), .cols = all_cols(t->host)};
    return is_direct(p, direction, t, &whole) ? p->slot_bytes : p->chunk_bytes;
}

static void record_transfer(pipeline *p, lane_id direction, transfer next)
{
    int team = next.tile.team;
    task effect = task_of_transfer(direction, &next);
    make_way_for(p, team, &effect);
    if (p->has_courier && is_reached(p, &next.host)) {
        hold_far_transfer(p, direction, next);
        return;
    }
    next.chunk_bytes = chunk_bytes_for(p, direction, &next);
    next.host = through_mirrors(p->terms->arrays, next.host);
    while (unfinished_transfers(p, team, direction) == p->window)
        advance_or_yield(p);

    lane *l = &p->lanes[team][direction], *opposite = &p->lanes[team][!direction];
    next.after_opposite = last_host_overlap(p, opposite, opposite->at.transfer, &next.host);
    next.followed_team = l->followed_team;
    next.after_followed = l->after_followed;
    if (leads(p, team))
        next.on_device = prerequisites_of(p, direction, &effect);
    /* A direct upload still reads the user's array after this rank has handled it. */
    if (p->reached && leads(p, team) && direction == LANE_DOWN)
        next.on_device.count[LANE_UP] =
            larger(next.on_device.count[LANE_UP],
                   last_host_overlap(p, opposite, p->leader.done[LANE_UP], &next.host));
    *transfer_at(p, l, l->recorded++) = next;
    if (direction == LANE_DOWN)
        want_gate(p, team);
}

static bool hold_the_same(const lane *a, const lane *b)
{
    const view *x = &a->held_host, *y = &b->held_host;
    return b->holds_upload && views_coincide(x, y) && x->stored.low == y->stored.low &&
           x->stored.high == y->stored.high;
}

static void record_shared_upload(pipeline *p, int first_team)
{
    const lane *first = &p->lanes[first_team][LANE_UP];
    /* Scattered, so that short uploads do not all start on the same bus. */
    sharers all = {.first_turn = (int)((uint64_t)first->recorded * 0x9E3779B97F4A7C15U >> 40)};
    for (int team = first_team; team < p->teams->count && all.count < MAX_SHARERS; team++)
        if (hold_the_same(first, &p->lanes[team][LANE_UP]))
            all.teams[all.count++] = team;
    for (int i = 0; i < all.count; i++) {
        lane *l = &p->lanes[all.teams[i]][LANE_UP];
        transfer next = transfer_of(l->held_host, l->held_tile, ZERO);
        if (p->teams->transport.state == FABRIC_CONNECTED)
            next.sharers = all;
        else if (i)
            p->repeated_bytes += view_rows(next.host) * view_cols(next.host) * element_size(next.host.type);
        l->holds_upload = false;
        p->held_uploads--;
        record_transfer(p, LANE_UP, next);
    }
}

static void record_held_uploads(pipeline *p)
{
    for (int team = 0; p->held_uploads; team++)
        if (p->lanes[team][LANE_UP].holds_upload)
            record_shared_upload(p, team);
}

void pipeline_upload(pipeline *p, view host, view tile)
{
    lane *l = &p->lanes[tile.team][LANE_UP];
    if (view_is_empty(host))
        return;
    if (p->teams->transport.state == FABRIC_UNUSED || p->has_courier) {
        record_transfer(p, LANE_UP, transfer_of(host, tile, ZERO));
        return;
    }
    if (l->holds_upload)
        record_held_uploads(p);
    l->held_host = host;
    l->held_tile = tile;
    l->holds_upload = true;
    p->held_uploads++;
}

void pipeline_download(pipeline *p, view tile, scalar beta, view host)
{
    record_held_uploads(p);
    if (!view_is_empty(host))
        record_transfer(p, LANE_DOWN, transfer_of(host, tile, beta));
}

void pipeline_run(pipeline *p, task work)
{
    record_held_uploads(p);
    make_way_for(p, work.c.team, &work);
    if (!leads(p, work.c.team) || !view_rows(work.c) || !view_cols(work.c))
        return;
    while (unfinished_steps(p) == p->window)
        advance_or_yield(p);
    work.workspace = p->leader.memory.workspace;
    compute_step step = {work, prerequisites_of(p, LANE_COMPUTE, &work)};
    p->leader.steps[p->leader.recorded_steps++ % p->window] = step;
}

void pipeline_follow(pipeline *p, int team, int earlier_team)
{
    lane *l = &p->lanes[team][LANE_DOWN];
    l->followed_team = earlier_team;
    l->after_followed = p->lanes[earlier_team][LANE_DOWN].recorded;
}
