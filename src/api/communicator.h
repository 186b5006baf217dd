/* The program's communicators. */
#ifndef SCALIFT_COMMUNICATOR_H
#define SCALIFT_COMMUNICATOR_H

#include "api/objects.h"

/* Local. Takes over the program's handle in `*comm`, and says whether it can be used. If not, the message is
 * kept for the SCALIFT_INVALID_VALUE that the caller returns. */
bool adopt_communicator(const char *function, const char *name, MPI_Comm *comm);

#endif
