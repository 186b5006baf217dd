/* Which device a rank uses. */
#ifndef SCALIFT_ASSIGNMENT_H
#define SCALIFT_ASSIGNMENT_H

#include "device/device.h"
#include "grid/grid.h"

/* Collective over the ranks of one node. A process makes the same choice in every grid, so that it never
 * holds contexts on two devices. */
bool assign_device(MPI_Comm node, device_id *chosen, fault *fault);

/* The ranks of `comm` that pass the same bytes, in their old order. */
MPI_Comm split_by_key(MPI_Comm comm, const void *key, size_t bytes);

#endif
