/* NCCL between a group of leaders. Even a communicator that is set not to block waits for its peers in a
 * first collective and in an abort. So a thread of its own makes those calls, and the leader can give up. */
#include "device/cuda/cuda_device.h"

#include "device/leaders.h"
#include "support/log.h"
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
/* To queue a collective, NCCL may first have to wait for the earlier work on some rank's stream. */
#define PATIENCE_BEHIND_STREAMS 1800
#define ABORT_SECONDS 5
#define TIMED_BYTES (INT64_C(16) << 20)

#define FOR_EACH_FUNCTION(apply)                                                                         \
    apply(GetUniqueId) apply(CommInitRankConfig) apply(CommGetAsyncError) apply(CommAbort)               \
        apply(GetErrorString) apply(GroupStart) apply(GroupEnd) apply(Send) apply(Recv) apply(Broadcast) \
            apply(Reduce) apply(AllGather)
#define MEMBER(name) __typeof__(nccl##name) *name;
#define FIND(name) (*(void **)&f->name = dlsym(library, "nccl" #name)) &&

/* NCCL fixes a communicator's number of thread blocks when it is made, so each limit needs its own. Each
 * takes device memory, so only the latest few are kept. */
enum { KEPT_LIMITS = 4 };

typedef struct {
    int most_multiprocessors;
    device_comm *comm; /* NULL if it could not be made */
} limited_comm;

struct device_comm {
    FOR_EACH_FUNCTION(MEMBER)
    cuda_door door; /* its own, since a grid may outlive a device */
    cudaStream_t stream;
    ncclComm_t comm;
    int rank, size;
    cudaEvent_t reached, passed; /* before and after a collective that is ordered on a program's stream */
    int *probe;                  /* device memory for the tests of a new connection */

    /* The thread owns all of the above while it is busy. */
    pthread_t thread;
    sem_t orders;
    atomic_bool is_busy, must_end;
    bool has_thread;
    collective order;
    device_message messages[MAX_MESSAGES];
    fault fault;

    MPI_Comm group;
    limited_comm limited[KEPT_LIMITS];
    int64_t limits_so_far;
    device_comm *carrier; /* of the latest collective: this one, or one of those */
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
    if (f->order.stream)
        return true;
    cudaError_t state = cudaStreamQuery(f->stream);
    return state != cudaErrorNotReady && cuda_ok(state, "a collective between devices", fault);
}

/* MPI keeps moving, since a peer may need a message from this rank before it can join in. */
static bool wait_until(bool (*condition)(device_comm *, fault *), device_comm *f, fault *fault)
{
    int patience = f->order.stream ? PATIENCE_BEHIND_STREAMS : PATIENCE_SECONDS;
    for (double deadline = MPI_Wtime() + patience; !condition(f, fault); sched_yield())
        if (failed(fault) || MPI_Wtime() > deadline ||
            !MPI_OK(MPI_Iprobe, 0, INT16_MAX, MPI_COMM_SELF, &(int){0}, MPI_STATUS_IGNORE))
            return fail(fault, STATUS_DEVICE_ERROR, "NCCL did not answer in %d seconds", patience);
    return true;
}

static bool post_messages(device_comm *f, fault *fault)
{
    if (!nccl_ok(f, f->GroupStart(), "GroupStart", fault))
        return false;
    for (const device_message *x = f->messages; x < f->messages + f->order.message_count && !failed(fault);
         x++)
        if (x->is_outgoing)
            NCCL(Send, x->data, (size_t)x->bytes, ncclChar, x->peer, f->comm, f->stream);
        else
            NCCL(Recv, x->data, (size_t)x->bytes, ncclChar, x->peer, f->comm, f->stream);
    return nccl_ok(f, f->GroupEnd(), "GroupEnd", fault);
}

static bool post_order(device_comm *f, fault *fault)
{
    static const ncclDataType_t types[TYPE_COUNT] = {
        [TYPE_S] = ncclFloat, [TYPE_D] = ncclDouble, [TYPE_I] = ncclInt32, [TYPE_HALF] = ncclHalf};
    const collective *c = &f->order;
    size_t bytes = (size_t)c->bytes, piece = bytes / (size_t)f->size;
    switch (c->kind) {
    case BROADCAST:
        return NCCL(Broadcast, c->data, c->data, bytes, ncclChar, c->root, f->comm, f->stream);
    case REDUCE:
        return NCCL(Reduce, c->data, c->data, bytes / (size_t)element_size(c->type), types[c->type], ncclSum,
                    c->root, f->comm, f->stream);
    case ALL_GATHER:
        return NCCL(AllGather, c->data + (size_t)f->rank * piece, c->data, piece, ncclChar, f->comm,
                    f->stream);
    default:
        return post_messages(f, fault);
    }
}

static void destroy(device_comm *f)
{
    fault *fault = &(struct fault){0}; /* nothing is left to do about one */
    if (cuda_enter(&f->door, fault)) {
        if (f->comm)
            NCCL(CommAbort, f->comm);
        if (f->stream)
            cuda_tolerate(cudaStreamDestroy(f->stream));
        if (f->reached)
            cuda_tolerate(cudaEventDestroy(f->reached));
        if (f->passed)
            cuda_tolerate(cudaEventDestroy(f->passed));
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
            post_order(f, &f->fault);
            cuda_leave(&f->door);
        }
        f->is_busy = false;
    }
    return NULL;
}

static bool make_follow(cudaStream_t later, cudaStream_t earlier, cudaEvent_t event, fault *fault)
{
    return CUDA(cudaEventRecord, event, earlier) && CUDA(cudaStreamWaitEvent, later, event, 0);
}

/* Waits until the kernel is queued, so that nothing which blocks this thread can come before it. The kernel
 * does not go on the program's stream itself, since cudaStreamPerThread would mean another in the thread. */
static bool start(device_comm *f, const collective *c, fault *fault)
{
    if (c->stream && !make_follow(f->stream, *c->stream, f->reached, fault))
        return false;
    f->order = *c;
    if (c->message_count)
        memcpy(f->messages, c->messages, (size_t)c->message_count * sizeof *c->messages);
    f->is_busy = true;
    sem_post(&f->orders);
    return wait_until(is_queued, f, fault) &&
           (!c->stream || make_follow(*c->stream, f->stream, f->passed, fault));
}

static void drain(device_comm *f)
{
    if (!f)
        return;
    for (int i = 0; i < KEPT_LIMITS; i++)
        drain(f->limited[i].comm);
    if (cuda_enter(&f->door, &(fault){0})) {
        cuda_tolerate(cudaEventSynchronize(f->passed)); /* The program's stream reports a failure. */
        cuda_leave(&f->door);
    }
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
    for (int i = 0; f && i < KEPT_LIMITS; i++)
        disconnect(f->limited[i].comm);
    pthread_t ender;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += ABORT_SECONDS;
    if (f && !spawn(&ender, abort_and_destroy, f))
        abort_and_destroy(f);
    else if (f && pthread_timedjoin_np(ender, NULL, &deadline))
        pthread_detach(ender);
}

static bool prepare(device_comm *f, bool is_timed, fault *fault)
{
    void *library = dlopen(NCCL_LIBRARY, BIND_AT_ONCE);
    if (!(library && FOR_EACH_FUNCTION(FIND) true))
        return fail(fault, STATUS_DEVICE_ERROR, "%s", dlerror());
    f->has_thread = sem_init(&f->orders, false, 0) == 0 && spawn(&f->thread, take_orders, f);
    if (!f->has_thread)
        return fail(fault, STATUS_NO_HOST_MEMORY, "cannot start a thread for NCCL");
    int least, greatest;
    return CUDA(cudaDeviceGetStreamPriorityRange, &least, &greatest) &&
           CUDA(cudaStreamCreateWithPriority, &f->stream, cudaStreamNonBlocking, greatest) &&
           CUDA(cudaEventCreateWithFlags, &f->reached, cudaEventDisableTiming) &&
           CUDA(cudaEventCreateWithFlags, &f->passed, cudaEventDisableTiming) &&
           CUDA(cudaMalloc, (void **)&f->probe, is_timed ? TIMED_BYTES : (size_t)f->size * sizeof(int));
}

static bool run_now(device_comm *f, collective c, fault *fault)
{
    c.data = (char *)f->probe;
    return start(f, &c, fault) && wait_until(has_finished, f, fault);
}

/* NCCL sets up each kind at its first use, so each is tried while MPI can still take over. Last, the leaders
 * gather their ranks, counted from 1, and each checks the next one's. */
static bool carries_data(device_comm *f, fault *fault)
{
    int next = (f->rank + 1) % f->size, value = f->rank + 1;
    const device_message ring[] = {{(char *)f->probe, 1, next, true},
                                   {(char *)(f->probe + 1), 1, (f->rank + f->size - 1) % f->size}};
    return run_now(f, (collective){ALL_TO_ALL, .messages = ring, .message_count = 2}, fault) &&
           run_now(f, (collective){BROADCAST, .bytes = sizeof value}, fault) &&
           run_now(f, (collective){REDUCE, .bytes = sizeof value, .type = TYPE_I}, fault) &&
           CUDA(cudaMemcpyAsync, f->probe + f->rank, &value, sizeof value, cudaMemcpyHostToDevice,
                f->stream) &&
           run_now(f, (collective){ALL_GATHER, .bytes = f->size * (int64_t)sizeof value}, fault) &&
           CUDA(cudaMemcpyAsync, &value, f->probe + next, sizeof value, cudaMemcpyDeviceToHost, f->stream) &&
           CUDA(cudaStreamSynchronize, f->stream) &&
           (value == next + 1 || fail(fault, STATUS_DEVICE_ERROR, "NCCL delivered wrong data"));
}

/* Without a plug-in for the network NCCL takes TCP, which an MPI on the same network beats many times over.
 * MPI also needs a copy from the device and one to it, so NCCL may take twice as long. */
static bool keeps_up_with_mpi(device_comm *f, MPI_Comm group, fault *fault)
{
    enum { BY_NCCL, BY_MPI, TRIALS = 3 };
    char *host = allocate(1, TIMED_BYTES, fault);
    int piece_bytes = (int)(TIMED_BYTES / f->size);
    double least[] = {PATIENCE_SECONDS, PATIENCE_SECONDS};
    for (int trial = 0; all_are_well(group, fault) && trial < TRIALS; trial++) {
        double began = MPI_Wtime();
        (void)MPI_OK(MPI_Allgather, MPI_IN_PLACE, 0, MPI_BYTE, host, piece_bytes, MPI_BYTE, group);
        double between = MPI_Wtime();
        run_now(f, (collective){ALL_GATHER, .bytes = (int64_t)piece_bytes * f->size}, fault);
        least[BY_MPI] = fmin(least[BY_MPI], between - began);
        least[BY_NCCL] = fmin(least[BY_NCCL], MPI_Wtime() - between);
    }
    free(host);
    return !failed(fault) && MPI_OK(MPI_Allreduce, MPI_IN_PLACE, least, 2, MPI_DOUBLE, MPI_MAX, group) &&
           (least[BY_NCCL] < 2 * least[BY_MPI] ||
            fail(fault, STATUS_DECLINED, "NCCL carries %.2g GB/s here, and MPI %.2g",
                 1e-9 * TIMED_BYTES / least[BY_NCCL], 1e-9 * TIMED_BYTES / least[BY_MPI]));
}

/* Collective. `f` is new, or NULL after a fault. Says whether it carries data on all leaders. */
static bool join(device_comm *f, MPI_Comm group, int most_multiprocessors, bool is_timed, fault *fault)
{
    ncclUniqueId id = {0};
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
#if NCCL_VERSION_CODE >= NCCL_VERSION(2, 17, 0)
    config.maxCTAs = most_multiprocessors ? most_multiprocessors : config.maxCTAs;
#else
    if (most_multiprocessors)
        fail(fault, STATUS_UNSUPPORTED, "a limit needs the header of NCCL 2.17");
#endif
    if (f && MPI_OK(MPI_Comm_rank, group, &f->rank) && MPI_OK(MPI_Comm_size, group, &f->size) &&
        prepare(f, is_timed, fault) && f->rank == 0)
        NCCL(GetUniqueId, &id);
    if (!all_are_well(group, fault) || !f)
        return false;
    f->group = group;
    if (MPI_OK(MPI_Bcast, &id, sizeof id, MPI_BYTE, 0, group) &&
        NCCL(CommInitRankConfig, &f->comm, f->size, id, f->rank, &config))
        wait_until(is_settled, f, fault);
    if (all_are_well(group, fault))
        carries_data(f, fault);
    return all_are_well(group, fault);
}

static device_comm *new_comm(cuda_door door, fault *fault)
{
    device_comm *f = allocate(1, sizeof *f, fault);
    if (f)
        f->door = door;
    return f;
}

static device_comm *connect(device *device, MPI_Comm group, bool is_optional, fault *fault)
{
    /* A failure may take long, so it is not risked for each new grid. */
    static atomic_bool has_failed, has_been_slow;
    device_comm *f = has_failed || (has_been_slow && is_optional) ? NULL : new_comm(device->door, fault);
    if (!f)
        fail(fault, STATUS_DECLINED, "NCCL has failed before");
    if (join(f, group, 0, is_optional, fault) && (!is_optional || keeps_up_with_mpi(f, group, fault)))
        return f;
    if (fault->status > STATUS_DECLINED)
        has_failed = true;
    else if (f && fault->status == STATUS_DECLINED)
        has_been_slow = true;
    disconnect(f);
    return NULL;
}

/* Collective, since all leaders have agreed to start a collective with this limit. The limit is only about
 * speed, so the unlimited communicator stands in for one that cannot be made. */
static device_comm *within_limit(device_comm *f, int most_multiprocessors)
{
    limited_comm *x = f->limited;
    while (x < f->limited + KEPT_LIMITS && x->most_multiprocessors != most_multiprocessors)
        x++;
    if (x == f->limited + KEPT_LIMITS) {
        x = &f->limited[f->limits_so_far++ % KEPT_LIMITS];
        fault own = {0};
        drain(f);
        (void)all_are_well(f->group, &own); /* No peer then needs the communicator that goes. */
        disconnect(x->comm);
        *x = (limited_comm){most_multiprocessors, new_comm(f->door, &own)};
        if (!join(x->comm, f->group, most_multiprocessors, false, &own)) {
            if (own.status != STATUS_PEER_FAILED)
                log_line("warning: NCCL is not kept to %d multiprocessors (%s)", most_multiprocessors,
                         own.detail);
            disconnect(x->comm);
            x->comm = NULL;
        }
    }
    return x->comm ? x->comm : f;
}

static bool start_within_limit(device_comm *f, const collective *c, fault *fault)
{
    f->carrier = c->most_multiprocessors ? within_limit(f, c->most_multiprocessors) : f;
    return start(f->carrier, c, fault);
}

static bool carrier_has_finished(device_comm *f, fault *fault)
{
    return has_finished(f->carrier, fault);
}

const device_comm_operations cuda_device_comm = {connect, disconnect, start_within_limit,
                                                 carrier_has_finished, drain};
