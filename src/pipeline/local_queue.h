/* A rank's own use of its device, one task after the other, for work that stays where its data lies. */
#ifndef SCALIFT_LOCAL_QUEUE_H
#define SCALIFT_LOCAL_QUEUE_H

#include "pipeline/pipeline.h"
#include "runtime/device_context.h"

typedef enum {
    QUEUE_WAITS,     /* for each task, on a device context of the process */
    QUEUE_ON_STREAM, /* of terms->asynchronous, without waiting; all operands are on the device */
    QUEUE_ON_HOST    /* for element-wise tasks on host arrays, which do not repay a device */
} queue_mode;

/* After a fault, all these functions do nothing, and the views that they give have no data. */
struct local_queue {
    const teams *teams;
    const call_terms *terms;
    fault *fault;
    queue_mode mode;
    const backend *backend;
    device *device; /* once the thread has entered it */
    device_context *context;
    char *buffers[MAX_SCRATCH_BUFFERS];
    int used_buffers;
    int64_t used_bytes;
    bool has_written; /* to the program's arrays. Whoever runs the tasks sets this */
    traffic moved;
};

/* The calling thread is on the team's device from the first use until the local queue is closed. */
local_queue local_queue_open(const teams *teams, const call_terms *terms, queue_mode mode, fault *fault);
void local_queue_close(local_queue *w);

/* Scratch, stored in the same orientation as `like`. */
view local_queue_tile(local_queue *w, view like, int64_t rows, int64_t cols);

/* Once for each queue: large scratch, which is the caller's workspace if there is one. Without data, and
 * without a fault, where not even the least can be had. */
buffer local_queue_workspace(local_queue *w, int64_t least, int64_t wanted);

/* An undivided `part` itself if it lies on the device, and else a tile for it, which gets its elements unless
 * it is to be replaced. */
view local_queue_take(local_queue *w, view part, usage usage);

/* For undivided views that are stored alike, in any memory. Does nothing if they are the same. */
void local_queue_copy(local_queue *w, view from, view to);

/* Skips a task whose output is empty. Says whether it has started the task. */
bool local_queue_run(local_queue *w, task work);

/* Whether the thread is on w->device, for the back end's other operations. */
bool local_queue_enter(local_queue *w);

/* For an algorithm that works in place. Its tasks go to a queue on a stream, and closing the queue closes it.
 */
pipeline pipeline_on_stream(const grid *grid, call_terms *terms, const pipeline_request *request,
                            local_queue *w);

/* Readies a device for work on streams. */
bool stream_device_open(stream_device *s, int64_t backend, device_id id, fault *fault);
void stream_device_close(stream_device *s);

#endif
