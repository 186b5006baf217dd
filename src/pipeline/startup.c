/* The thread makes no MPI call, and takes none of the program's signals. */
#include "pipeline/startup.h"

#include "grid/assignment.h"
#include "pipeline/calibration.h"
#include "support/clock.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* What has been done, or tried. */
typedef enum { NOTHING, LISTED, OPENED, SOLVERS_LOADED, KERNELS_LOADED } progress;

/* For each step, on an H100. */
static const double typical_seconds[] = {
    [LISTED] = 0.15, [OPENED] = 0.22, [SOLVERS_LOADED] = 0.03, [KERNELS_LOADED] = 0.05};

static _Atomic progress reached;
static _Atomic double step_began;
static atomic_bool is_running, must_stop;
static device_rates rates; /* written before OPENED is reached */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for what follows */
static pthread_t thread;
static startup_goal threads_goal;
static _Atomic pid_t owner; /* of the thread, until it is joined. A forked child has none */
static _Atomic int device_count;

static progress last_step(startup_goal goal)
{
    if (goal.readiness == READY_FOR_NOTHING)
        return NOTHING;
    if (!goal.has_device && reached >= LISTED && device_count != 1)
        return LISTED;
    return goal.readiness == READY_FOR_BLAS ? OPENED : KERNELS_LOADED;
}

/* Other work on the processor or the device can only lower a rate. */
static void keep_best(device_rates measured)
{
    rates = (device_rates){fmax(rates.single_flops, measured.single_flops),
                           fmax(rates.double_flops, measured.double_flops),
                           fmax(rates.bytes_per_second, measured.bytes_per_second)};
}

static void take_step(progress step, startup_goal goal)
{
    fault *fault = &(struct fault){0};
    device_list devices = visible_devices(goal.backend, fault);
    device_count = devices.count;
    device_context *s = step == LISTED || failed(fault)
                            ? NULL
                            : device_context_lease(
                                  goal.backend, goal.has_device ? goal.device : devices.ids[0], false, fault);
    if (!s)
        return;
    if (step == OPENED)
        keep_best(measure_rates(s, goal.type, fault));
    else
        warm_solvers(s, goal.type, step == KERNELS_LOADED, fault);
    device_context_return(s, fault->status == STATUS_DEVICE_ERROR, fault->status);
}

static void advance(startup_goal goal, progress limit)
{
    while (reached < last_step(goal) && reached < limit && !must_stop) {
        step_began = clock_seconds();
        take_step(reached + 1, goal);
        reached++;
    }
}

static void *run_in_background(void *unused)
{
    advance(threads_goal, KERNELS_LOADED);
    is_running = false;
    return unused;
}

double startup_remaining_seconds(startup_goal goal)
{
    double seconds = 0;
    for (progress step = reached + 1; step <= last_step(goal); step++)
        seconds += typical_seconds[step];
    return seconds > 0 && is_running ? fmax(seconds - (clock_seconds() - step_began), seconds / 4) : seconds;
}

static void join(void)
{
    if (owner != getpid())
        return;
    must_stop = true;
    pthread_join(thread, NULL);
    must_stop = false;
    owner = 0;
}

void startup_stop(void)
{
    if (!owner || owner != getpid())
        return;
    pthread_mutex_lock(&lock);
    join();
    pthread_mutex_unlock(&lock);
}

static void stop_at_exit(void *unused)
{
    (void)unused;
    startup_stop();
}

/* glibc's, for the destructors of thread-local objects. */
int at_thread_exit(void (*function)(void *), void *argument,
                   void *object) __asm__("__cxa_thread_atexit_impl");

/* CUDA registers its own clean-up as it starts, which would run before a handler from atexit, and pull the
 * libraries from under the thread. exit runs the calling thread's destructors before either. */
static bool guard_exit(void)
{
    static bool is_process_guarded;
    static _Thread_local bool is_thread_guarded;
    is_process_guarded = is_process_guarded || atexit(startup_stop) == 0;
    is_thread_guarded = is_thread_guarded || at_thread_exit(stop_at_exit, NULL, &lock) == 0;
    return is_process_guarded && is_thread_guarded;
}

static bool spawn(startup_goal goal)
{
    sigset_t all, programs;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &programs);
    threads_goal = goal;
    step_began = clock_seconds();
    is_running = true;
    bool has_begun = pthread_create(&thread, NULL, run_in_background, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &programs, NULL);
    if (has_begun)
        owner = getpid();
    else
        is_running = false;
    return has_begun;
}

void startup_begin(startup_goal goal)
{
    if (is_running || reached >= last_step(goal))
        return;
    pthread_mutex_lock(&lock);
    join();
    if (!guard_exit() || !spawn(goal))
        advance(goal, KERNELS_LOADED);
    pthread_mutex_unlock(&lock);
}

/* The call that is waiting loads its own kernels. */
void startup_complete(startup_goal goal)
{
    if (reached >= last_step(goal))
        return;
    pthread_mutex_lock(&lock);
    join();
    advance(goal, OPENED);
    reached = reached < last_step(goal) ? last_step(goal) : reached;
    pthread_mutex_unlock(&lock);
}

double startup_stopping_seconds(void)
{
    progress done = reached;
    return is_running && done < KERNELS_LOADED ? typical_seconds[done + 1] : 0;
}

void startup_measure_again(startup_goal goal)
{
    pthread_mutex_lock(&lock);
    join();
    take_step(OPENED, goal);
    pthread_mutex_unlock(&lock);
}

device_rates startup_rates(void)
{
    return reached >= OPENED ? rates : (device_rates){0};
}
