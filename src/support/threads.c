#include "support/threads.h"

#include "support/address_space.h"
#include "support/affinity.h"
#include "support/arithmetic.h"

#include "support/module.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

static const thread_runtime *_Atomic loaded;

/* A runtime that only our module brings in takes its places from the thread that starts it, and binds that
 * thread. So it starts on all of the rank's processors, and the thread then gets its own back. */
static const thread_runtime *load_runtime(const cpu_set_t *processors)
{
    cpu_set_t own;
    if (sched_getaffinity(0, sizeof own, &own) || sched_setaffinity(0, sizeof *processors, processors))
        return NULL;
    const thread_runtime *runtime = module_symbol("openmp", "scalift_openmp");
    if (runtime)
        runtime->start();
    (void)sched_setaffinity(0, sizeof own, &own); /* it was allowed a moment ago */
    return runtime;
}

int threads_granted(int ranks_on_same_processors)
{
    const char *asked = getenv("OMP_NUM_THREADS");
    if (!asked || strtol(asked, NULL, 10) <= 1 || address_space_is_scarce())
        return 1;
    cpu_set_t processors = rank_processors();
    const thread_runtime *runtime = loaded ? loaded : load_runtime(&processors);
    if (!runtime)
        return 1;
    loaded = runtime;
    return (int)clamped(CPU_COUNT(&processors) / ranks_on_same_processors, 1, runtime->wanted());
}

void threads_run(int threads, parallel_work *work, void *context)
{
    atomic_load(&loaded)->run(threads, work, context);
}

bool thread_start(void *(*function)(void *), void *argument, pthread_t *joinable)
{
    sigset_t all, programs;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &programs);
    bool has_started = pthread_create(joinable ? joinable : &thread, NULL, function, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &programs, NULL);
    if (has_started && !joinable)
        pthread_detach(thread);
    return has_started;
}

int64_t stack_room(void)
{
    static _Thread_local void *lowest;
    static _Thread_local size_t bytes;
    pthread_attr_t attributes;
    if (!bytes && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &lowest, &bytes);
        pthread_attr_destroy(&attributes);
    }
    uintptr_t room = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)lowest;
    return room < bytes ? (int64_t)room : 0;
}

/* glibc's, for the destructors of thread-local objects. exit runs the calling thread's before all handlers.
 */
int at_thread_exit(void (*function)(void *), void *argument,
                   void *object) __asm__("__cxa_thread_atexit_impl");

static void call_function(void *address)
{
    void (*function)(void);
    *(void **)&function = address;
    function();
}

int run_before_exit(void (*function)(void))
{
    static char in_this_library;
    return atexit(function) || at_thread_exit(call_function, *(void **)&function, &in_this_library);
}
