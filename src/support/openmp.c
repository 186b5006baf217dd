#include "support/threads.h"

#include <omp.h>

static void run(int threads, parallel_work *work, void *context)
{
#pragma omp parallel num_threads(threads)
    work(context, omp_get_thread_num() == 0);
}

const thread_runtime scalift_openmp = {omp_get_max_threads, omp_get_num_procs, run};
