/* The choice of library, and the start in the background. Runs on 4 ranks. The functions here that are not
 * static take the place of the library's or MPI's. */
#include "config.h"

#include "../support/driver_call.h"
#include "../support/trial.h"

#include "device/device.h"
#include "support/clock.h"
#include "support/text.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static device_rates pretended_rates; /* unless they are zero */
static atomic_bool holds_start, is_slow_to_open, is_starting, has_opened;
static atomic_int loads, reductions, clock_readings;

double clock_seconds(void)
{
    clock_readings++;
    return 0;
}

int MPI_Allreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    reductions += type == MPI_INT64_T;
    return PMPI_Allreduce(from, to, count, type, op, comm);
}

static backend real, rigged;

static bool list(device_list *found, fault *fault)
{
    bool has_listed = real.list(found, fault);
    found->count = (int)smaller(found->count, 1);
    found->traits[0].rates = pretended_rates.single_flops ? pretended_rates : found->traits[0].rates;
    return has_listed;
}

static device *open_device(device_id id, fault *fault)
{
    for (is_starting = true; holds_start;)
        usleep(1000);
    if (is_slow_to_open)
        usleep(200000);
    device *opened = real.open(id, fault);
    has_opened = true;
    return opened;
}

const backend *backend_load(int64_t which, fault *fault)
{
    loads++;
    const backend *loaded = REAL(backend_load)(which, fault);
    if (loaded && !rigged.open) {
        rigged = real = *loaded;
        rigged.list = list;
        rigged.open = open_device;
    }
    return loaded ? &rigged : NULL;
}

static test_grid grid;

static void set_up(void)
{
    test_settings.offload = OFFLOAD_AUTO;
    grid = grid_of_world();
}

/* Returns how many of so many products ran on the device. */
static int multiply(element_type type, int n, int times)
{
    trial t = trial_plain("gemm", type, n, n, n);
    int served = 0;
    for (int i = 0; i < times; i++) {
        trial_result r = trial_run(&t, on_grid(grid));
        EXPECT(r.is_correct, "%s", r.mismatch);
        EXPECT(on_all_ranks(r.counted.device_calls) == r.counted.device_calls, "the ranks disagree");
        served += (int)r.counted.device_calls;
    }
    return served;
}

static void describe(int n)
{
    int descriptor[9], block = 64, source = 0, info = -1;
    call_address(find_symbol(OURS, EXPANDED_TEXT(FC_FUNC(descinit, DESCINIT))),
                 (void *[MAX_ARGUMENTS]){descriptor, &n, &n, &block, &block, &source, &source, &grid.context,
                                         &n, &info});
    EXPECT(!info && descriptor[1] == grid.context && descriptor[2] == n, "descinit did not reach ScaLAPACK");
}

static void query(int n)
{
    driver_case c = driver_plain("syevd", TYPE_D, n);
    driver_call x = driver_prepare(&c, grid);
    x.lwork = -1;
    driver_run(OURS, &x);
    driver_free(&x);
}

/* Only the first rank leads. */
static void await_opening(void)
{
    while (!my_rank && !is_starting)
        usleep(1000);
    EXPECT(!my_rank || !loads, "a rank that leads nothing loaded the back end");
}

static void small_calls(void)
{
    set_up();
    describe(300);
    query(20);
    EXPECT(!multiply(TYPE_D, 40, 200) && !multiply(TYPE_D, 120, 20) && !reductions,
           "a small call took a vote");
    EXPECT(!loads, "small matrices loaded the back end");
}

static void from_the_first_call(void)
{
    set_up();
    EXPECT(multiply(TYPE_D, 600, 1), "the first call did not wait for the device");
    clock_readings = 0;
    EXPECT(multiply(TYPE_D, 600, 3) == 3 && !multiply(TYPE_D, 100, 3), "the choice has changed");
    EXPECT(clock_readings <= 3, "the clock was read %d times",
           clock_readings); /* by each lease, for retries */
}

static void starts_at_descriptor(void)
{
    set_up();
    holds_start = true;
    describe(2000);
    await_opening();
    holds_start = false;
    EXPECT(multiply(TYPE_D, 600, 1), "the call did not wait for the start");
}

static void starts_at_query(void)
{
    set_up();
    query(600);
    await_opening();
}

static void never_starts(void)
{
    set_up();
    test_settings.offload = OFFLOAD_NEVER;
    describe(2000);
    query(600);
    EXPECT(!multiply(TYPE_D, 600, 1) && !loads, "the back end was loaded");
}

static void ends_during_start(void)
{
    set_up();
    is_slow_to_open = true;
    describe(2000);
    await_opening();
}

static void forks_during_start(void)
{
    ends_during_start();
    if (my_rank)
        return;
    fflush(NULL);
    pid_t child = fork();
    if (!child)
        exit(has_opened ? EXIT_SUCCESS : EXIT_FAILURE);
    int status = -1;
    EXPECT(waitpid(child, &status, 0) == child && status == 0, "the child ended with %d", status);
}

static void weak_double_precision(void)
{
    pretended_rates = (device_rates){4e12, 6e10, 12e9};
    set_up();
    EXPECT(!multiply(TYPE_D, 800, 1), "a device that is slower than the CPU got a call");
    EXPECT(multiply(TYPE_S, 800, 1), "its single precision went unused");
}

int main(int argc, char **argv)
{
    static const scenario all[] = {{"small-calls", small_calls},
                                   {"from-the-first-call", from_the_first_call},
                                   {"starts-at-descriptor", starts_at_descriptor},
                                   {"starts-at-query", starts_at_query},
                                   {"never-starts", never_starts},
                                   {"ends-during-start", ends_during_start},
                                   {"forks-during-start", forks_during_start},
                                   {"weak-double-precision", weak_double_precision}};
    return run_scenario(argc, argv, all, COUNT_OF(all), MPI_THREAD_SINGLE);
}
