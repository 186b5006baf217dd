#include "call/choice.h"

#include "call/cost.h"
#include "call/journal.h"
#include "call/next.h"
#include "grid/assignment.h"
#include "grid/teams.h"
#include "support/arithmetic.h"
#include "support/clock.h"
#include "support/hash.h"
#include "support/settings.h"

/* CUDA starts in the background once the calls so far could have saved this much. */
#define STARTING_GAIN_SECONDS 0.05

/* Without measurements to correct them, the formulas must promise a call so many times faster. */
#define REPEATABLE_MARGIN 1.25

/* A class that has settled on the CPU is spared the vote so many times. */
enum { SPARED_CALLS = 15 };

/* What this process has lost by forwarding calls while its devices were not ready. */
static _Atomic int64_t forgone_nanoseconds;

/* As a minimum, of which the vote then finds the longest. */
static int64_t ballot_of(double seconds)
{
    return -(int64_t)fmin(seconds * 1e9, 0x1p62);
}

static double seconds_of(int64_t ballot)
{
    return -1e-9 * (double)ballot;
}

/* Device arrays are served at any size, and only the grid can tell whether there are any. */
bool call_may_gain(call *c, workload work)
{
    c->work = work;
    c->reason = "it is part of a call that was left to the CPU";
    if (journal_is_inside_cpu_call())
        return false;
    if (c->choice.prospect != MUST_SERVE)
        c->choice.prospect = cost_is_negligible(c->type, work, ranks_in(c->place)) ? CANNOT_GAIN : MAY_GAIN;
    c->reason = "it is too small to gain";
    return c->choice.prospect != CANNOT_GAIN || c->origin.may_be_on_device;
}

bool call_suits_redistribution(call *c, const view *from, const view *to)
{
    c->reason = "ScaLAPACK is as fast on these layouts";
    return c->choice.prospect == MUST_SERVE || cost_favours_blocks(from, to);
}

void choice_overrule(call *c, call_prospect prospect)
{
    c->choice.prospect = c->choice.prospect == MUST_SERVE ? MUST_SERVE : prospect;
}

static bool forward_whole(call *c, const char *reason)
{
    c->choice.placement = ON_CPU;
    c->reason = reason;
    return false;
}

static uint64_t family_of(const call *c)
{
    return hash_number(hash_number(hash_text(EMPTY_HASH, c->tally->name), c->type),
                       (int64_t)c->place.rows << 32 | c->place.cols);
}

static uint64_t member_of(const call *c)
{
    return hash_number(c->variant, ilogb(1 + fabs(c->work.multiply_adds + c->work.elements_moved)));
}

static spared_class *spared_entry(const call *c, uint64_t *key)
{
    *key = family_of(c) ^ member_of(c);
    return &c->grid->spared[(*key >> 32) % COUNT_OF(c->grid->spared)];
}

/* A driver always votes, since its ranks may have passed different arguments. */
bool choice_is_foregone(call *c)
{
    uint64_t key;
    spared_class *known = spared_entry(c, &key);
    if (c->origin.is_collective || c->choice.prospect == MUST_SERVE || known->key != key || !known->calls)
        return false;
    known->calls--;
    c->reason = known->reason;
    c->misses_device = known->misses_device;
    return true;
}

static bool forward_several(call *c, const char *reason)
{
    uint64_t key;
    spared_class *known = spared_entry(c, &key);
    if (!c->origin.is_collective)
        *known = (spared_class){key, SPARED_CALLS, reason, c->misses_device};
    return forward_whole(c, reason);
}

static machine own_machine(const grid *grid)
{
    machine m = nominal_machine(grid->size);
    m.cores = blas_threads();
    if (!grid->teams)
        return m;
    m.devices = grid->teams->count;
    m.copiers = grid->teams->threads;
    const device_rates *known = &grid->rates;
    m.rates.single_flops = known->single_flops > 0 ? known->single_flops : m.rates.single_flops;
    m.rates.double_flops = known->double_flops > 0 ? known->double_flops : m.rates.double_flops;
    m.rates.bytes_per_second =
        known->bytes_per_second > 0 ? known->bytes_per_second : m.rates.bytes_per_second;
    return m;
}

/* Loading a precision's kernels takes long, so each is measured when it is first wanted. */
static unsigned precision_bit(const call *c)
{
    return 1U << real_type(c->type);
}

static readiness needed_readiness(const call *c)
{
    return c->work.kind == LIKE_GEMM ? READY_FOR_BLAS : READY_FOR_SOLVERS;
}

static bool is_ready(const call *c)
{
    return c->work.kind == LIKE_COPY || (c->grid->readiness >= (int)needed_readiness(c) &&
                                         c->grid->measured_precisions & precision_bit(c));
}

void choice_fill_ballot(call *c, int64_t ballot[BALLOT_SIZE])
{
    machine own = own_machine(c->grid), nominal = nominal_machine(c->grid->size);
    c->choice.class =
        (call_class){family_of(c),
                     member_of(c),
                     {cost_forwarded(c->type, c->work, &own), cost_served(c->type, c->work, &own)}};
    forecast f = history_forecast(&c->choice.class);
    ballot[BALLOT_FORWARDED] = ballot_of(f.seconds[FORWARDED]);
    ballot[BALLOT_SERVED] = ballot_of(
        f.seconds[SERVED] + (c->work.kind != LIKE_COPY && is_ready(c) ? startup_stopping_seconds() : 0));
    ballot[BALLOT_FIXED_FORWARDED] = ballot_of(cost_forwarded(c->type, c->work, &nominal));
    ballot[BALLOT_FIXED_SERVED] = ballot_of(REPEATABLE_MARGIN * cost_served(c->type, c->work, &nominal));
    ballot[BALLOT_IS_SETTLED] = f.is_settled;
    ballot[BALLOT_ADAPTS] = settings_get()->offload != OFFLOAD_REPEATABLE;
    ballot[BALLOT_PERMITS] = settings_get()->offload != OFFLOAD_NEVER;
}

/* Until there are teams, those ranks start that will look for devices. */
static startup_goal own_goal(call *c)
{
    grid *grid = c->grid;
    const teams *teams = grid->teams;
    if (teams)
        return (startup_goal){teams->position ? READY_FOR_NOTHING : needed_readiness(c), c->type,
                              teams->backend, true, teams->device};
    if (grid->role == ROLE_UNKNOWN)
        grid->role = looks_for_devices(grid->comm, settings_get()->backend) ? ROLE_LOOKS : ROLE_WAITS;
    return (startup_goal){grid->role == ROLE_LOOKS ? needed_readiness(c) : READY_FOR_NOTHING, c->type,
                          settings_get()->backend};
}

/* Collective. The slowest device sets the pace. */
static void share_rates(grid *grid)
{
    device_rates own = grid->teams->position == 0 ? startup_rates() : (device_rates){0};
    double *const parts[] = {&own.single_flops, &own.double_flops, &own.bytes_per_second};
    int64_t least[COUNT_OF(parts)];
    for (int i = 0; i < COUNT_OF(parts); i++)
        least[i] = *parts[i] > 0 ? (int64_t)fmin(*parts[i], 0x1p62) : INT64_MAX;
    grid_vote(grid, STATUS_OK, least, COUNT_OF(least));
    for (int i = 0; i < COUNT_OF(parts); i++)
        *parts[i] = least[i] == INT64_MAX ? 0 : (double)least[i];
    grid->rates = own;
}

/* Collective. Waits for the devices only if the call saves more than a start in the background would hide. */
static bool make_ready(call *c, double saving)
{
    enum { REMAINING, FORGONE };
    grid *grid = c->grid;
    double share_hidden = has_spare_processor() ? 1 : 0.3; /* else the thread takes its time from a rank */
    while (!is_ready(c)) {
        startup_goal goal = own_goal(c);
        int64_t agreed[] = {ballot_of(startup_remaining_seconds(goal) * share_hidden),
                            -atomic_load(&forgone_nanoseconds)};
        grid_vote(grid, STATUS_OK, agreed, COUNT_OF(agreed));
        if (seconds_of(agreed[REMAINING]) > saving) {
            bool pays =
                seconds_of(agreed[FORGONE]) + saving >= STARTING_GAIN_SECONDS || grid->has_begun_start;
            if (pays && goal.readiness != READY_FOR_NOTHING)
                next_find_all();
            if (pays)
                startup_begin(goal);
            grid->has_begun_start = pays;
            c->misses_device = true;
            c->choice.placement = ON_CPU_UNTIL_STARTED;
            c->reason =
                pays ? "CUDA was still starting" : "the calls so far would not have paid for starting CUDA";
            return false;
        }
        startup_complete(goal);
        if (grid->teams) {
            device_rates own = startup_rates();
            if (goal.readiness && (real_type(c->type) == TYPE_S ? own.single_flops : own.double_flops) == 0)
                startup_measure_again(goal);
            share_rates(grid);
            grid->readiness = (int)larger(grid->readiness, needed_readiness(c));
            grid->measured_precisions |= precision_bit(c);
        } else if (!call_form_teams(c)) {
            return false;
        }
    }
    return true;
}

/* Collective. A device that seems slower than most may have been disturbed, so it is measured again whenever
 * the time that this could have cost has doubled. Says whether it was. */
static bool has_measured_again(call *c, const int64_t ballot[BALLOT_SIZE])
{
    grid *grid = c->grid;
    double lost = seconds_of(ballot[BALLOT_FIXED_FORWARDED]) - seconds_of(ballot[BALLOT_FIXED_SERVED]);
    if (lost <= 0 || c->work.kind == LIKE_COPY || !grid->readiness)
        return false;
    grid->doubted_seconds +=
        lost * (ballot[BALLOT_IS_SETTLED] && !c->origin.is_collective ? SPARED_CALLS : 1);
    if (grid->doubted_seconds < STARTING_GAIN_SECONDS + grid->next_doubt)
        return false;
    grid->next_doubt = 2 * grid->doubted_seconds;
    if (grid->teams->position == 0)
        startup_measure_again(own_goal(c));
    share_rates(grid);
    return true;
}

static bool choose_again(call *c)
{
    int64_t ballot[BALLOT_SIZE];
    choice_fill_ballot(c, ballot);
    grid_vote(c->grid, STATUS_OK, ballot, BALLOT_SIZE);
    return choice_make(c, ballot);
}

bool choice_make(call *c, const int64_t ballot[BALLOT_SIZE])
{
    bool adapts = ballot[BALLOT_ADAPTS], needs_device = c->work.kind != LIKE_COPY;
    double forwarded = seconds_of(ballot[adapts ? BALLOT_FORWARDED : BALLOT_FIXED_FORWARDED]),
           served = seconds_of(ballot[adapts ? BALLOT_SERVED : BALLOT_FIXED_SERVED]);
    bool gains = c->choice.prospect == MUST_SERVE || served < forwarded;
    if (!ballot[BALLOT_PERMITS]) {
        c->misses_device = gains && needs_device;
        const char *reason = settings_get()->offload == OFFLOAD_NEVER ? "SCALIFT_OFFLOAD is never"
                                                                      : "another rank declined it";
        return forward_whole(c, reason);
    }
    if (c->choice.prospect == MUST_SERVE || (gains && !adapts))
        return true;
    if (gains && needs_device && c->grid->lacks_device) {
        c->misses_device = true;
        return forward_several(c, status_text(STATUS_NO_DEVICE));
    }
    if (!gains && adapts && has_measured_again(c, ballot))
        return choose_again(c);
    c->choice.made_at = clock_seconds();
    if (!gains) {
        const char *reason = "the CPU was expected to be faster";
        bool is_settled = ballot[BALLOT_IS_SETTLED] || !adapts;
        return is_settled ? forward_several(c, reason) : forward_whole(c, reason);
    }
    if (is_ready(c))
        return true;
    bool has_started = make_ready(c, forwarded - served);
    c->choice.made_at = clock_seconds();
    return has_started && choose_again(c); /* now that the devices have been counted and measured */
}

void choice_restart_clock(call *c)
{
    if (c->stage != STAGE_ALONE && c->choice.made_at != 0)
        c->choice.made_at = clock_seconds();
}

void choice_learn(const call *c, call_path path)
{
    if (c->choice.made_at != 0 && !c->is_invalid)
        history_record(&c->choice.class, path, clock_seconds() - c->choice.made_at);
}

void choice_note_forgone(const call *c, double seconds)
{
    if (c->choice.placement == ON_CPU_UNTIL_STARTED)
        forgone_nanoseconds += (int64_t)(1e9 * seconds);
}
