#include "interpose/program.h"

#include "interpose/blacs.h"
#include "support/launcher.h"
#include "support/log.h"
#include "support/report.h"

#include <stdatomic.h>
#include <stddef.h>

const char *scalapack_mismatch(const void *caller)
{
    return scalapack_has_wide_integers(caller)
               ? "the program's ScaLAPACK has 64-bit integers, which Scalift does "
                 "not support; link the 32-bit (LP64) one"
               : NULL;
}

const char *program_mismatch(const void *caller)
{
    static atomic_bool has_warned;
    const char *mismatch = mpi_mismatch();
    mismatch = mismatch ? mismatch : scalapack_mismatch(caller);
    if (mismatch && !atomic_exchange(&has_warned, true) && launcher_rank() <= 0) {
        log_line("warning: all calls go to ScaLAPACK, because %s.", mismatch);
        report_omit_silence();
    }
    return mismatch;
}
