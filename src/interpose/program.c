#include "interpose/program.h"

#include "interpose/blacs.h"
#include "support/launcher.h"
#include "support/log.h"
#include "support/report.h"

#include <pthread.h>
#include <stdatomic.h>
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

const char *scalapack_mismatch(const void *caller)
{
    return scalapack_has_wide_integers(caller)
               ? "the program's ScaLAPACK has 64-bit integers, which Scalift does "
                 "not support; link the 32-bit (LP64) one"
               : NULL;
}

static const char *known_mpi_mismatch;

static void examine_mpi(void)
{
    known_mpi_mismatch = mpi_mismatch();
}

const char *program_mismatch(const void *caller)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static atomic_bool has_warned;
    pthread_once(&once, examine_mpi);
    const char *mismatch = known_mpi_mismatch ? known_mpi_mismatch : scalapack_mismatch(caller);
    if (mismatch && !atomic_exchange(&has_warned, true) && launcher_rank() <= 0) {
        log_line("warning: all calls go to ScaLAPACK, because %s.", mismatch);
        report_omit_silence();
    }
    return mismatch;
}
