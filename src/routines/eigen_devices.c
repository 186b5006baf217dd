#include "routines/eigen_devices.h"

#include "policy/cost.h"
#include "routines/placement.h"
#include "routines/proof.h"
#include "support/arithmetic.h"
#include "support/settings.h"

/* The formula is rough, so more devices must promise to be so many times faster. */
#define CLEAR_GAIN 1.25

/* Each count needs a link of its own, so there are few. */
static int next_count(int teams, int most)
{
    return (int)smaller(2 * (int64_t)teams, most);
}

static int count_that_pays(const call *c, int most)
{
    const teams *teams = c->grid->teams;
    machine m = nominal_machine(c->grid->size);
    m.devices = 1;
    m.rates = teams->traits.rates;
    int best = 1;
    for (double least = cost_served(c->type, c->work, &m); m.devices < most;) {
        m.devices = next_count(m.devices, most);
        double seconds = cost_shared_stages(c->type, c->work, &m, teams->transport.is_trusted);
        if (CLEAR_GAIN * seconds < least)
            best = m.devices, least = seconds;
    }
    return best;
}

/* The counts of teams to try. */
typedef struct {
    int first, most;
} team_counts;

/* Collective. */
static team_counts plan_counts(call *c, const eigenproblem *problem)
{
    int64_t asked = settings_get()->eigensolver_devices;
    if (c->grid->teams->count == 1 || call_only_measures(c) ||
        grid_vote(c->grid, c->fault.status, &asked, 1).status != STATUS_OK)
        return (team_counts){1, 1};
    int most = (int)smaller(c->grid->teams->count, divided_up(view_rows(problem->a), BAND));
    if (c->origin.is_proof)
        return (team_counts){most, most};
    if (asked != SETTING_AUTO)
        return (team_counts){(int)smaller(asked, most), (int)smaller(asked, most)};
    return (team_counts){problem->takes_two_stages ? count_that_pays(c, most) : 1, most};
}

static bool can_use(call *c, int teams)
{
    return teams == 1 || !c->grid->teams->spans_devices || call_trusts(c, SHARED_STAGES);
}

bool run_on_enough_devices(call *c, algorithm *solve, void *job, eigenproblem *problem)
{
    const eigenproblem given = *problem;
    pipeline_request request = on_first_device(solve, job);
    team_counts counts = plan_counts(c, problem);
    attempt result = TRY_ANOTHER;
    for (int teams = counts.first; can_use(c, teams); teams = next_count(teams, counts.most)) {
        problem->teams = request.busy_teams = teams;
        problem->takes_two_stages |= teams > 1;
        request.wants_connection = teams > 1;
        result = try_request(c, request);
        if (result != TRY_ANOTHER || teams == counts.most)
            break;
    }
    if (result != TRY_ANOTHER)
        return result == SERVED;
    /* One device may still do where several could not. Otherwise the last try gives the reason. */
    if (counts.first > 1) {
        *problem = given;
        request = on_first_device(solve, job);
    }
    request.has_alternative = false;
    return call_run(c, request);
}
