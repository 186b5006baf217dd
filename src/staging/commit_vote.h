/* The vote before the first write to the user's memory. It comes as late as it can: once the first result is
 * ready to be stored. Until it is over, any failure still lets the call go to ScaLAPACK. */
#ifndef SCALIFT_COMMIT_VOTE_H
#define SCALIFT_COMMIT_VOTE_H

#include "grid/grid.h"

typedef struct {
    enum { VOTE_IDLE, VOTE_WANTED, VOTE_GATHERING, VOTE_COUNTING, VOTE_PASSED, VOTE_FAILED } state;
    int first_team; /* whose first result it waits for */
    int any_failed;
    mpi_handle request;
} commit_vote;

static inline void commit_vote_want(commit_vote *vote, int first_team)
{
    if (vote->state == VOTE_IDLE)
        *vote = (commit_vote){VOTE_WANTED, first_team};
}

static inline bool commit_vote_is_pending(const commit_vote *vote)
{
    return vote->state != VOTE_IDLE && vote->state < VOTE_PASSED;
}

bool commit_vote_advance(commit_vote *vote, const grid *grid, bool is_ready, const fault *fault);

#endif
