/* Handles, their workspace, and memory for the caller. */
#include "api/objects.h"

#include "grid/assignment.h"
#include "interpose/program.h"
#include "support/memory.h"
#include "support/settings.h"

#include <stdlib.h>

#define LARGEST_BYTES ((size_t)1 << 60)

scalift_status scalift_create(scalift_handle **handle, int device, void *stream)
{
    if (!REQUIRE_POINTER(handle) ||
        !REQUIRE(device >= SCALIFT_DEVICE_CPU,
                 "device is %d, and must be a CUDA ordinal, SCALIFT_DEVICE_AUTO or SCALIFT_DEVICE_CPU",
                 device))
        return SCALIFT_INVALID_VALUE;
    const char *mismatch = mpi_mismatch();
    if (mismatch)
        return refuse(SCALIFT_NOT_SUPPORTED, __func__, "%s", mismatch);
    bool is_cpu = device == SCALIFT_DEVICE_CPU;
    scalift_handle made = {ALIVE,
                           is_cpu ? BACKEND_HOST : settings_get()->backend,
                           .ranks_compute = is_cpu,
                           .stream = stream,
                           .math = (int)settings_get()->math,
                           .next_math = NO_MATH,
                           .scalar_type = UNSTATED};
    fault fault = {0};
    made.ordinal = pick_device(made.backend, device, rank_on_node(), &made.device, &fault);
    /* Another process may have listed the devices, and a handle's operations need the back end in this one.
     */
    if (!failed(&fault))
        backend_load(made.backend, &fault);
    scalift_handle *kept = failed(&fault) ? NULL : allocate(1, sizeof *kept, &fault);
    if (kept) {
        *kept = made;
        *handle = kept;
    }
    return outcome_of(__func__, &fault);
}

scalift_status scalift_destroy(scalift_handle *handle)
{
    if (!handle)
        return SCALIFT_SUCCESS;
    if (!REQUIRE_OBJECT(handle))
        return SCALIFT_INVALID_VALUE;
    stream_device_close(&handle->on_stream);
    scalift_grid_destroy(handle->alone);
    retire(&handle->mark);
    return SCALIFT_SUCCESS;
}

scalift_status scalift_set_stream(scalift_handle *handle, void *stream)
{
    if (!REQUIRE_OBJECT(handle))
        return SCALIFT_INVALID_VALUE;
    handle->stream = stream;
    return SCALIFT_SUCCESS;
}

scalift_status scalift_get_stream(const scalift_handle *handle, void **stream)
{
    if (!REQUIRE_OBJECT(handle) || !REQUIRE_POINTER(stream))
        return SCALIFT_INVALID_VALUE;
    *stream = handle->stream;
    return SCALIFT_SUCCESS;
}

scalift_status scalift_set_asynchronous(scalift_handle *handle, int is_asynchronous)
{
    if (!REQUIRE_OBJECT(handle))
        return SCALIFT_INVALID_VALUE;
    fault fault = {0};
    if (!is_asynchronous || handle->on_stream.device ||
        stream_device_open(&handle->on_stream, handle->backend, handle->device, &fault))
        handle->is_asynchronous = is_asynchronous;
    return outcome_of(__func__, &fault);
}

scalift_status scalift_get_asynchronous(const scalift_handle *handle, int *is_asynchronous)
{
    if (!REQUIRE_OBJECT(handle) || !REQUIRE_POINTER(is_asynchronous))
        return SCALIFT_INVALID_VALUE;
    *is_asynchronous = handle->is_asynchronous;
    return SCALIFT_SUCCESS;
}

scalift_status scalift_synchronize(scalift_handle *handle)
{
    if (!REQUIRE_OBJECT(handle))
        return SCALIFT_INVALID_VALUE;
    fault fault = {0};
    if (handle->backend == BACKEND_CUDA)
        device_memory_operations()->wait(handle->device, &handle->stream, &fault);
    scalift_status status = outcome_of(__func__, &fault);
    return status == SCALIFT_DEVICE_ERROR ? SCALIFT_OUTPUT_LOST : status;
}

scalift_status scalift_get_device(const scalift_handle *handle, int *device)
{
    if (!REQUIRE_OBJECT(handle) || !REQUIRE_POINTER(device))
        return SCALIFT_INVALID_VALUE;
    *device = handle->backend == BACKEND_HOST ? SCALIFT_DEVICE_CPU : handle->ordinal;
    return SCALIFT_SUCCESS;
}

_Static_assert((int)SCALIFT_MATH_EMULATED_EAGER == MATH_EMULATED_EAGER,
               "the modes have the setting's numbers");

_Static_assert((int)SCALIFT_OFFLOAD_NEVER == OFFLOAD_NEVER, "the choices have the setting's numbers");

scalift_status scalift_set_offload(scalift_offload when)
{
    if (!REQUIRE((unsigned)when <= SCALIFT_OFFLOAD_REPEATABLE, "when is %d, which is no scalift_offload",
                 when))
        return SCALIFT_INVALID_VALUE;
    settings_set_offload(when == SCALIFT_OFFLOAD_REPEATABLE ? SCALIFT_OFFLOAD_AUTO : when);
    return SCALIFT_SUCCESS;
}

scalift_status scalift_set_setting(const char *name, const char *value)
{
    if (!REQUIRE_POINTER(name) || !REQUIRE_POINTER(value))
        return SCALIFT_INVALID_VALUE;
    fault why = {0};
    if (!REQUIRE(settings_change(name, value, &why), "%s", why.detail))
        return SCALIFT_INVALID_VALUE;
    return SCALIFT_SUCCESS;
}

scalift_status scalift_set_math(scalift_handle *handle, scalift_math math)
{
    if (!REQUIRE_OBJECT(handle) ||
        !REQUIRE((unsigned)math < MATH_COUNT, "math is %d, which is no scalift_math", math))
        return SCALIFT_INVALID_VALUE;
    handle->math = (int)math;
    return SCALIFT_SUCCESS;
}

scalift_status scalift_set_next_math(scalift_handle *handle, scalift_math math)
{
    if (!REQUIRE_OBJECT(handle) ||
        !REQUIRE((unsigned)math < MATH_COUNT, "math is %d, which is no scalift_math", math))
        return SCALIFT_INVALID_VALUE;
    handle->next_math = (int)math;
    return SCALIFT_SUCCESS;
}

scalift_status scalift_set_next_compute(scalift_handle *handle, scalift_compute compute)
{
    if (!REQUIRE_OBJECT(handle) ||
        !REQUIRE((unsigned)compute < COMPUTE_COUNT, "compute is %d, which is no scalift_compute", compute))
        return SCALIFT_INVALID_VALUE;
    handle->next_compute = (int)compute;
    return SCALIFT_SUCCESS;
}

scalift_status scalift_set_16f_scalar_type(scalift_handle *handle, scalift_type type)
{
    if (!REQUIRE_OBJECT(handle) || !REQUIRE(type == SCALIFT_FLOAT || type == SCALIFT_HALF,
                                            "type is %d, and must be SCALIFT_FLOAT or SCALIFT_HALF", type))
        return SCALIFT_INVALID_VALUE;
    handle->scalar_type = (int)type;
    return SCALIFT_SUCCESS;
}

scalift_status scalift_get_math(const scalift_handle *handle, scalift_math *math)
{
    if (!REQUIRE_OBJECT(handle) || !REQUIRE_POINTER(math))
        return SCALIFT_INVALID_VALUE;
    *math = (scalift_math)handle->math;
    return SCALIFT_SUCCESS;
}

scalift_status scalift_begin_workspace_query(scalift_handle *handle)
{
    if (!REQUIRE_OBJECT(handle))
        return SCALIFT_INVALID_VALUE;
    handle->is_querying = true;
    handle->device_bytes = handle->host_bytes = 0;
    return SCALIFT_SUCCESS;
}

scalift_status scalift_end_workspace_query(scalift_handle *handle, size_t *device_bytes, size_t *host_bytes)
{
    if (!REQUIRE_OBJECT(handle) || !REQUIRE_POINTER(device_bytes) || !REQUIRE_POINTER(host_bytes) ||
        !REQUIRE(handle->is_querying, "handle has no query in progress"))
        return SCALIFT_INVALID_VALUE;
    handle->is_querying = false;
    *device_bytes = (size_t)handle->device_bytes;
    *host_bytes = (size_t)handle->host_bytes;
    return SCALIFT_SUCCESS;
}

static bool is_known_to_be_shorter(const void *memory, size_t bytes)
{
    range allocation = find_whereabouts(memory, true).allocation;
    return allocation.length && range_end(allocation) < (int64_t)bytes;
}

scalift_status scalift_set_workspace(scalift_handle *handle, void *device, size_t device_bytes, void *host,
                                     size_t host_bytes)
{
    if (!REQUIRE_OBJECT(handle) ||
        !REQUIRE(device_bytes <= LARGEST_BYTES && host_bytes <= LARGEST_BYTES,
                 "device_bytes is %zu and host_bytes %zu, and each may be at most 2^60", device_bytes,
                 host_bytes))
        return SCALIFT_INVALID_VALUE;
    whereabouts where = find_whereabouts(device, true);
    if (!REQUIRE(!device || handle->backend == BACKEND_HOST ||
                     (where.is_on_device && same_device(where.device, handle->device)),
                 "device is not memory of the handle's GPU") ||
        !REQUIRE(!find_whereabouts(host, true).is_on_device && (uintptr_t)host % sizeof(scalar) == 0,
                 "host is not host memory aligned to 16 bytes") ||
        !REQUIRE(!is_known_to_be_shorter(device, device_bytes),
                 "device_bytes is %zu, and that allocation has fewer", device_bytes) ||
        !REQUIRE(!is_known_to_be_shorter(host, host_bytes),
                 "host_bytes is %zu, and that allocation has fewer", host_bytes))
        return SCALIFT_INVALID_VALUE;
    handle->device_workspace = (buffer){device, (int64_t)device_bytes};
    handle->host_workspace = (buffer){host, (int64_t)host_bytes};
    return SCALIFT_SUCCESS;
}

scalift_status scalift_malloc(scalift_handle *handle, scalift_memory kind, size_t bytes, void **memory)
{
    bool is_for_device = kind == SCALIFT_MEMORY_DEVICE;
    if (!REQUIRE_POINTER(memory) ||
        !REQUIRE(is_for_device || kind == SCALIFT_MEMORY_HOST, "kind is %d, which is no scalift_memory",
                 kind) ||
        !REQUIRE(is_alive(handle) || !is_for_device, "handle %s", fate_of(handle)) ||
        !REQUIRE(bytes <= LARGEST_BYTES, "bytes is %zu, and may be at most 2^60", bytes))
        return SCALIFT_INVALID_VALUE;
    fault fault = {0};
    void *made = !bytes ? NULL
                 : is_for_device && handle->backend == BACKEND_CUDA
                     ? device_memory_operations()->allocate(handle->device, (int64_t)bytes, &fault)
                     : segment_create((int64_t)bytes, is_for_device, &fault);
    if (!failed(&fault))
        *memory = made;
    return outcome_of(__func__, &fault);
}

scalift_status scalift_free(void *memory)
{
    if (!memory || segment_destroy(memory))
        return SCALIFT_SUCCESS;
    whereabouts where = find_whereabouts(memory, true);
    if (!REQUIRE(where.is_on_device && !where.segment.token, "memory did not come from scalift_malloc"))
        return SCALIFT_INVALID_VALUE;
    fault fault = {0};
    device_memory_operations()->release(where.device, memory, &fault);
    return outcome_of(__func__, &fault);
}

static scalift_status change_pinning(const char *function, const scalift_handle *handle, void *memory,
                                     size_t bytes)
{
    fault fault = {0};
    if (handle->backend == BACKEND_CUDA)
        device_memory_operations()->pin(handle->device, memory, (int64_t)bytes, &fault);
    return outcome_of(function, &fault);
}

scalift_status scalift_register(scalift_handle *handle, void *memory, size_t bytes)
{
    if (!REQUIRE_OBJECT(handle) || !REQUIRE_POINTER(memory) ||
        !REQUIRE(bytes && bytes <= LARGEST_BYTES, "bytes must be from 1 to 2^60, not %zu", bytes) ||
        !REQUIRE(!is_known_to_be_shorter(memory, bytes), "bytes is %zu, and that allocation has fewer",
                 bytes))
        return SCALIFT_INVALID_VALUE;
    return change_pinning(__func__, handle, memory, bytes);
}

scalift_status scalift_deregister(scalift_handle *handle, void *memory)
{
    if (!REQUIRE_OBJECT(handle) || !REQUIRE_POINTER(memory))
        return SCALIFT_INVALID_VALUE;
    return change_pinning(__func__, handle, memory, 0);
}
