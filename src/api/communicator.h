/* The program's communicators. */
#ifndef SCALIFT_COMMUNICATOR_H
#define SCALIFT_COMMUNICATOR_H

#include "api/objects.h"

/* Local. Takes over the program's handle in `*comm`, and says whether it can be used. If not, the message is
 * kept for the SCALIFT_INVALID_VALUE that the caller returns. */
bool adopt_communicator(const char *function, const char *name, MPI_Comm *comm);

/* Collective. Arranges the ranks of `comm`, which messages call `name`, in the rows and columns of `shape`.
 * It fails on all of them if one comes with a fault. */
scalift_status grid_over(const char *function, const scalift_handle *handle, MPI_Comm comm, const char *name,
                         blacs_place shape, scalift_order order, fault *fault, scalift_grid **made);

#endif
