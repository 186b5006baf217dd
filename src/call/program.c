#include "call/program.h"

#include "call/blacs.h"
#include "support/arithmetic.h"
#include "support/log.h"

#include <dlfcn.h>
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

/* A program that reaches its MPI only through ScaLAPACK is given this library's MPI, which the loader finds
 * first. If their families differ it crashes before any call comes here, so the cause is named at once. */
__attribute__((constructor)) static void warn_of_hidden_mpi(void)
{
#ifdef OPEN_MPI
    const void *of_other_family = dlsym(RTLD_DEFAULT, "MPIR_Dup_fn");
#else
    const void *of_other_family = dlsym(RTLD_DEFAULT, "OMPI_C_MPI_COMM_DUP_FN");
#endif
    Dl_info other, used;
    if (of_other_family && dladdr(of_other_family, &other) &&
        dladdr(dlsym(RTLD_DEFAULT, "PMPI_Init"), &used) && other.dli_fbase != used.dli_fbase &&
        is_first_process())
        log_line("warning: the program is likely to crash, because it needs another MPI, %s, which %s hides. "
                 "Build Scalift with the program's mpicc.",
                 other.dli_fname, used.dli_fname);
}

static const char *mismatch;

static void examine(void)
{
    mismatch = mpi_mismatch();
    mismatch = mismatch ? mismatch : scalapack_mismatch();
    if (mismatch && is_first_process())
        log_line("warning: all calls go to ScaLAPACK, because %s.", mismatch);
}

const char *program_mismatch(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, examine);
    return mismatch;
}
