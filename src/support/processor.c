#include "support/processor.h"

#include "support/affinity.h"
#include "support/arithmetic.h"
#include "support/launcher.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

int vector_width(void)
{
#ifdef __x86_64__
    return __builtin_cpu_supports("avx512f") ? 8 : __builtin_cpu_supports("avx2") ? 4 : 2;
#else
    return 4; /* Arm's server cores have two units of that width, or four of half of it */
#endif
}

static int online_processors(void)
{
    return (int)larger(1, sysconf(_SC_NPROCESSORS_ONLN));
}

static int threads_asked_for(bool is_sole_process, int unless_asked)
{
    static const char *const variables[] = {"OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS"};
    cpu_set_t allowed = launched_processors();
    int processors = is_sole_process && CPU_COUNT(&allowed) ? CPU_COUNT(&allowed) : online_processors();
    for (int i = 0; i < COUNT_OF(variables); i++) {
        const char *asked = getenv(variables[i]);
        if (asked)
            return (int)clamped(strtol(asked, NULL, 10), 1, processors);
    }
    return is_sole_process ? processors : unless_asked;
}

int blas_threads(bool is_sole_process)
{
    return threads_asked_for(is_sole_process, 1);
}

static int job_size(void)
{
    int size = launcher_size();
    return size > 0 ? size : INT_MAX;
}

int serial_blas_threads(void)
{
    static atomic_int known;
    if (!known)
        known = threads_asked_for(job_size() == 1, (int)larger(1, online_processors() / job_size()));
    return known;
}

int processes_for_each_node(void)
{
    static atomic_int known;
    if (!known)
        known = (int)clamped(online_processors() / serial_blas_threads(), 1, job_size());
    return known;
}
