/* A rank's own use of its device, one task at a time, for work that stays where its data lies. */
#ifndef SCALIFT_WORKBENCH_H
#define SCALIFT_WORKBENCH_H

#include "mover/pipeline.h"
#include "mover/station.h"

/* After a fault, all these functions do nothing, and the views that they give have no data. */
typedef struct {
    station *station;
    const teams *teams;
    const call_terms *terms;
    fault *fault;
    int used_buffers;
    int64_t used_bytes;
    traffic moved;
} workbench;

/* The calling thread is on the team's device from the first use until the workbench is closed. */
workbench workbench_open(const teams *teams, const call_terms *terms, fault *fault);
void workbench_close(workbench *w);

/* Scratch, stored in the same orientation as `like`. */
view workbench_tile(workbench *w, view like, int64_t rows, int64_t cols);

/* An undivided `part` itself if it lies on the device, and else a tile for it, which gets its elements unless
 * it is to be replaced. */
view workbench_take(workbench *w, view part, usage usage);

/* For undivided views that are stored alike, in any memory. Does nothing if they are the same. */
void workbench_copy(workbench *w, view from, view to);

/* Returns when the task has finished. Skips one whose output is empty. */
void workbench_run(workbench *w, task work);

int workbench_list_algorithms(workbench *w, const task *work, matmul_choice *found, int capacity);

#endif
