/* Libraries and hardware that give wrong results without saying so, or that allow less than it seems. Runs on
 * 4 ranks. The functions here that are not static take the place of the library's. */
#include "../support/driver_check.h"
#include "../support/qr_call.h"
#include "../support/specimen.h"
#include "../support/trial.h"

#include "engine/heev_2stage.h"
#include "matrix/scaling.h"
#include "pipeline/trial.h"
#include "routines/routines.h"
#include "support/log.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

static bool is_faulty, pretends_untried_hardware;
static int proof_warnings, native_products;
static _Atomic int *open_solvers; /* of all ranks */

void log_line(const char *format, ...)
{
    proof_warnings += strstr(format, "gave a wrong result") != NULL;
}

verdict teams_form(grid *grid, int64_t backend, const device_id *wanted, int64_t largest_team, fault *fault)
{
    verdict outcome = REAL(teams_form)(grid, backend, wanted, largest_team, fault);
    if (grid->teams && pretends_untried_hardware) {
        grid->teams->spans_devices = true;
        grid->teams->traits.has_micro_scales |= backend == BACKEND_HOST;
    }
    return outcome;
}

static enum { PRODUCTS, DISTRIBUTED_SOLVER, BAND_REDUCTION, ROUNDING, MICRO_SCALES } suspect;

void engine_gemm(pipeline *p, product x)
{
    if (is_faulty && suspect == PRODUCTS)
        x.terms[0].alpha = (scalar){2, 0};
    REAL(engine_gemm)(p, x);
}

int64_t pipeline_solve_in_cusolvermp(pipeline *p, view a, view numbers)
{
    if (is_faulty && suspect == DISTRIBUTED_SOLVER)
        scale_matrix(p, 1.001, a);
    return REAL(pipeline_solve_in_cusolvermp)(p, a, numbers);
}

panel_reflectors reduce_to_band(pipeline *p, view a, bool wants_vectors)
{
    if (is_faulty && suspect == BAND_REDUCTION && pipeline_team(p) == 2)
        scale_matrix(p, 1.001, a);
    return REAL(reduce_to_band)(p, a, wants_vectors);
}

tridiagonal_solution find_tridiagonal_values(pipeline *p, view tridiagonal, vector_kind vectors, view z)
{
    if (suspect == ROUNDING && pipeline_team(p) == 1)
        scale_matrix(p, 1 + 0x1p-52, view_col_panel(tridiagonal, (range){SUBDIAGONAL, 1}));
    return REAL(find_tridiagonal_values)(p, tridiagonal, vectors, z);
}

void engine_matmul(pipeline *p, const matmul *x, matmul_answers *answers)
{
    matmul own = *x;
    native_products += !x->converts_factors && !is_trial(p);
    own.alpha.re *= 1 + (is_faulty && suspect == MICRO_SCALES && !x->converts_factors);
    REAL(engine_matmul)(p, &own, answers);
}

verdict solver_session_open(solver_session *s, const grid *grid, fault *fault)
{
    verdict outcome = REAL(solver_session_open)(s, grid, fault);
    if (open_solvers && !grid->rank && outcome.status == STATUS_OK) {
        EXPECT(++*open_solvers == 1, "two grids have a handle on one device");
        nanosleep(&(struct timespec){0, 50000000}, NULL);
        --*open_solvers;
    }
    grid_vote(grid, STATUS_OK, NULL, 0);
    return outcome;
}

static backend real, rigged;
static int longest_order = INT32_MAX; /* that cuSOLVER's eigensolver takes */

static bool measure_workspace(device *device, const task *work, int64_t *bytes, fault *fault)
{
    return (work->kind == TASK_EIGENVECTORS || work->kind == TASK_EIGENVALUES) &&
                   view_rows(work->c) > longest_order
               ? fail(fault, STATUS_UNSUPPORTED, "the order is too large")
               : real.measure_workspace(device, work, bytes, fault);
}

const backend *backend_load(int64_t which, fault *fault)
{
    const backend *loaded = REAL(backend_load)(which, fault);
    if (loaded && !rigged.open) {
        rigged = real = *loaded;
        rigged.measure_workspace = measure_workspace;
    }
    return loaded ? &rigged : NULL;
}

static int warnings_of_all(void)
{
    MPI_Allreduce(MPI_IN_PLACE, &proof_warnings, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    int count = proof_warnings;
    proof_warnings = 0;
    return count;
}

static void several_gpus(void)
{
    pretends_untried_hardware = true;
    test_settings.ranks_per_device = 2;
    for (int round = 0; round < 2; round++) {
        is_faulty = round;
        test_grid grid = grid_of_world();
        for (int call = 0; call < 2; call++) {
            trial t = trial_plain("gemm", TYPE_D, 90, 80, 70);
            trial_result r = trial_run(&t, on_grid(grid));
            EXPECT(r.is_correct && r.counted.device_calls == !is_faulty, "round %d: %s", round, r.mismatch);
        }
        EXPECT(warnings_of_all() == is_faulty, "round %d has the wrong warnings", round);
        grid_free(grid);
    }
}

static const char *driver_outcome(const char *routine, test_grid grid)
{
    driver_case c = driver_plain(routine, TYPE_D, 80);
    driver_call x = driver_prepare(&c, grid);
    const char *error = driver_run(OURS, &x).device_calls == 1 ? driver_error(&x) : "the engine did not run";
    driver_free(&x);
    return error;
}

static void refused_order(void)
{
    static const char *const routines[] = {"syevd", "syevx", "sygvx"};
    longest_order = 50;
    test_grid grid = grid_of_world();
    for (int i = 0; i < 2 * COUNT_OF(routines); i++) {
        test_settings.eigensolver = i % 2 ? EIGENSOLVER_CUSOLVER : EIGENSOLVER_AUTO;
        const char *error = driver_outcome(routines[i / 2], grid);
        EXPECT(!error, "%s: %s", routines[i / 2], error);
    }
}

static void use_distributed_solver(void)
{
    test_settings.ranks_per_device = 1;
    test_settings.cusolvermp = CUSOLVERMP_ALWAYS;
    test_settings.transport = TRANSPORT_NCCL;
    suspect = DISTRIBUTED_SOLVER;
    watch_paths();
}

/* A process remembers a proof that has passed, so the faulty round comes first. */
static void distributed_solver_proves_itself(void)
{
    pretends_untried_hardware = true;
    use_distributed_solver();
    for (int round = test_settings.backend == BACKEND_CUDA; round < 2; round++) {
        is_faulty = !round;
        test_grid grid = grid_of_world();
        for (int i = 0; i < 2; i++) {
            qr_case c = qr_plain("gels", TYPE_D, 90, 80, 2);
            qr_call x = qr_prepare(&c, grid);
            if (i)
                qr_run(OURS, &x);
            const char *error = i ? qr_error(&x) : driver_outcome("gesv", grid);
            EXPECT(!error && warnings_of_all() == is_faulty, "round %d, driver %d: %s", round, i,
                   error ? error : "the wrong warnings");
            EXPECT(is_faulty || was_served("with cuSOLVERMp"), "driver %d did not use the solver", i);
            qr_free(&x);
        }
        grid_free(grid);
    }
}

/* Where its proof fails, one device serves. */
static void shared_stages_prove_themselves(void)
{
    pretends_untried_hardware = true;
    test_settings.ranks_per_device = 1;
    test_settings.eigensolver_devices = 3;
    test_settings.transport = TRANSPORT_MPI;
    suspect = BAND_REDUCTION;
    watch_paths();
    for (int round = 0; round < 2; round++) {
        is_faulty = !round;
        test_grid grid = grid_of_world();
        const char *error = driver_outcome("syevd", grid);
        EXPECT(!error && was_served(is_faulty ? "on 1 device(s): " : SHARED_STAGES_METHOD), "round %d: %s",
               round, error ? error : "it took another path");
        EXPECT(warnings_of_all() == is_faulty, "round %d has the wrong warnings", round);
        grid_free(grid);
    }
}

/* Each device finds the tridiagonal matrix for itself, and one of them rounds in another way. */
static void devices_disagree(void)
{
    test_settings.ranks_per_device = 1;
    test_settings.eigensolver_devices = 2;
    test_settings.transport = TRANSPORT_MPI;
    suspect = ROUNDING;
    driver_case c = driver_plain("syevd", TYPE_D, 80);
    driver_call x = driver_prepare(&c, grid_of_world());
    bool is_forwarded = !driver_run(OURS, &x).device_calls;
    EXPECT(!driver_error(&x) && is_forwarded, "their parts were joined");
    driver_free(&x);
}

static void grids_take_turns(void)
{
    use_distributed_solver();
    MPI_Win window;
    MPI_Win_allocate_shared(my_rank ? 0 : sizeof *open_solvers, 1, MPI_INFO_NULL, MPI_COMM_WORLD,
                            &open_solvers, &window);
    MPI_Win_shared_query(window, 0, &(MPI_Aint){0}, &(int){0}, &open_solvers);
    *open_solvers = 0;
    test_grid grids[] = {grid_of_ranks((int[]){0, 1}, 2, 1), grid_of_ranks((int[]){2, 3}, 2, 1)};
    for (int round = 0; round < 2; round++) {
        driver_case c = driver_plain("getrf", TYPE_D, 80);
        driver_call x = driver_prepare(&c, grids[my_rank / 2]);
        MPI_Barrier(MPI_COMM_WORLD);
        EXPECT(driver_run(OURS, &x).device_calls == 1 && was_served("with cuSOLVERMp"),
               "a grid did not wait its turn");
        driver_free(&x);
    }
}

enum { SCALED_ORDER = 64 };

/* All elements and scales are ones, and every rank has all of them. Returns the product's last element. */
static float scaled_product(MPI_Comm comm, int ranks, bool is_fp4, int algorithm)
{
    enum { N = SCALED_ORDER };
    uint8_t factor[N * N], values[N * N];
    float d[N * N] = {0};
    memset(factor, is_fp4 ? 0x22 : 0x38, sizeof factor);
    memset(values, is_fp4 ? 0x38 : 127, sizeof values);
    scalift_grid *grid;
    scalift_matrix of_factor, of_d;
    scalift_matmul_desc *desc;
    scalift_scale scale = {is_fp4 ? SCALIFT_SCALE_VEC16 : SCALIFT_SCALE_VEC32, {values, 1, 1}};
    MUST_SUCCEED(scalift_grid_create(test_handle(), comm, ranks, 1, SCALIFT_ROW_MAJOR, &grid));
    MUST_SUCCEED(scalift_matrix_init(&of_factor, grid, is_fp4 ? SCALIFT_FP4_E2M1 : SCALIFT_FP8_E4M3, N, N, N,
                                     N, -1, -1, 0));
    MUST_SUCCEED(scalift_matrix_init(&of_d, grid, SCALIFT_FLOAT, N, N, N, N, -1, -1, 0));
    MUST_SUCCEED(scalift_matrix_init(&scale.values.layout, NULL, is_fp4 ? SCALIFT_FP8_E4M3 : SCALIFT_FP8_E8M0,
                                     N, N, N, N, 0, 0, 0));
    MUST_SUCCEED(scalift_matmul_desc_create(&desc));
    MUST_SUCCEED(scalift_matmul_desc_set(desc, SCALIFT_MATMUL_TRANSA, "T", 1));
    MUST_SUCCEED(scalift_matmul_desc_set(desc, SCALIFT_MATMUL_ALGORITHM, &algorithm, sizeof algorithm));
    MUST_SUCCEED(scalift_matmul_desc_set(desc, SCALIFT_MATMUL_A_SCALE, &scale, sizeof scale));
    MUST_SUCCEED(scalift_matmul_desc_set(desc, SCALIFT_MATMUL_B_SCALE, &scale, sizeof scale));
    native_products = 0;
    MUST_SUCCEED(scalift_matmul(test_handle(), desc, N, N, N, &(float){1}, factor, 1, 1, &of_factor, factor,
                                1, 1, &of_factor, &(float){0}, NULL, 1, 1, NULL, d, 1, 1, &of_d));
    EXPECT(native_products || test_settings.backend == BACKEND_CUDA, "the path was not tried");
    return d[N * N - 1];
}

static void micro_scales(void)
{
    pretends_untried_hardware = true;
    suspect = MICRO_SCALES;
    for (int i = 0; i < 4; i++) {
        is_faulty = i < 2;
        float last = scaled_product(MPI_COMM_SELF, 1, i % 2, SCALIFT_ALGORITHM_AUTO);
        EXPECT(last == SCALED_ORDER && (!native_products || (native_products == 2 - is_faulty &&
                                                             warnings_of_all() == world_size * is_faulty)),
               "case %d gives %g after %d products on the path", i, last, native_products);
    }
    /* With k split, all teams but the first have an empty layer and an empty slice, and so no scales. */
    test_settings.ranks_per_device = 1;
    EXPECT(scaled_product(MPI_COMM_WORLD, world_size, true, SCALIFT_ALGORITHM_REDUCE_SCATTER) == SCALED_ORDER,
           "a split product is wrong");
}

int main(int argc, char **argv)
{
    static const scenario all[] = {
        {"several-gpus", several_gpus},           {"solver-proves-itself", distributed_solver_proves_itself},
        {"solver-takes-turns", grids_take_turns}, {"micro-scales", micro_scales},
        {"refused-order", refused_order},         {"shared-stages", shared_stages_prove_themselves},
        {"devices-disagree", devices_disagree}};
    return run_scenario(argc, argv, all, COUNT_OF(all), MPI_THREAD_SINGLE);
}
