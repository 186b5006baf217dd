/* What a leader does besides: it feeds the device's queues for copying, arranging and gathering. Chunk n of a
 * direction is task n of both of that direction's queues. */
#include "staging/staging.h"

static queued_chunk *chunk_number(staging *s, lane_id direction, int64_t n)
{
    return &s->lanes[direction].queued[n % COUNT_OF(s->lanes->queued)];
}

static char *slot_of(const staging *s, lane_id direction, int64_t n)
{
    return s->slots + (direction * (int64_t)RING_SLOTS + n % RING_SLOTS) * s->slot_bytes;
}

static rectangle_copy *copy_list(const staging *s, queue_id queue, int64_t n)
{
    return s->copies + (queue * (int64_t)RING_SLOTS + n % RING_SLOTS) * s->grid->teams->largest;
}

/* Between a direct chunk's shares and a slot. Returns how many there are. The grid is one team. */
static int list_direct_copies(const staging *s, const view *block, char *slot, bool is_to_slot,
                              rectangle_copy *copies)
{
    int count = 0;
    for (int position = 0; position < s->grid->size; position++) {
        share x = share_of_rank(s->grid, block, s->grid->teams->members[position]);
        if (x.bytes && (x.is_first_copy || !is_to_slot))
            copies[count++] = direct_copy(&s->direct, block, position, x, slot, is_to_slot);
    }
    return count;
}

/* A direct download writes the user's memory, so it waits for the vote. */
static bool submit_copy(staging *s, lane_id direction, int64_t n)
{
    const queued_chunk *c = chunk_number(s, direction, n);
    const transfer *t = &transfer_at(s, direction, c->transfer)->own;
    view block = chunk_of(&t->host, &c->chunk);
    bool is_up = direction == LANE_UP, bypasses_ring = is_direct(&s->direct, is_up, &block, t->beta);
    if (!is_up && bypasses_ring && s->vote.state < VOTE_PASSED) {
        s->has_first_result = true;
        return false;
    }
    queue_id queue = is_up ? QUEUE_COPY_IN : QUEUE_COPY_OUT;
    char *slot = slot_of(s, direction, n), *in_ring = ring_slot(s, direction, n);
    rectangle_copy *copies = copy_list(s, queue, n);
    *copies = contiguous_copy(is_up ? slot : in_ring, is_up ? in_ring : slot, chunk_bytes_of(&block));
    s->bus_bytes += s->direct.on_device >> block.operand & 1 ? 0 : chunk_bytes_of(&block);
    return runtime_submit(
        s->runtime, queue,
        &(task){TASK_COPY, .copies = copies,
                .copy_count = bypasses_ring ? list_direct_copies(s, &block, slot, is_up, copies) : 1});
}

task transform_of_chunk(lane_id direction, const transfer *t, const chunk *c, char *data)
{
    view block = chunk_of(&t->host, c), tile = chunk_of(&t->tile, c), packed = chunk_packed(&block, data);
    return direction == LANE_UP
               ? (task){TASK_TRANSFORM, ONE, .a = packed, .c = tile}
               : (task){TASK_TRANSFORM, ONE, .a = view_shaped_like(tile, block), .c = packed};
}

static bool submit_transform(staging *s, lane_id direction, int64_t n)
{
    const queued_chunk *c = chunk_number(s, direction, n);
    const transfer *t = &transfer_at(s, direction, c->transfer)->own;
    view block = chunk_of(&t->host, &c->chunk);
    task work = transform_of_chunk(direction, t, &c->chunk, slot_of(s, direction, n));
    if (direction == LANE_DOWN && is_direct(&s->direct, false, &block, t->beta) &&
        !is_overwritten(&block, t->beta)) {
        rectangle_copy *old = copy_list(s, QUEUE_GATHER, n);
        work.copy_count = list_direct_copies(s, &block, work.c.data, true, old);
        work.copies = old;
        work.beta = t->beta;
    }
    return runtime_submit(s->runtime, direction == LANE_UP ? QUEUE_ARRANGE : QUEUE_GATHER, &work);
}

/* Whether all members have dealt with chunk n. */
static bool all_ticked(const staging *s, const ring_counter counters[RING_SLOTS], int64_t n)
{
    const teams *teams = s->grid->teams;
    return n < 0 || counters[n % RING_SLOTS].value ==
                        (n / RING_SLOTS + 1) * team_size(teams, teams->mine) * (teams->count > 1 ? 2 : 1);
}

static bool is_allowed(const staging *s, lane_id direction, int64_t transfer)
{
    return schedule_allows(&s->runtime->schedule, direction, transfer_at(s, direction, transfer)->number);
}

static void enqueue(staging *s, lane_id direction, chunk next)
{
    cursor *at = &s->lanes[direction].device_at;
    *chunk_number(s, direction, at->chunks++) = (queued_chunk){next, at->transfer};
    at->round++;
}

static bool copy_in(staging *s)
{
    cursor *at = &s->lanes[LANE_UP].device_at;
    int64_t n = at->chunks;
    chunk next;
    if (!find_own_chunk(s, LANE_UP, at, &next) || n >= s->runtime->finished[QUEUE_ARRANGE] + RING_SLOTS ||
        !all_ticked(s, s->ring->filled, n))
        return false;
    enqueue(s, LANE_UP, next);
    return submit_copy(s, LANE_UP, n);
}

static bool arrange(staging *s)
{
    int64_t n = s->runtime->submitted[QUEUE_ARRANGE];
    return n < s->runtime->finished[QUEUE_COPY_IN] &&
           is_allowed(s, LANE_UP, chunk_number(s, LANE_UP, n)->transfer) && submit_transform(s, LANE_UP, n);
}

static bool gather(staging *s)
{
    cursor *at = &s->lanes[LANE_DOWN].device_at;
    int64_t n = at->chunks;
    chunk next;
    if (!find_own_chunk(s, LANE_DOWN, at, &next) || n >= s->runtime->finished[QUEUE_COPY_OUT] + RING_SLOTS ||
        !is_allowed(s, LANE_DOWN, at->transfer))
        return false;
    enqueue(s, LANE_DOWN, next);
    return submit_transform(s, LANE_DOWN, n);
}

static bool copy_out(staging *s)
{
    int64_t n = s->runtime->submitted[QUEUE_COPY_OUT];
    return n < s->runtime->finished[QUEUE_GATHER] && all_ticked(s, s->ring->emptied, n - s->ring_slots) &&
           submit_copy(s, LANE_DOWN, n);
}

/* The ring's counters are stored only when they change, since all members poll them. */
static bool collect(staging *s)
{
    runtime *r = s->runtime;
    int64_t before[QUEUE_COUNT];
    memcpy(before, r->finished, sizeof before);
    if (!runtime_collect(r))
        return false;
    if (r->finished[QUEUE_COPY_IN] > before[QUEUE_COPY_IN])
        s->ring->uploaded.value = r->finished[QUEUE_COPY_IN];
    if (r->finished[QUEUE_COPY_OUT] > before[QUEUE_COPY_OUT]) {
        s->ring->landed.value = r->finished[QUEUE_COPY_OUT];
        s->has_first_result = true;
    }
    for (lane_id direction = LANE_UP; direction <= LANE_DOWN; direction++) {
        queue_id queue = direction == LANE_UP ? QUEUE_ARRANGE : QUEUE_GATHER;
        for (int64_t n = before[queue]; n < r->finished[queue]; n++)
            r->schedule.done[direction] += chunk_number(s, direction, n)->chunk.is_last;
    }
    return true;
}

bool advance_device(staging *s)
{
    bool moved = collect(s);
    while (copy_in(s) || copy_out(s) || arrange(s) || runtime_launch(s->runtime) || gather(s))
        moved = true;
    return moved;
}
