/* Which processors are closest to each GPU. Where hwloc cannot say, all GPUs count as equally close. */
#include "config.h"

#include "device/cuda/cuda_device.h"

#ifdef HAVE_HWLOC
#include <hwloc.h>
#include <hwloc/cudart.h>
#include <hwloc/glibc-sched.h>

void cuda_find_near_processors(device_list *devices)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology))
        return;
    hwloc_cpuset_t near = hwloc_bitmap_alloc();
    if (near && !hwloc_topology_load(topology))
        for (int i = 0; i < devices->count; i++)
            if (!hwloc_cudart_get_device_cpuset(topology, i, near))
                hwloc_cpuset_to_glibc_sched_affinity(topology, near, &devices->near[i], sizeof(cpu_set_t));
    hwloc_bitmap_free(near);
    hwloc_topology_destroy(topology);
}

#else

void cuda_find_near_processors(device_list *devices)
{
    (void)devices;
}

#endif
