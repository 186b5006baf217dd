/* What the files of a pipeline share, and algorithms do not see. */
#ifndef SCALIFT_PIPELINE_STATE_H
#define SCALIFT_PIPELINE_STATE_H

#include "comm/comm.h"
#include "pipeline/trial.h"
#include "staging/staging.h"

/* Moves everything on, or yields the processor. */
void pipeline_advance(pipeline *p);

/* Before the host touches what the device has worked on. It waits only where the tasks have gone to a stream.
 */
static inline void pipeline_catch_up(const pipeline *p)
{
    if (p->runtime)
        runtime_catch_up(p->runtime);
}

/* For a leader. Until the lane has at most so many unfinished operations. */
void pipeline_await_lane(pipeline *p, lane_id lane, int64_t unfinished);

/* For a leader. The group has its link. */
void record_collective(pipeline *p, const collective *c, team_group group, region touched);

/* For arrays in device memory, where there are several teams. Returns when this rank has done its part. */
void transfer_between_devices(pipeline *p, lane_id direction, const transfers *all);

#endif
