/* What POSIX threads leave to be said: their signals, their stacks and their ends. */
#ifndef SCALIFT_THREADS_H
#define SCALIFT_THREADS_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Starts a thread that takes none of the program's signals. It is detached if `joinable` is NULL. */
bool thread_start(void *(*function)(void *), void *argument, pthread_t *joinable);

/* The bytes left on this thread's stack; 0 on a stack of another kind, such as a coroutine's. */
int64_t stack_room(void);

/* Like atexit, but the function also runs when the calling thread ends. So exit on that thread runs it before
 * the clean-up that CUDA registers later. Returns 0 on success. */
int run_before_exit(void (*function)(void));

#endif
