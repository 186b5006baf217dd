/* Eigenproblems. */
#include "routines/routines.h"

#include "routines/placement.h"
#include "runtime/device_memory.h"
#include "support/memory.h"
#include "support/settings.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void choose_eigenvalues(call *c, eigenproblem *problem, char kind, const void *vl, const void *vu, int64_t il,
                        int64_t iu)
{
    problem->indices = all_rows(problem->a);
    problem->is_by_value = kind == 'V';
    if (kind == 'I' && view_rows(problem->a) &&
        call_require(c, 1 <= il && il <= iu && iu <= view_rows(problem->a),
                     "il is %" PRId64 " and iu %" PRId64
                     ", and they must be in order from 1 to n, which is %" PRId64,
                     il, iu, view_rows(problem->a)))
        problem->indices = (range){il - 1, iu - il + 1};
    if (kind == 'V') {
        problem->above = scalar_load(real_type(c->type), vl).re;
        problem->up_to = scalar_load(real_type(c->type), vu).re;
        call_require(c, problem->above < problem->up_to, "vu is %g, and must be above vl, which is %g",
                     problem->up_to, problem->above);
    }
}

static void note_range(call *c, const eigenproblem *problem)
{
    call_note_consequence(c, 4 * problem->form + problem->treatment);
    call_note(c, "il", problem->indices.start + 1);
    call_note(c, "iu", range_end(problem->indices));
    call_note_scalar(c, "vl", (scalar){problem->above, 0});
    call_note_scalar(c, "vu", (scalar){problem->up_to, 0});
}

/* Collective. The first rank decides, since its device does the work. */
static void choose_method(call *c, eigenproblem *problem)
{
    struct {
        bool takes_two_stages, is_rounded_coarsely;
        double tolerance;
    } chosen = {settings_get()->eigensolver == EIGENSOLVER_AUTO
                    ? two_stages_pay(problem, call_device_traits(c), c->terms.math)
                    : settings_get()->eigensolver == EIGENSOLVER_TWO_STAGE,
                c->terms.math == MATH_TF32 && real_type(c->type) == TYPE_S, problem->tolerance};
    grid_broadcast(c->grid, &chosen, sizeof chosen, 0);
    problem->takes_two_stages = chosen.takes_two_stages;
    /* Products in TF32 would lose more digits than the slower method could keep. */
    problem->tolerance = chosen.is_rounded_coarsely ? INFINITY : chosen.tolerance;
    problem->needs_levels = call_only_measures(c); /* a workspace must do for either method */
}

/* Collective. CUDA 12's refuses orders above about 25000, whatever memory there is. */
static bool is_refused_by_cusolver(call *c, const task *solver)
{
    fault answer = {0};
    if (!c->grid->rank && call_is_sound(c))
        pipeline_measure(c->grid, &c->terms, &(pipeline_request){.solvers = {solver}}, &answer);
    return grid_vote(c->grid, answer.status, NULL, 0).status == STATUS_UNSUPPORTED;
}

/* The method for graded matrices runs on one device. */
static bool open_eigen(call *c, eigenproblem *problem)
{
    int64_t bytes = eigen_bytes(problem);
    task solver, leaf = eigen_leaf_solver(problem);
    driver_needs needs = {
        {bytes, bytes, .solvers = {eigen_solver(problem, &solver) ? &solver : NULL}, .first_team_only = true},
        {.solvers = {&leaf}},
        TASK_EIGENVECTORS,
        problem->a,
        problem->form != EIGEN_STANDARD};
    if (!problem->needs_levels && !problem->takes_two_stages && is_refused_by_cusolver(c, &solver)) {
        problem->takes_two_stages = true;
        return open_eigen(c, problem);
    }
    if (!problem->needs_levels)
        return call_open_driver(c, &needs) != NOT_OPENED;
    if (c->terms.cannot_forward)
        return call_open(c, &needs.on_first_device);
    opening result = call_try_to_open(c, &needs.on_first_device);
    if (result == TRY_ANOTHER) {
        c->reason = "the method that keeps this matrix's digits does not fit one GPU";
        if (c->terms.is_short_of_memory)
            warn_of_short_memory(c->tally->name);
    }
    return result == OPENED;
}

static bool solve(call *c, eigenproblem *problem, void *scratch, eigen_result *result)
{
    *result = (eigen_result){0};
    if (!open_eigen(c, problem))
        return false;
    assert(scratch);
    *result = engine_heev(c->pipeline, problem, scratch);
    call_limit_result(c, problem->b);
    call_limit_result(c, view_col_panel(problem->z, (range){0, result->wanted.length}));
    return call_close(c);
}

bool serve_eigen(call *c, const eigenproblem *problem, void *values, eigen_result *result)
{
    note_range(c, problem);
    c->terms.arrays[problem->a.operand - 1].may_overlap =
        c->origin.is_native; /* it is all read at the start */
    call_narrow(c, view_col_panel(problem->z, (range){0, problem->indices.length}));
    /* cuSOLVER promises nothing for a NaN or an infinity, and ScaLAPACK and ELPA hang or crash. */
    call_screen(c, problem->a, elements_are_finite);
    call_screen(c, problem->b, elements_are_finite);
    if (!call_join_grid(c))
        return false;
    if (c->origin.is_native) { /* it has joined before there were screens */
        call_require(c, call_passes_screens(c),
                     problem->form == EIGEN_STANDARD ? "a is not finite" : "a or b is not finite");
    } else if (c->has_bad_data) {
        *result = (eigen_result){0};
        return call_close_on_host(c, c->outcome);
    }
    if (!call_find_devices(c))
        return false;
    eigenproblem chosen = *problem;
    choose_method(c, &chosen);
    char *scratch = call_is_sound(c) ? allocate(1, eigen_scratch_bytes(problem), &c->fault) : NULL;
    bool is_served = solve(c, &chosen, scratch, result);
    /* Only the device can tell, and the other method needs more of its memory. */
    if (result->needs_levels && c->outcome.status == STATUS_DECLINED) {
        c->fault = (fault){0};
        c->outcome = (verdict){0};
        chosen.needs_levels = chosen.takes_two_stages = true;
        is_served = solve(c, &chosen, scratch, result);
    }
    if (is_served) {
        int64_t size = element_size(real_type(c->type));
        range returned = problem->wants_all_values ? all_rows(problem->a) : result->wanted;
        memcpy(values, scratch + returned.start * size, (size_t)(returned.length * size));
    }
    free(scratch);
    return is_served;
}
