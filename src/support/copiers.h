/* A rank copies with the OpenMP threads that it was given. The runtime is loaded only then, because it may
 * bind a process to a core as it starts. */
#ifndef SCALIFT_COPIERS_H
#define SCALIFT_COPIERS_H

#include <stdbool.h>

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

typedef struct {
    void (*start)(void);
    int (*wanted)(void);
    void (*run)(int threads, parallel_work *work, void *context);
} thread_runtime;

/* The one symbol that the OpenMP module exports. */
extern const thread_runtime scalift_openmp;

#endif
