/* The CUDA back end. It links its own copy of the CUDA runtime, so its errors never appear in the
 * program's cudaGetLastError. */
#include "config.h"

#include "device/cuda/cuda_device.h"

#include "kernels.h"
#include "support/log.h"
#include "support/memory.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static bool succeeded(cudaError_t result, status cause, const char *call, fault *fault)
{
    if (result == cudaSuccess)
        return true;
    (void)cudaGetLastError(); /* so that the next kernel launch is not blamed */
    return fail(fault, cause, "%s: %s", call, cudaGetErrorString(result));
}

bool cuda_ok(cudaError_t result, const char *call, fault *fault)
{
    return succeeded(result,
                     result == cudaErrorMemoryAllocation ? STATUS_NO_DEVICE_MEMORY : STATUS_DEVICE_ERROR,
                     call, fault);
}

void cuda_tolerate(cudaError_t result)
{
    if (result != cudaSuccess)
        (void)cudaGetLastError();
}

static bool list_ids(device_list *found, fault *fault)
{
    int count = 0;
    if (!succeeded(cudaGetDeviceCount(&count), STATUS_NO_DEVICE, "cudaGetDeviceCount", fault))
        return false;
    found->count = count < MAX_DEVICES ? count : MAX_DEVICES;
    for (int i = 0; i < found->count; i++) {
        struct cudaDeviceProp properties;
        if (!CUDA(cudaGetDeviceProperties, &properties, i))
            return false;
        memcpy(&found->ids[i], &properties.uuid, sizeof(device_id));
    }
    return count > 0 || fail(fault, STATUS_NO_DEVICE, "CUDA sees no device");
}

static bool list(device_list *found, fault *fault)
{
    if (!list_ids(found, fault))
        return false;
    if (found->count > 1)
        cuda_find_near_processors(found);
    return true;
}

/* The runtime's cudaSetDevice cannot restore "no context": it would create one. */
static bool find_driver_calls(device *device, fault *fault)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (driver) {
        *(void **)&device->door.get_context = dlsym(driver, "cuCtxGetCurrent");
        *(void **)&device->door.set_context = dlsym(driver, "cuCtxSetCurrent");
        *(void **)&device->get_pointer_attributes = dlsym(driver, "cuPointerGetAttributes");
    }
    return (device->door.get_context && device->door.set_context && device->get_pointer_attributes) ||
           fail(fault, STATUS_NO_DEVICE, "%s", dlerror());
}

static bool find_ordinal(device *device, device_id id, fault *fault)
{
    device_list visible;
    if (!list_ids(&visible, fault))
        return false;
    for (device->door.ordinal = 0; device->door.ordinal < visible.count; device->door.ordinal++)
        if (memcmp(&visible.ids[device->door.ordinal], &id, sizeof id) == 0)
            return true;
    return fail(fault, STATUS_NO_DEVICE, "this rank cannot see its team's GPU");
}

void cuda_leave(const cuda_door *door)
{
    CUresult result = door->set_context(door->callers_context);
    if (result != CUDA_SUCCESS)
        log_line("warning: could not restore the program's CUDA context (error %d)", result);
}

bool cuda_enter(cuda_door *door, fault *fault)
{
    CUresult result = door->get_context(&door->callers_context);
    if (result != CUDA_SUCCESS)
        return fail(fault, STATUS_DEVICE_ERROR, "cuCtxGetCurrent: error %d", result);
    if (CUDA(cudaSetDevice, door->ordinal))
        return true;
    cuda_leave(door);
    return false;
}

static void leave(device *device)
{
    cuda_leave(&device->door);
}

static bool enter(device *device, fault *fault)
{
    return cuda_enter(&device->door, fault);
}

static bool create_queues(device *device, fault *fault)
{
    int least, greatest;
    if (!CUDA(cudaDeviceGetStreamPriorityRange, &least, &greatest))
        return false;
    for (int i = 0; i < QUEUE_COUNT; i++) {
        cuda_queue *q = &device->queues[i];
        /* The mover's short kernels must overtake a long gemm, or the bus would stand idle. */
        if (!CUDA(cudaStreamCreateWithPriority, &q->stream, cudaStreamNonBlocking,
                  i == QUEUE_COMPUTE ? least : greatest))
            return false;
        for (int e = 0; e < QUEUE_DEPTH; e++)
            if (!CUDA(cudaEventCreateWithFlags, &q->after_task[e], cudaEventDisableTiming))
                return false;
    }
    return cublas_ok(cublasCreate(&device->blas), "cublasCreate", fault) &&
           cublas_ok(cublasSetStream(device->blas, device->queues[QUEUE_COMPUTE].stream), "cublasSetStream",
                     fault);
}

static void close_device(device *device)
{
    fault ignored = {0};
    if (enter(device, &ignored)) {
        cuda_solver_close(device);
        if (device->blas)
            cublas_ok(cublasDestroy(device->blas), "cublasDestroy", &ignored);
        for (cuda_queue *q = device->queues; q < device->queues + QUEUE_COUNT && q->stream; q++) {
            for (int e = 0; e < QUEUE_DEPTH && q->after_task[e]; e++)
                cuda_tolerate(cudaEventDestroy(q->after_task[e]));
            cuda_tolerate(cudaStreamDestroy(q->stream));
        }
        leave(device);
    }
    free(device);
}

static device *open_device(device_id id, fault *fault)
{
    device *device = allocate(1, sizeof *device, fault);
    if (!device || !find_ordinal(device, id, fault) || !find_driver_calls(device, fault) ||
        !enter(device, fault)) {
        free(device);
        return NULL;
    }
    bool ready = create_queues(device, fault);
    leave(device);
    if (ready)
        return device;
    close_device(device);
    return NULL;
}

static bool measure_memory(device *device, int64_t *free_bytes, int64_t *total_bytes, fault *fault)
{
    (void)device;
    size_t available, total;
    if (!CUDA(cudaMemGetInfo, &available, &total))
        return false;
    *free_bytes = (int64_t)available;
    *total_bytes = (int64_t)total;
    return true;
}

static void *allocate_on_device(device *device, int64_t bytes, fault *fault)
{
    (void)device;
    void *memory;
    return CUDA(cudaMalloc, &memory, (size_t)bytes) ? memory : NULL;
}

static void release(device *device, void *memory)
{
    (void)device;
    cuda_tolerate(cudaFree(memory));
}

static bool pin(device *device, void *memory, int64_t bytes, fault *fault)
{
    (void)device;
    return succeeded(cudaHostRegister(memory, (size_t)bytes, cudaHostRegisterDefault),
                     STATUS_NO_PINNED_MEMORY, "cudaHostRegister", fault);
}

static void unpin(device *device, void *memory)
{
    (void)device;
    cuda_tolerate(cudaHostUnregister(memory));
}

static bool is_pinned(device *device, const void *memory, int64_t bytes)
{
    unsigned type = 0, is_managed = 0;
    CUdeviceptr start = 0, address = (uintptr_t)memory;
    size_t length = 0;
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                   CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    return device->get_pointer_attributes(4, asked, (void *[]){&type, &is_managed, &start, &length},
                                          address) == CUDA_SUCCESS &&
           type == CU_MEMORYTYPE_HOST && !is_managed && start <= address &&
           address + (size_t)bytes <= start + length;
}

static bool copy(const task *work, cudaStream_t stream, fault *fault)
{
    const view *from = &work->a, *to = &work->c;
    size_t size = (size_t)element_size(from->type), height = (size_t)view_rows(*from) * size;
    enum cudaMemcpyKind kind = work->kind == TASK_COPY_IN ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
    if (view_cols(*from) == 1)
        return CUDA(cudaMemcpyAsync, view_corner(to), view_corner(from), height, kind, stream);
    return CUDA(cudaMemcpy2DAsync, view_corner(to), (size_t)to->ld * size, view_corner(from),
                (size_t)from->ld * size, height, (size_t)view_cols(*from), kind, stream);
}

static kernel_matrix kernel_matrix_of(const view *v)
{
    return (kernel_matrix){view_corner(v), v->space == IN_PACKED ? 0 : v->ld, v->rows.layout, v->cols.layout};
}

static bool transform(const task *work, cudaStream_t stream, fault *fault)
{
    kernel_transform_arguments arguments = {.type = work->c.type,
                                            .rows = work->a.rows.window.length,
                                            .cols = work->a.cols.window.length,
                                            .from = kernel_matrix_of(&work->a),
                                            .to = kernel_matrix_of(&work->c),
                                            .how = task_as_transform(work)};
    return CUDA(kernel_transform, &arguments, stream);
}

static bool permute(const task *work, cudaStream_t stream, fault *fault)
{
    kernel_permute_arguments arguments = {.type = work->c.type,
                                          .rows = view_rows(work->c),
                                          .cols = view_cols(work->c),
                                          .from = kernel_matrix_of(&work->a),
                                          .to = kernel_matrix_of(&work->c),
                                          .source_rows = view_corner(&work->b)};
    return CUDA(kernel_permute, &arguments, stream);
}

static bool launch(device *device, cudaStream_t stream, const task *work, fault *fault)
{
    switch (work->kind) {
    case TASK_COPY_IN:
    case TASK_COPY_OUT:
        return copy(work, stream, fault);
    case TASK_TRANSFORM:
        return transform(work, stream, fault);
    case TASK_PERMUTE:
        return permute(work, stream, fault);
    default:
        return is_solver(work) ? cuda_solve(device, work, fault) : cuda_blas(device, work, fault);
    }
}

static bool submit(device *device, queue_id queue, const task *work, fault *fault)
{
    cuda_queue *q = &device->queues[queue];
    return launch(device, q->stream, work, fault) &&
           CUDA(cudaEventRecord, q->after_task[q->submitted++ % QUEUE_DEPTH], q->stream);
}

static bool collect(device *device, queue_id queue, int64_t *finished, fault *fault)
{
    for (cuda_queue *q = &device->queues[queue]; q->finished < q->submitted; q->finished++, ++*finished) {
        cudaError_t state = cudaEventQuery(q->after_task[q->finished % QUEUE_DEPTH]);
        if (state != cudaSuccess)
            return state == cudaErrorNotReady || cuda_ok(state, "a queued task", fault);
    }
    return true;
}

static void quiesce(device *device)
{
    for (int i = 0; i < QUEUE_COUNT; i++)
        cuda_tolerate(cudaStreamSynchronize(device->queues[i].stream));
}

const backend scalift_backend = {.list = list,
                                 .open = open_device,
                                 .close = close_device,
                                 .enter = enter,
                                 .leave = leave,
                                 .measure_memory = measure_memory,
                                 .allocate = allocate_on_device,
                                 .release = release,
                                 .pin = pin,
                                 .unpin = unpin,
                                 .is_pinned = is_pinned,
                                 .measure_workspace = cuda_measure_workspace,
                                 .submit = submit,
                                 .collect = collect,
                                 .quiesce = quiesce,
#ifdef HAVE_NCCL
                                 .fabric = &cuda_fabric
#endif
};
