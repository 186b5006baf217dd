/* Which device a rank uses, and how many threads. */
#ifndef SCALIFT_ASSIGNMENT_H
#define SCALIFT_ASSIGNMENT_H

#include "device/device.h"
#include "grid/grid.h"

/* Collective over the ranks of one node. The choice does not depend on earlier grids, so grids of one size
 * spread alike. */
bool assign_device(MPI_Comm node, int64_t backend, const device_id *wanted, device_id *chosen,
                   device_traits *traits, fault *fault);

/* Local. After a fault the list is empty. */
const device_list *visible_devices(int64_t backend, fault *fault);

/* Local. Zero if this rank does not see the device. */
device_traits traits_of_device(int64_t backend, device_id id);

/* Among the whole job's ranks on this node, so that small concurrent grids spread over the devices too. */
int64_t rank_on_node(void);

/* Local. The device with this number, or for a negative one the device that such a rank on the node would
 * choose alone. Returns its number, or -1 with a fault. */
int pick_device(int64_t backend, int ordinal, int64_t rank, device_id *chosen, fault *fault);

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
