/* A rank's own use of its device, one task at a time, for work that stays where its data lies. */
#ifndef SCALIFT_LOCAL_QUEUE_H
#define SCALIFT_LOCAL_QUEUE_H

#include "pipeline/pipeline.h"
#include "staging/device_context.h"

/* After a fault, all these functions do nothing, and the views that they give have no data. */
typedef struct {
    device_context *context;
    const teams *teams;
    const call_terms *terms;
    fault *fault;
    int used_buffers;
    int64_t used_bytes;
    traffic moved;
} local_queue;

/* The calling thread is on the team's device from the first use until the local queue is closed. */
local_queue local_queue_open(const teams *teams, const call_terms *terms, fault *fault);
void local_queue_close(local_queue *w);

/* Scratch, stored in the same orientation as `like`. */
view local_queue_tile(local_queue *w, view like, int64_t rows, int64_t cols);

/* An undivided `part` itself if it lies on the device, and else a tile for it, which gets its elements unless
 * it is to be replaced. */
view local_queue_take(local_queue *w, view part, usage usage);

/* For undivided views that are stored alike, in any memory. Does nothing if they are the same. */
void local_queue_copy(local_queue *w, view from, view to);

/* Returns when the task has finished. Skips one whose output is empty. */
void local_queue_run(local_queue *w, task work);

int local_queue_list_algorithms(local_queue *w, const task *work, matmul_choice *found, int capacity);

#endif
