/* cuSOLVERMp. A handle caches communicators for the rows and columns of its first grid, and hangs on a grid
 * of another shape. So each problem gets a handle of its own, on a new communicator that blocks. */
#include "device/cuda/cuda_device.h"

#include "device/leaders.h"
#include "support/memory.h"
#include "support/text.h"

#include <cusolverMp.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#define LIBRARY "libcusolverMp.so." EXPANDED_TEXT(CUSOLVERMP_VER_MAJOR)

#define WITH_QUERY(apply, name) apply(name##_bufferSize) apply(name)
#define FOR_EACH_FUNCTION(apply)                                                                          \
    apply(cusolverMpCreate) apply(cusolverMpDestroy) apply(cusolverMpCreateDeviceGrid)                    \
        apply(cusolverMpDestroyGrid) apply(cusolverMpCreateMatrixDesc) apply(cusolverMpDestroyMatrixDesc) \
            WITH_QUERY(apply, cusolverMpGetrf) WITH_QUERY(apply, cusolverMpGeqrf) apply(ncclGetUniqueId)  \
                apply(ncclCommInitRank) apply(ncclCommDestroy) apply(ncclGetErrorString)
#define MEMBER(name) __typeof__(name) *(name);
#define FIND(name) (*(void **)&library.name = dlsym(loaded, #name)) &&

static struct {
    FOR_EACH_FUNCTION(MEMBER)
    fault fault;
} library;

struct cusolvermp_solver {
    cusolvermp_problem problem;
    cuda_door door;
    cudaStream_t stream;
    ncclComm_t comm;
    cusolverMpHandle_t handle;
    cusolverMpGrid_t grid;
    cusolverMpMatrixDescriptor_t layout;
    void *host_memory;
    size_t host_bytes;
};

/* It allows a process one handle. */
static atomic_bool is_taken;

/* Earlier releases have other arguments under the same names. Orgqr came with 0.8. */
static void find_functions(void)
{
    void *loaded = dlopen(LIBRARY, BIND_AT_ONCE);
    if (loaded && !dlsym(loaded, "cusolverMpOrgqr"))
        fail(&library.fault, STATUS_UNSUPPORTED, LIBRARY " is older than 0.8");
    else if (!(loaded && FOR_EACH_FUNCTION(FIND) true))
        fail(&library.fault, STATUS_UNSUPPORTED, "%s", dlerror());
}

static bool load(fault *fault)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_functions);
    return !failed(&library.fault) || fail(fault, library.fault.status, "%s", library.fault.detail);
}

static bool nccl_ok(ncclResult_t result, const char *call, fault *fault)
{
    return result == ncclSuccess ||
           fail(fault, STATUS_DEVICE_ERROR, "%s: %s", call, library.ncclGetErrorString(result));
}

#define NCCL(call, ...) nccl_ok(library.call(__VA_ARGS__), #call, fault)
#define SOLVER(call, ...) cusolver_ok(library.call(__VA_ARGS__), #call, fault)

/* The leading arguments, which each solver shares with its query. */
#define WHOLE(data) data, 1, 1, s->layout
#define GENERAL s->handle, s->problem.rows, s->problem.cols, WHOLE(x->a)
#define TYPE cuda_type(s->problem.type)
#define WORKSPACES \
    x->workspace.data, (size_t)x->workspace.bytes, s->host_memory, s->host_bytes, x->workspace.info

/* A query refuses null arrays, but does not look into them. */
static bool query(cusolvermp_solver *s, size_t *on_device, fault *fault)
{
    const cusolvermp_operands *x = &(cusolvermp_operands){s, s};
    return s->problem.kind == TASK_GETRF
               ? SOLVER(cusolverMpGetrf_bufferSize, GENERAL, x->numbers, TYPE, on_device, &s->host_bytes)
               : SOLVER(cusolverMpGeqrf_bufferSize, GENERAL, TYPE, on_device, &s->host_bytes);
}

static bool launch(cusolvermp_solver *s, const cusolvermp_operands *x, fault *fault)
{
    return s->problem.kind == TASK_GETRF ? SOLVER(cusolverMpGetrf, GENERAL, x->numbers, TYPE, WORKSPACES)
                                         : SOLVER(cusolverMpGeqrf, GENERAL, x->numbers, TYPE, WORKSPACES);
}

static cusolvermp_solver *create(device *device, const cusolvermp_problem *problem, fault *fault)
{
    if (atomic_exchange(&is_taken, true)) {
        fail(fault, STATUS_DEVICE_BUSY, "another thread is using it");
        return NULL;
    }
    cusolvermp_solver *s = allocate(1, sizeof *s, fault);
    is_taken = s;
    if (s) {
        *s = (cusolvermp_solver){*problem, device->door};
        (void)(CUDA(cudaStreamCreateWithFlags, &s->stream, cudaStreamNonBlocking) &&
               SOLVER(cusolverMpCreate, &s->handle, s->door.ordinal, s->stream));
    }
    return s;
}

/* No step that waits for the peers begins unless all have come so far. */
static cusolvermp_solver *open_solver(device *device, MPI_Comm leaders, const cusolvermp_problem *problem,
                                      int64_t *workspace_bytes, fault *fault)
{
    const device_layout *l = &problem->layout;
    int rank = 0;
    ncclUniqueId id = {0};
    size_t on_device = 0;
    cusolvermp_solver *s = create(device, problem, fault);
    if (MPI_OK(MPI_Comm_rank, leaders, &rank) && rank == 0)
        NCCL(ncclGetUniqueId, &id);
    if (!all_are_well(leaders, fault) || !s)
        return s;
    if (MPI_OK(MPI_Bcast, &id, sizeof id, MPI_BYTE, 0, leaders))
        NCCL(ncclCommInitRank, &s->comm, l->rows * l->cols, id, rank);
    if (all_are_well(leaders, fault) && SOLVER(cusolverMpCreateDeviceGrid, s->handle, &s->grid, s->comm,
                                               l->rows, l->cols, CUSOLVERMP_GRID_MAPPING_COL_MAJOR))
        SOLVER(cusolverMpCreateMatrixDesc, &s->layout, s->grid, TYPE, problem->rows, problem->cols, l->side,
               l->side, 0, 0, problem->ld);
    if (all_are_well(leaders, fault) && query(s, &on_device, fault))
        s->host_memory = allocate(1, (int64_t)s->host_bytes + 1, fault);
    *workspace_bytes = (int64_t)on_device;
    return s;
}

static bool run(cusolvermp_solver *s, const cusolvermp_operands *x, fault *fault)
{
    return CUDA(cudaMemsetAsync, x->workspace.info, 0, sizeof(int), s->stream) && launch(s, x, fault) &&
           CUDA(cudaStreamSynchronize, s->stream);
}

static void close_solver(cusolvermp_solver *s)
{
    fault *fault = &(struct fault){0}; /* nothing is left to do about one */
    if (cuda_enter(&s->door, fault)) {
        if (s->layout)
            SOLVER(cusolverMpDestroyMatrixDesc, s->layout);
        if (s->grid)
            SOLVER(cusolverMpDestroyGrid, s->grid);
        if (s->handle)
            SOLVER(cusolverMpDestroy, s->handle);
        if (s->comm)
            NCCL(ncclCommDestroy, s->comm);
        if (s->stream)
            cuda_tolerate(cudaStreamDestroy(s->stream));
        cuda_leave(&s->door);
    }
    free(s->host_memory);
    free(s);
    is_taken = false;
}

const cusolvermp_operations cuda_cusolvermp = {load, open_solver, run, close_solver};
