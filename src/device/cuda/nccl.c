/* NCCL between the leaders of a grid. Even a communicator that is set not to block waits for its peers in a
 * first exchange and in an abort, so a thread of its own makes those calls, and the leader can go on or give
 * up. */
#include "device/cuda/cuda_device.h"

#include "device/leaders.h"
#include "support/memory.h"

#include <dlfcn.h>
#include <math.h>
#include <nccl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#define PATIENCE_SECONDS 60
#define ABORT_SECONDS 5
#define PROBE_BYTES ((size_t)8 << 20)

#define FOR_EACH_FUNCTION(apply)                                                           \
    apply(GetUniqueId) apply(CommInitRankConfig) apply(CommGetAsyncError) apply(CommAbort) \
        apply(GetErrorString) apply(GroupStart) apply(GroupEnd) apply(Send) apply(Recv)
#define MEMBER(name) __typeof__(nccl##name) *name;
#define FIND(name) (*(void **)&f->name = dlsym(library, "nccl" #name)) &&

struct device_comm {
    FOR_EACH_FUNCTION(MEMBER)
    cuda_door door; /* its own, since a grid may outlive a device */
    cudaStream_t stream;
    ncclComm_t comm;
    int *probe;

    /* The thread owns all of the above while it is busy. */
    pthread_t thread;
    sem_t orders;
    atomic_bool is_busy, must_end;
    bool has_thread;
    device_message messages[MAX_MESSAGES];
    int message_count;
    fault fault;
};

static bool nccl_ok(const device_comm *f, ncclResult_t result, const char *call, fault *fault)
{
    return result == ncclSuccess || result == ncclInProgress ||
           fail(fault, STATUS_DEVICE_ERROR, "nccl%s: %s", call, f->GetErrorString(result));
}

#define NCCL(call, ...) nccl_ok(f, f->call(__VA_ARGS__), #call, fault)

static bool is_settled(device_comm *f, fault *fault)
{
    ncclResult_t state;
    return NCCL(CommGetAsyncError, f->comm, &state) && nccl_ok(f, state, "CommGetAsyncError", fault) &&
           state == ncclSuccess;
}

static bool is_queued(device_comm *f, fault *fault)
{
    return !f->is_busy &&
           (failed(&f->fault) ? fail(fault, f->fault.status, "%s", f->fault.detail) : is_settled(f, fault));
}

static bool has_finished(device_comm *f, fault *fault)
{
    if (!is_queued(f, fault))
        return false;
    cudaError_t state = cudaStreamQuery(f->stream);
    return state != cudaErrorNotReady && cuda_ok(state, "an exchange between devices", fault);
}

/* MPI keeps moving, since a peer may need a message from this rank before it can join in. */
static bool wait_until(bool (*condition)(device_comm *, fault *), device_comm *f, fault *fault)
{
    for (double deadline = MPI_Wtime() + PATIENCE_SECONDS; !condition(f, fault); sched_yield())
        if (failed(fault) || MPI_Wtime() > deadline ||
            !MPI_OK(MPI_Iprobe, 0, INT16_MAX, MPI_COMM_SELF, &(int){0}, MPI_STATUS_IGNORE))
            return fail(fault, STATUS_DEVICE_ERROR, "NCCL did not answer in %d seconds", PATIENCE_SECONDS);
    return true;
}

static void post_messages(device_comm *f)
{
    fault *fault = &f->fault;
    if (!nccl_ok(f, f->GroupStart(), "GroupStart", fault))
        return;
    for (const device_message *x = f->messages; x < f->messages + f->message_count && !failed(fault); x++)
        if (x->is_outgoing)
            NCCL(Send, x->data, (size_t)x->bytes, ncclChar, x->peer, f->comm, f->stream);
        else
            NCCL(Recv, x->data, (size_t)x->bytes, ncclChar, x->peer, f->comm, f->stream);
    nccl_ok(f, f->GroupEnd(), "GroupEnd", fault);
}

static void destroy(device_comm *f)
{
    fault *fault = &(struct fault){0}; /* nothing is left to do about one */
    if (cuda_enter(&f->door, fault)) {
        if (f->comm)
            NCCL(CommAbort, f->comm);
        if (f->stream)
            cuda_tolerate(cudaStreamDestroy(f->stream));
        cuda_tolerate(cudaFree(f->probe));
        cuda_leave(&f->door);
    }
    free(f);
}

static void *take_orders(void *argument)
{
    device_comm *f = argument;
    while (sem_wait(&f->orders) == 0 && !f->must_end) {
        if (cuda_enter(&f->door, &f->fault)) {
            post_messages(f);
            cuda_leave(&f->door);
        }
        f->is_busy = false;
    }
    return NULL;
}

/* Waits until the kernel is queued, so that nothing which blocks this thread can come before it. */
static bool start(device_comm *f, const device_message *messages, int count, fault *fault)
{
    memcpy(f->messages, messages, (size_t)count * sizeof *messages);
    f->message_count = count;
    f->is_busy = true;
    sem_post(&f->orders);
    return wait_until(is_queued, f, fault);
}

static void *abort_and_destroy(void *argument)
{
    device_comm *f = argument;
    f->must_end = true;
    if (f->has_thread && (sem_post(&f->orders) || pthread_join(f->thread, NULL)))
        return NULL;
    destroy(f);
    return NULL;
}

static bool spawn(pthread_t *thread, void *(*function)(void *), device_comm *f)
{
    sigset_t all, programs;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &programs);
    bool has_begun = pthread_create(thread, NULL, function, f) == 0;
    pthread_sigmask(SIG_SETMASK, &programs, NULL);
    return has_begun;
}

/* An abort that waits for the peers ends in the background, once they have come. */
static void disconnect(device_comm *f)
{
    pthread_t ender;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += ABORT_SECONDS;
    if (f && !spawn(&ender, abort_and_destroy, f))
        abort_and_destroy(f);
    else if (f && pthread_timedjoin_np(ender, NULL, &deadline))
        pthread_detach(ender);
}

static bool prepare(device_comm *f, fault *fault)
{
    void *library = dlopen("libnccl.so.2", BIND_AT_ONCE);
    if (!(library && FOR_EACH_FUNCTION(FIND) true))
        return fail(fault, STATUS_DEVICE_ERROR, "%s", dlerror());
    f->has_thread = sem_init(&f->orders, false, 0) == 0 && spawn(&f->thread, take_orders, f);
    if (!f->has_thread)
        return fail(fault, STATUS_NO_HOST_MEMORY, "cannot start a thread for NCCL");
    int least, greatest;
    return CUDA(cudaDeviceGetStreamPriorityRange, &least, &greatest) &&
           CUDA(cudaStreamCreateWithPriority, &f->stream, cudaStreamNonBlocking, greatest) &&
           CUDA(cudaMalloc, (void **)&f->probe, 2 * PROBE_BYTES);
}

/* Each leader passes its rank to the next. */
static bool carries_data(device_comm *f, int rank, int size, fault *fault)
{
    int previous = (rank + size - 1) % size, values[2] = {rank, -1};
    const device_message ring[] = {{f->probe, sizeof(int), (rank + 1) % size, true},
                                   {f->probe + 1, sizeof(int), previous}};
    return CUDA(cudaMemcpyAsync, f->probe, values, sizeof values, cudaMemcpyHostToDevice, f->stream) &&
           start(f, ring, 2, fault) && wait_until(has_finished, f, fault) &&
           CUDA(cudaMemcpyAsync, values, f->probe, sizeof values, cudaMemcpyDeviceToHost, f->stream) &&
           CUDA(cudaStreamSynchronize, f->stream) &&
           (values[1] == previous || fail(fault, STATUS_DEVICE_ERROR, "NCCL delivered wrong data"));
}

/* Without a plug-in for the network NCCL takes TCP, which an MPI on the same network beats many times over.
 * Both pass a block around the ring, and MPI needs a copy from the device and one to it besides. */
static bool keeps_up_with_mpi(device_comm *f, MPI_Comm leaders, int rank, int size, fault *fault)
{
    enum { BY_NCCL, BY_MPI, TRIALS = 3 };
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    char *out = (char *)f->probe, *host = allocate(2, PROBE_BYTES, fault);
    const device_message ring[] = {{out, PROBE_BYTES, next, true},
                                   {out + PROBE_BYTES, PROBE_BYTES, previous}};
    double least[] = {PATIENCE_SECONDS, PATIENCE_SECONDS};
    for (int trial = 0; all_are_well(leaders, fault) && trial < TRIALS; trial++) {
        double began = MPI_Wtime();
        (void)MPI_OK(MPI_Sendrecv, host, PROBE_BYTES, MPI_BYTE, next, 0, host + PROBE_BYTES, PROBE_BYTES,
                     MPI_BYTE, previous, 0, leaders, MPI_STATUS_IGNORE);
        double between = MPI_Wtime();
        if (start(f, ring, 2, fault))
            wait_until(has_finished, f, fault);
        least[BY_MPI] = fmin(least[BY_MPI], between - began);
        least[BY_NCCL] = fmin(least[BY_NCCL], MPI_Wtime() - between);
    }
    free(host);
    return !failed(fault) && MPI_OK(MPI_Allreduce, MPI_IN_PLACE, least, 2, MPI_DOUBLE, MPI_MAX, leaders) &&
           (least[BY_NCCL] < 2 * least[BY_MPI] ||
            fail(fault, STATUS_DECLINED, "NCCL carries %.2g GB/s here, and MPI %.2g",
                 1e-9 * PROBE_BYTES / least[BY_NCCL], 1e-9 * PROBE_BYTES / least[BY_MPI]));
}

static device_comm *connect(device *device, MPI_Comm leaders, bool is_optional, fault *fault)
{
    /* A failure may take long, so it is not risked for each new grid. */
    static atomic_bool has_failed, has_been_slow;
    int rank = 0, size = 1;
    ncclUniqueId id = {0};
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    device_comm *f = has_failed || (has_been_slow && is_optional) ? NULL : allocate(1, sizeof *f, fault);
    if (f)
        f->door = device->door;
    if (!f)
        fail(fault, STATUS_DECLINED, "NCCL has failed before");
    else if (MPI_OK(MPI_Comm_rank, leaders, &rank) && MPI_OK(MPI_Comm_size, leaders, &size) &&
             prepare(f, fault) && rank == 0)
        NCCL(GetUniqueId, &id);
    if (all_are_well(leaders, fault) && f) {
        if (MPI_OK(MPI_Bcast, &id, sizeof id, MPI_BYTE, 0, leaders) &&
            NCCL(CommInitRankConfig, &f->comm, size, id, rank, &config))
            wait_until(is_settled, f, fault);
        if (all_are_well(leaders, fault))
            carries_data(f, rank, size, fault);
        if (all_are_well(leaders, fault) &&
            (!is_optional || keeps_up_with_mpi(f, leaders, rank, size, fault)))
            return f;
    }
    if (fault->status > STATUS_DECLINED)
        has_failed = true;
    else if (f && fault->status == STATUS_DECLINED)
        has_been_slow = true;
    disconnect(f);
    return NULL;
}

const device_comm_operations cuda_device_comm = {connect, disconnect, start, has_finished};
