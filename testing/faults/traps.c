/* The functions here that are not static take the place of the library's or libc's. */
#include "traps.h"

#include "../support/harness.h"
#include "device/device.h"
#include "grid/grid.h"
#include "runtime/ledger.h"
#include "support/log.h"
#include "support/memory.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>

trap_state trap;
int openings, messages;
char last_message[600];
jmp_buf *escape;

static bool springs(const char *operation)
{
    if (!trap.armed || strcmp(operation, trap.operation) != 0 || trap.countdown-- > 0)
        return false;
    return trap.fired = true;
}

static bool survives(const char *operation, status cause, fault *fault)
{
    return !springs(operation) || fail(fault, cause, "injected into %s", operation);
}

void *allocate(int64_t count, int64_t size, fault *fault)
{
    return survives("malloc", STATUS_NO_HOST_MEMORY, fault) ? REAL(allocate)(count, size, fault) : NULL;
}

/* A call waits for memory while another holds some, and other tests' calls may share the GPU. */
bool ledger_has_rivals(const ledger *l, int64_t key)
{
    (void)l, (void)key;
    return false;
}

int shmget(key_t key, size_t size, int flags)
{
    errno = ENOSPC;
    return springs("shmget") ? -1 : REAL(shmget)(key, size, flags);
}

void *shmat(int id, const void *address, int flags)
{
    return REAL(shmat)(springs("shmat") ? -1 : id, address, flags);
}

static backend real, rigged;

static bool list(device_list *found, fault *fault)
{
    return survives("list", STATUS_NO_DEVICE, fault) && real.list(found, fault);
}

static device *open_device(device_id id, fault *fault)
{
    openings++;
    return survives("exclusive", STATUS_DEVICE_BUSY, fault) &&
                   survives("architecture", STATUS_NO_DEVICE, fault) &&
                   survives("open", STATUS_DEVICE_ERROR, fault)
               ? real.open(id, fault)
               : NULL;
}

static bool enter(device *device, fault *fault)
{
    return survives("enter", STATUS_DEVICE_ERROR, fault) && real.enter(device, fault);
}

static bool begin_call(device *device, const char *routine, int64_t math, fault *fault)
{
    return survives("begin", STATUS_DEVICE_ERROR, fault) && real.begin_call(device, routine, math, fault);
}

static bool measure_memory(device *device, int64_t *free_bytes, int64_t *total_bytes, fault *fault)
{
    return survives("measure", STATUS_DEVICE_ERROR, fault) &&
           real.measure_memory(device, free_bytes, total_bytes, fault);
}

static void *allocate_on_device(device *device, int64_t bytes, fault *fault)
{
    return survives("allocate", STATUS_NO_DEVICE_MEMORY, fault) ? real.allocate(device, bytes, fault) : NULL;
}

static bool pin(device *device, void *memory, int64_t bytes, fault *fault)
{
    return survives("pin", STATUS_NO_PINNED_MEMORY, fault) && real.pin(device, memory, bytes, fault);
}

static bool measure_workspace(device *device, const task *work, int64_t *bytes, fault *fault)
{
    return survives("solver", STATUS_UNSUPPORTED, fault) &&
           real.measure_workspace(device, work, bytes, fault);
}

static bool submit(device *device, queue_id queue, const task *work, fault *fault)
{
    return survives("submit", STATUS_DEVICE_ERROR, fault) && real.submit(device, queue, work, fault);
}

static bool collect(device *device, queue_id queue, int64_t *finished, fault *fault)
{
    return survives("collect", STATUS_DEVICE_ERROR, fault) && real.collect(device, queue, finished, fault);
}

static stream_operations rigged_stream;

static bool enqueue(device *device, const task *work, fault *fault)
{
    return survives("enqueue", STATUS_DEVICE_ERROR, fault) &&
           survives("refusal", STATUS_UNSUPPORTED, fault) && real.stream->enqueue(device, work, fault);
}

static void *allocate_on_stream(device *device, int64_t bytes, fault *fault)
{
    return survives("stream memory", STATUS_NO_DEVICE_MEMORY, fault)
               ? real.stream->allocate(device, bytes, fault)
               : NULL;
}

static device_comm_operations rigged_device_comm;

static device_comm *connect(device *device, MPI_Comm leaders, bool is_optional, fault *fault)
{
    device_comm *made = real.device_comm->connect(device, leaders, is_optional, fault);
    if (!made || survives("connect", STATUS_DEVICE_ERROR, fault))
        return made;
    real.device_comm->disconnect(made);
    return NULL;
}

static bool start_exchange(device_comm *device_comm, const collective *c, fault *fault)
{
    return survives("exchange", STATUS_DEVICE_ERROR, fault) && real.device_comm->start(device_comm, c, fault);
}

/* The peers finish, since the host's stand-in cannot abandon them. */
static bool has_finished(device_comm *device_comm, fault *fault)
{
    return real.device_comm->has_finished(device_comm, fault) &&
           survives("finish", STATUS_DEVICE_ERROR, fault) && !springs("stall");
}

static cusolvermp_operations rigged_distributed;

static bool load_distributed(fault *fault)
{
    return survives("load", STATUS_UNSUPPORTED, fault) && real.cusolvermp->load(fault);
}

static cusolvermp_solver *open_cusolvermp(device *device, MPI_Comm leaders, const cusolvermp_problem *problem,
                                          int64_t *bytes, fault *fault)
{
    survives("open distributed", STATUS_DEVICE_ERROR, fault);
    return real.cusolvermp->open(device, leaders, problem, bytes, fault);
}

static bool run_distributed(cusolvermp_solver *solver, const cusolvermp_operands *operands, fault *fault)
{
    return survives("run distributed", STATUS_DEVICE_ERROR, fault) &&
           real.cusolvermp->run(solver, operands, fault) &&
           survives("finish distributed", STATUS_DEVICE_ERROR, fault);
}

const backend *backend_load(int64_t which, fault *fault)
{
    const backend *loaded = REAL(backend_load)(which, fault);
    if (!loaded)
        return NULL;
    rigged = real = *loaded;
    rigged.list = list;
    rigged.open = open_device;
    rigged.enter = enter;
    rigged.begin_call = begin_call;
    rigged.measure_memory = measure_memory;
    rigged.allocate = allocate_on_device;
    rigged.pin = pin;
    rigged.measure_workspace = measure_workspace;
    rigged.submit = submit;
    rigged.collect = collect;
    rigged_stream = *real.stream;
    rigged_stream.enqueue = enqueue;
    rigged_stream.allocate = allocate_on_stream;
    rigged.stream = &rigged_stream;
    if (real.device_comm) {
        rigged_device_comm = (device_comm_operations){connect, real.device_comm->disconnect, start_exchange,
                                                      has_finished, real.device_comm->drain};
        rigged.device_comm = &rigged_device_comm;
    }
    if (real.cusolvermp) {
        rigged_distributed = (cusolvermp_operations){load_distributed, open_cusolvermp, run_distributed,
                                                     real.cusolvermp->close};
        rigged.cusolvermp = &rigged_distributed;
    }
    return &rigged;
}

void log_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(last_message, sizeof last_message, format, arguments);
    va_end(arguments);
    messages++;
    fprintf(stderr, "scalift: %s\n", last_message);
}

void abort_job(void)
{
    if (escape)
        longjmp(*escape, 1);
    REAL(abort_job)();
    abort();
}
