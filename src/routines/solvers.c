/* Factorizations, solves and inverses. */
#include "routines/routines.h"

#include "engine/getrf.h"
#include "engine/getri.h"
#include "engine/hegst.h"
#include "engine/potrf.h"
#include "engine/trtri.h"
#include "matrix/matrix.h"
#include "routines/placement.h"
#include "support/arithmetic.h"
#include "support/hash.h"
#include "support/memory.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

bool serve_cholesky(call *c, solver_steps steps, view a, view b, int64_t *info)
{
    task solver = leaf_shape(TASK_POTRF, a);
    call_limit_result(c, a);
    if (!call_open(c, &(pipeline_request){.wanted_tile_bytes = potrf_wanted_bytes(a, b),
                                          .solvers = {steps & FACTORS ? &solver : NULL}}))
        return false;
    *info = 0;
    if (steps == SOLVES)
        engine_potrs(c->pipeline, a, b);
    else if (steps == FACTORS)
        *info = engine_potrf(c->pipeline, a);
    else
        *info = engine_posv(c->pipeline, a, b);
    return call_close(c);
}

/* Collective. Whether the call is over: it has failed, or *info is the position of a zero on the diagonal. */
static bool ends_at_diagonal(call *c, view l, int64_t *info, bool *is_served)
{
    *is_served = false;
    if (!call_join_grid(c))
        return true;
    int64_t first_zero = l.form == FORM_UNIT_DIAGONAL
                             ? INT64_MAX
                             : call_failing_column(c, view_upper(l, 0), elements_are_nonzero);
    if (!call_passes(c, grid_vote(c->grid, c->fault.status, &first_zero, 1)))
        return true;
    *info = first_zero == INT64_MAX ? 0 : first_zero + 1;
    /* ScaLAPACK looks for a zero first too, so it answers at once. */
    *is_served = *info && call_require(c, answers_for_bad_data(&c->terms), "the diagonal has a zero") &&
                 call_close_on_host(c, c->outcome);
    return *info;
}

bool serve_inverse(call *c, bool is_from_cholesky, view l, int64_t *info)
{
    bool is_served;
    call_limit_result(c, l);
    if (ends_at_diagonal(c, l, info, &is_served))
        return is_served;
    if (!call_open(c, &(pipeline_request){.wanted_tile_bytes = inverse_wanted_bytes(l)}))
        return false;
    (is_from_cholesky ? engine_potri : engine_trtri)(c->pipeline, l, l.transposed);
    return call_close(c);
}

bool serve_lauum(call *c, view l)
{
    call_limit_result(c, l);
    if (!call_join_grid(c))
        return false;
    /* ScaLAPACK drops the imaginary parts in some of its steps. */
    if (is_complex(c->type) && !c->terms.cannot_forward)
        call_require(c, call_failing_column(c, view_upper(l, 0), elements_are_real) == INT64_MAX,
                     "the diagonal is not real");
    if (!call_open(c, &(pipeline_request){.wanted_tile_bytes = inverse_wanted_bytes(l)}))
        return false;
    engine_lauum(c->pipeline, l);
    return call_close(c);
}

bool require_problem_type(call *c, int ibtype)
{
    call_note(c, "ibtype", ibtype);
    return call_require(c, ibtype >= EIGEN_A_B && ibtype <= EIGEN_BA, "ibtype must be 1, 2 or 3, not %d",
                        ibtype);
}

bool serve_reduction(call *c, int problem, view a, view l)
{
    call_limit_result(c, a);
    if (!call_open(c, &(pipeline_request){.wanted_tile_bytes = 2 * resident_bytes(a)}))
        return false;
    engine_hegst(c->pipeline, problem == EIGEN_A_B ? TASK_TRSM : TASK_TRMM, a, l);
    return call_close(c);
}

/* For a matrix of so many rows. Freeing `swaps` frees both arrays. */
static pivots allocate_pivots(call *c, int64_t count)
{
    int64_t *swaps = call_is_sound(c) ? allocate(count, sizeof(int64_t) + sizeof(int), &c->fault) : NULL;
    return (pivots){swaps, swaps ? (int *)(swaps + count) : NULL};
}

bool serve_lu(call *c, view a, view b, int64_t *swaps, int64_t *info)
{
    int64_t count = smaller(view_rows(a), view_cols(a)), bytes = lu_bytes(a, b);
    pivots own = allocate_pivots(c, view_rows(a));
    task whole = solver_shape(TASK_GETRF, c->type, view_rows(a), view_cols(a)), panel = lu_panel_solver(a);
    driver_placement placement =
        call_open_driver(c, &(driver_needs){{bytes, bytes, .solvers = {&whole}, .first_team_only = true},
                                            {lu_least_bytes(a), bytes, .solvers = {&panel}},
                                            TASK_GETRF,
                                            a});
    if (placement != NOT_OPENED) {
        assert(own.swaps);
        *info = (placement == ON_FIRST_DEVICE ? engine_getrf : engine_getrf_large)(c->pipeline, a, b, own);
    }
    bool is_served = placement != NOT_OPENED && call_close(c);
    if (is_served)
        memcpy(swaps, own.swaps, (size_t)count * sizeof *swaps);
    free(own.swaps);
    return is_served;
}

static pivots copy_pivots(call *c, const int64_t *swaps, int64_t count)
{
    pivots own = allocate_pivots(c, count);
    if (own.swaps && !call_only_measures(c)) {
        memcpy(own.swaps, swaps, (size_t)count * sizeof *swaps);
        for (int64_t i = 0; i < count; i++)
            call_require(c, swaps[i] >= 1 && swaps[i] <= count,
                         "ipiv(%" PRId64 ") is %" PRId64 ", and must be from 1 to %" PRId64, i + 1, swaps[i],
                         count);
        call_note(c, "the checksum of ipiv",
                  (uint32_t)hash_bytes(EMPTY_HASH, swaps, (size_t)count * sizeof *swaps));
    }
    return own;
}

bool serve_lu_solve(call *c, view factors, view b, const int64_t *swaps)
{
    pivots own = copy_pivots(c, swaps, view_rows(b));
    bool is_served =
        call_examine_diagonal(c, factors, view_cols(b)) &&
        call_open(c, &(pipeline_request){swap_least_bytes(b), lu_solve_wanted_bytes(factors, b)});
    if (is_served) {
        engine_getrs(c->pipeline, factors, b, own);
        is_served = call_close(c);
    }
    free(own.swaps);
    return is_served;
}

bool serve_lu_inverse(call *c, view factors, const int64_t *swaps, int64_t *info)
{
    bool is_served;
    if (ends_at_diagonal(c, view_lower(factors, 0), info, &is_served))
        return is_served;
    int64_t bytes = lu_inverse_bytes(factors);
    pivots own = copy_pivots(c, swaps, view_rows(factors));
    opening whole = call_try_to_open(c, &(pipeline_request){bytes, bytes, .first_team_only = true});
    is_served =
        whole == OPENED ||
        (whole == TRY_ANOTHER && call_open(c, &(pipeline_request){lu_inverse_least_bytes(factors), bytes}));
    if (is_served) {
        engine_getri(c->pipeline, factors, own);
        is_served = call_close(c);
    }
    free(own.swaps);
    return is_served;
}
