/* Makes each device operation and each allocation fail in turn, on one rank or on all. Runs on 4 ranks, as
 * teams of 3 + 1. */
#include "../support/driver_check.h"
#include "../support/placement.h"
#include "../support/qr_call.h"
#include "../support/trial.h"
#include "traps.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { EVERY_RANK = -1, NO_RANK = -2 };

static int victim;

static void arm(test_matrix *operands)
{
    (void)operands;
    trap.armed = victim == EVERY_RANK || victim == my_rank;
}

static void disarm(test_matrix *operands)
{
    (void)operands;
    trap.armed = false;
}

static int sum_over_ranks(int value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return value;
}

/* posv works in passes; the others fit the device. */
static trial_result run_driver(const char *routine, test_grid grid)
{
    driver_case c = driver_plain(routine, TYPE_D, strcmp(routine, "posv") == 0 ? 200 : 60);
    driver_call x = driver_prepare(&c, grid);
    test_settings.device_memory = c.n == 200 ? 256 * KIB : MIB;
    arm(NULL);
    trial_result result = {.took_part = true, .counted = driver_run(OURS, &x)};
    disarm(NULL);
    const char *error = driver_error(&x);
    result.is_correct = !error;
    snprintf(result.mismatch, sizeof result.mismatch, "%s", error ? error : "");
    driver_free(&x);
    return result;
}

/* With 500 rows it takes passes. The SVD needs more room, and more rows for that. */
static trial_result run_qr(const trial *t, test_grid grid)
{
    bool is_wide = strstr(t->routine, "lq"), is_svd = strstr(t->routine, "svd");
    qr_case c = qr_plain(t->routine, TYPE_D, is_wide ? 30 : t->m * (is_svd ? 3 : 1), is_wide ? t->m : 30, 20);
    qr_call x = qr_prepare(&c, grid);
    test_settings.device_memory = (is_svd ? 500 : 300) * KIB;
    arm(NULL);
    trial_result result = {.took_part = true, .counted = qr_run(OURS, &x)};
    disarm(NULL);
    const char *error = qr_error(&x);
    result.is_correct = !error;
    snprintf(result.mismatch, sizeof result.mismatch, "%s", error ? error : "");
    qr_free(&x);
    return result;
}

static bool is_among(const trial *t, const char *const *routines, int count)
{
    for (int i = 0; i < count; i++)
        if (strcmp(t->routine, routines[i]) == 0)
            return true;
    return false;
}

typedef enum { UNHARMED, FORWARDED, ENDED_JOB, FATES } fate;

static fate run_with_trap(const trial *t, test_grid grid, const char *operation, int rank, int countdown)
{
    trap.operation = operation;
    trap.countdown = countdown;
    trap.fired = false;
    victim = rank;
    trial_before_call = arm;
    trial_after_call = disarm;
    messages = 0;
    jmp_buf here;
    escape = &here;
    if (setjmp(here)) {
        disarm(NULL);
        char culprit[32];
        snprintf(culprit, sizeof culprit, "rank %d", my_rank);
        EXPECT(sum_over_ranks(messages) == 1, "%s: the job ended without exactly one message", operation);
        EXPECT(!messages || (trap.fired && strstr(last_message, t->routine) &&
                             strstr(last_message, culprit) && strstr(last_message, operation)),
               "the message lacks the routine, rank or cause: %s", last_message);
        escape = NULL;
        return ENDED_JOB;
    }
    trial_result result = is_among(t, driver_routines, driver_routine_count) ? run_driver(t->routine, grid)
                          : is_among(t, qr_routines, QR_ROUTINE_COUNT)       ? run_qr(t, grid)
                                                                             : trial_run(t, on_grid(grid));
    escape = NULL;
    bool fired = sum_over_ranks(trap.fired) > 0;
    EXPECT(result.is_correct, "%s %d on rank %d: %s", operation, countdown, rank, result.mismatch);
    EXPECT(result.counted.calls == 1 && result.counted.offloaded == !fired, "%s %d on rank %d: wrongly %s",
           operation, countdown, rank, fired ? "offloaded" : "forwarded");
    EXPECT(sum_over_ranks(messages) <= fired, "%s: more than one warning", operation);
    EXPECT(!messages || (trap.fired && strstr(last_message, "warning") && strstr(last_message, operation)),
           "the warning lacks the cause: %s", last_message);
    return fired ? FORWARDED : UNHARMED;
}

static test_grid two_teams(void)
{
    test_settings.ranks_per_device = 3;
    test_settings.device_memory = 256 * KIB;
    return grid_of_world();
}

/* A failed task makes every leader close its device, so that the next call opens it again. */
static void close_devices(void)
{
    test_grid grid = two_teams();
    trial t = trial_plain("gemm", TYPE_D, 40, 40, 40);
    run_with_trap(&t, grid, "submit", EVERY_RANK, 0);
    grid_free(grid);
}

/* A GPU takes long to start again after each failure, so it gets a sample of the host back end's cases. */
static bool takes_a_sample(void)
{
    return test_settings.backend == BACKEND_CUDA;
}

/* Fails ever later uses of the operation, until the call makes no more. */
static void sweep(const char *operation, const trial *t, int rank, bool from_cold, int fates[FATES])
{
    for (int countdown = 0;; countdown += 1 + (takes_a_sample() ? countdown
                                               : from_cold      ? 0
                                                                : countdown / 2)) {
        if (from_cold)
            close_devices();
        test_grid grid = two_teams();
        fate outcome = run_with_trap(t, grid, operation, rank, countdown);
        grid_free(grid);
        fates[outcome]++;
        EXPECT(countdown || outcome != ENDED_JOB || rank == 3,
               "%s ended the job before anything was computed", operation);
        if (outcome == UNHARMED)
            return;
    }
}

static const int victims[] = {0, 1, 3, EVERY_RANK};

static void sweep_all(const char *operation, bool is_mid_stream)
{
    static const char *const routines[] = {"gemm", "trsm", "gemr2d", "posv", "gesv", "getri", "sygvx"};
    int fates[FATES] = {0};
    for (int i = 0; i < COUNT_OF(routines) * (takes_a_sample() ? 1 : COUNT_OF(victims)); i++) {
        trial t = trial_plain(routines[i % COUNT_OF(routines)], TYPE_D, 130, 120, 110);
        sweep(operation, &t, victims[i % COUNT_OF(victims)], !is_mid_stream, fates);
    }
    EXPECT(fates[FORWARDED] > 0, "%s never failed", operation);
    EXPECT((fates[ENDED_JOB] > 0) == is_mid_stream, "%s ended the job %d times", operation, fates[ENDED_JOB]);
}

static void expect_one_warning(const char *operation, int rank)
{
    trial t = trial_plain("gemm", TYPE_D, 130, 120, 110);
    for (int call = 0; call < 2; call++) {
        test_grid grid = two_teams();
        EXPECT(run_with_trap(&t, grid, operation, rank, 0) == FORWARDED, "%s did not fail", operation);
        EXPECT(sum_over_ranks(messages) == (call == 0), "%s: not exactly one warning in all", operation);
        grid_free(grid);
    }
}

#define SWEEP_SCENARIO(function, operation, is_mid_stream) \
    static void function(void)                             \
    {                                                      \
        expect_one_warning(operation, EVERY_RANK);         \
        sweep_all(operation, is_mid_stream);               \
    }

SWEEP_SCENARIO(host_allocations, "malloc", false)
SWEEP_SCENARIO(opening, "open", false)
SWEEP_SCENARIO(entering, "enter", false)
SWEEP_SCENARIO(beginning, "begin", false)
SWEEP_SCENARIO(measuring, "measure", false)
SWEEP_SCENARIO(device_allocations, "allocate", false)
SWEEP_SCENARIO(pinning, "pin", false)
SWEEP_SCENARIO(submitting, "submit", true)
SWEEP_SCENARIO(collecting, "collect", true)

static void solver(void)
{
    int fates[FATES] = {0};
    test_settings.eigensolver = EIGENSOLVER_TWO_STAGE;
    for (int i = 0; i < driver_routine_count; i++) {
        trial t = trial_plain(driver_routines[i], TYPE_D, 0, 0, 0);
        sweep("solver", &t, EVERY_RANK, true, fates);
    }
    EXPECT(fates[FORWARDED] == driver_routine_count - 13 && !fates[ENDED_JOB],
           "only the factorizations and the generalized eigenproblem need one");
}

static void qr_faults(void)
{
    static const struct {
        const char *operation;
        int rank;
    } traps[] = {{"malloc", 0}, {"malloc", 1}, {"submit", 0}, {"solver", 0}};
    for (int k = 0; k < COUNT_OF(traps); k++) {
        int fates[FATES] = {0};
        for (int i = 0; i < QR_ROUTINE_COUNT; i++) {
            trial t = trial_plain(qr_routines[i], TYPE_D, i % 2 ? 500 : 60, 0, 0);
            sweep(traps[k].operation, &t, traps[k].rank, false, fates);
        }
        EXPECT(fates[FORWARDED] && (fates[ENDED_JOB] > 0) == !strcmp(traps[k].operation, "submit"),
               "%s: %d forwarded, and %d ended the job", traps[k].operation, fates[FORWARDED],
               fates[ENDED_JOB]);
    }
}

/* A leader that cannot connect leaves all on MPI. One that drops out of an exchange leaves nobody waiting. */
static void device_comm_faults(void)
{
    trial t = trial_plain("gemm", TYPE_D, 130, 120, 110);
    test_grid grid = two_teams();
    trap.operation = "connect", victim = 3;
    trial_before_call = arm, trial_after_call = disarm;
    trial_expect(&t, on_grid(grid), "without a connection");
    EXPECT(messages == (my_rank == 3), "no warning from rank 3");
    for (int countdown = 0; countdown < 2; countdown++)
        EXPECT(run_with_trap(&t, two_teams(), "exchange", 3 * countdown, countdown) == FORWARDED,
               "an exchange did not fail");
    grid = two_teams();
    EXPECT(run_with_trap(&t, grid, "submit", 3, 3) == FORWARDED, "a task did not fail");
    EXPECT(run_with_trap(&t, grid, "exchange", NO_RANK, 0) == UNHARMED, "the engine did not recover");
}

/* A process keeps the rings that it has made or mapped, so the order matters. */
static void shared_memory(void)
{
    trial t = trial_plain("gemm", TYPE_D, 130, 120, 110);
    test_grid grid = two_teams();
    expect_one_warning("shmget", EVERY_RANK);
    EXPECT(run_with_trap(&t, grid, "shmat", EVERY_RANK, 0) == FORWARDED, "the leaders' shmat did not fail");
    EXPECT(run_with_trap(&t, grid, "shmget", 0, 0) == FORWARDED, "one leader's shmget did not fail");
    EXPECT(run_with_trap(&t, grid, "shmat", 1, 0) == FORWARDED, "a member's shmat did not fail");
    EXPECT(run_with_trap(&t, grid, "shmat", NO_RANK, 0) == UNHARMED, "the engine did not recover");
}

static void one_rank_without_device(void)
{
    if (my_rank == 2)
        setenv("CUDA_VISIBLE_DEVICES", "", 1);
    trial t = trial_plain("gemm", TYPE_D, 130, 120, 110);
    test_grid grid = two_teams();
    EXPECT(run_with_trap(&t, grid, "list", 2, 0) == FORWARDED && messages == (my_rank == 2),
           "no warning from rank 2");
    trial_result again = trial_run(&t, on_grid(grid));
    EXPECT(again.is_correct && !again.counted.offloaded, "the second call was not forwarded");
    trial move = trial_plain("tran", TYPE_D, 130, 120, 0);
    trial_expect(&move, on_grid(grid), "a move needs no device");
}

static void other_settings(void)
{
    static const char *const routines[] = {"gemm", "trsm", "tran", "geadd", "gemr2d"};
    for (int odd = 0; odd < 2; odd++)
        for (int i = 0; i < COUNT_OF(routines); i++) {
            test_settings.offload = my_rank == odd ? OFFLOAD_NEVER : OFFLOAD_AUTO;
            test_grid grid = grid_of_world();
            trial t = trial_plain(routines[i], TYPE_D, 1000, 1000, 1000);
            trial_result result = trial_run(&t, on_grid(grid));
            /* An aligned addition is local, so there each rank follows its own setting. */
            bool serves = strcmp(routines[i], "geadd") == 0 && my_rank != odd;
            EXPECT(result.is_correct && result.counted.offloaded == serves, "%s with `never` on rank %d",
                   routines[i], odd);
            grid_free(grid);
        }
    test_settings.offload = OFFLOAD_ALWAYS;
    test_settings.ranks_per_device = 1 + my_rank;
    test_grid grid = grid_of_world();
    trial t = trial_plain("gemm", TYPE_D, 130, 120, 110);
    trial_expect(&t, on_grid(grid), "unequal team sizes");
    test_settings.device_memory = my_rank == 1 ? 100 * KIB : SETTING_AUTO;
    trial_result result = trial_run(&t, on_grid(grid));
    EXPECT(result.is_correct && !result.counted.offloaded && messages == (my_rank == 1),
           "too small a budget on one rank");
}

/* The native interface ends no job. Its status says whether the output has changed. */
static scalift_status trmm_with_trap(place where, const char *operation, int rank, int countdown)
{
    enum { N = 400 };
    scalift_grid *grid = NULL;
    scalift_matrix layout;
    test_settings.device_memory = 256 * KIB;
    MUST_SUCCEED(scalift_grid_create(test_handle(), MPI_COMM_WORLD, 2, 2, SCALIFT_ROW_MAJOR, &grid));
    MUST_SUCCEED(scalift_matrix_init(&layout, grid, SCALIFT_DOUBLE, N, N, 16, 16, 0, 0, 0));
    test_grid blacs = grid_in_order("R", 2, 2);
    test_matrix a = matrix_in_blocks(TYPE_D, blacs, N, N, 16), b = matrix_copy(&a);
    memset(b.data, 1, b.bytes);
    test_matrix before = matrix_copy(&b);
    char *old_a = move_to(&a, where), *old_b = move_to(&b, where);
    trap.operation = operation, trap.countdown = countdown, trap.fired = false, victim = rank;
    arm(NULL);
    scalift_status status = scalift_trmm(test_handle(), 'L', 'L', 'N', 'N', N, N, &(double){1}, a.data, 1, 1,
                                         &layout, b.data, 1, 1, &layout);
    disarm(NULL);
    bring_back(&a, old_a), bring_back(&b, old_b);
    EXPECT((status != SCALIFT_SUCCESS) == (sum_over_ranks(trap.fired) > 0) &&
               (!status || strstr(scalift_last_error(), "injected")) &&
               (status != SCALIFT_DEVICE_ERROR || memcmp(b.data, before.data, b.bytes) == 0),
           "%s %d, status %d: %s", operation, countdown, status, scalift_last_error());
    MUST_SUCCEED(scalift_grid_destroy(grid));
    matrix_free(&a), matrix_free(&b), matrix_free(&before);
    grid_free(blacs);
    return status;
}

static void sweep_trmm(place where, const char *operation, int rank)
{
    scalift_status status, last = trmm_with_trap(where, operation, rank, 0);
    EXPECT(last == SCALIFT_DEVICE_ERROR, "%s at once gave status %d", operation, last);
    for (int countdown = 1; (status = trmm_with_trap(where, operation, rank, countdown)); countdown *= 4)
        last = status;
    EXPECT(last == SCALIFT_OUTPUT_LOST, "%s late gave status %d", operation, last);
}

static void native_statuses(void)
{
    sweep_trmm(IN_MALLOC, "submit", EVERY_RANK);
    test_settings.ranks_per_device = 3;
    test_settings.transport = TRANSPORT_MPI;
    sweep_trmm(IN_DEVICE_MEMORY, "submit", 3);
    /* NCCL takes seconds to connect again after each failure, so only its stand-in is swept. */
    test_settings.ranks_per_device = 1;
    test_settings.transport = TRANSPORT_AUTO;
    for (int i = 0; test_settings.backend == BACKEND_HOST && i < 2; i++)
        sweep_trmm(IN_DEVICE_MEMORY, i ? "exchange" : "collect", 2);
}

static int count_rings(void)
{
    int count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[600]; maps && fgets(line, sizeof line, maps);)
        count += strstr(line, "SYSV") != NULL;
    if (maps)
        fclose(maps);
    return count;
}

/* ScaLAPACK is about to need the memory that one rank lacked. */
static void gives_memory_back(void)
{
    static const char *const operations[] = {"shmat", "pin", "allocate"};
    trial t = trial_plain("gemm", TYPE_D, 130, 120, 110);
    int before = count_rings();
    setrlimit(RLIMIT_AS, &(struct rlimit){INT64_C(1) << 46, RLIM_INFINITY});
    for (int i = 0; i < COUNT_OF(operations); i++) {
        EXPECT(run_with_trap(&t, two_teams(), operations[i], i ? 3 : 1, 0) == FORWARDED, "%s did not fail",
               operations[i]);
        EXPECT(count_rings() == before, "a ring stays mapped after %s has failed", operations[i]);
    }
    EXPECT(run_with_trap(&t, two_teams(), "nothing", NO_RANK, 0) == UNHARMED && count_rings() > before,
           "no recovery");
}

/* The build has no code for it, which will not change. */
static void unsuitable_device(void)
{
    trial t = trial_plain("gemm", TYPE_D, 130, 120, 110);
    EXPECT(run_with_trap(&t, two_teams(), "architecture", 3, 0) == FORWARDED, "it did not fail");
    trial_result again = trial_run(&t, on_grid(two_teams()));
    EXPECT(again.is_correct && !again.counted.offloaded && openings == (my_rank % 3 == 0),
           "the device was tried again");
}

/* The caller checks that this ends the job, and with which message. */
static void fatal(void)
{
    trial t = trial_plain("trsm", TYPE_D, 400, 400, 0);
    trap.operation = "submit";
    trap.countdown = 1500;
    victim = 3;
    trial_before_call = arm;
    trial_run(&t, on_grid(two_teams()));
    puts("the call returned");
}

/* Rank 1 holds the GPU, and as in exclusive-process mode, no other can open it. So rank 1 must lead
 * its team, and the leader of the other team must become its guest. */
static void exclusive_mode(void)
{
    static const char *const routines[] = {"gemm", "trsm", "posv", "gesv", "sygvx"};
    trial product = trial_plain("gemm", TYPE_D, 130, 120, 110);
    trial_expect(&product, on_grid(grid_of_ranks(&(int){1}, 1, 1)), "on the owner");
    MPI_Barrier(MPI_COMM_WORLD);
    test_grid grid = two_teams();
    trap.operation = "exclusive";
    victim = my_rank == 1 ? NO_RANK : my_rank;
    trial_before_call = arm;
    for (int i = 0; i < COUNT_OF(routines); i++) {
        trial t = trial_plain(routines[i], TYPE_D, 130, 120, 110);
        trial_result result = i < 2 ? trial_run(&t, on_grid(grid)) : run_driver(t.routine, grid);
        EXPECT(result.is_correct && result.counted.device_calls == 1, "%s: %s", t.routine, result.mismatch);
    }
    EXPECT(trap.fired == (my_rank == 3) && !messages,
           "rank %d tried to open the device %d time(s), with %d message(s)", my_rank, (int)trap.fired,
           (int)messages);
}

int main(int argc, char **argv)
{
    static const scenario all[] = {{"host-memory", host_allocations},
                                   {"shared-memory", shared_memory},
                                   {"open", opening},
                                   {"enter", entering},
                                   {"begin", beginning},
                                   {"native", native_statuses},
                                   {"measure", measuring},
                                   {"device-memory", device_allocations},
                                   {"pin", pinning},
                                   {"solver", solver},
                                   {"qr", qr_faults},
                                   {"connected", device_comm_faults},
                                   {"submit", submitting},
                                   {"collect", collecting},
                                   {"one-rank-without-device", one_rank_without_device},
                                   {"other-settings", other_settings},
                                   {"gives-memory-back", gives_memory_back},
                                   {"unsuitable-device", unsuitable_device},
                                   {"exclusive-mode", exclusive_mode},
                                   {"fatal", fatal}};
    return run_scenario(argc, argv, all, COUNT_OF(all), MPI_THREAD_SINGLE);
}
