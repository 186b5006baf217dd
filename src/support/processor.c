#include "support/processor.h"

#include "support/affinity.h"
#include "support/arithmetic.h"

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

int blas_threads(bool is_sole_process)
{
    static const char *const variables[] = {"OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS"};
    cpu_set_t allowed = launched_processors();
    int64_t processors = is_sole_process && CPU_COUNT(&allowed) ? CPU_COUNT(&allowed)
                                                                : larger(1, sysconf(_SC_NPROCESSORS_ONLN));
    for (int i = 0; i < COUNT_OF(variables); i++) {
        const char *asked = getenv(variables[i]);
        if (asked)
            return (int)clamped(strtol(asked, NULL, 10), 1, processors);
    }
    return is_sole_process ? (int)processors : 1;
}
