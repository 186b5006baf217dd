/* A rank copies with the OpenMP threads that it was given. The runtime is loaded only then, because it may
 * bind a process to a core as it starts. */
#ifndef SCALIFT_THREADS_H
#define SCALIFT_THREADS_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

typedef void parallel_work(void *context, bool is_calling_thread);

/* What OMP_NUM_THREADS asks for, within this rank's share of its processors; 1 if that is not set. */
int threads_granted(int ranks_on_same_processors);

/* Runs the work once on each of at most `threads` threads, which have been granted. */
void threads_run(int threads, parallel_work *work, void *context);

/* The threads with which a rank copies. */
typedef struct {
    int count;
    void (*run)(int threads, parallel_work *work, void *context);
} copiers;

/* Starts a thread that takes none of the program's signals. It is detached if `joinable` is NULL. */
bool thread_start(void *(*function)(void *), void *argument, pthread_t *joinable);

/* The bytes left on this thread's stack; 0 on a stack of another kind, such as a coroutine's. */
int64_t stack_room(void);

/* Like atexit, but the function also runs when the calling thread ends. So exit on that thread runs it before
 * the clean-up that CUDA registers later. Returns 0 on success. */
int run_before_exit(void (*function)(void));

typedef struct {
    void (*start)(void);
    int (*wanted)(void);
    void (*run)(int threads, parallel_work *work, void *context);
} thread_runtime;

/* The one symbol that the OpenMP module exports. */
extern const thread_runtime scalift_openmp;

#endif
