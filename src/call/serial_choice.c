/* Which library takes a serial call. No vote is held, so all of a job's processes must decide alike by
 * themselves. */
#include "call/choice.h"

#include "grid/assignment.h"
#include "grid/teams.h"
#include "policy/cost.h"
#include "runtime/startup.h"
#include "support/arithmetic.h"
#include "support/launcher.h"
#include "support/processor.h"
#include "support/settings.h"

/* No process looks at how many share its own node. */
static bool gains_with(const call *c, int devices, device_rates rates)
{
    serial_machine m = {serial_blas_threads(), vector_width(),
                        (int)divided_up(processes_for_each_node(), devices), rates};
    return serial_cost_favours_serving(c->type, c->work, &m);
}

static bool could_gain(const call *c, const int64_t *ballot)
{
    (void)ballot;
    return gains_with(c, MAX_DEVICES, (device_rates){INFINITY, INFINITY, INFINITY});
}

static bool gains(const call *c, const int64_t *ballot)
{
    (void)ballot;
    const teams *teams = c->grid->teams;
    return gains_with(c, visible_devices(teams->backend, &(fault){0})->count, teams->traits.rates);
}

/* A workspace query shows that the call itself is coming. */
static bool may_gain(call *c)
{
    const settings *chosen = settings_get();
    c->reason = "it is too small to gain";
    if (!(c->work.multiply_adds > 0))
        return false;
    choice_overrule(c, could_gain(c, NULL) ? MAY_GAIN : CANNOT_GAIN);
    if (c->origin.purpose == TO_QUERY_WORK_ARRAYS && c->choice.prospect == MAY_GAIN &&
        chosen->offload != OFFLOAD_NEVER && launcher_rank_on_node() <= 0)
        startup_begin(chosen->backend, c->type, serial_blas_threads());
    return c->choice.prospect != CANNOT_GAIN;
}

const chooser serial_chooser = {may_gain, serial_blas_threads, could_gain, gains};
