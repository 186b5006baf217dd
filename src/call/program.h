/* Whether the program is one that this build can work in. */
#ifndef SCALIFT_PROGRAM_H
#define SCALIFT_PROGRAM_H

#include <stdbool.h>

/* Why it is not, or NULL. These are safe to ask with any MPI and any ScaLAPACK. */
const char *mpi_mismatch(void);
const char *scalapack_mismatch(void);

/* The first of those. It is found once, with a warning that ScaLAPACK's names forward every call unread. */
const char *program_mismatch(void);

static inline bool program_is_compatible(void)
{
    return !program_mismatch();
}

#endif
