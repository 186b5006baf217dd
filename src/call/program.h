/* Whether the program is one that this build can work in. */
#ifndef SCALIFT_PROGRAM_H
#define SCALIFT_PROGRAM_H

#include <stdbool.h>

/* Why it is not, or NULL. These are safe to ask with any MPI and any ScaLAPACK. */
const char *mpi_mismatch(void);
const char *scalapack_mismatch(void);

/* For ScaLAPACK's names, which forward every call unread if it is not. Warns once. */
bool program_is_compatible(void);

#endif
