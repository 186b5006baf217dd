#include "shim/call.h"

#include "grid/teams.h"
#include "support/log.h"
#include "support/settings.h"

#include <string.h>

/* The outermost call that ScaLAPACK is serving, though it would have gained from a device that had started.
 */
static _Thread_local struct {
    const routine *routine;
    double saving, since;
} forgone;

bool call_start(call *c, routine *routine, int context)
{
    *c = (call){.routine = routine,
                .context = context,
                .place = blacs_place_in(context),
                .is_forced = settings_get()->offload == OFFLOAD_ALWAYS};
    bool is_first = c->place.row == 0 && c->place.col == 0;
    report_call(&routine->tally, is_first);
    if (is_first)
        settings_warn();
    return c->place.row >= 0;
}

static int rank_count(const call *c)
{
    return c->place.rows * c->place.cols;
}

bool call_is_worth_a_device(call *c, workload work)
{
    c->work = work;
    return c->is_forced ||
           cost_saving(c->routine->type, work, rank_count(c), likely_devices(rank_count(c))) > 0;
}

bool call_is_worth_moving(const call *c, int m, int n)
{
    return c->is_forced || cost_favours_mover(c->routine->type, m, n, rank_count(c));
}

bool call_suits_mover(const call *c, const view *from, const view *to)
{
    return c->is_forced || cost_favours_blocks(from, to);
}

void call_note(call *c, int value)
{
    c->digest = (c->digest ^ (uint32_t)value) * 0x01000193U;
}

char call_option(call *c, const char *letter, const char *allowed)
{
    /* Not toupper, which follows the program's locale. */
    char upper = (char)(*letter >= 'a' && *letter <= 'z' ? *letter - 'a' + 'A' : *letter);
    c->is_invalid |= !upper || !strchr(allowed, upper);
    call_note(c, upper);
    return upper;
}

/* A rank that is told not to offload still votes, because the others may have other settings. */
static void apply_own_setting(call *c)
{
    if (settings_get()->offload == OFFLOAD_NEVER)
        fail(&c->fault, STATUS_DECLINED, "SCALIFT_OFFLOAD is never");
}

bool call_stays_local(call *c)
{
    apply_own_setting(c);
    return !c->is_invalid && !failed(&c->fault);
}

bool call_passes(const call *c, verdict outcome)
{
    static atomic_bool warned[STATUS_COUNT];
    if (outcome.status > STATUS_DECLINED && outcome.rank == c->place.row * c->place.cols + c->place.col &&
        !atomic_exchange(&warned[outcome.status], true))
        log_line("warning: %s runs on the CPU: %s on rank %d (%s). This is not repeated for later calls.",
                 c->routine->tally.name, status_text(outcome.status), world_rank(), c->fault.detail);
    return outcome.status == STATUS_OK;
}

static grid *join_grid(call *c)
{
    /* ScaLAPACK lets a rank that holds all the operands make the call alone, so nobody can be waited for. */
    bool may_be_alone = c->operands && c->sole_owner >= 0 && rank_count(c) > 1 && !c->is_forced;
    if (!c->is_driver && (c->is_invalid || may_be_alone))
        return NULL;
    if (c->is_invalid)
        fail(&c->fault, STATUS_DECLINED, "an argument is invalid");
    MPI_Comm comm = blacs_communicator(c->context);
    int size;
    MPI_MUST(MPI_Comm_size, comm, &size);
    if (size != rank_count(c))
        return NULL;
    verdict outcome = {STATUS_OK, 0};
    grid *joined = grid_of(comm, c->place.cols, &outcome, &c->fault);
    if (!call_passes(c, outcome))
        return NULL;
    if (joined->rank != c->place.row * c->place.cols + c->place.col)
        fail(&c->fault, STATUS_DECLINED, "this BLACS orders its ranks in another way");
    apply_own_setting(c);
    c->grid = joined;
    return joined;
}

bool call_join_grid(call *c)
{
    return join_grid(c);
}

bool call_served(const call *c)
{
    report_offloaded(&c->routine->tally, NULL);
    return true;
}

/* Looking for devices starts CUDA, so it waits until some rank finds that worth its cost. */
static bool form_teams(call *c, grid *grid)
{
    double saving = cost_saving(c->routine->type, c->work, grid->size, likely_devices(grid->size));
    int64_t all_would_wait = !c->is_forced && !cost_justifies_start(saving);
    if (!call_passes(c, grid_vote(grid, c->fault.status, &all_would_wait, 1)))
        return false;
    if (all_would_wait && !forgone.routine) {
        forgone.routine = c->routine;
        forgone.saving = saving;
        forgone.since = MPI_Wtime();
    }
    if (all_would_wait)
        return false;
    verdict outcome = teams_form(grid, &c->fault);
    grid->lacks_device = outcome.status == STATUS_NO_DEVICE;
    return call_passes(c, outcome);
}

void call_returned(const routine *routine)
{
    if (forgone.routine != routine)
        return;
    cost_add_forgone(MPI_Wtime() - forgone.since, forgone.saving);
    forgone.routine = NULL;
}

bool call_open(call *c, pipeline_request *request)
{
    grid *grid = join_grid(c);
    if (!grid || grid->lacks_device || (!grid->teams && !form_teams(c, grid)))
        return false;
    if (!c->is_forced && cost_saving(c->routine->type, c->work, grid->size, grid->teams->count) <= 0)
        return false;
    verdict outcome;
    request->digest = c->digest;
    request->operands = c->views;
    request->operand_count = c->operands;
    c->pipeline = pipeline_open(grid, request, &outcome, &c->fault);
    return call_passes(c, outcome);
}

static _Noreturn void end_job(const call *c, verdict outcome)
{
    if (outcome.rank == c->grid->rank)
        log_line("error: %s failed on rank %d after it began to write its result: %s (%s). Ending the job.",
                 c->routine->tally.name, world_rank(), status_text(outcome.status), c->fault.detail);
    MPI_MUST(MPI_Barrier, c->grid->comm); /* nobody aborts before the message is out */
    abort_job();
}

bool call_close(call *c)
{
    verdict outcome;
    traffic moved;
    call_result result = pipeline_close(c->pipeline, &outcome, &moved);
    if (result == CALL_FAILED_WRITTEN)
        end_job(c, outcome);
    if (result == CALL_DONE)
        report_offloaded(&c->routine->tally, &moved);
    return call_passes(c, outcome);
}
