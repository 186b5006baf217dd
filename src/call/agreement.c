/* The steps of a call that all ranks take together. */
#include "call/call.h"

#include "call/choice.h"
#include "call/journal.h"
#include "call/notes.h"
#include "grid/teams.h"
#include "routines/proof.h"
#include "runtime/device_memory.h"
#include "runtime/startup.h"
#include "support/arithmetic.h"
#include "support/hash.h"
#include "support/log.h"
#include "support/settings.h"

#include <stdarg.h>

static bool not_served(call *c, const char *reason)
{
    c->reason = reason;
    return false;
}

bool call_passes(call *c, verdict outcome)
{
    static atomic_bool warned[STATUS_COUNT];
    c->outcome = outcome;
    if (outcome.status > STATUS_DECLINED && !c->terms.cannot_forward && outcome.rank == rank_at(c->place) &&
        !atomic_exchange(&warned[outcome.status], true))
        log_line("warning: %s runs on the CPU: %s on rank %d (%s). This is not repeated for later calls.",
                 c->tally->name, status_text(outcome.status), world_rank(), c->fault.detail);
    return outcome.status == STATUS_OK;
}

bool call_vote(call *c)
{
    return call_passes(c, grid_vote(c->grid, c->fault.status, NULL, 0));
}

static bool find_grid(call *c)
{
    MPI_Comm comm = c->origin.parent == MPI_COMM_NULL
                        ? blacs_communicator(c->origin.caller, c->origin.context)
                        : c->origin.parent;
    int size;
    MPI_MUST(MPI_Comm_size, comm, &size);
    if (size != ranks_in(c->place))
        return not_served(c, "the program's library does not give the grid's own communicator");
    verdict outcome = {STATUS_OK, 0};
    c->grid = c->origin.parent == MPI_COMM_NULL
                  ? grid_of(comm, c->place.cols, &outcome, &c->fault)
                  : layout_over(comm, c->place.cols, rank_at(c->place), &outcome, &c->fault);
    if (c->grid && c->grid->rank != rank_at(c->place))
        fail(&c->fault, STATUS_DECLINED, "the program's library orders its ranks in another way");
    return call_passes(c, outcome);
}

/* Any of this rank's, or NULL. */
static const whereabouts *own_device_array(const call *c)
{
    for (int i = 0; i < c->terms.array_count; i++)
        if (c->terms.arrays[i].where.is_on_device)
            return &c->terms.arrays[i].where;
    return NULL;
}

static void wait_for_program(call *c)
{
    const device_id *waited = c->origin.awaited_device;
    c->is_enqueued = false;
    if (c->terms.asynchronous && c->grid->teams->backend == BACKEND_CUDA)
        device_memory_operations()->wait(*(waited = &c->grid->teams->device), c->origin.stream, &c->fault);
    for (const user_array *a = c->terms.arrays; a < c->terms.arrays + c->terms.array_count; a++)
        if (a->where.is_on_device && !a->where.segment.token &&
            !(waited && same_device(*waited, a->where.device))) {
            waited = &a->where.device;
            device_memory_operations()->wait(*waited, c->origin.stream, &c->fault);
        }
}

/* Comes before anything that depends on the arguments, so that all ranks go on to take the same steps. A rank
 * that owns nothing may pass no array, and learns here that the others' are on the device. A rank that is
 * told not to offload still votes, because the others may have other settings. */
static bool agree_on_call(call *c)
{
    enum {
        ALL_ON_HOST = BALLOT_SIZE,
        ALL_APART,
        ALL_CAN_FORWARD,
        ALL_PASS_SCREENS,
        LEAST_DIGEST,
        NEGATED_GREATEST_DIGEST,
        LEAST_ROUTINE,
        NEGATED_GREATEST_ROUTINE
    };
    int64_t routine = (uint32_t)hash_text(EMPTY_HASH, c->tally->name);
    wait_for_program(c);
    call_check_lengths(c);
    int64_t minima[] = {[ALL_ON_HOST] = !own_device_array(c),
                        !call_find_overlaps(c),
                        !c->terms.cannot_forward,
                        call_passes_screens(c),
                        c->terms.digest,
                        -(int64_t)c->terms.digest,
                        routine,
                        -routine};
    if (!c->origin.is_native)
        choice_fill_ballot(minima);
    verdict outcome = (c->origin.is_native ? grid_first_vote : grid_vote)(c->grid, c->fault.status, minima,
                                                                          COUNT_OF(minima));
    c->terms.has_device_array = !minima[ALL_ON_HOST];
    c->terms.cannot_forward = c->terms.has_device_array || !minima[ALL_CAN_FORWARD];
    c->terms.insists |= c->terms.cannot_forward;
    if (c->terms.cannot_forward)
        choice_overrule(c, MUST_SERVE);
    if (outcome.status == STATUS_OK && minima[LEAST_ROUTINE] != -minima[NEGATED_GREATEST_ROUTINE]) {
        outcome.status = STATUS_MISMATCH;
        call_require(c, false, "the ranks called different routines; the first called %s", c->tally->name);
    }
    if (outcome.status == STATUS_OK && minima[LEAST_DIGEST] != -minima[NEGATED_GREATEST_DIGEST]) {
        outcome.status = STATUS_MISMATCH;
        call_explain_mismatch(c);
    }
    c->has_bad_data = !minima[ALL_PASS_SCREENS];
    if (!call_passes(c, outcome) || (c->choice.prospect == CANNOT_GAIN && !c->has_bad_data))
        return false;
    if (c->terms.cannot_forward || c->has_bad_data)
        return true;
    return minima[ALL_APART] ? choice_make(c, minima)
                             : not_served(c, "an input overlaps an output in memory");
}

bool call_join_grid(call *c)
{
    if (c->stage != STAGE_ALONE)
        return true;
    /* ScaLAPACK lets a rank that holds all the operands make the call alone, so nobody can be waited for. */
    bool may_be_alone = c->terms.array_count && c->sole_owner >= 0 && ranks_in(c->place) > 1 &&
                        c->choice.prospect != MUST_SERVE;
    if (!c->origin.is_collective && (c->is_invalid || may_be_alone))
        return not_served(c, c->is_invalid ? "an argument is invalid" : "one rank holds all the operands");
    if ((c->grid || find_grid(c)) && agree_on_call(c))
        c->stage = STAGE_JOINED;
    return c->stage != STAGE_ALONE;
}

bool call_enqueues(call *c)
{
    if (c->stage == STAGE_ALONE && c->terms.asynchronous && call_check_lengths(c) && !call_find_overlaps(c) &&
        call_is_sound(c) && can_work_in_place(c->grid->teams, &c->terms)) {
        c->stage = STAGE_JOINED;
        c->is_enqueued = c->terms.has_device_array = true;
    }
    return c->is_enqueued;
}

static void open_queue(call *c, queue_mode mode)
{
    c->queue = local_queue_open(c->grid->teams, &c->terms, mode, &c->fault);
    c->terms.method = mode == QUEUE_ON_STREAM ? "without waiting" : NULL;
}

/* All ranks remember that one has no device, where no other call can bring one. */
static bool note_missing_device(call *c, verdict outcome)
{
    c->grid->lacks_device = c->misses_device = outcome.status == STATUS_NO_DEVICE && !c->terms.cannot_forward;
    return call_passes(c, outcome);
}

bool call_form_teams(call *c)
{
    if (c->grid->lacks_device && !c->terms.cannot_forward) {
        c->misses_device = true;
        return not_served(c, status_text(STATUS_NO_DEVICE));
    }
    startup_stop();
    const whereabouts *own = own_device_array(c);
    const settings *chosen = settings_get();
    return c->grid->teams ||
           note_missing_device(c, teams_form(c->grid, chosen->backend, own ? &own->device : NULL,
                                             chosen->ranks_per_device, &c->fault));
}

bool call_find_devices(call *c)
{
    return call_join_grid(c) && call_form_teams(c) && call_prove_devices(c);
}

device_traits call_device_traits(const call *c)
{
    device_traits device = c->grid->teams->traits;
    device.bytes = smaller(device.bytes, settings_get()->device_memory);
    return device;
}

/* As if every array needed a mirror. */
static int64_t mirror_bytes(const call *c)
{
    int64_t bytes = 0;
    for (int i = 0; i < c->terms.array_count; i++)
        bytes += rounded_up(local_bytes(&c->terms.arrays[i].window), MIRROR_ALIGNMENT);
    return bytes;
}

/* cuSOLVER refuses sizes that overflow its integers. */
static bool is_too_large(status cause)
{
    return cause == STATUS_NO_DEVICE_MEMORY || cause == STATUS_UNSUPPORTED;
}

static opening open_pipeline(call *c, pipeline_request *request)
{
    if (request->in_place_bytes && call_enqueues(c)) {
        open_queue(c, QUEUE_ON_STREAM);
        c->pipeline =
            pipeline_on_stream(c->grid, &c->terms, &c->queue,
                               request->in_place_bytes == NO_ROOM_NEEDED ? 0 : request->in_place_bytes);
        return OPENED;
    }
    if (c->is_enqueued)
        wait_for_program(c);
    if (!call_find_devices(c))
        return GAVE_UP;
    if (call_only_measures(c)) {
        c->device_bytes = call_is_sound(c) ? pipeline_measure(c->grid, &c->terms, request, &c->fault) : 0;
        c->host_bytes = c->grid->size > 1 ? mirror_bytes(c) : 0;
        call_vote(c);
        return GAVE_UP;
    }
    verdict outcome;
    c->pipeline = pipeline_open(c->grid, &c->terms, request, &outcome, &c->fault);
    if (outcome.status == STATUS_MISMATCH)
        call_explain_mismatch(c);
    if (!is_too_large(outcome.status) || !request->has_alternative)
        return note_missing_device(c, outcome) ? OPENED : GAVE_UP;
    if (is_too_large(c->fault.status))
        c->fault = (fault){0};
    return TRY_ANOTHER;
}

bool call_open(call *c, pipeline_request *request)
{
    request->has_alternative = false;
    return open_pipeline(c, request) == OPENED;
}

opening call_try_to_open(call *c, pipeline_request *request)
{
    request->has_alternative = true;
    return open_pipeline(c, request);
}

void call_end_job(const call *c, const char *format, ...)
{
    char cause[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (c->outcome.rank == c->grid->rank)
        log_line("error: %s %s. Ending the job.", c->tally->name, cause);
    MPI_MUST(MPI_Barrier, c->grid->comm); /* nobody aborts before the message is out */
    abort_job();
}

/* Under a ScaLAPACK name there is no way to report this, and the call cannot be repeated. */
static bool lose_output(call *c, verdict outcome)
{
    c->stage = STAGE_OUTPUT_LOST;
    c->outcome = outcome;
    if (!c->origin.is_native)
        call_end_job(c, "failed on rank %d after it began to write its result: %s (%s)", world_rank(),
                     status_text(outcome.status), c->fault.detail);
    return false;
}

bool call_close(call *c)
{
    if (c->is_enqueued)
        return call_close_queue(c, c->queue.has_run);
    verdict outcome;
    traffic moved;
    call_result result = pipeline_close(c->pipeline, &outcome, &moved);
    solver_session_close(&c->solver);
    if (result == CALL_DONE && c->terms.is_short_of_memory)
        warn_of_short_memory(c->tally->name);
    if (result == CALL_DONE)
        journal_count(c, &moved);
    return result == CALL_FAILED_WRITTEN ? lose_output(c, outcome) : call_passes(c, outcome);
}

bool call_open_queue(call *c, queue_mode wanted)
{
    if (wanted == QUEUE_ON_STREAM && call_enqueues(c)) {
        open_queue(c, QUEUE_ON_STREAM);
        return true;
    }
    if (c->is_enqueued)
        wait_for_program(c);
    if (!call_find_devices(c) || call_only_measures(c))
        return false;
    for (const user_array *a = c->terms.arrays; a < c->terms.arrays + c->terms.array_count; a++)
        call_require(
            c, c->grid->teams->backend == BACKEND_CUDA || !a->where.is_on_device || a->where.segment.token,
            "an operand is in a GPU's memory, and the handle has no GPU");
    open_queue(c, wanted == QUEUE_ON_HOST ? QUEUE_ON_HOST : QUEUE_WAITS);
    return true;
}

bool call_close_queue(call *c, bool has_written)
{
    local_queue_close(&c->queue);
    if (!call_vote(c))
        return has_written && lose_output(c, c->outcome);
    journal_count(c, c->queue.mode == QUEUE_ON_HOST ? NULL : &c->queue.moved);
    return true;
}

bool call_open_on_host(call *c)
{
    if (c->stage == STAGE_ALONE && settings_get()->offload == OFFLOAD_NEVER)
        fail(&c->fault, STATUS_DECLINED, "SCALIFT_OFFLOAD is never");
    call_decline_overlaps(c);
    if (!c->terms.cannot_forward)
        return c->stage != STAGE_ALONE || call_is_sound(c);
    buffer space = c->terms.host_workspace;
    c->host_bytes = mirror_bytes(c);
    for (int i = 0; i < c->terms.array_count && call_is_sound(c) && !call_only_measures(c); i++)
        mirror_open(&c->terms.arrays[i], &space, &c->fault);
    if (call_vote(c) && !call_only_measures(c))
        return true;
    mirrors_close(c->terms.arrays, c->terms.array_count);
    return false;
}

view call_view_on_host(const call *c, view part)
{
    return through_mirrors(c->terms.arrays, part);
}

bool call_close_on_host(call *c, verdict outcome)
{
    bool is_done = call_passes(c, outcome);
    if (is_done)
        mirrors_write_back(c->terms.arrays, c->terms.array_count, &c->fault);
    mirrors_close(c->terms.arrays, c->terms.array_count);
    if (is_done && c->terms.has_device_array && !call_vote(c))
        return lose_output(c, c->outcome);
    if (is_done)
        journal_count(c, NULL);
    return is_done;
}
