/* What a leader does besides: it feeds five of the device's queues.
 *
 *   ring --copy in--> staging --arrange--> tiles --compute--> tiles --gather--> staging --copy out--> ring
 *
 * Chunk n of a direction uses slot n mod RING_SLOTS of both the ring and the staging area, and is task n of
 * both of that direction's queues. */
#include "mover/pipeline_state.h"

void submit_task(pipeline *p, queue_id queue, task work)
{
    const station *s = p->leader.station;
    if (!is_draining(p))
        s->backend->submit(s->device, queue, &work, p->fault);
    p->leader.submitted[queue]++;
}

static bool collect(pipeline *p)
{
    leader_state *l = &p->leader;
    bool moved = false;
    for (queue_id queue = 0; queue < QUEUE_COUNT; queue++) {
        int64_t before = l->finished[queue];
        if (before == l->submitted[queue])
            continue;
        p->has_dropped_tasks |= is_draining(p);
        if (is_draining(p))
            l->finished[queue] = l->submitted[queue];
        else
            l->station->backend->collect(l->station->device, queue, &l->finished[queue], p->fault);
        if (l->finished[queue] == before)
            continue;
        moved = true;
        if (queue == QUEUE_COPY_IN)
            p->ring->uploaded.value = l->finished[queue];
        else if (queue == QUEUE_COPY_OUT)
            p->ring->landed.value = l->finished[queue];
        else if (queue == QUEUE_COMPUTE)
            l->done[LANE_COMPUTE] = l->finished[queue];
        else if (queue != QUEUE_COURIER) {
            lane_id direction = queue == QUEUE_ARRANGE ? LANE_UP : LANE_DOWN;
            l->done[direction] = chunk_number(p, direction, l->finished[queue] - 1)->next.transfer;
        }
    }
    return moved;
}

bool are_met(const pipeline *p, const prerequisites *needed)
{
    for (lane_id id = 0; id < LANE_COUNT; id++)
        if (p->leader.done[id] < needed->count[id])
            return false;
    return true;
}

static rectangle_copy *copy_list(const pipeline *p, queue_id queue, int64_t n)
{
    return p->leader.copies + (queue * (int64_t)RING_SLOTS + n % RING_SLOTS) * p->teams->largest;
}

static void count_bus_bytes(pipeline *p, const transfer *t, const chunk *c)
{
    if (!(p->reached_on_device >> t->host.operand & 1))
        p->leader.moved.bus_bytes += chunk_size(t, c);
}

/* A chunk that another team carries still takes its turn in the queue, with nothing to copy. */
static void submit_copy(pipeline *p, lane_id direction, int64_t n)
{
    const chunk *c = chunk_number(p, direction, n);
    const transfer *t = own_transfer(p, direction, c->transfer);
    bool is_up = direction == LANE_UP;
    queue_id queue = is_up ? QUEUE_COPY_IN : QUEUE_COPY_OUT;
    char *staged = staging_slot(p, direction, n), *in_ring = ring_slot(p, direction, n);
    rectangle_copy *copies = copy_list(p, queue, n);
    int count = carrier_of(t, c) == p->teams->mine;
    if (count)
        count_bus_bytes(p, t, c);
    if (is_direct(p, direction, t, c))
        count = list_direct_copies(p, t, c, staged, is_up, copies);
    else
        *copies = contiguous_copy(is_up ? staged : in_ring, is_up ? in_ring : staged, chunk_size(t, c));
    submit_task(p, queue,
                (task){is_up ? TASK_COPY_IN : TASK_COPY_OUT, .copies = copies, .copy_count = count});
}

task transform_of_chunk(lane_id direction, const transfer *t, const chunk *c, char *data)
{
    view block = chunk_of(&t->host, c), tile = chunk_of(&t->tile, c), packed = chunk_packed(&block, data);
    return direction == LANE_UP
               ? (task){TASK_TRANSFORM, ONE, .a = packed, .c = tile}
               : (task){TASK_TRANSFORM, ONE, .a = view_shaped_like(tile, block), .c = packed};
}

static void submit_transform(pipeline *p, lane_id direction, int64_t n)
{
    const chunk *c = chunk_number(p, direction, n);
    const transfer *t = own_transfer(p, direction, c->transfer);
    task work = transform_of_chunk(direction, t, c, staging_slot(p, direction, n));
    if (direction == LANE_DOWN && is_direct(p, direction, t, c) && !is_overwritten(t, c)) {
        rectangle_copy *old = copy_list(p, QUEUE_GATHER, n);
        work.copy_count = list_direct_copies(p, t, c, work.c.data, true, old);
        work.copies = old;
        work.beta = t->beta;
    }
    submit_task(p, direction == LANE_UP ? QUEUE_ARRANGE : QUEUE_GATHER, work);
}

/* Whether every member has ticked a slot's counter for `turns` chunks. */
static bool all_ticked(const pipeline *p, const ring_counter *counter, int64_t turns)
{
    return counter->value == turns * team_size(p->teams, p->teams->mine);
}

static bool copy_in(pipeline *p)
{
    int64_t n = p->leader.submitted[QUEUE_COPY_IN];
    if (n >= p->leader.finished[QUEUE_ARRANGE] + RING_SLOTS ||
        !all_ticked(p, &p->ring->filled[n % RING_SLOTS], n / RING_SLOTS + 1))
        return false;
    submit_copy(p, LANE_UP, n);
    return true;
}

static bool arrange(pipeline *p)
{
    int64_t n = p->leader.submitted[QUEUE_ARRANGE];
    if (n == p->leader.staged ||
        !are_met(p, &own_transfer(p, LANE_UP, chunk_number(p, LANE_UP, n)->transfer)->on_device))
        return false;
    submit_transform(p, LANE_UP, n);
    return true;
}

static bool compute(pipeline *p)
{
    int64_t n = p->leader.submitted[QUEUE_COMPUTE];
    const compute_step *step = &p->leader.steps[n % p->window];
    if (n == p->leader.recorded_steps || n >= p->leader.finished[QUEUE_COMPUTE] + QUEUE_DEPTH ||
        !are_met(p, &step->on_device))
        return false;
    submit_task(p, QUEUE_COMPUTE, step->work);
    return true;
}

static bool gather(pipeline *p)
{
    leader_state *l = &p->leader;
    int64_t n = l->submitted[QUEUE_GATHER];
    const transfer *t = own_transfer(p, LANE_DOWN, l->gather_at.transfer);
    if (l->gather_at.transfer == p->lanes[p->teams->mine][LANE_DOWN].recorded ||
        n >= l->finished[QUEUE_COPY_OUT] + RING_SLOTS || !are_met(p, &t->on_device))
        return false;
    chunk next = chunk_at(&t->host, l->gather_at, t->chunk_bytes);
    l->on_the_way[LANE_DOWN][n % CHUNKS_ON_THE_WAY] = next;
    l->gather_at = next.next;
    submit_transform(p, LANE_DOWN, n);
    return true;
}

static bool copy_out(pipeline *p)
{
    int64_t n = p->leader.submitted[QUEUE_COPY_OUT];
    if (n == p->leader.finished[QUEUE_GATHER] ||
        !all_ticked(p, &p->ring->emptied[n % RING_SLOTS], n / RING_SLOTS))
        return false;
    const chunk *c = chunk_number(p, LANE_DOWN, n);
    p->leader.awaits_gate =
        p->gate.state < GATE_OPEN && is_direct(p, LANE_DOWN, own_transfer(p, LANE_DOWN, c->transfer), c);
    if (p->leader.awaits_gate)
        return false;
    submit_copy(p, LANE_DOWN, n);
    return true;
}

bool advance_device(pipeline *p)
{
    bool moved = collect(p);
    while (copy_in(p) || copy_out(p) || advance_convoy(p) || advance_sharing(p) || arrange(p) || compute(p) ||
           gather(p))
        moved = true;
    return moved;
}
