/* The table of operations that a back end provides. Each back end is a module, loaded at first use. */
#ifndef SCALIFT_DEVICE_H
#define SCALIFT_DEVICE_H

#include "device/collective.h"
#include "device/cusolvermp.h"

#include <sched.h>
#include <string.h>

enum { MAX_DEVICES = 64 };

/* The same in every process, whatever CUDA_VISIBLE_DEVICES says. */
typedef struct {
    unsigned char bytes[16];
} device_id;

static inline bool same_device(device_id a, device_id b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

/* Of gemm, and of the bus in one direction. They follow from the device's attributes, and are never timed. */
typedef struct {
    double single_flops, double_flops, bytes_per_second;
} device_rates;

typedef struct {
    int64_t bytes;
    bool has_double_tensor_cores; /* at full rate */
    bool has_micro_scales;        /* for runs of 16 and 32, in cuBLASLt */
    device_rates rates;
} device_traits;

typedef struct {
    int count;
    device_id ids[MAX_DEVICES];
    device_traits traits[MAX_DEVICES];
    char names[MAX_DEVICES][64];
    cpu_set_t near[MAX_DEVICES]; /* the processors closest to each; empty if unknown */
} device_list;

/* A queue runs its tasks in order. Queues never wait for each other: the caller submits a task only
 * after it has seen its inputs finish. */
typedef enum {
    QUEUE_COPY_IN,
    QUEUE_ARRANGE,
    QUEUE_COMPUTE,
    QUEUE_PRIORITY, /* for arithmetic that overtakes the former's */
    QUEUE_GATHER,
    QUEUE_COPY_OUT,
    QUEUE_COMM, /* for what goes to and from other devices */
    QUEUE_COUNT
} queue_id;

/* The most tasks in a queue that may be submitted and not yet collected. */
enum { QUEUE_DEPTH = 64 };

/* A direct connection between the devices of a group of leaders. */
typedef struct device_comm device_comm;

typedef struct {
    /* Collective over the group, whose communicator must outlast the result. Success says only that this
     * rank's part works. An optional connection is declined unless it keeps up with MPI. */
    device_comm *(*connect)(device *device, MPI_Comm group, bool is_optional, fault *fault);
    /* Local, and at any time. Abandons a collective in progress. */
    void (*disconnect)(device_comm *device_comm);
    /* One collective runs at a time. Call `has_finished` only once the whole group has started it. One that
     * is ordered on a stream has then finished, as far as later work on that stream can tell. */
    bool (*start)(device_comm *device_comm, const collective *c, fault *fault);
    bool (*has_finished)(device_comm *device_comm, fault *fault);
    /* Local, and at any time. Until those on streams have really finished, or have failed. */
    void (*drain)(device_comm *device_comm);
} device_comm_operations;

enum { MAX_ALGORITHMS = 64 };

typedef struct {
    unsigned char bytes[64];
} ipc_handle;

/* Device memory that belongs to the program. These need no open device, and leave the thread's state alone.
 */
typedef struct {
    /* Whether the address is in device or managed memory. If so, `around` gets the bytes of its allocation,
     * counted from it. Starts nothing. */
    bool (*locate)(const void *address, device_id *where, range *around);
    /* For the stream's work, or for all of the device's if `stream` is NULL. Refuses a stream that is being
     * captured. */
    bool (*wait)(device_id id, void *const *stream, fault *fault);
    bool (*is_captured)(device_id id, void *stream, fault *fault);
    /* Returns when it is done. */
    bool (*copy)(device_id id, const rectangle_copy *copy, fault *fault);
    void *(*allocate)(device_id id, int64_t bytes, fault *fault);
    bool (*release)(device_id id, void *memory, fault *fault);
    /* No bytes means unpin. */
    bool (*pin)(device_id id, void *memory, int64_t bytes, fault *fault);
    /* Names the allocation around an address to other processes, if it is of a kind that allows that. */
    bool (*share)(device_id id, const void *address, ipc_handle *handle, int64_t *offset);
    /* These two are for a thread that has entered the device. */
    void *(*map)(const ipc_handle *handle);
    void (*unmap)(void *memory);
} memory_operations;

/* cuBLASLt's. Those with a device run between `enter` and `leave`. */
typedef struct {
    /* For a matmul task, best first; only the pinned one, if it suits. Returns how many there are. */
    int (*list)(device *device, const task *work, matmul_choice *found, int capacity, fault *fault);
    bool (*list_ids)(device *device, algorithm_types types, int capacity, int *ids, int *count, fault *fault);
    bool (*make)(device *device, algorithm_types types, int id, matmul_choice *made, fault *fault);
    /* Takes the integers into the opaque part. */
    bool (*configure)(matmul_choice *algorithm, fault *fault);
    bool (*capability)(const matmul_choice *algorithm, int attribute, void *values, size_t bytes,
                       size_t *written, fault *fault);
    /* Of the process's cache of lists. Sets it first, unless `wanted` is negative. */
    bool (*cache_capacity)(int64_t wanted, size_t *capacity, fault *fault);
} algorithm_operations;

/* Tasks on a stream of the program's, between `enter` and `leave`, for a device that runs no others. */
typedef struct {
    bool (*follow)(device *device, void *stream, fault *fault);
    /* Nothing that the task points to need outlast this. */
    bool (*enqueue)(device *device, const task *work, fault *fault);
    /* In the stream's order. */
    void *(*allocate)(device *device, int64_t bytes, fault *fault);
    void (*release)(device *device, void *memory);
    bool (*wait)(device *device, fault *fault);
} stream_operations;

/* NVIDIA's libraries, in the order of scalift_library. */
typedef enum {
    LIBRARY_DRIVER,
    LIBRARY_RUNTIME,
    LIBRARY_CUBLAS,
    LIBRARY_CUBLASLT,
    LIBRARY_CUSOLVER,
    LIBRARY_NCCL,
    LIBRARY_COUNT
} library_id;

typedef struct {
    int major, minor, patch;
} library_version;

/* Operations that can fail return false or NULL, and fill in the fault. */
typedef struct {
    /* Finds at least one device, and opens none. */
    bool (*list)(device_list *found, fault *fault);
    device *(*open)(device_id id, fault *fault);
    void (*close)(device *device);

    /* For a thread of ours that the program does not know: keeps it from ruining a capture of the program's.
     */
    bool (*adopt_thread)(fault *fault);

    /* The operations below run between these two, which keep the calling thread's own device state. */
    bool (*enter)(device *device, fault *fault);
    void (*leave)(device *device);
    /* After `enter` has failed: whether the program has reset the device, which freed and unpinned
     * everything. */
    bool (*was_reset)(const device *device);

    /* Sets the math mode, and opens a profiler's range until `leave`. */
    bool (*begin_call)(device *device, const char *routine, int64_t math, fault *fault);

    bool (*measure_memory)(device *device, int64_t *free_bytes, int64_t *total_bytes, fault *fault);
    void *(*allocate)(device *device, int64_t bytes, fault *fault);
    void (*release)(device *device, void *memory);
    bool (*pin)(device *device, void *memory, int64_t bytes, fault *fault);
    void (*unpin)(device *device, void *memory);
    /* Whether the program has pinned all of this range in one piece. */
    bool (*is_pinned)(device *device, const void *memory, int64_t bytes);

    /* Readies the solver for this task, of which only the shape counts. */
    bool (*measure_workspace)(device *device, const task *work, int64_t *bytes, fault *fault);

    bool (*submit)(device *device, queue_id queue, const task *work, fault *fault);
    /* Adds to `finished` the tasks that have finished since the last call. Never blocks. */
    bool (*collect)(device *device, queue_id queue, int64_t *finished, fault *fault);
    /* After a fault: returns once no task touches memory any more. */
    void (*quiesce)(device *device);

    /* Loads the library if need be, and opens no device. NULL in a back end that uses none of them. */
    bool (*version_of)(library_id library, library_version *found, fault *fault);

    const algorithm_operations *algorithms;
    const stream_operations *stream;
    const device_comm_operations *device_comm; /* NULL if the build has none */
    const cusolvermp_operations *cusolvermp;   /* likewise */
    const memory_operations *memory;           /* NULL where device memory is host memory */
} backend;

/* The one symbol that a module exports. */
extern const backend scalift_backend;

/* `which` is a value of the SCALIFT_BACKEND setting. */
const backend *backend_load(int64_t which, fault *fault);

/* Undoes one load of a back end that has no device. */
void backend_unload(int64_t which);

#endif
