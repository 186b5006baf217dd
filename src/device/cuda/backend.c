/* The CUDA back end: a device's queues, and the tasks on them. */
#include "config.h"

#include "device/cuda/cuda_device.h"

#include "kernels.h"
#include "support/memory.h"

#include <stdlib.h>

#ifdef HAVE_NVTX3_NVTOOLSEXT_H
#include <nvtx3/nvToolsExt.h>
#else /* conda's early 12.x toolkits lack it */
#define nvtxRangePushA(name) (void)(name)
#define nvtxRangePop() (void)0
#endif

static bool list(device_list *found, fault *fault)
{
    const device_list *all = cuda_devices(fault);
    if (!all)
        return false;
    *found = *all;
    if (found->count > 1)
        cuda_find_near_processors(found);
    return true;
}

static bool use_queue(device *device, queue_id queue, fault *fault)
{
    cublasHandle_t *handle = &device->handles[queue == QUEUE_PRIORITY];
    bool is_new = !*handle;
    if (is_new && !cublas_ok(cublasCreate(handle), "cublasCreate", fault))
        return false;
    device->current = queue;
    device->blas = *handle;
    return !is_new ||
           (cublas_ok(cublasSetStream(*handle, compute_stream(device)), "cublasSetStream", fault) &&
            cuda_set_math(device, device->math, fault));
}

static bool begin_call(device *device, const char *routine, int64_t math, fault *fault)
{
    nvtxRangePushA(routine);
    device->has_open_range = true;
    device->math = math;
    return (!device->handles[1] ||
            (use_queue(device, QUEUE_PRIORITY, fault) && cuda_set_math(device, math, fault))) &&
           use_queue(device, QUEUE_COMPUTE, fault) && cuda_set_math(device, math, fault);
}

static void leave(device *device)
{
    if (device->has_open_range)
        nvtxRangePop();
    device->has_open_range = false;
    cuda_leave(&device->door);
}

static bool enter(device *device, fault *fault)
{
    return cuda_enter(&device->door, fault);
}

static bool adopt_thread(fault *fault)
{
    return CUDA(cudaThreadExchangeStreamCaptureMode,
                &(enum cudaStreamCaptureMode){cudaStreamCaptureModeRelaxed});
}

static bool was_reset(const device *device)
{
    return device->door.was_reset;
}

static bool create_queues(device *device, fault *fault)
{
    int least, greatest;
    if (!CUDA(cudaDeviceGetStreamPriorityRange, &least, &greatest))
        return false;
    for (int i = 0; i < QUEUE_COUNT; i++) {
        cuda_queue *q = &device->queues[i];
        /* Short kernels must overtake a long gemm, or the bus and the other devices would stand idle. */
        if (!CUDA(cudaStreamCreateWithPriority, &q->stream, cudaStreamNonBlocking,
                  i == QUEUE_COMPUTE ? least : greatest))
            return false;
        for (int e = 0; e < QUEUE_DEPTH; e++)
            if (!CUDA(cudaEventCreateWithFlags, &q->after_task[e], cudaEventDisableTiming))
                return false;
    }
    return CUDA(cudaMalloc, (void **)&device->factors, 2 * sizeof(scalar)) &&
           use_queue(device, QUEUE_COMPUTE, fault);
}

static void close_device(device *device)
{
    fault ignored = {0};
    if (enter(device, &ignored)) {
        cuda_solver_close(device);
        if (device->pool)
            cuda_tolerate(cudaMemPoolDestroy(device->pool));
        cuda_tolerate(cudaFree(device->factors));
        for (int i = 0; i < 2 && device->handles[i]; i++)
            cublas_ok(cublasDestroy(device->handles[i]), "cublasDestroy", &ignored);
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
    if (!device || !cuda_find_door(id, &device->door, fault) || !enter(device, fault)) {
        free(device);
        return NULL;
    }
    bool ready = cuda_ok(kernel_check_architecture(), "this build has no code for the GPU", fault) &&
                 create_queues(device, fault);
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
    return cuda_ok_as(STATUS_NO_PINNED_MEMORY,
                      cudaHostRegister(memory, (size_t)bytes, cudaHostRegisterDefault), "cudaHostRegister",
                      fault);
}

static void unpin(device *device, void *memory)
{
    (void)device;
    cuda_tolerate(cudaHostUnregister(memory));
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

static bool sum_batch(const task *work, cudaStream_t stream, fault *fault)
{
    const batch_options *all = work->batch;
    kernel_sum_batch_arguments arguments = {task_as_map(work), all->count, all->a_stride, all->b_stride,
                                            all->c_stride};
    return CUDA(kernel_sum_batch, &arguments, stream);
}

static bool read_limits(const device *device, kernel_limits *limits, fault *fault)
{
    return CUDA(cudaDeviceGetAttribute, &limits->multiprocessors, cudaDevAttrMultiProcessorCount,
                device->door.ordinal) &&
           CUDA(cudaDeviceGetAttribute, &limits->shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin,
                device->door.ordinal);
}

static bool pivoted_panel(const device *device, const task *work, cudaStream_t stream, fault *fault)
{
    pivoting_call x = task_as_pivoting(work);
    kernel_limits limits;
    return read_limits(device, &limits, fault) && CUDA(kernel_pivoted_panel, &x, &limits, stream);
}

static bool eigen_stage(device *device, const task *work, fault *fault)
{
    eigen_call x = task_as_eigen(work);
    cudaStream_t stream = compute_stream(device);
    kernel_limits limits;
    if (!read_limits(device, &limits, fault))
        return false;
    switch (work->kind) {
    case TASK_PANEL_QR:
        return CUDA(kernel_panel_qr, &x, &limits, stream);
    case TASK_REFLECTOR:
        return CUDA(kernel_reflector, &x, stream);
    case TASK_BIDIAGONAL_PANEL:
        return CUDA(kernel_bidiagonal_panel, &x, &limits, stream);
    case TASK_SYMMETRIC_PRODUCT:
        return kernel_has_symmetric_product(&limits) ? CUDA(kernel_symmetric_product, &x, &limits, stream)
                                                     : cuda_symm(device, &x, fault);
    case TASK_CHASE:
        return CUDA(kernel_chase, &x, &limits, stream);
    case TASK_APPLY_BULGES:
        return CUDA(kernel_apply_bulges, &x, &limits, stream);
    case TASK_BISECT:
        return CUDA(kernel_bisect, &x, stream);
    case TASK_MERGE:
        return CUDA(kernel_merge, &x, stream);
    case TASK_MERGE_VECTORS:
        return CUDA(kernel_merge_vectors, &x, stream);
    default:
        return CUDA(kernel_merge_product, &x, stream);
    }
}

static bool launch(device *device, cudaStream_t stream, const task *work, fault *fault)
{
    for (int i = 0; i < work->copy_count; i++)
        if (!cuda_copy(&work->copies[i], stream, fault))
            return false;
    switch (work->kind) {
    case TASK_COPY:
        return true;
    case TASK_TRANSFORM:
        return transform(work, stream, fault);
    case TASK_TRSM:
        return cuda_trsm(device, work, fault);
    case TASK_PERMUTE:
        return permute(work, stream, fault);
    case TASK_GEMM:
    case TASK_TRMM:
        return cuda_blas(device, work, fault);
    case TASK_MAP:
    case TASK_TILE_SCALES:
        return work->batch ? sum_batch(work, stream, fault)
                           : CUDA(kernel_map, (map_call[]){task_as_map(work)}, stream);
    case TASK_FINISH:
        return CUDA(kernel_finish, (map_call[]){task_as_map(work)}, stream);
    case TASK_PACK:
        return CUDA(kernel_pack, (pack_call[]){task_as_pack(work)}, stream);
    case TASK_MATMUL:
        return cuda_matmul(device, work, fault);
    case TASK_BATCH:
        return cuda_batch(device, work, fault);
    case TASK_PIVOTED_PANEL:
        return pivoted_panel(device, work, stream, fault);
    default:
        return (is_solver(work)                                         ? cuda_solve
                : TASK_TRAITS[work->kind].family == FAMILY_EIGEN_STAGES ? eigen_stage
                                                                        : cuda_vector)(device, work, fault);
    }
}

bool cuda_launch(device *device, const task *work, fault *fault)
{
    return launch(device, compute_stream(device), work, fault);
}

static bool submit(device *device, queue_id queue, const task *work, fault *fault)
{
    cuda_queue *q = &device->queues[queue];
    bool computes =
        queue == QUEUE_COMPUTE || (queue == QUEUE_PRIORITY && TASK_TRAITS[work->kind].family != FAMILY_MOVES);
    return (!computes || use_queue(device, queue, fault)) && launch(device, q->stream, work, fault) &&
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
                                 .adopt_thread = adopt_thread,
                                 .enter = enter,
                                 .leave = leave,
                                 .was_reset = was_reset,
                                 .measure_memory = measure_memory,
                                 .allocate = allocate_on_device,
                                 .release = release,
                                 .pin = pin,
                                 .unpin = unpin,
                                 .is_pinned = cuda_is_pinned,
                                 .begin_call = begin_call,
                                 .memory = &cuda_memory,
                                 .measure_workspace = cuda_measure_workspace,
                                 .algorithms = &cuda_algorithms,

                                 .submit = submit,
                                 .collect = collect,
                                 .quiesce = quiesce,
                                 .version_of = cuda_version_of,
                                 .stream = &cuda_stream,
#ifdef HAVE_NCCL
                                 .device_comm = &cuda_device_comm,
#endif
#ifdef HAVE_CUSOLVERMP
                                 .cusolvermp = &cuda_cusolvermp
#endif
};
