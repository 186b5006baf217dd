#include "routines/placement.h"

#include "matrix/cusolvermp.h"
#include "policy/cost.h"
#include "routines/proof.h"
#include "support/arithmetic.h"
#include "support/log.h"
#include "support/logger.h"
#include "support/settings.h"

/* The model of cuSOLVERMp is rough, so it must promise to be so many times faster than one device. */
#define CLEAR_GAIN 2

/* For the buffers that NCCL makes while the solver runs, since a failure there cannot be undone. */
#define NCCL_HEADROOM (KIB * MIB)

typedef struct {
    enum { NEVER, IF_TOO_LARGE, FIRST } when;
    bool is_forced;
} distribution;

/* Collective. */
static distribution plan_distribution(call *c, const driver_needs *needs)
{
    enum { SETTING, MEMORY };
    const teams *teams = c->grid->teams;
    if (teams->count == 1 || call_only_measures(c))
        return (distribution){NEVER};
    int64_t least[] = {settings_get()->cusolvermp, teams->position ? INT64_MAX : call_device_traits(c).bytes};
    if (grid_vote(c->grid, c->fault.status, least, COUNT_OF(least)).status != STATUS_OK ||
        least[SETTING] == CUSOLVERMP_NEVER ||
        !plan_cusolvermp(needs->kind, needs->a, teams->count, &c->solver.problem) ||
        cusolvermp_bytes(&c->solver.problem, needs->is_generalized) > least[MEMORY])
        return (distribution){NEVER};
    if (least[SETTING] == CUSOLVERMP_ALWAYS || c->origin.is_proof)
        return (distribution){FIRST, least[SETTING] == CUSOLVERMP_ALWAYS};
    /* Between nodes NCCL may crawl, and only a stopwatch could tell. An eigenproblem has no other way. */
    if (!teams->transport.is_trusted)
        return (distribution){needs->kind == TASK_EIGENVECTORS ? IF_TOO_LARGE : NEVER};
    machine m = nominal_machine(c->grid->size);
    m.devices = teams->count;
    m.rates = teams->traits.rates;
    bool gains = CLEAR_GAIN * cost_cusolvermp(c->type, c->work, &m) < cost_served(c->type, c->work, &m);
    return (distribution){gains ? FIRST : IF_TOO_LARGE};
}

static void explain_absence(const call *c, bool is_forced, const fault *why)
{
    static atomic_bool has_warned;
    logger_write(LOG_PATH, "cuSOLVERMp", "not used for %s: %s", c->tally->name, why->detail);
    if (is_forced && !atomic_exchange(&has_warned, true))
        log_line("warning: %s does without cuSOLVERMp, which does not work on rank %d (%s)", c->tally->name,
                 world_rank(), why->detail);
}

static opening open_cusolvermp(call *c, const driver_needs *needs, bool is_forced)
{
    untried_path path = needs->kind == TASK_GETRF   ? CUSOLVERMP_LU
                        : needs->kind == TASK_GEQRF ? CUSOLVERMP_QR
                                                    : CUSOLVERMP_EIGENSOLVER;
    if (c->grid->teams->spans_devices && !call_trusts(c, path))
        return TRY_ANOTHER;
    fault why = {0};
    verdict outcome = solver_session_open(&c->solver, c->grid, &why);
    if (outcome.status != STATUS_OK) {
        if (outcome.rank == c->grid->rank)
            explain_absence(c, is_forced, &why);
        /* A proof must not pass in another way, nor fail for want of the library. */
        c->outcome = c->origin.is_proof ? outcome : c->outcome;
        return c->origin.is_proof ? GAVE_UP : TRY_ANOTHER;
    }
    pipeline_request request = needs->otherwise;
    request.least_tile_bytes = request.wanted_tile_bytes =
        request.least_tile_bytes + cusolvermp_bytes(&c->solver.problem, needs->is_generalized) +
        column_bytes(c->solver.workspace_bytes);
    request.first_team_only = false;
    request.session = &c->solver;
    request.headroom_bytes = NCCL_HEADROOM;
    opening result = call_try_to_open(c, &request);
    if (result != OPENED)
        solver_session_close(&c->solver);
    return result;
}

driver_placement call_open_driver(call *c, driver_needs *needs)
{
    if (!call_find_devices(c))
        return NOT_OPENED;
    distribution plan = plan_distribution(c, needs);
    const driver_placement order[] = {plan.when == FIRST ? DISTRIBUTED : ON_FIRST_DEVICE,
                                      plan.when == FIRST ? ON_FIRST_DEVICE : DISTRIBUTED};
    for (int i = 0; i < (plan.when == NEVER ? 1 : 2); i++) {
        opening result = order[i] == DISTRIBUTED ? open_cusolvermp(c, needs, plan.is_forced)
                                                 : call_try_to_open(c, &needs->on_first_device);
        if (result != TRY_ANOTHER)
            return result == OPENED ? order[i] : NOT_OPENED;
        if (c->origin.is_proof) {
            c->outcome = (verdict){STATUS_NO_DEVICE_MEMORY, 0};
            return NOT_OPENED;
        }
    }
    /* Without passes, the last try gives the reason. */
    bool has_passes = needs->kind != TASK_EIGENVECTORS;
    if (!call_open(c, has_passes ? &needs->otherwise : &needs->on_first_device))
        return NOT_OPENED;
    return has_passes ? IN_PASSES : ON_FIRST_DEVICE;
}
