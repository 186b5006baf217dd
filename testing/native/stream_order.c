/* Asynchronous calls whose data travel between the ranks. Runs on 4 ranks, with a device each and NCCL. */
#include "config.h"

#include "../faults/traps.h"
#include "../support/placement.h"

#include <math.h>
#include <stdatomic.h>
#include <unistd.h>

#if HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

static scalift_handle *h;
static scalift_grid *grid;
static scalift_matrix layout;
static void *stream;
static int64_t n;
static double *a, *b, *c, *factors;
static scalift_matrix of_factors;
static const double one = 1, two = 2, zero = 0;
static int waits;

#define WHOLE(x) x, 1, 1, &layout
#define CALL(call) (MUST_SUCCEED(call), waits += !was_served("without waiting"))

static void make_grid(void)
{
    MUST_SUCCEED(scalift_grid_create(h, MPI_COMM_WORLD, 2, 2, SCALIFT_ROW_MAJOR, &grid));
    MUST_SUCCEED(scalift_matrix_init(&layout, grid, SCALIFT_DOUBLE, n, n, 16, 24, 0, 1, 0));
}

/* No transposition leaves it as it is. */
static void add_pattern(double factor)
{
    CALL(scalift_laset(h, 'A', n, n, &one, &one, WHOLE(a)));
    CALL(scalift_laset(h, 'U', n, n, &two, &(double){3}, WHOLE(a)));
    CALL(scalift_geadd(h, 'N', n, n, &factor, WHOLE(a), &one, WHOLE(c)));
}

static void start_again(void)
{
    CALL(scalift_laset(h, 'A', n, n, &zero, &zero, WHOLE(c)));
    add_pattern(1);
}

/* Doubles `c`. Each step needs the one before, and all sums are exact. */
static void run_chain(void)
{
    CALL(scalift_laset(h, 'A', n, n, &zero, &zero, WHOLE(a)));
    CALL(scalift_laset(h, 'L', n, n, &one, &one, WHOLE(a)));
    CALL(scalift_gemm(h, 'N', 'T', n, n, n, &one, WHOLE(a), WHOLE(c), &zero, WHOLE(b)));
    CALL(scalift_trsm(h, 'L', 'L', 'N', 'N', n, n, &two, WHOLE(a), WHOLE(b)));
    CALL(scalift_geadd(h, 'T', n, n, &one, WHOLE(b), &zero, WHOLE(c)));
    CALL(scalift_laset(h, 'A', n, n, &zero, &one, WHOLE(a)));
    CALL(scalift_trmm(h, 'R', 'U', 'T', 'N', n, n, &two, WHOLE(a), WHOLE(c)));
    CALL(scalift_syrk(h, 'L', 'N', n, n, &one, WHOLE(a), &one, WHOLE(c)));
    CALL(scalift_tradd(h, 'U', 'N', n, n, &(double){-1}, WHOLE(a), &one, WHOLE(c)));
    CALL(scalift_symm(h, 'L', 'L', n, n, &one, WHOLE(a), WHOLE(c), &zero, WHOLE(b)));
    CALL(scalift_transform(h, 'T', 'T', n, n, &one, WHOLE(b), &(double){-0.5}, WHOLE(b), WHOLE(c)));
    CALL(scalift_matmul(h, NULL, n, n, n, &one, WHOLE(c), WHOLE(a), &zero, NULL, 1, 1, NULL, WHOLE(b)));
    CALL(scalift_geadd(h, 'T', n, n, &one, WHOLE(b), &zero, WHOLE(c)));
}

/* Doubles `c` with factors that only the stream knows: a zero, and then a two. */
static void run_chain_with_factors(void)
{
    const double *nought = factors, *twice = factors + 1;
    CALL(scalift_laset(h, 'A', 2, 1, &two, &zero, factors, 1, 1, &of_factors));
    CALL(scalift_laset(h, 'A', n, n, &zero, &one, WHOLE(a)));
    CALL(scalift_laset(h, 'A', n, n, &(double){NAN}, &one, WHOLE(b)));
    CALL(scalift_gemm(h, 'T', 'N', n, n, n, nought, WHOLE(b), WHOLE(b), twice, WHOLE(c)));
    CALL(scalift_gemm(h, 'N', 'T', n, n, n, twice, WHOLE(a), WHOLE(c), nought, WHOLE(b)));
    CALL(scalift_trsm(h, 'L', 'L', 'N', 'N', n, n, twice, WHOLE(a), WHOLE(b)));
    CALL(scalift_syr2k(h, 'L', 'N', n, n, twice, WHOLE(a), WHOLE(a), &one, WHOLE(b)));
    CALL(scalift_shift(h, n, &(double){-4}, WHOLE(b)));
    CALL(scalift_geadd(h, 'T', n, n, &(double){-0.25}, WHOLE(b), twice, WHOLE(c)));
    CALL(scalift_laset(h, 'A', 2, 1, &(double){NAN}, &(double){NAN}, factors, 1, 1, &of_factors));
}

static void expect_multiple(double factor)
{
    double norm = -1;
    add_pattern(-factor);
    MUST_SUCCEED(scalift_lange(h, 'M', n, n, WHOLE(c), &norm));
    EXPECT(norm == 0, "an element differs by %g from %g times the pattern", norm, factor);
}

static scalift_status transpose(void)
{
    return scalift_geadd(h, 'T', n, n, &one, WHOLE(c), &zero, WHOLE(b));
}

/* These first calls make the connections and load the kernels, so they may wait. */
static void set_up(int64_t order)
{
    test_settings.transport = TRANSPORT_NCCL;
    test_settings.ranks_per_device = 1;
#if HAVE_CUDA
    if (test_settings.backend == BACKEND_CUDA)
        EXPECT(!cudaStreamCreateWithFlags((cudaStream_t *)&stream, cudaStreamNonBlocking), "no stream");
#endif
    n = order;
    MUST_SUCCEED(scalift_create(&h, 0, stream) || scalift_set_asynchronous(h, 1));
    make_grid();
    double **all[] = {&a, &b, &c};
    for (int i = 0; i < COUNT_OF(all); i++)
        MUST_SUCCEED(scalift_matrix_malloc(h, SCALIFT_MEMORY_DEVICE, &layout, (void **)all[i]));
    MUST_SUCCEED(scalift_matrix_init(&of_factors, NULL, SCALIFT_DOUBLE, 2, 1, 2, 1, 0, 0, 0) ||
                 scalift_matrix_malloc(h, SCALIFT_MEMORY_DEVICE, &of_factors, (void **)&factors));
    watch_paths();
    start_again();
    MUST_SUCCEED(transpose());
    run_chain(), run_chain_with_factors(), expect_multiple(4), start_again();
    waits = 0;
}

static atomic_bool is_released, has_held_to_the_end;

#if HAVE_CUDA
/* It gives up, so that a call which waits makes the test fail and not hang. */
static void hold(void *most_milliseconds)
{
    for (int i = 0; i < *(int *)most_milliseconds && !is_released; i++)
        usleep(1000);
    has_held_to_the_end = !is_released;
}

static void hold_stream(int milliseconds)
{
    static int most;
    most = milliseconds;
    is_released = has_held_to_the_end = false;
    if (stream)
        EXPECT(!cudaLaunchHostFunc(stream, hold, &most), "cannot hold the stream");
}
#else
/* The host back end has no stream to hold. */
static void hold_stream(int milliseconds)
{
    (void)milliseconds;
}
#endif

static void double_on_held_stream(void (*run)(void))
{
    start_again();
    hold_stream(20000);
    run();
    is_released = true;
    EXPECT(!waits && !has_held_to_the_end, "%d calls say that they waited; the stream was %s", waits,
           has_held_to_the_end ? "awaited" : "not awaited");
    expect_multiple(2);
}

/* The program may use its workspace for other things as soon as a call has returned. */
static void workspace_stays_free(void)
{
    enum { SIDE = 400 };
    scalift_matrix whole;
    double *space = NULL, norm = -1;
    MUST_SUCCEED(scalift_matrix_init(&whole, NULL, SCALIFT_DOUBLE, SIDE, SIDE, SIDE, SIDE, 0, 0, 0) ||
                 scalift_matrix_malloc(h, SCALIFT_MEMORY_DEVICE, &whole, (void **)&space) ||
                 scalift_laset(h, 'A', SIDE, SIDE, &zero, &zero, space, 1, 1, &whole) ||
                 scalift_set_workspace(h, space, sizeof(double) * SIDE * SIDE, NULL, 0));
    start_again();
    CALL(transpose());
    MUST_SUCCEED(scalift_set_workspace(h, NULL, 0, NULL, 0) ||
                 scalift_lange(h, 'M', SIDE, SIDE, space, 1, 1, &whole, &norm));
    EXPECT(!waits && norm == 0, "%d waits, and the workspace holds %g", waits, norm);
}

static void chain(void)
{
    set_up(100);
    double_on_held_stream(run_chain);
    double_on_held_stream(run_chain_with_factors);
    workspace_stays_free();
}

/* The budget forces passes, and each transfer takes many rounds. */
static void passes(void)
{
    test_settings.device_memory = 256 * KIB;
    set_up(140);
    run_chain_with_factors();
    EXPECT(!waits, "%d calls waited", waits);
    expect_multiple(2);
}

/* One rank's stream is late, so the others' collectives are under way when the next thing happens. */
static void run_late_chain(void)
{
    start_again();
    if (my_rank == 1)
        hold_stream(500);
    run_chain();
}

static void earlier_calls_survive(void)
{
    set_up(60);
    run_late_chain();
    trap = (trap_state){"stream memory", .armed = my_rank == 2};
    MUST_SUCCEED(transpose());
    trap.armed = false;
    EXPECT(trap.fired == (my_rank == 2) && !was_served("without waiting"),
           "it needs no memory on the stream");
    expect_multiple(2);

    run_late_chain();
    trap = (trap_state){"refusal", .armed = my_rank == 3};
    EXPECT_UNSUPPORTED("", transpose());
    trap.armed = false;
    expect_multiple(2);

    run_chain(), run_late_chain(); /* The first one connects again. */
    MUST_SUCCEED(scalift_grid_destroy(grid));
    make_grid();
    expect_multiple(2);
}

/* All ranks learn of it, no stream stays blocked, and the grid works again. */
static void leader_fails(void)
{
    static const char *const operations[] = {"exchange", "enqueue"};
    set_up(60);
    for (int i = 0; i < COUNT_OF(operations); i++) {
        trap = (trap_state){operations[i], 1, .armed = my_rank == i};
        EXPECT_FAILURE(SCALIFT_OUTPUT_LOST, "", transpose());
        trap.armed = false;
        MUST_SUCCEED(scalift_synchronize(h));
        start_again(), run_chain(), expect_multiple(2);
    }
}

int main(int argc, char **argv)
{
    static const scenario all[] = {{"connected-chain", chain},
                                   {"connected-passes", passes},
                                   {"connected-earlier-calls-survive", earlier_calls_survive},
                                   {"connected-leader-fails", leader_fails}};
    return run_scenario(argc, argv, all, COUNT_OF(all), MPI_THREAD_SINGLE);
}
