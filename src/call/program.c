#include "call/program.h"

#include "call/blacs.h"
#include "support/arithmetic.h"
#include "support/log.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* The two families' handles differ, so this is the only question that both understand. */
const char *mpi_mismatch(void)
{
    char version[16384] = ""; /* longer than either's longest */
    int length;
    if (MPI_Get_library_version(version, &length) != MPI_SUCCESS)
        return NULL;
#ifdef OPEN_MPI
    if (strstr(version, "MPICH") || strstr(version, "Intel(R) MPI"))
        return "the program's MPI is of MPICH's family, and Scalift was built for Open MPI; build it with "
               "the program's mpicc";
#else
    if (strstr(version, "Open MPI"))
        return "the program uses Open MPI, and Scalift was built for another MPI; build it with the "
               "program's mpicc";
#endif
    return NULL;
}

const char *scalapack_mismatch(void)
{
    return scalapack_has_wide_integers() ? "the program's ScaLAPACK has 64-bit integers, which Scalift does "
                                           "not support; link the 32-bit (LP64) one"
                                         : NULL;
}

/* MPI cannot be asked. */
static bool is_first_process(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"};
    for (int i = 0; i < COUNT_OF(variables); i++) {
        const char *rank = getenv(variables[i]);
        if (rank)
            return strcmp(rank, "0") == 0;
    }
    return true;
}

static const char *mismatch;

static void examine(void)
{
    mismatch = mpi_mismatch();
    mismatch = mismatch ? mismatch : scalapack_mismatch();
    if (mismatch && is_first_process())
        log_line("warning: all calls go to ScaLAPACK, because %s.", mismatch);
}

bool program_is_compatible(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, examine);
    return !mismatch;
}
