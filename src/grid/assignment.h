/* Which device a rank uses, and how many threads. */
#ifndef SCALIFT_ASSIGNMENT_H
#define SCALIFT_ASSIGNMENT_H

#include "device/device.h"
#include "grid/grid.h"

/* Collective over the ranks of one node. A process makes the same choice in every grid, so that it never
 * holds contexts on two devices. */
bool assign_device(MPI_Comm node, device_id *chosen, fault *fault);

/* Collective over the ranks of one node. */
int assign_threads(MPI_Comm node);

typedef struct {
    uint64_t near; /* a bit for each of the devices closest to the rank; 0 for no preference */
    int rank_on_node;
    int device; /* -1 until chosen */
} applicant;

/* Gives each rank without a device a near one, as far as that keeps the loads even. */
void match_devices(applicant *ranks, int count, int devices);

/* The ranks of `comm` that pass the same bytes, in their old order. */
MPI_Comm split_by_key(MPI_Comm comm, const void *key, size_t bytes);

#endif
