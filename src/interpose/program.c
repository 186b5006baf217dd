#include "interpose/program.h"

#include "support/launcher.h"
#include "support/log.h"
#include "support/report.h"

#include <stdatomic.h>

const char *known_mpi_mismatch(void)
{
    static atomic_bool has_warned;
    const char *mismatch = mpi_mismatch();
    if (mismatch && !atomic_exchange(&has_warned, true) && launcher_rank() <= 0) {
        log_line("warning: all calls go to ScaLAPACK, because %s.", mismatch);
        report_omit_silence();
    }
    return mismatch;
}
