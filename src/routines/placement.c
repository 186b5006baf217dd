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

static pipeline_request in_cusolvermp(const driver *x, const solver_session *session)
{
    return (pipeline_request){x->otherwise,
                              x->problem,
                              TAKES_LEAST_ROOM,
                              .plans_for_teams = true,
                              .has_alternative = true,
                              .session = session,
                              .headroom_bytes = NCCL_HEADROOM};
}

/* Collective. Also plans the session's problem. */
static distribution plan_distribution(call *c, const driver *x, solver_session *session)
{
    enum { SETTING, MEMORY };
    const teams *teams = c->grid->teams;
    if (teams->count == 1 || call_only_measures(c))
        return (distribution){NEVER};
    int64_t least[] = {settings_get()->cusolvermp, teams->position ? INT64_MAX : call_device_traits(c).bytes};
    pipeline_request request = in_cusolvermp(x, session);
    if (grid_vote(c->grid, c->fault.status, least, COUNT_OF(least)).status != STATUS_OK ||
        least[SETTING] == CUSOLVERMP_NEVER ||
        !plan_cusolvermp(x->kind, x->a, teams->count, &session->problem) ||
        count_needs(c->grid, &c->terms, &request, false).least_bytes > least[MEMORY])
        return (distribution){NEVER};
    if (least[SETTING] == CUSOLVERMP_ALWAYS || c->origin.is_proof)
        return (distribution){FIRST, least[SETTING] == CUSOLVERMP_ALWAYS};
    /* Between nodes NCCL may crawl, and only a stopwatch could tell.  */
    if (!teams->transport.is_trusted)
        return (distribution){NEVER};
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

/* A proof must not pass in another way. */
attempt try_request(call *c, pipeline_request request)
{
    if (call_run(c, request))
        return SERVED;
    if (c->venue.lacks_room && c->origin.is_proof)
        c->outcome = (verdict){STATUS_NO_DEVICE_MEMORY, 0};
    return c->venue.lacks_room && !c->origin.is_proof ? TRY_ANOTHER : NOT_SERVED;
}

static attempt try_cusolvermp(call *c, const driver *x, solver_session *session, bool is_forced)
{
    untried_path path = x->kind == TASK_GETRF ? CUSOLVERMP_LU : CUSOLVERMP_QR;
    if (c->grid->teams->spans_devices && !call_trusts(c, path))
        return TRY_ANOTHER;
    fault why = {0};
    verdict outcome = solver_session_open(session, c->grid, &why);
    if (outcome.status != STATUS_OK) {
        if (outcome.rank == c->grid->rank)
            explain_absence(c, is_forced, &why);
        /* A proof that lacks the library has no verdict. */
        c->outcome = c->origin.is_proof ? outcome : c->outcome;
        return c->origin.is_proof ? NOT_SERVED : TRY_ANOTHER;
    }
    attempt result = try_request(c, in_cusolvermp(x, session));
    solver_session_close(session);
    return result;
}

bool call_run_driver(call *c, const driver *x)
{
    if (!call_find_devices(c))
        return false;
    solver_session session = {0};
    distribution plan = plan_distribution(c, x, &session);
    pipeline_request whole = on_first_device(x->on_first_device, x->problem);
    attempt result = plan.when == FIRST ? try_cusolvermp(c, x, &session, plan.is_forced) : TRY_ANOTHER;
    if (result == TRY_ANOTHER)
        result = try_request(c, whole);
    if (result == TRY_ANOTHER && plan.when == IF_TOO_LARGE)
        result = try_cusolvermp(c, x, &session, plan.is_forced);
    if (result != TRY_ANOTHER)
        return result == SERVED;
    return call_run(c, (pipeline_request){x->otherwise, x->problem, .busy_teams = x->passes_first_team_only});
}
