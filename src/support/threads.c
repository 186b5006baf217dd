#include "support/threads.h"

#include "support/address_space.h"
#include "support/arithmetic.h"
#include "support/module.h"

#include <stdatomic.h>
#include <stdlib.h>

static const thread_runtime *_Atomic loaded;

int threads_granted(int ranks_on_same_processors)
{
    const char *asked = getenv("OMP_NUM_THREADS");
    const thread_runtime *runtime = asked && strtol(asked, NULL, 10) > 1 && !address_space_is_scarce()
                                        ? module_symbol("openmp", "scalift_openmp")
                                        : NULL;
    if (!runtime)
        return 1;
    loaded = runtime;
    return (int)clamped(runtime->processors() / ranks_on_same_processors, 1, runtime->wanted());
}

void threads_run(int threads, parallel_work *work, void *context)
{
    atomic_load(&loaded)->run(threads, work, context);
}
