#include "support/copiers.h"

#include <omp.h>

/* LLVM's runtime makes its places only when it first needs them. */
static void start(void)
{
    (void)omp_get_num_places();
}

static void run_as_bound(int threads, parallel_work *work, void *context)
{
#pragma omp parallel num_threads(threads)
    work(context, omp_get_thread_num() == 0);
}

static void run_side_by_side(int threads, parallel_work *work, void *context)
{
#pragma omp parallel num_threads(threads) proc_bind(close)
    work(context, omp_get_thread_num() == 0);
}

/* The policy `master` would put all threads on one core. Any other stays, since a change moves the pool. */
static void run(int threads, parallel_work *work, void *context)
{
    (omp_get_proc_bind() == omp_proc_bind_master ? run_side_by_side : run_as_bound)(threads, work, context);
}

const thread_runtime scalift_openmp = {start, omp_get_max_threads, run};
