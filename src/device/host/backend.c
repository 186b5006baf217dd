/* A device made of host memory, BLAS and LAPACK, for testing the engine where there is no GPU.
 * It is awkward on purpose: work waits until it is polled for, queues overtake each other, and new memory
 * holds NaN. A missing dependency then gives a wrong result. */
#include "config.h"

#include "device/device.h"

#include "device/host/host.h"
#include "support/arithmetic.h"
#include "support/integer_width.h"
#include "support/memory.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#define PRETENDED_MEMORY (4096 * MIB)
#define PRETENDED_RATES ((device_rates){50e12, 50e12, 45e9})

typedef struct {
    task waiting[QUEUE_DEPTH];
    int64_t submitted, finished;
} host_queue;

struct device {
    host_queue queues[QUEUE_COUNT];
    uint64_t dice;
};

fortran_isamax FC_FUNC(isamax, ISAMAX);

/* A BLAS that the program links hides this module's own. */
static bool list(device_list *found, fault *fault)
{
    if (blas_is_wide(FC_FUNC(isamax, ISAMAX)) && !host_lapack_is_wide())
        return fail(fault, STATUS_NO_DEVICE,
                    "the program's BLAS has 64-bit integers, and the host back end finds no such LAPACK");
    *found = (device_list){.count = 1,
                           .ids = {{"host"}},
                           .traits = {{INT64_MAX, .rates = PRETENDED_RATES}},
                           .names = {"the host back end, for tests"}};
    return true;
}

static device *open_device(device_id id, fault *fault)
{
    (void)id;
    return allocate(1, sizeof(device), fault);
}

static void close_device(device *device)
{
    free(device);
}

static bool adopt_thread(fault *fault)
{
    (void)fault;
    return true;
}

static bool enter(device *device, fault *fault)
{
    (void)device, (void)fault;
    return true;
}

static bool was_reset(const device *device)
{
    (void)device;
    return false;
}

static bool begin_call(device *device, const char *routine, int64_t math, fault *fault)
{
    (void)device, (void)routine, (void)math, (void)fault;
    return true;
}

static void do_nothing(device *device)
{
    (void)device;
}

static bool measure_memory(device *device, int64_t *free_bytes, int64_t *total_bytes, fault *fault)
{
    (void)device, (void)fault;
    *free_bytes = *total_bytes = PRETENDED_MEMORY;
    return true;
}

static void *allocate_poisoned(device *device, int64_t bytes, fault *fault)
{
    (void)device;
    void *memory = malloc((size_t)bytes);
    if (!memory) {
        fail(fault, STATUS_NO_DEVICE_MEMORY, "malloc failed");
        return NULL;
    }
    return memset(memory, 0xFF, (size_t)bytes); /* NaN in both precisions */
}

static void release(device *device, void *memory)
{
    (void)device;
    free(memory);
}

static bool pin(device *device, void *memory, int64_t bytes, fault *fault)
{
    (void)device, (void)memory, (void)bytes, (void)fault;
    return true;
}

static void unpin(device *device, void *memory)
{
    (void)device, (void)memory;
}

static bool is_pinned(device *device, const void *memory, int64_t bytes)
{
    (void)device, (void)memory, (void)bytes;
    return false;
}

static bool measure_workspace(device *device, const task *work, int64_t *bytes, fault *fault)
{
    (void)device;
    return host_measure_workspace(work, bytes, fault);
}

static bool submit(device *device, queue_id queue, const task *work, fault *fault)
{
    (void)fault;
    host_queue *q = &device->queues[queue];
    assert(q->submitted - q->finished < QUEUE_DEPTH);
    q->waiting[q->submitted++ % QUEUE_DEPTH] = *work;
    return true;
}

static bool map_each(const task *work, fault *fault)
{
    for (int64_t i = 0; i < work->batch->count; i++)
        if (!run_confined(host_map, batch_member(work, i), fault))
            return false;
    return true;
}

static bool run(const task *work, fault *fault)
{
    static host_kernel *const by_family[] = {[FAMILY_MOVES] = host_transform,
                                             [FAMILY_MATRICES] = host_map,
                                             [FAMILY_VECTORS] = host_vector,
                                             [FAMILY_EIGEN_STAGES] = host_eigen_stage,
                                             [FAMILY_SOLVERS] = host_solve};
    for (int i = 0; i < work->copy_count; i++)
        copy_on_host(&work->copies[i]);
    switch (work->kind) {
    case TASK_COPY:
        return true;
    case TASK_GEMM:
    case TASK_TRSM:
    case TASK_TRMM:
        return run_confined(host_blas, *work, fault);
    case TASK_TILE_SCALES: /* CUDA refuses to launch a kernel for no elements. */
        return view_is_empty(work->b) ? fail(fault, STATUS_DEVICE_ERROR, "there are no scales to tile")
                                      : run_confined(host_map, *work, fault);
    case TASK_MAP:
        return work->batch ? map_each(work, fault) : run_confined(host_map, *work, fault);
    case TASK_PERMUTE:
        return run_confined(host_permute, *work, fault);
    case TASK_PIVOTED_PANEL:
        return run_confined(host_pivoted_panel, *work, fault);
    case TASK_MATMUL:
    case TASK_BATCH:
        return host_products(work, fault);
    default:
        return run_confined(by_family[TASK_TRAITS[work->kind].family], *work, fault);
    }
}

static bool toss(device *device)
{
    device->dice = device->dice * 6364136223846793005U + 1442695040888963407U;
    return device->dice >> 63;
}

static bool collect(device *device, queue_id queue, int64_t *finished, fault *fault)
{
    host_queue *q = &device->queues[queue];
    for (; q->finished < q->submitted && toss(device); ++*finished)
        if (!run(&q->waiting[q->finished++ % QUEUE_DEPTH], fault))
            return false;
    return true;
}

static bool follow(device *device, void *stream, fault *fault)
{
    (void)device, (void)stream, (void)fault;
    return true;
}

/* The host has no streams, so that is as late as it can run. */
static bool enqueue(device *device, const task *work, fault *fault)
{
    (void)device;
    return run(work, fault);
}

static bool wait_for_tasks(device *device, fault *fault)
{
    (void)device, (void)fault;
    return true;
}

static const stream_operations host_stream = {follow, enqueue, allocate_poisoned, release, wait_for_tasks};

const backend scalift_backend = {.list = list,
                                 .open = open_device,
                                 .close = close_device,
                                 .adopt_thread = adopt_thread,
                                 .enter = enter,
                                 .leave = do_nothing,
                                 .was_reset = was_reset,
                                 .begin_call = begin_call,
                                 .measure_memory = measure_memory,
                                 .allocate = allocate_poisoned,
                                 .release = release,
                                 .pin = pin,
                                 .unpin = unpin,
                                 .is_pinned = is_pinned,
                                 .measure_workspace = measure_workspace,
                                 .algorithms = &host_algorithms,
                                 .submit = submit,
                                 .collect = collect,
                                 .quiesce = do_nothing,
                                 .stream = &host_stream,
                                 .device_comm = &host_device_comm,
                                 .cusolvermp = &host_cusolvermp};
