/* Whether the program is one that this build can work in. */
#ifndef SCALIFT_PROGRAM_H
#define SCALIFT_PROGRAM_H

#include "mpi/handle.h"

/* As mpi_mismatch, and makes it known in one warning that intercepted calls are forwarded unread. */
const char *known_mpi_mismatch(void);

#endif
