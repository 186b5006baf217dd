/* One device during one call: its queues, and the tasks that wait for their turn in them. Nothing here
 * blocks, unless the tasks go to a stream of the program's. That stream keeps their order, so each counts as
 * finished once it is there. Only a task that touches host memory is then waited for.
 *
 * After a fault, or once the call is cancelled, tasks count as finished without running. The sequence then
 * drains, so that no other rank waits for ever. */
#ifndef SCALIFT_RUNTIME_H
#define SCALIFT_RUNTIME_H

#include "device/device.h"
#include "runtime/schedule.h"

typedef struct runtime {
    const backend *backend;
    device *device;
    workspace workspace;
    fault *fault;
    bool is_on_stream, has_waited;
    bool is_cancelled;
    bool has_dropped_tasks; /* that the device may still hold */
    int64_t submitted[QUEUE_COUNT], finished[QUEUE_COUNT];
    schedule schedule;
    task tasks[2][WINDOW]; /* of LANE_COMPUTE and LANE_PRIORITY */
} runtime;

static inline bool runtime_is_draining(const runtime *r)
{
    return failed(r->fault) || r->is_cancelled;
}

/* For LANE_COMPUTE or LANE_PRIORITY, which has room. */
void runtime_record(runtime *r, lane_id lane, const task *work);

/* For a task whose inputs are ready. Returns the count of finished tasks at which it is done. */
int64_t runtime_submit(runtime *r, queue_id queue, const task *work);

/* Waits until the tasks that count as finished really are. Only those on a stream may not be. */
void runtime_catch_up(runtime *r);

/* These say whether any task has finished, and whether another was ready. */
bool runtime_collect(runtime *r);
bool runtime_launch(runtime *r);

#endif
