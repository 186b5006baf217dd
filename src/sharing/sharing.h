/* One context for each GPU in a job. The first process that needs a GPU opens it, and is its owner. The job's
 * other processes on that node are its guests: they never load CUDA, and the owner runs their tasks. */
#ifndef SCALIFT_SHARING_H
#define SCALIFT_SHARING_H

#include "device/device.h"

typedef enum {
    /* For the program's device arrays and streams, which only its own process can reach. */
    ACCESS_PRIVATE,
    /* For a leader among several, since NCCL and cuSOLVERMp need a context in its process. It is a guest only
     * where the GPU allows no second context. */
    ACCESS_OWN_IF_POSSIBLE,
    ACCESS_SHARED
} device_access;

/* `table` gets the operations that go with the result. `which` is a value of the SCALIFT_BACKEND setting. */
device *sharing_open(int64_t which, device_id id, device_access access, const backend **table, fault *fault);

bool is_guest(const backend *table);

/* Whether this process is the owner of that device, and of any. */
bool sharing_owns(int64_t which, device_id id);
bool sharing_is_owner(void);

#endif
