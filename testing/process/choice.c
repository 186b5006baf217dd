/* The choice of library, and the start in the background, on a simulated clock. Runs on 4 ranks. The
 * functions here that are not static take the place of the library's or MPI's. */
#include "../support/trial.h"

#include "device/device.h"
#include "pipeline/startup.h"
#include "support/clock.h"
#include "support/logger.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static struct {
    double forwarded, served; /* what a call takes */
    double flops;             /* of the device, when it is calibrated */
} machine = {.flops = 50e12};

static _Atomic int64_t nanoseconds = 1;
static atomic_bool holds_start, is_starting;
static atomic_int loads, reductions;

double clock_seconds(void)
{
    return 1e-9 * (double)nanoseconds;
}

static void pass_time(double seconds)
{
    nanoseconds += (int64_t)(1e9 * seconds);
}

static void note_path(int level, const char *routine, const char *message)
{
    (void)level, (void)routine;
    if (strncmp(message, "forwarded", strlen("forwarded")) == 0)
        pass_time(machine.forwarded);
}

int MPI_Allreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    reductions += type == MPI_INT64_T;
    return PMPI_Allreduce(from, to, count, type, op, comm);
}

static backend real, rigged;
static _Thread_local bool is_calibrating;

static device *open_device(device_id id, fault *fault)
{
    for (is_starting = true; holds_start;)
        usleep(1000);
    return real.open(id, fault);
}

static bool begin_call(device *device, const char *routine, int64_t math, fault *fault)
{
    is_calibrating = strcmp(routine, "calibration") == 0;
    pass_time(is_calibrating ? 0 : machine.served);
    return real.begin_call(device, routine, math, fault);
}

/* A trial product takes its time, and is spared its work. */
static bool submit(device *device, queue_id queue, const task *work, fault *fault)
{
    double order = (double)view_rows(work->c);
    if (is_calibrating)
        pass_time(work->kind == TASK_GEMM ? 2 * order * order * order / machine.flops
                  : work->copy_count      ? (double)work->copies->height / 40e9
                                          : 0);
    return real.submit(device, queue, is_calibrating && work->kind <= TASK_MAP ? &(task){TASK_COPY_IN} : work,
                       fault);
}

const backend *backend_load(int64_t which, fault *fault)
{
    loads++;
    const backend *loaded =
        (__extension__(__typeof__(backend_load) *) dlsym(RTLD_NEXT, "backend_load"))(which, fault);
    if (loaded && !rigged.open) {
        rigged = real = *loaded;
        rigged.open = open_device;
        rigged.begin_call = begin_call;
        rigged.submit = submit;
    }
    return loaded ? &rigged : NULL;
}

static test_grid grid;

static void set_up(int64_t offload, double forwarded, double served)
{
    loads = 0;
    logger_set_mask(1 << (LOG_PATH - 1));
    logger_set_callback(note_path);
    test_settings.offload = offload;
    machine.forwarded = forwarded, machine.served = served;
    grid = grid.rows ? grid : grid_of_world();
}

/* Returns how many of so many products ran on the device. */
static int multiply(int n, int times)
{
    trial t = trial_plain("gemm", TYPE_D, n, n, n);
    int served = 0;
    for (int i = 0; i < times; i++) {
        trial_result r = trial_run(&t, on_grid(grid));
        EXPECT(r.is_correct, "%s", r.mismatch);
        EXPECT(on_all_ranks(r.counted.device_calls) == r.counted.device_calls, "the ranks disagree");
        served += (int)r.counted.device_calls;
    }
    return served;
}

static void await_start(void)
{
    while (startup_stopping_seconds() > 0)
        usleep(1000);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* Other calls, which lose so much on the CPU that the device is started and measured. */
static void start_device(void)
{
    double forwarded = machine.forwarded;
    machine.forwarded = 10;
    trial t = trial_plain("syrk", TYPE_D, 0, 300, 300);
    for (int i = 0; i < 2; i++)
        trial_run(&t, on_grid(grid));
    await_start();
    machine.forwarded = forwarded;
}

static void small_calls(void)
{
    set_up(OFFLOAD_AUTO, 1e-5, 1e-3);
    EXPECT(!multiply(40, 200) && !reductions, "a tiny call took a vote");
    machine.forwarded = 4e-4;
    EXPECT(!multiply(200, 20) && !loads, "calls that gain little started the device");
}

static void starts_in_background(void)
{
    set_up(OFFLOAD_AUTO, 0.012, 1e-3);
    holds_start = true;
    EXPECT(!multiply(200, 8), "a call did not go on without the device");
    while (my_rank == 0 && !is_starting)
        usleep(1000);
    EXPECT(my_rank == 0 || !loads, "a rank that leads nothing loaded the back end");
    holds_start = false;
    await_start();
    EXPECT(multiply(200, 3) == 3, "the device was not used once it had started");
}

static void waits_when_that_pays(void)
{
    set_up(OFFLOAD_AUTO, 30, 1e-3);
    EXPECT(multiply(200, 2) == 1, "a long call did not wait for the device");
}

/* On a GPU the child and then the parent end while CUDA is starting. */
static void ends_during_start(void)
{
    set_up(OFFLOAD_AUTO, 0.012, 1e-3);
    holds_start = true;
    multiply(200, 8);
    EXPECT(my_rank || startup_stopping_seconds() > 0, "nothing is starting");
    for (int i = 0; my_rank == 0 && i < 20; i++) {
        holds_start = i < 10;
        fflush(NULL);
        pid_t child = fork();
        if (!child)
            exit(EXIT_SUCCESS);
        int status = -1;
        EXPECT(waitpid(child, &status, 0) == child && status == 0, "a child ended with %d", status);
        usleep(5000);
    }
    holds_start = false;
}

static void slow_device(void)
{
    set_up(OFFLOAD_AUTO, 2e-3, 1);
    machine.flops = 5e9;
    start_device();
    EXPECT(loads || my_rank, "the device was not measured");
    EXPECT(!multiply(400, 8), "a device that was measured as slow got a call");
}

static void disturbed_measurement(void)
{
    set_up(OFFLOAD_AUTO, 2e-2, 1e-3);
    machine.flops = 1e8;
    start_device();
    machine.flops = 50e12;
    multiply(800, 4);
    EXPECT(multiply(400, 1), "one bad measurement keeps the device idle");
}

/* `sluggard` is a rank whose clock says that the CPU is slow, or -1. */
static int settle(int n, double forwarded, double served, int sluggard)
{
    set_up(OFFLOAD_AUTO, my_rank == sluggard ? 100 * forwarded : forwarded, served);
    start_device();
    multiply(n, 5);
    return multiply(n, 10);
}

static void learns(void)
{
    EXPECT(settle(300, 2e-4, 6e-4, -1) == 0, "a fast CPU did not keep its calls");
    EXPECT(settle(140, 2e-3, 6e-4, -1) == 10, "a CPU that is slower than its formula kept its calls");
    EXPECT(settle(520, 5e-3, 2e-2, -1) == 0, "a device that is slower than its rates kept its calls");
    EXPECT(settle(120, 2e-4, 4e-4, 2) == 10, "the slowest rank did not decide");
}

static void spares_votes(void)
{
    settle(140, 1e-5, 1e-3, -1);
    reductions = 0;
    EXPECT(!multiply(140, 64) && reductions <= 5, "%d votes on calls that clearly lose", reductions);
}

/* One rank's setting is enough. */
static void repeatable(void)
{
    set_up(my_rank == 1 ? OFFLOAD_REPEATABLE : OFFLOAD_AUTO, 1e-6, 1);
    EXPECT(multiply(400, 6) == 6, "the clock changed the choice");
    machine.forwarded = 1, machine.served = 1e-6;
    EXPECT(multiply(100, 6) == 0, "the clock changed the choice");
}

int main(int argc, char **argv)
{
    static const scenario all[] = {{"small-calls", small_calls},
                                   {"starts-in-background", starts_in_background},
                                   {"waits-when-that-pays", waits_when_that_pays},
                                   {"ends-during-start", ends_during_start},
                                   {"slow-device", slow_device},
                                   {"disturbed-measurement", disturbed_measurement},
                                   {"learns", learns},
                                   {"spares-votes", spares_votes},
                                   {"repeatable", repeatable}};
    return run_scenario(argc, argv, all, COUNT_OF(all), MPI_THREAD_SINGLE);
}
