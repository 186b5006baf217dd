#include "pipeline/solver_session.h"

#include "comm/transport.h"
#include "runtime/device_memory.h"
#include "support/clock.h"
#include "support/log.h"

#include <math.h>

/* After a leader has failed, the others return at their next exchange with it, or never. */
#define PATIENCE_SECONDS 60

const cusolvermp_operations *find_cusolvermp(int64_t which, fault *fault)
{
    const backend *loaded = backend_load(which, fault);
    if (loaded && !loaded->cusolvermp)
        fail(fault, STATUS_UNSUPPORTED, "Scalift was built without it");
    return loaded && loaded->cusolvermp && loaded->cusolvermp->load(fault) ? loaded->cusolvermp : NULL;
}

/* The engine's own connection comes first: it is tested, and gives up in time where NCCL does not work. */
static verdict open_on_leaders(solver_session *s, const grid *grid, const device_context *context,
                               fault *fault)
{
    const team_link *leaders = grid->teams->transport.links;
    transport_begin(grid, context, CONNECT_AT_ANY_SPEED);
    if (leaders->state != DEVICES_CONNECTED) {
        fail(fault, STATUS_DECLINED, "NCCL does not connect the GPUs");
        return (verdict){STATUS_DECLINED, 0};
    }
    if (context)
        s->solver =
            s->operations->open(context->device, leaders->comm, &s->problem, &s->workspace_bytes, fault);
    int64_t negated_bytes = -s->workspace_bytes;
    verdict outcome = grid_vote(grid, fault->status, &negated_bytes, 1);
    s->workspace_bytes = -negated_bytes;
    return outcome;
}

/* NVIDIA allows one handle for each GPU, and two grids can share GPUs. A grid takes all of its GPUs or none,
 * so that two cannot block each other. */
static verdict take_turn(solver_session *s, const grid *grid, fault *fault)
{
    const teams *teams = grid->teams;
    for (patience waited = {0};; wait_for_room(&waited, teams->key)) {
        if (s->operations) {
            s->turn = ledger_open(teams->device, OF_SOLVER);
            s->has_ledger = true;
            ledger_lock(&s->turn);
            if (!ledger_has_rivals(&s->turn, teams->key))
                ledger_hold(&s->turn, teams->key);
            ledger_unlock(&s->turn);
        }
        bool is_kept_out = s->operations && !s->turn.is_holding;
        if (is_kept_out && waited.has_run_out)
            fail(fault, STATUS_DEVICE_BUSY, "another grid is using it on this GPU");
        verdict outcome =
            grid_vote(grid, is_kept_out && !failed(fault) ? STATUS_ROOM_TAKEN : fault->status, NULL, 0);
        if (outcome.status != STATUS_ROOM_TAKEN)
            return outcome;
        solver_session_close(s);
    }
}

verdict solver_session_open(solver_session *s, const grid *grid, fault *fault)
{
    const teams *teams = grid->teams;
    s->operations = teams->position == 0 ? find_cusolvermp(teams->backend, fault) : NULL;
    verdict outcome = take_turn(s, grid, fault);
    device_context *context =
        s->operations && outcome.status == STATUS_OK
            ? device_context_lease_without_ring((device_wish){teams->backend, teams->device}, fault)
            : NULL;
    if (outcome.status == STATUS_OK)
        outcome = grid_vote(grid, fault->status, NULL, 0);
    if (outcome.status == STATUS_OK)
        outcome = open_on_leaders(s, grid, context, fault);
    if (outcome.status != STATUS_OK)
        solver_session_close(s);
    if (context)
        device_context_return(context, false, STATUS_OK);
    return outcome;
}

void solver_session_close(solver_session *s)
{
    if (s->operations && s->solver)
        s->operations->close(s->solver);
    if (s->has_ledger)
        ledger_close(&s->turn);
    s->solver = NULL;
    s->has_ledger = false;
}

void solver_session_run(const solver_session *s, const grid *grid, const char *routine,
                        const cusolvermp_operands *operands, fault *fault)
{
    bool has_failed = s->solver && !s->operations->run(s->solver, operands, fault);
    double deadline = has_failed ? clock_seconds() + PATIENCE_SECONDS : INFINITY;
    MPI_Request all_have_returned;
    MPI_MUST(MPI_Ibarrier, grid->comm, &all_have_returned);
    while (!all_complete(1, &all_have_returned)) {
        if (clock_seconds() > deadline) {
            log_line("error: %s failed on rank %d (%s), and other ranks have not left cuSOLVERMp in %d s. "
                     "SCALIFT_CUSOLVERMP=never avoids it. Ending the job.",
                     routine, world_rank(), fault->detail, PATIENCE_SECONDS);
            abort_job();
        }
        sched_yield();
    }
}
