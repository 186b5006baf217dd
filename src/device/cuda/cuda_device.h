#ifndef SCALIFT_CUDA_DEVICE_H
#define SCALIFT_CUDA_DEVICE_H

#include "device/device.h"
#include "support/text.h"

#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <cusolver_common.h>

typedef struct {
    cudaStream_t stream;
    cudaEvent_t after_task[QUEUE_DEPTH];
    int64_t submitted, finished;
} cuda_queue;

typedef struct cuda_solver cuda_solver;

/* What the runtime cannot do. */
typedef struct {
    CUresult (*get_device)(CUdevice *, int);
    CUresult (*get_uuid)(CUuuid *, CUdevice); /* a MIG slice's own, and not its GPU's */
    CUresult (*get_context)(CUcontext *);
    CUresult (*set_context)(CUcontext);
    CUresult (*get_context_id)(CUcontext, unsigned long long *);
    CUresult (*get_pointer_attributes)(unsigned, CUpointer_attribute *, void **, CUdeviceptr);
} cuda_driver;

/* NULL if there is none. */
const cuda_driver *cuda_find_driver(void);

/* The devices, as CUDA numbers them. NULL with a fault if there is none. */
const device_list *cuda_devices(fault *fault);

/* Makes a device current for a while, and then the calling thread's own context again. Stays shut once the
 * program has reset the device. */
typedef struct {
    int ordinal;
    CUcontext callers_context;
    unsigned long long context_id; /* of the first entry; cudaDeviceReset brings another */
    bool has_entered, was_reset;
} cuda_door;

bool cuda_find_door(device_id id, cuda_door *door, fault *fault);
bool cuda_enter(cuda_door *door, fault *fault);
void cuda_leave(const cuda_door *door);

struct device {
    cuda_door door;
    bool has_open_range, uses_3m;
    cuda_queue queues[QUEUE_COUNT];
    /* A handle for each queue that computes, or cuBLAS's results need not repeat. The second is made when
     * needed. */
    cublasHandle_t handles[2], blas;
    queue_id current; /* of the task that is being launched, whose handle is `blas` */
    int64_t math;
    scalar *factors;     /* device memory for alpha and beta */
    cuda_solver *solver; /* NULL until needed */
    cudaMemPool_t pool;  /* only of a device that follows a stream of the program's */
    cudaStream_t program_stream;
};

static inline cudaStream_t compute_stream(const device *device)
{
    return device->pool ? device->program_stream : device->queues[device->current].stream;
}

/* Each returns whether the call succeeded, and otherwise fills in the fault. */
bool cuda_ok_as(status cause, cudaError_t result, const char *call, fault *fault);
bool cuda_ok(cudaError_t result, const char *call, fault *fault);
bool cublas_ok(cublasStatus_t result, const char *call, fault *fault);
bool cusolver_ok(cusolverStatus_t result, const char *call, fault *fault);

#define CUDA(call, ...) cuda_ok(call(__VA_ARGS__), #call, fault)

/* Clean-up fails only on a device that has died, which the call in progress or the next one reports. */
void cuda_tolerate(cudaError_t result);

bool cuda_version_of(library_id library, library_version *found, fault *fault);
bool cuda_read_traits(int ordinal, const struct cudaDeviceProp *device, device_traits *traits, fault *fault);
void cuda_find_near_processors(device_list *devices);

extern const device_comm_operations cuda_device_comm;
extern const cusolvermp_operations cuda_cusolvermp;
extern const algorithm_operations cuda_algorithms;
extern const stream_operations cuda_stream;
extern const memory_operations cuda_memory;

/* On compute_stream. */
bool cuda_launch(device *device, const task *work, fault *fault);

bool cuda_is_pinned(device *device, const void *memory, int64_t bytes);
/* For dlopen. A library that lacks a symbol of another is then refused, and does not kill the process later.
 */
#define BIND_AT_ONCE (RTLD_NOW | RTLD_LOCAL)
#define CUSOLVER_LIBRARY "libcusolver.so." EXPANDED_TEXT(CUSOLVER_VER_MAJOR)

/* A copy with a band must be between two places on the device. */
bool cuda_copy(const rectangle_copy *copy, cudaStream_t stream, fault *fault);
bool cuda_set_math(device *device, int64_t math, fault *fault);

cudaDataType cuda_type(element_type type);
cublasComputeType_t cuda_compute(compute_type compute);
cublasOperation_t cuda_operation(blas_operand x);

/* If cuBLAS sees that beta is 1, it may round the product to 16 bits before adding it to the result. It
 * cannot see factors that lie on the device. */
static inline bool must_hide_factors(const task *work)
{
    return is_fp16(work->c.type) && scalar_is(work->beta, 1);
}

typedef struct {
    const void *alpha, *beta;
} factor_addresses;

factor_addresses cuda_place_factors(device *device, const task *work, const blas_call *call, fault *fault);

bool cuda_matmul(device *device, const task *work, fault *fault);
bool cuda_batch(device *device, const task *work, fault *fault);
bool cuda_vector(device *device, const task *work, fault *fault);
bool cuda_blas(device *device, const task *work, fault *fault);

/* TASK_SYMMETRIC_PRODUCT, where our kernel lacks the shared memory. */
bool cuda_symm(device *device, const eigen_call *x, fault *fault);
bool cuda_trsm(device *device, const task *work, fault *fault);

bool cuda_measure_workspace(device *device, const task *work, int64_t *bytes, fault *fault);
bool cuda_solve(device *device, const task *work, fault *fault);
void cuda_solver_close(device *device);

#endif
