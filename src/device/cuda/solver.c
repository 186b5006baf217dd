/* cuSOLVER. It is loaded by the first call that needs it, so that other programs start sooner. */
#include "device/cuda/cuda_device.h"

#include "kernels.h"
#include "support/arithmetic.h"
#include "support/memory.h"

#include <cusolverDn.h>
#include <dlfcn.h>
#include <stdlib.h>

#define WITH_QUERY(apply, name) apply(name##_bufferSize) apply(name)
#define FOR_EACH_FUNCTION(apply)                                                           \
    apply(Create) apply(Destroy) apply(SetStream) apply(CreateParams) apply(DestroyParams) \
        WITH_QUERY(apply, Xpotrf) WITH_QUERY(apply, Xgetrf) WITH_QUERY(apply, Xsyevd)      \
            WITH_QUERY(apply, Xgeqrf)
#define MEMBER(name) __typeof__(cusolverDn##name) *name;
#define FIND(name) (*(void **)&s->name = dlsym(library, "cusolverDn" #name)) &&

/* A blocked algorithm measures its largest block only, and cuSOLVER does not promise that smaller ones need
 * less. */
#define LEAST_WORKSPACE_BYTES (24 * MIB)

struct cuda_solver {
    FOR_EACH_FUNCTION(MEMBER)
    cusolverDnHandle_t handle;
    cusolverDnParams_t params;
    void *host_memory;
    size_t host_bytes;
    size_t asked_on_device, asked_on_host; /* by the latest query */
};

bool cusolver_ok(cusolverStatus_t result, const char *call, fault *fault)
{
    status cause = result == CUSOLVER_STATUS_ALLOC_FAILED ? STATUS_NO_DEVICE_MEMORY
                   : result == CUSOLVER_STATUS_INVALID_VALUE || result == CUSOLVER_STATUS_NOT_SUPPORTED
                       ? STATUS_UNSUPPORTED
                       : STATUS_DEVICE_ERROR;
    return result == CUSOLVER_STATUS_SUCCESS || fail(fault, cause, "%s: status %d", call, result);
}

#define SOLVER(call, ...) cusolver_ok(s->call(__VA_ARGS__), "cusolverDn" #call, fault)

void cuda_solver_close(device *device)
{
    cuda_solver *s = device->solver;
    fault *fault = &(struct fault){0}; /* nothing is left to do about one */
    if (!s)
        return;
    if (s->params)
        SOLVER(DestroyParams, s->params);
    if (s->handle)
        SOLVER(Destroy, s->handle);
    free(s->host_memory);
    free(s);
    device->solver = NULL;
}

static bool open_solver(device *device, fault *fault)
{
    cuda_solver *s = device->solver = allocate(1, sizeof *s, fault);
    void *library = s ? dlopen(CUSOLVER_LIBRARY, BIND_AT_ONCE) : NULL;
    if (s && !(library && FOR_EACH_FUNCTION(FIND) true))
        fail(fault, STATUS_UNSUPPORTED, "%s", dlerror());
    else if (s && SOLVER(Create, &s->handle) && SOLVER(CreateParams, &s->params))
        return true;
    cuda_solver_close(device);
    return false;
}

/* The leading arguments, which each solver shares with its query. */
#define MATRIX(c) cuda_type((c).type), view_corner(&(c)), (c).ld
#define POTRF(c) s->handle, s->params, CUBLAS_FILL_MODE_LOWER, view_rows(c), MATRIX(c), cuda_type((c).type)
#define GETRF(c) s->handle, s->params, view_rows(c), view_cols(c), MATRIX(c)
#define SYEVD(work)                                                                                \
    s->handle, s->params,                                                                          \
        (work)->kind == TASK_EIGENVECTORS ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR, \
        CUBLAS_FILL_MODE_LOWER, view_rows((work)->c), MATRIX((work)->c),                           \
        cuda_type(real_type((work)->c.type)), view_corner(&(work)->b), cuda_type((work)->c.type)
#define GEQRF(work) \
    GETRF((work)->c), cuda_type((work)->c.type), view_corner(&(work)->b), cuda_type((work)->c.type)

static bool query(const cuda_solver *s, const task *work, size_t *on_device, size_t *on_host, fault *fault)
{
    switch (work->kind) {
    case TASK_POTRF:
        return SOLVER(Xpotrf_bufferSize, POTRF(work->c), on_device, on_host);
    case TASK_GETRF:
        return SOLVER(Xgetrf_bufferSize, GETRF(work->c), cuda_type(work->c.type), on_device, on_host);
    case TASK_GEQRF:
        return SOLVER(Xgeqrf_bufferSize, GEQRF(work), on_device, on_host);
    default:
        return SOLVER(Xsyevd_bufferSize, SYEVD(work), on_device, on_host);
    }
}

/* Earlier tasks may still use the host memory, so they finish before it is replaced. */
static bool prepare(device *device, const task *work, fault *fault)
{
    cuda_solver *s = device->solver;
    if (!query(s, work, &s->asked_on_device, &s->asked_on_host, fault))
        return false;
    size_t on_host = s->asked_on_host;
    if (on_host <= s->host_bytes)
        return true;
    if (!cuda_ok(cudaStreamSynchronize(compute_stream(device)), "cudaStreamSynchronize", fault))
        return false;
    free(s->host_memory);
    s->host_memory = allocate(1, (int64_t)on_host, fault);
    s->host_bytes = s->host_memory ? on_host : 0;
    return s->host_memory;
}

bool cuda_measure_workspace(device *device, const task *work, int64_t *bytes, fault *fault)
{
    if (!(device->solver || open_solver(device, fault)) || !prepare(device, work, fault))
        return false;
    *bytes = larger((int64_t)device->solver->asked_on_device, LEAST_WORKSPACE_BYTES);
    return true;
}

/* Just what it has asked for: what earlier calls have left must not change its method. */
#define WORKSPACES \
    work->scratch.data, s->asked_on_device, s->host_memory, s->asked_on_host, operand_data(&work->info)

static bool check_pivots(device *device, const task *work, fault *fault)
{
    strided factor = strided_of(&work->c);
    return CUDA(kernel_find_bad_pivot, &factor, (int)smaller(view_rows(work->c), view_cols(work->c)),
                work->kind == TASK_POTRF, operand_data(&work->info), compute_stream(device));
}

bool cuda_solve(device *device, const task *work, fault *fault)
{
    const cuda_solver *s = device->solver;
    if (!SOLVER(SetStream, s->handle, compute_stream(device)) || !prepare(device, work, fault))
        return false;
    size_t needed = s->asked_on_device, given = (size_t)view_rows(work->scratch);
    if (needed > given)
        return fail(fault, STATUS_NO_DEVICE_MEMORY, "cuSOLVER wants %zu bytes of workspace, and has %zu",
                    needed, given);
    switch (work->kind) {
    case TASK_POTRF:
        return SOLVER(Xpotrf, POTRF(work->c), WORKSPACES) && check_pivots(device, work, fault);
    case TASK_GETRF:
        return SOLVER(Xgetrf, GETRF(work->c), view_corner(&work->b), cuda_type(work->c.type), WORKSPACES) &&
               check_pivots(device, work, fault);
    case TASK_GEQRF:
        return SOLVER(Xgeqrf, GEQRF(work), WORKSPACES);
    default:
        return SOLVER(Xsyevd, SYEVD(work), WORKSPACES);
    }
}
