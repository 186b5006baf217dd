/* An algorithm's device memory is counted by running it in a trial. That is a pipeline which moves nothing,
 * runs no task and sends no message, and whose stack only keeps count. It plays the first team, which holds
 * the most.
 *
 * A trial has no data. Every solver succeeds in it, every largest element is 1, and all that is fetched is 0.
 * Where data decide the way, an algorithm must therefore take each way that needs memory of its own. */
#ifndef SCALIFT_TRIAL_H
#define SCALIFT_TRIAL_H

#include "pipeline/pipeline.h"

/* Every call gets at least this much room. With it, gemm and trsm can stream operands of any size. */
#define LEAST_ROOM (192 * KIB)

static inline bool is_trial(const pipeline *p)
{
    return p->is_trial;
}

/* The bound for a loop from 0 whose first turn needs the most memory. A trial takes only that turn. */
static inline int64_t turns_below(const pipeline *p, int64_t bound)
{
    return is_trial(p) && bound > 1 ? 1 : bound;
}

/* For a step that `p` might take next. It has all the room that it wants. */
pipeline trial_of(const pipeline *p);

/* Whether `p` has room for the most that the trial has held at once. */
bool trial_fits(const pipeline *trial, const pipeline *p);

/* Takes the memory that goes with a size, such as the width of a strip. A larger size never takes less. */
typedef void allotment(pipeline *p, void *state, int64_t size);

/* The largest multiple of CUT that fits, up to `most` rounded up. The first gives 0 if none does, and the
 * second CUT. */
int64_t largest_fitting(const pipeline *p, allotment *take, void *state, int64_t most);
int64_t fitting_or_least(const pipeline *p, allotment *take, void *state, int64_t most);

/* What an algorithm needs of each device. */
typedef struct {
    int64_t least_bytes, wanted_bytes;
    solver_list solvers;
} counted_needs;

/* Local. The call's arguments must be valid. */
counted_needs count_needs(const grid *grid, call_terms *terms, const pipeline_request *request,
                          bool is_in_place);

/* For a solver's task in a trial. */
void trial_note_solver(pipeline *trial, const task *work);

#endif
