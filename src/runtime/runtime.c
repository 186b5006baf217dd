#include "runtime/runtime.h"

static task *task_at(runtime *r, lane_id lane, int64_t number)
{
    return &r->tasks[lane - LANE_COMPUTE][number % WINDOW];
}

void runtime_record(runtime *r, lane_id lane, const task *work)
{
    task *kept = task_at(r, lane, r->schedule.recorded[lane]);
    *kept = *work;
    give_workspace(kept, r->workspace);
    footprint touches = footprint_of_task(kept);
    schedule_record(&r->schedule, lane, &touches);
}

void runtime_catch_up(runtime *r)
{
    r->has_waited = true;
    if (r->is_on_stream)
        r->backend->stream->wait(r->device, r->fault);
}

static int64_t enqueue(runtime *r, queue_id queue, const task *work)
{
    if (!runtime_is_draining(r) && r->backend->stream->enqueue(r->device, work, r->fault) &&
        queue != QUEUE_COMPUTE && queue != QUEUE_PRIORITY)
        runtime_catch_up(r);
    return r->finished[queue] = ++r->submitted[queue];
}

int64_t runtime_submit(runtime *r, queue_id queue, const task *work)
{
    if (r->is_on_stream)
        return enqueue(r, queue, work);
    if (!runtime_is_draining(r))
        r->backend->submit(r->device, queue, work, r->fault);
    return ++r->submitted[queue];
}

static bool collect(runtime *r, queue_id queue)
{
    int64_t before = r->finished[queue];
    if (before == r->submitted[queue])
        return false;
    r->has_dropped_tasks |= runtime_is_draining(r);
    if (runtime_is_draining(r))
        r->finished[queue] = r->submitted[queue];
    else
        r->backend->collect(r->device, queue, &r->finished[queue], r->fault);
    return r->finished[queue] > before;
}

static bool submit_next(runtime *r, lane_id lane, queue_id queue)
{
    int64_t next = r->submitted[queue];
    return next < r->schedule.recorded[lane] && next < r->finished[queue] + QUEUE_DEPTH &&
           schedule_allows(&r->schedule, lane, next) && runtime_submit(r, queue, task_at(r, lane, next));
}

bool runtime_collect(runtime *r)
{
    bool moved = false;
    for (queue_id queue = 0; queue < QUEUE_COUNT; queue++)
        moved |= collect(r, queue);
    r->schedule.done[LANE_COMPUTE] = r->finished[QUEUE_COMPUTE];
    r->schedule.done[LANE_PRIORITY] = r->finished[QUEUE_PRIORITY];
    return moved;
}

bool runtime_launch(runtime *r)
{
    return submit_next(r, LANE_PRIORITY, QUEUE_PRIORITY) || submit_next(r, LANE_COMPUTE, QUEUE_COMPUTE);
}
