#include "call/choice.h"

#include "call/journal.h"
#include "grid/teams.h"
#include "interpose/next.h"
#include "policy/cost.h"
#include "runtime/startup.h"
#include "support/launcher.h"
#include "support/processor.h"
#include "support/settings.h"

#include <stdatomic.h>

/* Device arrays are served at any size, and only the grid can tell whether there are any. */
static bool may_gain(call *c)
{
    c->reason = "it is part of a call that was left to the CPU";
    if (journal_is_inside_cpu_call())
        return false;
    choice_overrule(c, cost_is_negligible(c->type, c->work, ranks_in(c->place)) ? CANNOT_GAIN : MAY_GAIN);
    if (c->origin.purpose == TO_QUERY_WORK_ARRAYS)
        choice_anticipate(c->place, c->type, c->work);
    c->reason = "it is too small to gain";
    return c->choice.prospect != CANNOT_GAIN || c->origin.may_be_on_device;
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

static machine best_machine_of(const call *c, const int64_t *ballot)
{
    return best_machine(c->grid->size, (int)ballot[BALLOT_VECTOR_WIDTH], (int)ballot[BALLOT_THREADS]);
}

static bool could_gain(const call *c, const int64_t *ballot)
{
    machine m = best_machine_of(c, ballot);
    return cost_favours_serving(c->type, c->work, &m);
}

static bool gains(const call *c, const int64_t *ballot)
{
    machine m = best_machine_of(c, ballot);
    m.devices = c->grid->teams->count;
    m.rates = c->grid->teams->traits.rates;
    return cost_favours_serving(c->type, c->work, &m);
}

static const chooser *chooser_of(const call *c)
{
    static const chooser grid_chooser = {may_gain, own_threads, could_gain, gains};
    return c->origin.is_serial ? &serial_chooser : &grid_chooser;
}

bool call_may_gain(call *c, workload work)
{
    c->work = work;
    return chooser_of(c)->may_gain(c);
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

void choice_fill_ballot(const call *c, int64_t ballot[BALLOT_SIZE])
{
    ballot[BALLOT_PERMITS] = settings_get()->offload != OFFLOAD_NEVER;
    ballot[BALLOT_VECTOR_WIDTH] = vector_width();
    ballot[BALLOT_THREADS] = chooser_of(c)->threads();
}

static bool forward_whole(call *c, const char *reason)
{
    c->choice.stays_on_cpu = true;
    c->reason = reason;
    return false;
}

bool choice_make(call *c, const int64_t ballot[BALLOT_SIZE])
{
    bool is_decided = c->choice.prospect == MUST_SERVE, needs_device = c->work.kind != LIKE_COPY,
         pays = is_decided || chooser_of(c)->could_gain(c, ballot);
    if (!ballot[BALLOT_PERMITS]) {
        c->misses_device = pays && needs_device;
        return forward_whole(c, settings_get()->offload == OFFLOAD_NEVER ? "SCALIFT_OFFLOAD is never"
                                                                         : "another rank declined it");
    }
    if (pays && needs_device && !is_decided) {
        if (!call_form_teams(c))
            return forward_whole(c, c->reason);
        pays = chooser_of(c)->gains(c, ballot);
    }
    return pays || forward_whole(c, "the CPU was expected to be faster");
}

/* A grid's first rank most often leads a team, and so does the first on each node. */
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
