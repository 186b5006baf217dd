#include "support/threads.h"

#include <signal.h>
#include <stdlib.h>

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
