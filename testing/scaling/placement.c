/* Which devices take LU, QR and eigenproblems, and what happens when the distributed solver fails. Runs on 4
 * ranks, each a team. */
#include "../faults/traps.h"
#include "../support/driver_check.h"
#include "../support/qr_call.h"

#include "pipeline/trial.h"
#include "policy/cost.h"
#include "routines/routines.h"
#include "support/clock.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* A minute's patience passes in a second. */
double clock_seconds(void)
{
    return 60 * REAL(clock_seconds)();
}

static test_grid prepare(int64_t cusolvermp, int64_t budget)
{
    test_settings.ranks_per_device = 1;
    test_settings.cusolvermp = cusolvermp;
    test_settings.device_memory = budget;
    watch_paths();
    return grid_of_world();
}

#define ON_ONE "on 1 device(s): "
#define DISTRIBUTED "with cuSOLVERMp"
#define SHARED SHARED_STAGES_METHOD
#define IN_PASSES "in passes"
#define FORWARDED NULL

static void expect_path(const char *routine, int n, test_grid grid, const char *path)
{
    const char *error;
    call_counts counted;
    bool has_path;
    if (strcmp(routine, "gels") == 0) {
        qr_case c = qr_plain(routine, TYPE_D, n, n, 3);
        qr_call x = qr_prepare(&c, grid);
        trap.armed = trap.operation;
        counted = qr_run(OURS, &x);
        trap.armed = false, has_path = !path || was_served(path);
        error = qr_error(&x);
        qr_free(&x);
    } else {
        driver_case c = driver_plain(routine, TYPE_D, n);
        driver_call x = driver_prepare(&c, grid);
        trap.armed = trap.operation;
        counted = driver_run(OURS, &x);
        trap.armed = false, has_path = !path || was_served(path);
        error = driver_error(&x);
        driver_free(&x);
    }
    EXPECT(!error && has_path && counted.device_calls == (path != FORWARDED), "%s of order %d, %s: %s",
           routine, n, path ? path : "forwarded", error ? error : "it took another path");
}

static void expect_paths(int n, test_grid grid, const char *path)
{
    expect_path("gesv", n, grid, path);
    expect_path("gels", n, grid, path);
}

/* At order 400 the matrix has 1250 KiB. */
static void by_memory(void)
{
    expect_paths(400, prepare(CUSOLVERMP_AUTO, SETTING_AUTO), ON_ONE);
    expect_paths(400, prepare(CUSOLVERMP_AUTO, 1300 * KIB), DISTRIBUTED);
    expect_paths(400, prepare(CUSOLVERMP_AUTO, 400 * KIB), IN_PASSES);
    expect_paths(400, prepare(my_rank == 2 ? CUSOLVERMP_NEVER : CUSOLVERMP_ALWAYS, 1300 * KIB), IN_PASSES);
    test_settings.transport = TRANSPORT_MPI;
    expect_paths(400, prepare(CUSOLVERMP_AUTO, 1300 * KIB), IN_PASSES);
}

static void small_matrices(void)
{
    test_grid grid = prepare(CUSOLVERMP_ALWAYS, SETTING_AUTO);
    expect_paths(63, grid, ON_ONE);
    expect_paths(64, grid, DISTRIBUTED);
}

typedef struct {
    eigenproblem problem;
    void *scratch;
} eigen_job;

static void diagonalize(pipeline *p, void *job)
{
    engine_heev(p, &((eigen_job *)job)->problem, ((eigen_job *)job)->scratch);
}

/* On each of so many devices. */
static int64_t eigensolver_bytes(int64_t n, int64_t vectors, int teams)
{
    view square = view_dense(TYPE_D, IN_HOST, NULL, n, n, n);
    eigen_job job = {{.a = view_with_form(view_lower(square, 0), FORM_HERMITIAN),
                      .z = square,
                      .indices = {0, vectors},
                      .tolerance = INFINITY,
                      .teams = teams,
                      .takes_two_stages = true}};
    job.scratch = calloc((size_t)eigen_scratch_bytes(&job.problem), 1);
    int64_t bytes =
        count_needs(NULL, &(call_terms){0}, &(pipeline_request){diagonalize, &job, NEEDS_ALL_ROOM}, false)
            .least_bytes;
    free(job.scratch);
    return bytes;
}

/* A GPU of 80 GB leaves a call over 70. */
static void eigensolver_memory(void)
{
    const double all = (double)eigensolver_bytes(131072, 131072, 8),
                 fifth = (double)eigensolver_bytes(110000, 22000, 4);
    EXPECT(all < 70e9 && fifth < 70e9, "a device needs %.1f and %.1f GB", all / 1e9, fifth / 1e9);
    for (int teams = 1; teams <= 8; teams *= 2) {
        double matrices = (double)(eigensolver_bytes(65536, 65536, teams) * teams) / (8.0 * 65536 * 65536);
        EXPECT(matrices < 4, "%d devices hold %.2f matrices between them", teams, matrices);
    }
}

/* It takes more devices until it fits, and those that stay idle need no room. */
static void eigensolver_by_memory(void)
{
    enum { ORDER = 700 };
    const int64_t on_two = eigensolver_bytes(ORDER, ORDER, 2) * 17 / 16,
                  on_four = eigensolver_bytes(ORDER, ORDER, 4) * 17 / 16;
    test_settings.eigensolver = EIGENSOLVER_TWO_STAGE;
    expect_path("syevd", ORDER, prepare(CUSOLVERMP_AUTO, my_rank < 2 ? on_two : 256 * KIB),
                "on 2 device(s) " SHARED);
    expect_path("syevd", ORDER, prepare(CUSOLVERMP_AUTO, on_four / 2), FORWARDED);
    test_settings.transport = TRANSPORT_MPI;
    expect_path("syevd", ORDER, prepare(CUSOLVERMP_AUTO, on_four), "on 4 device(s) " SHARED);
}

static double gain_of_cusolvermp(workload work, int devices)
{
    machine m = nominal_machine(16 * devices);
    return cost_served(TYPE_D, work, &m) / cost_cusolvermp(TYPE_D, work, &m);
}

static double gain_of_sharing(int order, int devices, bool is_connected)
{
    machine m = nominal_machine(16 * devices);
    workload work = work_of_eigenproblem(order, false, true);
    return cost_served(TYPE_D, work, &m) / cost_shared_stages(TYPE_D, work, &m, is_connected);
}

/* cuSOLVERMp takes seconds to start, and the eigensolver's collectives are many. */
static void gains(void)
{
    EXPECT(gain_of_cusolvermp(work_of_lu(16384, 16384, 0), 8) < 1 && gain_of_sharing(8192, 4, true) < 1 &&
               gain_of_sharing(32768, 4, false) < 1,
           "several devices are expected to gain where they lose");
    EXPECT(gain_of_cusolvermp(work_of_lu(90000, 90000, 0), 32) > 2 && gain_of_sharing(32768, 4, true) > 1.5 &&
               gain_of_sharing(56000, 8, true) > 3,
           "they are not expected to gain on large problems");
}

static void set_trap(const char *operation, int rank)
{
    trap = (trap_state){rank < 0 || rank == my_rank ? operation : NULL};
}

static void absent(void)
{
    static const char *const operations[] = {"load", "connect", "open distributed"};
    for (int i = 0; i < COUNT_OF(operations); i++) {
        set_trap(operations[i], i + 1);
        expect_paths(100, prepare(CUSOLVERMP_ALWAYS, SETTING_AUTO), ON_ONE);
        EXPECT(my_rank != i + 1 || (trap.fired && strstr(last_message, operations[i])), "no warning of %s",
               operations[i]);
    }
    expect_path("gesv", 400, prepare(CUSOLVERMP_AUTO, 1300 * KIB), IN_PASSES);
}

/* Nothing has been written, whether all fail at once or one after the solver's last message. */
static void failures(void)
{
    test_grid grid = prepare(CUSOLVERMP_ALWAYS, SETTING_AUTO);
    set_trap("run distributed", -1);
    expect_paths(64, grid, FORWARDED);
    set_trap("finish distributed", 2);
    expect_paths(64, grid, FORWARDED);
    set_trap(NULL, -1);
    expect_paths(64, grid, DISTRIBUTED);
}

/* Each allocation of one rank fails in turn. */
static void host_memory(void)
{
    for (int countdown = 0; countdown == 0 || !on_all_ranks(!trap.fired); countdown++) {
        driver_case c = driver_plain("gesv", TYPE_D, 64);
        driver_call x = driver_prepare(&c, prepare(CUSOLVERMP_ALWAYS, SETTING_AUTO));
        trap = (trap_state){"malloc", countdown, my_rank == 1};
        driver_run(OURS, &x);
        trap.armed = false;
        EXPECT(!driver_error(&x), "allocation %d", countdown);
        grid_free(x.grid);
        driver_free(&x);
    }
}

/* A team that only feeds the first device needs no room for the matrix. */
static void small_idle_team(void)
{
    test_grid grid = prepare(CUSOLVERMP_AUTO, my_rank == 3 ? 256 * KIB : SETTING_AUTO);
    expect_paths(400, grid, ON_ONE);
    expect_path("syevd", 400, grid, ON_ONE);
    expect_path("getri", 400, grid, ON_ONE);
}

/* The caller checks that this ends the job, and with which message. */
static void stranded(void)
{
    set_trap("run distributed", 3);
    expect_path("gesv", 64, prepare(CUSOLVERMP_ALWAYS, SETTING_AUTO), FORWARDED);
    puts("the call returned");
}

int main(int argc, char **argv)
{
    static const scenario all[] = {{"by-memory", by_memory},
                                   {"small", small_matrices},
                                   {"gains", gains},
                                   {"absent", absent},
                                   {"failures", failures},
                                   {"host-memory", host_memory},
                                   {"stranded", stranded},
                                   {"small-idle-team", small_idle_team},
                                   {"eigensolver-memory", eigensolver_memory},
                                   {"eigensolver-by-memory", eigensolver_by_memory}};
    return run_scenario(argc, argv, all, COUNT_OF(all), MPI_THREAD_SINGLE);
}
