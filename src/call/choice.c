#include "call/choice.h"

#include "call/journal.h"
#include "grid/assignment.h"
#include "grid/teams.h"
#include "interpose/next.h"
#include "policy/cost.h"
#include "runtime/startup.h"
#include "support/arithmetic.h"
#include "support/launcher.h"
#include "support/processor.h"
#include "support/settings.h"

#include <stdatomic.h>

/* It is the same in all processes of a job: none looks at how many share its own node. */
static serial_machine serial_machine_with(int devices, device_rates rates)
{
    return (serial_machine){serial_blas_threads(), vector_width(),
                            (int)divided_up(processes_for_each_node(), devices), rates};
}

static bool could_gain_serially(element_type type, workload work)
{
    serial_machine best = serial_machine_with(MAX_DEVICES, (device_rates){INFINITY, INFINITY, INFINITY});
    return serial_cost_favours_serving(type, work, &best);
}

/* A workspace query shows that the call itself is coming. */
static bool may_gain_serially(call *c)
{
    const settings *chosen = settings_get();
    c->reason = "it is too small to gain";
    if (!(c->work.multiply_adds > 0))
        return false;
    if (c->choice.prospect != MUST_SERVE)
        c->choice.prospect = could_gain_serially(c->type, c->work) ? MAY_GAIN : CANNOT_GAIN;
    if (c->origin.purpose == TO_QUERY_WORK_ARRAYS && c->choice.prospect == MAY_GAIN &&
        chosen->offload != OFFLOAD_NEVER && launcher_rank_on_node() <= 0)
        startup_begin(chosen->backend, c->type, serial_blas_threads());
    return c->choice.prospect != CANNOT_GAIN;
}

/* Device arrays are served at any size, and only the grid can tell whether there are any. */
bool call_may_gain(call *c, workload work)
{
    c->work = work;
    if (c->origin.is_serial)
        return may_gain_serially(c);
    c->reason = "it is part of a call that was left to the CPU";
    if (journal_is_inside_cpu_call())
        return false;
    if (c->choice.prospect != MUST_SERVE)
        c->choice.prospect = cost_is_negligible(c->type, work, ranks_in(c->place)) ? CANNOT_GAIN : MAY_GAIN;
    if (c->origin.purpose == TO_QUERY_WORK_ARRAYS)
        choice_anticipate(c->place, c->type, work);
    c->reason = "it is too small to gain";
    return c->choice.prospect != CANNOT_GAIN || c->origin.may_be_on_device;
}

bool call_may_gain_or_hang(call *c, workload work)
{
    return call_may_gain(c, work) ||
           (c->origin.purpose == TO_COMPUTE && !c->origin.is_serial && !journal_is_inside_cpu_call());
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

static int own_threads(void)
{
    static atomic_int known;
    if (!known) {
        int world_size;
        MPI_MUST(MPI_Comm_size, MPI_COMM_WORLD, &world_size);
        known = blas_threads(world_size == 1);
    }
    return known;
}

void choice_fill_ballot(const call *c, int64_t ballot[BALLOT_SIZE])
{
    ballot[BALLOT_PERMITS] = settings_get()->offload != OFFLOAD_NEVER;
    ballot[BALLOT_VECTOR_WIDTH] = vector_width();
    ballot[BALLOT_THREADS] = c->origin.is_serial ? serial_blas_threads() : own_threads();
}

static bool forward_whole(call *c, const char *reason)
{
    c->choice.stays_on_cpu = true;
    c->reason = reason;
    return false;
}

static bool gains_serially(const call *c)
{
    const teams *teams = c->grid->teams;
    serial_machine m =
        serial_machine_with(visible_devices(teams->backend, &(fault){0})->count, teams->traits.rates);
    return serial_cost_favours_serving(c->type, c->work, &m);
}

bool choice_make(call *c, const int64_t ballot[BALLOT_SIZE])
{
    machine m = best_machine(c->grid->size, (int)ballot[BALLOT_VECTOR_WIDTH], (int)ballot[BALLOT_THREADS]);
    bool is_decided = c->choice.prospect == MUST_SERVE, needs_device = c->work.kind != LIKE_COPY,
         gains = is_decided || c->origin.is_serial || cost_favours_serving(c->type, c->work, &m);
    if (!ballot[BALLOT_PERMITS]) {
        c->misses_device = gains && needs_device;
        return forward_whole(c, settings_get()->offload == OFFLOAD_NEVER ? "SCALIFT_OFFLOAD is never"
                                                                         : "another rank declined it");
    }
    if (gains && needs_device && !is_decided) {
        if (!call_form_teams(c))
            return forward_whole(c, c->reason);
        m.devices = c->grid->teams->count;
        m.rates = c->grid->teams->traits.rates;
        gains = c->origin.is_serial ? gains_serially(c) : cost_favours_serving(c->type, c->work, &m);
    }
    return gains || forward_whole(c, "the CPU was expected to be faster");
}

/* A grid's first rank leads a team, and so most often does the first on each node. */
void choice_anticipate(blacs_place place, element_type type, workload work)
{
    const settings *chosen = settings_get();
    if (startup_has_begun() || chosen->offload == OFFLOAD_NEVER ||
        (rank_at(place) && launcher_rank_on_node()))
        return;
    machine m = best_machine(ranks_in(place), vector_width(), own_threads());
    if (cost_is_negligible(type, work, m.ranks) || !cost_favours_serving(type, work, &m))
        return;
    next_find_all();
    startup_begin(chosen->backend, type, m.ranks * m.threads);
}
