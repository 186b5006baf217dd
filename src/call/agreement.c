/* The steps of a call that all ranks take together. */
#include "call/call.h"

#include "call/choice.h"
#include "call/journal.h"
#include "call/notes.h"
#include "comm/transport.h"
#include "grid/teams.h"
#include "runtime/startup.h"
#include "staging/direct.h"
#include "support/arithmetic.h"
#include "support/hash.h"
#include "support/log.h"
#include "support/settings.h"

#include <stdarg.h>
#include <stdlib.h>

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
                 c->tally->name, status_text(outcome.status), call_rank(c), c->fault.detail);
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

void call_wait_for_program(call *c)
{
    const device_id *waited = c->origin.awaited_device;
    c->is_enqueued = c->terms.follows_stream = false;
    if (c->terms.asynchronous && c->grid->teams->backend == BACKEND_CUDA)
        device_memory_operations()->wait(*(waited = &c->grid->teams->device), c->origin.stream, &c->fault);
    for (const user_array *a = c->terms.arrays; a < c->terms.arrays + c->terms.array_count; a++)
        if (a->where.is_on_device && !a->where.segment.token &&
            !(waited && same_device(*waited, a->where.device))) {
            waited = &a->where.device;
            device_memory_operations()->wait(*waited, c->origin.stream, &c->fault);
        }
}

/* Collective. The ranks that had hoped to return at once must wait, because another cannot. */
static verdict wait_after_all(call *c)
{
    if (c->review.offers_stream)
        call_wait_for_program(c);
    return grid_vote(c->grid, c->fault.status, NULL, 0);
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
        NEGATED_GREATEST_ROUTINE,
        ALL_OFFER_STREAM,
        NONE_OFFERS_STREAM,
        LEAST_UNREAD,
        NEGATED_GREATEST_UNREAD
    };
    int64_t routine = (uint32_t)hash_text(EMPTY_HASH, c->tally->name);
    int64_t unread = !!c->unread_factors[FACTOR_ALPHA].address + 2 * !!c->unread_factors[FACTOR_BETA].address;
    bool offers = c->review.offers_stream;
    if (!offers)
        call_wait_for_program(c);
    call_check_lengths(c);
    int64_t minima[] = {[ALL_ON_HOST] = !own_device_array(c),
                        !call_find_overlaps(c),
                        !c->terms.cannot_forward,
                        call_passes_screens(c),
                        c->terms.digest,
                        -(int64_t)c->terms.digest,
                        routine,
                        -routine,
                        offers,
                        !offers,
                        unread,
                        -unread};
    if (!c->origin.is_native)
        choice_fill_ballot(c, minima);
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
    if (outcome.status == STATUS_OK && minima[NEGATED_GREATEST_UNREAD] &&
        (minima[LEAST_UNREAD] != -minima[NEGATED_GREATEST_UNREAD] || !minima[ALL_OFFER_STREAM])) {
        c->review.must_wait = true;
        return not_served(c, "the ranks must read their factors");
    }
    if (outcome.status == STATUS_OK && minima[LEAST_DIGEST] != -minima[NEGATED_GREATEST_DIGEST]) {
        outcome.status = STATUS_MISMATCH;
        call_explain_mismatch(c);
    }
    bool uses_stream = outcome.status == STATUS_OK && minima[ALL_OFFER_STREAM];
    c->is_enqueued = uses_stream && c->review.can_stay_apart;
    c->terms.follows_stream = uses_stream && !c->review.can_stay_apart;
    if (outcome.status == STATUS_OK && !uses_stream && !minima[NONE_OFFERS_STREAM])
        outcome = wait_after_all(c);
    c->review.has_bad_data = !minima[ALL_PASS_SCREENS];
    if (!call_passes(c, outcome) || (c->choice.prospect == CANNOT_GAIN && !c->review.has_bad_data))
        return false;
    if (c->terms.cannot_forward || c->review.has_bad_data)
        return true;
    const char *objection = minima[ALL_APART] ? c->review.objection : "an input overlaps an output in memory";
    return objection ? not_served(c, objection) : choice_make(c, minima);
}

bool call_join_grid(call *c)
{
    if (c->stage != STAGE_ALONE)
        return true;
    if (c->origin.further_rules)
        c->origin.further_rules(c);
    /* ScaLAPACK lets a rank that holds all the operands make the call alone, so nobody can be waited for. */
    bool may_be_alone = c->terms.array_count && c->review.sole_owner >= 0 && ranks_in(c->place) > 1 &&
                        c->choice.prospect != MUST_SERVE;
    if (!c->origin.is_collective && (c->review.is_invalid || may_be_alone))
        return not_served(c, c->review.is_invalid ? "an argument is invalid"
                                                  : "one rank holds all the operands");
    c->holds_exceptions = c->holds_exceptions || feholdexcept(&c->programs_exceptions) == 0;
    if ((c->grid || find_grid(c)) && agree_on_call(c))
        c->stage = STAGE_JOINED;
    return c->stage != STAGE_ALONE;
}

void call_release_exceptions(call *c)
{
    if (c->holds_exceptions)
        (void)fesetenv(&c->programs_exceptions); /* cannot fail for a stored one */
    c->holds_exceptions = false;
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

/* A leader cannot order its tasks on another rank's stream. A replicated result goes by way of the host. */
static bool can_exchange_on_stream(call *c)
{
    const teams *teams = c->grid->teams;
    bool can = teams->largest == 1 && is_connected(&teams->transport);
    for (const user_array *a = c->terms.arrays; a < c->terms.arrays + c->terms.array_count; a++)
        can &= a->usage != WRITTEN || !is_replicated(c->grid, &a->window);
    return can && !(teams->backend == BACKEND_CUDA &&
                    device_memory_operations()->is_captured(teams->device, *c->origin.stream, &c->fault));
}

bool call_offer_stream(call *c, bool can_stay_apart)
{
    if (!c->terms.asynchronous || c->grid->size == 1 || c->stage != STAGE_ALONE)
        return true;
    call_find_overlaps(c);
    c->review.can_stay_apart = can_stay_apart;
    c->review.offers_stream = call_is_sound(c) && has_parts_on_device(c->grid->teams, &c->terms) &&
                              (can_stay_apart || can_exchange_on_stream(c));
    return call_join_grid(c);
}

bool call_passes_with_device(call *c, verdict outcome)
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
    if (c->origin.is_serial && !c->grid->teams) {
        call_find_own_device(c);
        return call_passes_with_device(c, (verdict){c->fault.status, 0});
    }
    const whereabouts *own = own_device_array(c);
    const settings *chosen = settings_get();
    return c->grid->teams ||
           call_passes_with_device(c, teams_form(c->grid, chosen->backend, own ? &own->device : NULL,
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

void call_end_job(const call *c, const char *format, ...)
{
    char cause[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (c->outcome.rank == c->grid->rank)
        log_line("error: %s %s. Ending the job.", c->tally->name, cause);
    if (c->origin.is_serial)
        abort();
    MPI_MUST(MPI_Barrier, c->grid->comm); /* nobody aborts before the message is out */
    abort_job();
}

bool call_end_empty(call *c)
{
    c->review.is_empty = true;
    return call_join_grid(c);
}
