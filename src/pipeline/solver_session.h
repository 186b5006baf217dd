/* cuSOLVERMp during one call. It is opened before the call's pipeline, which must have room for
 * its workspace. */
#ifndef SCALIFT_SOLVER_SESSION_H
#define SCALIFT_SOLVER_SESSION_H

#include "grid/grid.h"
#include "runtime/ledger.h"

typedef struct {
    cusolvermp_problem problem;
    int64_t workspace_bytes; /* the most that any device needs */
    const cusolvermp_operations *operations;
    cusolvermp_solver *solver; /* only a leader has one */
    ledger turn;
    bool has_ledger;
} solver_session;

/* Local. NULL, with the reason, if the build or the machine has none. */
const cusolvermp_operations *find_cusolvermp(int64_t backend, fault *fault);

/* Collective, for session->problem. Connects the devices too. After a failure nothing is left open. */
verdict solver_session_open(solver_session *session, const grid *grid, fault *fault);

/* Collective, if it is open. */
void solver_session_close(solver_session *session);

/* Collective. Ends the job if some leader has failed, and left others waiting inside the solver. */
void solver_session_run(const solver_session *session, const grid *grid, const char *routine,
                        const cusolvermp_operands *operands, fault *fault);

#endif
