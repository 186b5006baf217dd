/* The thread makes no MPI call, and takes none of the program's signals. */
#include "runtime/startup.h"

#include "grid/assignment.h"
#include "runtime/device_memory.h"
#include "support/address_space.h"
#include "support/affinity.h"
#include "support/arithmetic.h"
#include "support/settings.h"
#include "support/threads.h"

#include <pthread.h>
#include <unistd.h>

static atomic_bool has_begun, must_stop, has_ended;
static _Thread_local bool is_background;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for what follows */
static pthread_t thread;
static struct {
    int64_t backend;
    element_type type;
    int threads;
    cpu_set_t processors;
} goal;
static _Atomic pid_t owner; /* of the thread, until it is joined. A forked child has none */

static void run(device_context *s, task work, fault *fault)
{
    int64_t finished = 0;
    if (!failed(fault) && s->backend->submit(s->device, QUEUE_COMPUTE, &work, fault))
        while (s->backend->collect(s->device, QUEUE_COMPUTE, &finished, fault) && !finished)
            sched_yield();
}

/* The libraries load a kernel when it first runs, so this runs a small task of that kind. */
static void rehearse(device_context *s, task_kind kind, fault *fault)
{
    const int64_t n = 256, bytes = n * n * element_size(goal.type);
    task work = {kind, ONE, .c = view_dense(goal.type, IN_DEVICE, NULL, n, n, n)};
    memory_grant memory = device_memory_reserve(
        s,
        (memory_request){
            2 * bytes, 2 * bytes, {{{kind, goal.type, is_solver(&work) ? n : 0, n}}}, .cannot_wait = true},
        fault);
    if (failed(fault))
        return;
    give_workspace(&work, memory.workspace);
    work.a = work.b = work.c;
    work.c.data = memory.arena.data;
    work.a.data = work.b.data = memory.arena.data + bytes;
    run(s, scaled_copy(ONE, NO_VIEW, is_solver(&work) ? work.c : work.a), fault);
    run(s, work, fault);
}

static void start_device(void)
{
    static const task_kind kinds[] = {TASK_GEMM, TASK_POTRF, TASK_GETRF, TASK_EIGENVECTORS};
    /* It would otherwise share its creator's core, and so would CUDA's threads. A failure only costs time. */
    (void)sched_setaffinity(0, sizeof goal.processors, &goal.processors);
    fault *fault = &(struct fault){0};
    const device_list *devices = visible_devices(goal.backend, fault);
    device_wish wish = {goal.backend, devices->ids[0], ACCESS_SHARED};
    device_context *s = devices->count == 1 && !failed(fault) && !must_stop
                            ? device_context_lease(wish, ring_bytes_for(goal.threads), false, fault)
                            : NULL;
    if (!s)
        return;
    s->backend->begin_call(s->device, "start", MATH_NATIVE, fault);
    for (int i = 0; i < COUNT_OF(kinds) && !failed(fault) && !must_stop; i++)
        rehearse(s, kinds[i], fault);
    device_context_return(s, fault->status == STATUS_DEVICE_ERROR, fault->status);
}

static void *run_in_background(void *unused)
{
    is_background = true;
    start_device();
    has_ended = true;
    return unused;
}

/* A child that is forked while a library loads inherits its locks and half-made objects, and hangs or crashes
 * in exit. The wait is bounded, because before glibc 2.36 a fork holds a lock that the start may need. */
static void stop_before_fork(void)
{
    enum { MOST_MILLISECONDS = 10000 };
    if (is_background || owner != getpid())
        return;
    must_stop = true;
    for (int waited = 0; !has_ended && waited < MOST_MILLISECONDS; waited++)
        usleep(1000);
}

void startup_stop(void)
{
    has_begun = true;
    if (!owner || owner != getpid())
        return;
    pthread_mutex_lock(&lock);
    must_stop = true;
    if (owner)
        pthread_join(thread, NULL);
    owner = 0;
    pthread_mutex_unlock(&lock);
}

bool startup_has_begun(void)
{
    return has_begun;
}

/* Under a limit on the address space, the thread would take room while the program may need it. */
void startup_begin(int64_t backend, element_type type, int threads)
{
    if (atomic_exchange(&has_begun, true) || address_space_is_limited())
        return;
    cpu_set_t processors = rank_processors();
    pthread_mutex_lock(&lock);
    goal.backend = backend, goal.type = type, goal.processors = processors, goal.threads = threads;
    if (run_before_exit(startup_stop) == 0 && pthread_atfork(stop_before_fork, NULL, NULL) == 0 &&
        thread_start(run_in_background, NULL, &thread))
        owner = getpid();
    pthread_mutex_unlock(&lock);
}
