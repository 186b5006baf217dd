/* NCCL between the leaders of a grid. Its communicator never blocks, so that every wait can give up. */
#include "device/cuda/cuda_device.h"

#include "support/memory.h"

#include <dlfcn.h>
#include <nccl.h>
#include <stdatomic.h>
#include <stdlib.h>

#define PATIENCE_SECONDS 60

#define FOR_EACH_FUNCTION(apply)                                                           \
    apply(GetUniqueId) apply(CommInitRankConfig) apply(CommGetAsyncError) apply(CommAbort) \
        apply(GetErrorString) apply(GroupStart) apply(GroupEnd) apply(Send) apply(Recv)
#define MEMBER(name) __typeof__(nccl##name) *name;
#define FIND(name) (*(void **)&f->name = dlsym(library, "nccl" #name)) &&

struct fabric {
    FOR_EACH_FUNCTION(MEMBER)
    cuda_door door; /* its own, since a grid may outlive a device */
    cudaStream_t stream;
    ncclComm_t comm;
    int *probe;
};

static bool nccl_ok(const fabric *f, ncclResult_t result, const char *call, fault *fault)
{
    return result == ncclSuccess || result == ncclInProgress ||
           fail(fault, STATUS_DEVICE_ERROR, "nccl%s: %s", call, f->GetErrorString(result));
}

#define NCCL(call, ...) nccl_ok(f, f->call(__VA_ARGS__), #call, fault)

static bool is_settled(fabric *f, fault *fault)
{
    ncclResult_t state;
    return NCCL(CommGetAsyncError, f->comm, &state) && nccl_ok(f, state, "CommGetAsyncError", fault) &&
           state == ncclSuccess;
}

static bool has_finished(fabric *f, fault *fault)
{
    if (!is_settled(f, fault))
        return false;
    cudaError_t state = cudaStreamQuery(f->stream);
    return state != cudaErrorNotReady && cuda_ok(state, "an exchange between devices", fault);
}

static bool mpi_ok(int result, fault *fault)
{
    return result == MPI_SUCCESS || fail(fault, STATUS_DEVICE_ERROR, "MPI error %d", result);
}

/* MPI keeps moving, since a peer may need a message from this rank before it can join in. */
static bool wait_until(bool (*condition)(fabric *, fault *), fabric *f, fault *fault)
{
    for (double deadline = MPI_Wtime() + PATIENCE_SECONDS; !condition(f, fault); sched_yield())
        if (failed(fault) || MPI_Wtime() > deadline ||
            !mpi_ok(MPI_Iprobe(0, INT16_MAX, MPI_COMM_SELF, &(int){0}, MPI_STATUS_IGNORE), fault))
            return fail(fault, STATUS_DEVICE_ERROR, "NCCL did not answer in %d seconds", PATIENCE_SECONDS);
    return true;
}

/* Waits until the kernel is queued, so that nothing which blocks this thread can come before it. */
static bool start(fabric *f, const parcel *parcels, int count, fault *fault)
{
    if (!nccl_ok(f, f->GroupStart(), "GroupStart", fault))
        return false;
    for (const parcel *x = parcels; x < parcels + count && !failed(fault); x++)
        if (x->is_outgoing)
            NCCL(Send, x->data, (size_t)x->bytes, ncclChar, x->peer, f->comm, f->stream);
        else
            NCCL(Recv, x->data, (size_t)x->bytes, ncclChar, x->peer, f->comm, f->stream);
    return nccl_ok(f, f->GroupEnd(), "GroupEnd", fault) && !failed(fault) && wait_until(is_settled, f, fault);
}

static void disconnect(fabric *f)
{
    fault *fault = &(struct fault){0}; /* nothing is left to do about one */
    if (f && cuda_enter(&f->door, fault)) {
        if (f->comm)
            NCCL(CommAbort, f->comm);
        if (f->stream)
            cuda_tolerate(cudaStreamDestroy(f->stream));
        cuda_tolerate(cudaFree(f->probe));
        cuda_leave(&f->door);
    }
    free(f);
}

static bool prepare(fabric *f, fault *fault)
{
    void *library = dlopen("libnccl.so.2", RTLD_LAZY | RTLD_LOCAL);
    if (!(library && FOR_EACH_FUNCTION(FIND) true))
        return fail(fault, STATUS_DEVICE_ERROR, "%s", dlerror());
    int least, greatest;
    return CUDA(cudaDeviceGetStreamPriorityRange, &least, &greatest) &&
           CUDA(cudaStreamCreateWithPriority, &f->stream, cudaStreamNonBlocking, greatest) &&
           CUDA(cudaMalloc, (void **)&f->probe, 2 * sizeof(int));
}

/* Each leader passes its rank to the next. */
static bool carries_data(fabric *f, int rank, int size, fault *fault)
{
    int previous = (rank + size - 1) % size, values[2] = {rank, -1};
    const parcel ring[] = {{f->probe, sizeof(int), (rank + 1) % size, true},
                           {f->probe + 1, sizeof(int), previous}};
    return CUDA(cudaMemcpyAsync, f->probe, values, sizeof values, cudaMemcpyHostToDevice, f->stream) &&
           start(f, ring, 2, fault) && wait_until(has_finished, f, fault) &&
           CUDA(cudaMemcpyAsync, values, f->probe, sizeof values, cudaMemcpyDeviceToHost, f->stream) &&
           CUDA(cudaStreamSynchronize, f->stream) &&
           (values[1] == previous || fail(fault, STATUS_DEVICE_ERROR, "NCCL delivered wrong data"));
}

static bool all_are_well(MPI_Comm leaders, fault *fault)
{
    int are_well = !failed(fault);
    return mpi_ok(MPI_Allreduce(MPI_IN_PLACE, &are_well, 1, MPI_INT, MPI_MIN, leaders), fault) &&
           (are_well || fail(fault, STATUS_DECLINED, "NCCL failed on another rank"));
}

static fabric *connect(device *device, MPI_Comm leaders, fault *fault)
{
    static atomic_bool has_failed; /* a failure may take long, so it is not risked for each new grid */
    int rank = 0, size = 1;
    ncclUniqueId id = {0};
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    fabric *f = has_failed ? NULL : allocate(1, sizeof *f, fault);
    if (f)
        f->door = device->door;
    if (!f)
        fail(fault, STATUS_DECLINED, "NCCL has failed before");
    else if (mpi_ok(MPI_Comm_rank(leaders, &rank), fault) && mpi_ok(MPI_Comm_size(leaders, &size), fault) &&
             prepare(f, fault) && rank == 0)
        NCCL(GetUniqueId, &id);
    if (all_are_well(leaders, fault) && f) {
        if (mpi_ok(MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, leaders), fault) &&
            NCCL(CommInitRankConfig, &f->comm, size, id, rank, &config))
            wait_until(is_settled, f, fault);
        if (all_are_well(leaders, fault) && carries_data(f, rank, size, fault))
            return f;
    }
    has_failed = true;
    disconnect(f);
    return NULL;
}

const fabric_operations cuda_fabric = {connect, disconnect, start, has_finished};
