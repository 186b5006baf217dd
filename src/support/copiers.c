#include "support/copiers.h"

#include "support/address_space.h"
#include "support/affinity.h"
#include "support/arithmetic.h"
#include "support/module.h"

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
