/* Tasks on a stream of the program's. All but the wait can be captured in a graph. */
#include "device/cuda/cuda_device.h"

/* The pool keeps this much between calls. */
#define KEPT_BYTES (UINT64_C(1) << 30)

static bool create_pool(device *device, fault *fault)
{
    struct cudaMemPoolProps properties = {
        .allocType = cudaMemAllocationTypePinned,
        .location = {.type = cudaMemLocationTypeDevice, .id = device->door.ordinal}};
    return cuda_ok_as(STATUS_UNSUPPORTED, cudaMemPoolCreate(&device->pool, &properties), "cudaMemPoolCreate",
                      fault) &&
           CUDA(cudaMemPoolSetAttribute, device->pool, cudaMemPoolAttrReleaseThreshold,
                &(uint64_t){KEPT_BYTES});
}

static bool follow(device *device, void *stream, fault *fault)
{
    if (device->pool && device->program_stream == stream)
        return true;
    if (!(device->pool || create_pool(device, fault)) ||
        !cublas_ok(cublasSetStream(device->blas, stream), "cublasSetStream", fault))
        return false;
    device->program_stream = stream;
    return true;
}

static void *allocate_in_order(device *device, int64_t bytes, fault *fault)
{
    void *memory;
    return CUDA(cudaMallocFromPoolAsync, &memory, (size_t)bytes, device->pool, device->program_stream)
               ? memory
               : NULL;
}

static void release_in_order(device *device, void *memory)
{
    cuda_tolerate(cudaFreeAsync(memory, device->program_stream));
}

/* Tasks on another stream, or in a graph, may still need the device's own room for factors. */
static bool enqueue(device *device, const task *work, fault *fault)
{
    if (!must_hide_factors(work))
        return cuda_launch(device, work, fault);
    scalar *own = device->factors;
    device->factors = allocate_in_order(device, 2 * sizeof *own, fault);
    bool is_launched = device->factors && cuda_launch(device, work, fault);
    if (device->factors)
        release_in_order(device, device->factors);
    device->factors = own;
    return is_launched;
}

static bool wait_for_tasks(device *device, fault *fault)
{
    return CUDA(cudaStreamSynchronize, device->program_stream);
}

const stream_operations cuda_stream = {follow, enqueue, allocate_in_order, release_in_order, wait_for_tasks};
