/* Eigenproblems, and the reduction of generalized ones to standard form. */
#include "routines/routines.h"

#include "engine/hegst.h"
#include "grid/teams.h"
#include "pipeline/trial.h"
#include "routines/eigen_devices.h"
#include "routines/placement.h"
#include "runtime/device_memory.h"
#include "support/memory.h"
#include "support/settings.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* In units of n^3 multiply-adds: 2/3 to reach tridiagonal form, 5/3 more for vectors. */
workload work_of_eigenproblem(int64_t n, bool is_generalized, bool wants_all_vectors)
{
    double order = (double)n, square = order * order, thirds = wants_all_vectors ? 7 : 2;
    return (workload){thirds / 3 * square * order, (is_generalized ? 2.5 : 1.5) * square,
                      wants_all_vectors ? LIKE_EIGENSOLVER : LIKE_BISECTION, order};
}

static bool require_problem_type(call *c, int64_t ibtype)
{
    call_note(c, "ibtype", ibtype);
    return call_require(c, ibtype >= EIGEN_A_B && ibtype <= EIGEN_BA,
                        "ibtype must be 1, 2 or 3, not %" PRId64, ibtype);
}

typedef struct {
    task_kind kind;
    view a, l;
} reduction;

static void reduce(pipeline *p, void *problem)
{
    const reduction *x = problem;
    engine_hegst(p, x->kind, x->a, x->l);
}

bool serve_sygst(call *c, const arguments *x)
{
    double order = (double)x->n, square = order * order;
    if (!call_may_gain(c, (workload){square * order / 2, 1.5 * square, LIKE_CHOLESKY, order}))
        return false;
    require_problem_type(c, x->ibtype);
    reduction problem = {x->ibtype == EIGEN_A_B ? TASK_TRSM : TASK_TRMM,
                         call_lower_triangle(c, x->a, WRITTEN, x->uplo, x->n, FORM_HERMITIAN)};
    problem.l = call_lower_triangle(c, x->b, READ, x->uplo, x->n, FORM_PLAIN);
    call_limit_result(c, problem.a);
    return x->n ? call_run(c, (pipeline_request){reduce, &problem}) : call_end_empty(c);
}

static void note_range(call *c, const eigenproblem *problem)
{
    call_note_consequence(c, 8 * problem->form + 2 * problem->treatment + problem->spares_vectors);
    if (problem->spares_vectors)
        call_note_scalar(c, "the threshold", (scalar){problem->spared_above, 0});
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
}

typedef struct {
    call *call;
    eigenproblem problem;
    void *scratch;
    eigen_result result;
} eigen_job;

static void diagonalize(pipeline *p, void *state)
{
    eigen_job *job = state;
    eigen_result result = engine_heev(p, &job->problem, job->scratch);
    if (is_trial(p))
        return;
    job->result = result;
    call_limit_result(job->call, job->problem.b);
    call_limit_result(job->call, view_col_panel(job->problem.z, (range){0, result.wanted.length}));
}

/* Collective. CUDA 12's refuses orders above about 25000, whatever memory there is. */
static bool is_refused_by_cusolver(call *c, const pipeline_request *request)
{
    fault answer = {0};
    if (c->grid->rank == first_leader(c->grid->teams) && call_is_sound(c))
        pipeline_measure(c->grid, &c->terms, request, &answer);
    return grid_vote(c->grid, answer.status, NULL, 0).status == STATUS_UNSUPPORTED;
}

static bool solve_fast(call *c, eigen_job *job)
{
    pipeline_request whole = on_first_device(diagonalize, job);
    job->problem.takes_two_stages = job->problem.takes_two_stages || is_refused_by_cusolver(c, &whole);
    return run_on_enough_devices(c, diagonalize, job, &job->problem);
}

/* This method runs on one device. */
static bool solve_by_levels(call *c, eigen_job *job)
{
    pipeline_request whole = on_first_device(diagonalize, job);
    whole.has_alternative = !c->terms.cannot_forward;
    job->problem.needs_levels = job->problem.takes_two_stages = true;
    job->problem.teams = 1;
    c->fault = (fault){0};
    c->outcome = (verdict){0};
    if (call_run(c, whole))
        return true;
    if (c->venue.lacks_room)
        c->reason = "the method that keeps this matrix's digits does not fit one GPU";
    if (c->venue.lacks_room && c->terms.is_short_of_memory)
        warn_of_short_memory(c->tally->name);
    return false;
}

bool serve_eigen(call *c, eigenproblem problem, void *values)
{
    note_range(c, &problem);
    /* The whole of `a` is read before anything is written. */
    c->terms.arrays[problem.a.operand - 1].may_overlap = c->origin.is_native || c->origin.is_serial;
    /* LAPACK's Z need only have room for the vectors that are found. */
    if (c->origin.is_serial && problem.is_by_value && problem.z.operand)
        c->terms.arrays[problem.z.operand - 1].may_overlap = true;
    call_narrow(c, view_col_panel(problem.z, (range){0, problem.indices.length}));
    /* cuSOLVER promises nothing for a NaN or an infinity, and ScaLAPACK and ELPA hang or crash. */
    call_screen(c, problem.a, elements_are_finite);
    call_screen(c, problem.b, elements_are_finite);
    if (!call_join_grid(c))
        return false;
    if (c->review.has_bad_data && !c->origin.is_native)
        return call_close(c);
    call_require(c, !c->review.has_bad_data,
                 problem.form == EIGEN_STANDARD ? "a is not finite" : "a or b is not finite");
    if (!call_find_devices(c))
        return false;
    choose_method(c, &problem);
    eigen_job job = {c, problem,
                     call_is_sound(c) ? allocate(1, eigen_scratch_bytes(&problem), &c->fault) : NULL};
    bool is_served = solve_fast(c, &job);
    /* Only the device can tell which method a matrix needs. A workspace must do for either. */
    if (call_only_measures(c) ? c->outcome.status == STATUS_OK
                              : job.result.needs_levels && c->outcome.status == STATUS_DECLINED)
        is_served = solve_by_levels(c, &job);
    if (is_served) {
        int64_t size = element_size(real_type(c->type));
        range returned = problem.wants_all_values ? all_rows(problem.a) : job.result.wanted;
        memcpy(values, (char *)job.scratch + returned.start * size, (size_t)(returned.length * size));
        c->answer = (call_answer){job.result.bad_minor, job.result.wanted.length};
    }
    free(job.scratch);
    return is_served;
}

/* Only the bounds that go with the kind of range are read. */
static void choose_eigenvalues(call *c, const arguments *x, eigenproblem *problem)
{
    char kind = call_option(c, "range", x->range, "AIV");
    int64_t n = view_rows(problem->a);
    problem->indices = (range){0, n};
    problem->is_by_value = kind == 'V';
    if (kind == 'I' && n &&
        call_require(c, 1 <= x->il && x->il <= x->iu && x->iu <= n,
                     "il is %" PRId64 " and iu %" PRId64
                     ", and they must be in order from 1 to n, which is %" PRId64,
                     x->il, x->iu, n))
        problem->indices = (range){x->il - 1, x->iu - x->il + 1};
    if (kind == 'V' && call_require_on_host(c, "vl", x->vl) && call_require_on_host(c, "vu", x->vu)) {
        problem->above = scalar_load(real_type(c->type), x->vl).re;
        problem->up_to = scalar_load(real_type(c->type), x->vu).re;
        call_require(c, problem->above < problem->up_to, "vu is %g, and must be above vl, which is %g",
                     problem->up_to, problem->above);
    }
}

/* Bisection without a positive ABSTOL errs in proportion to the norm. A driver without ABSTOL keeps every
 * digit that it can. */
static double tolerance_of(element_type type, const arguments *x)
{
    double abstol = x->abstol ? scalar_load(real_type(type), x->abstol).re : 0;
    return abstol > 0 ? abstol : x->abstol || x->errs_like_the_norm ? LIKE_THE_NORM : 0;
}

bool serve_syevx(call *c, const arguments *x)
{
    bool has_vectors = ascii_upper(x->jobz) == 'V';
    if (!call_may_gain_or_hang(
            c, work_of_eigenproblem(x->n, x->b.name, has_vectors && ascii_upper(x->range) == 'A')))
        return false;
    call_option(c, "jobz", x->jobz, "VN");
    eigenproblem problem = {.a = call_lower_triangle(c, x->a, READ, x->uplo, x->n, FORM_HERMITIAN),
                            .tolerance = tolerance_of(c->type, x)};
    if (x->b.name && require_problem_type(c, x->ibtype)) {
        problem.form = (eigen_form)x->ibtype;
        problem.b = call_lower_triangle(c, x->b, WRITTEN, x->uplo, x->n, FORM_HERMITIAN);
    }
    choose_eigenvalues(c, x, &problem);
    if (has_vectors)
        problem.z = call_matrix(c, x->z, WRITTEN, x->n, problem.indices.length);
    call_require_list(c, "w", x->w, problem.indices.length, element_size(real_type(c->type)));
    return x->n ? serve_eigen(c, problem, x->w) : call_end_empty(c);
}
