/* Whether the program is one that this build can work in. */
#ifndef SCALIFT_PROGRAM_H
#define SCALIFT_PROGRAM_H

#include "mpi/handle.h"

/* Why it is not, or NULL. Like mpi_mismatch, it is safe to ask with any MPI and any ScaLAPACK. */
const char *scalapack_mismatch(const void *caller);

/* The first of those. It comes with one warning that intercepted calls are forwarded unread. */
const char *program_mismatch(const void *caller);

#endif
