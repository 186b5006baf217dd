/* Where the matrix of LU or QR goes: to the first device, to all of them under cuSOLVERMp,
 * or through them in passes. */
#ifndef SCALIFT_PLACEMENT_H
#define SCALIFT_PLACEMENT_H

#include "call/call.h"

/* For an algorithm that must fit that device whole, and has an alternative. */
static inline pipeline_request on_first_device(algorithm *run, void *problem)
{
    return (pipeline_request){run, problem, NEEDS_ALL_ROOM, .busy_teams = 1, .has_alternative = true};
}

typedef enum { SERVED, NOT_SERVED, TRY_ANOTHER } attempt;

/* As call_run, for a request that has an alternative. */
attempt try_request(call *c, pipeline_request request);

typedef struct {
    void *problem;
    algorithm *on_first_device;
    algorithm *otherwise; /* with cuSOLVERMp if the pipeline has that, and else in passes */
    task_kind kind;       /* of cuSOLVERMp's solver */
    view a;
    bool passes_first_team_only;
} driver;

/* As call_run, with the best placement for which there is room. */
bool call_run_driver(call *c, const driver *x);

#endif
