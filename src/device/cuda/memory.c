/* The program's own device memory and pinned memory. */
#include "device/cuda/cuda_device.h"

#include "kernels.h"

typedef struct {
    unsigned type, is_managed;
    int ordinal;
    CUdeviceptr start;
    size_t length;
} allocation;

/* All zero for memory that CUDA does not know, and where CUDA has not been started. */
static allocation allocation_at(const void *address)
{
    allocation a = {0};
    const cuda_driver *driver = cuda_find_driver();
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                   CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void *answers[] = {&a.type, &a.is_managed, &a.ordinal, &a.start, &a.length};
    return driver && driver->get_pointer_attributes(5, asked, answers, (uintptr_t)address) == CUDA_SUCCESS
               ? a
               : (allocation){0};
}

bool cuda_is_pinned(device *device, const void *memory, int64_t bytes)
{
    (void)device;
    allocation a = allocation_at(memory);
    return a.type == CU_MEMORYTYPE_HOST && !a.is_managed && a.start <= (uintptr_t)memory &&
           (uintptr_t)memory + (size_t)bytes <= a.start + a.length;
}

static bool locate(const void *address, device_id *where, range *around)
{
    allocation a = allocation_at(address);
    const device_list *all =
        a.type == CU_MEMORYTYPE_DEVICE || a.is_managed ? cuda_devices(&(fault){0}) : NULL;
    if (all && a.start)
        *around = (range){(int64_t)(a.start - (uintptr_t)address), (int64_t)a.length};
    if (all)
        *where = all->ids[a.ordinal >= 0 && a.ordinal < all->count ? a.ordinal : 0];
    return all;
}

static bool copy_by_columns(const rectangle_copy *c, cudaStream_t stream, fault *fault)
{
    for (int64_t j = 0; j < c->width && !failed(fault); j++) {
        range bytes = copied_bytes(c, j);
        CUDA(cudaMemcpyAsync, (char *)c->to + j * c->to_pitch + bytes.start,
             (const char *)c->from + j * c->from_pitch + bytes.start, (size_t)bytes.length, cudaMemcpyDefault,
             stream);
    }
    return !failed(fault);
}

bool cuda_copy(const rectangle_copy *c, cudaStream_t stream, fault *fault)
{
    if (c->band.element_bytes)
        return CUDA(kernel_copy_band, c, stream);
    if (c->width == 1 || (c->to_pitch == c->height && c->from_pitch == c->height))
        return CUDA(cudaMemcpyAsync, c->to, c->from, (size_t)(c->height * c->width), cudaMemcpyDefault,
                    stream);
    if (c->to_pitch > INT32_MAX || c->from_pitch > INT32_MAX) /* further apart than CUDA allows */
        return copy_by_columns(c, stream, fault);
    return CUDA(cudaMemcpy2DAsync, c->to, (size_t)c->to_pitch, c->from, (size_t)c->from_pitch,
                (size_t)c->height, (size_t)c->width, cudaMemcpyDefault, stream);
}

static bool visit(device_id id, cuda_door *door, fault *fault)
{
    return cuda_find_door(id, door, fault) && cuda_enter(door, fault);
}

static bool leave_with(const cuda_door *door, bool result)
{
    cuda_leave(door);
    return result;
}

/* Waiting would ruin the capture. */
static bool wait_for_stream(cudaStream_t stream, fault *fault)
{
    enum cudaStreamCaptureStatus capture;
    return CUDA(cudaStreamIsCapturing, stream, &capture) &&
           (capture == cudaStreamCaptureStatusNone ||
            fail(fault, STATUS_UNSUPPORTED, "this call must wait for the stream, which is being captured")) &&
           CUDA(cudaStreamSynchronize, stream);
}

static bool wait_for(device_id id, void *const *stream, fault *fault)
{
    cuda_door door;
    return visit(id, &door, fault) &&
           leave_with(&door, stream ? wait_for_stream(*stream, fault)
                                    : cuda_ok(cudaDeviceSynchronize(), "cudaDeviceSynchronize", fault));
}

static bool is_captured(device_id id, void *stream, fault *fault)
{
    cuda_door door;
    enum cudaStreamCaptureStatus capture;
    return visit(id, &door, fault) && leave_with(&door, CUDA(cudaStreamIsCapturing, stream, &capture)) &&
           capture != cudaStreamCaptureStatusNone;
}

static bool copy_now(device_id id, const rectangle_copy *copy, fault *fault)
{
    cuda_door door;
    return visit(id, &door, fault) &&
           leave_with(&door, (copy->band.element_bytes ? copy_by_columns
                                                       : cuda_copy)(copy, cudaStreamPerThread, fault) &&
                                 CUDA(cudaStreamSynchronize, cudaStreamPerThread));
}

static void *allocate_for_program(device_id id, int64_t bytes, fault *fault)
{
    cuda_door door;
    void *memory;
    return visit(id, &door, fault) && leave_with(&door, CUDA(cudaMalloc, &memory, (size_t)bytes)) ? memory
                                                                                                  : NULL;
}

static bool release(device_id id, void *memory, fault *fault)
{
    cuda_door door;
    return visit(id, &door, fault) && leave_with(&door, CUDA(cudaFree, memory));
}

static bool pin(device_id id, void *memory, int64_t bytes, fault *fault)
{
    cuda_door door;
    return visit(id, &door, fault) &&
           leave_with(&door,
                      cuda_ok_as(STATUS_NO_PINNED_MEMORY,
                                 bytes ? cudaHostRegister(memory, (size_t)bytes, cudaHostRegisterPortable)
                                       : cudaHostUnregister(memory),
                                 bytes ? "cudaHostRegister" : "cudaHostUnregister", fault));
}

_Static_assert(sizeof(ipc_handle) == sizeof(cudaIpcMemHandle_t), "a handle is copied as bytes");

/* Managed memory and the stream-ordered pools have no such handle. */
static bool share(device_id id, const void *address, ipc_handle *handle, int64_t *offset)
{
    fault *fault = &(struct fault){0};
    allocation a = allocation_at(address);
    cuda_door door;
    *offset = (int64_t)((uintptr_t)address - a.start);
    return a.start && !a.is_managed && visit(id, &door, fault) &&
           leave_with(&door,
                      CUDA(cudaIpcGetMemHandle, (cudaIpcMemHandle_t *)handle, (char *)address - *offset));
}

static void *map(const ipc_handle *handle)
{
    fault *fault = &(struct fault){0};
    void *memory;
    return CUDA(cudaIpcOpenMemHandle, &memory, *(const cudaIpcMemHandle_t *)handle,
                cudaIpcMemLazyEnablePeerAccess)
               ? memory
               : NULL;
}

static void unmap(void *memory)
{
    cuda_tolerate(cudaIpcCloseMemHandle(memory));
}

const memory_operations cuda_memory = {locate,  wait_for, is_captured, copy_now, allocate_for_program,
                                       release, pin,      share,       map,      unmap};
