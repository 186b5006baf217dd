#include "mover/station.h"

#include "support/settings.h"

#include <inttypes.h>
#include <mpi.h>

/* Left free for cuBLAS, which loads its kernels when it first runs them. */
#define LIBRARY_RESERVE (256 * MIB)
/* With less, tiles get so small that the CPU may win; an explicit budget overrides this. */
#define LEAST_USEFUL_BYTES (16 * MIB)
/* Between calls a station holds at most this fraction of the device. */
#define KEPT_FRACTION 16
/* A solver's workspace up to this size is overhead, like cuBLAS's own, and outside the budget. */
#define FREE_WORKSPACE_BYTES (32 * MIB)
/* Holds the solver's status, and keeps the rest of its workspace aligned. */
#define INFO_BYTES 512
/* Failed starts take at most this fraction of the program's time. */
#define RETRY_FRACTION 50

static station stations[4];

/* Only one call at a time reaches into the program's memory, so that none relies on another's pinning. */
static station *_Atomic reaching;

static void release_arena(station *s)
{
    if (s->arena)
        s->backend->release(s->device, s->arena);
    s->arena = NULL;
    s->arena_bytes = 0;
}

static void release_workspace(station *s)
{
    if (s->workspace.info)
        s->backend->release(s->device, s->workspace.info);
    s->workspace = (workspace){0};
}

static void close_device(station *s)
{
    s->backend->close(s->device);
    s->device = NULL;
}

static bool open_device(station *s, device_id id, fault *fault)
{
    s->backend = backend_load(settings_get()->backend, fault);
    if (!s->backend || !(s->ring || (s->ring = ring_create(&s->address, fault))))
        return false;
    s->device = s->backend->open(id, fault);
    if (!s->device)
        return false;
    if (s->backend->enter(s->device, fault)) {
        if (s->backend->pin(s->device, s->ring, sizeof(ring), fault))
            return true;
        s->backend->leave(s->device);
    }
    close_device(s);
    return false;
}

static bool start(station *s, device_id id, fault *fault)
{
    double began = MPI_Wtime();
    if (failed(&s->last_start) && began < s->retry_time && settings_get()->offload != OFFLOAD_ALWAYS)
        return fail(fault, s->last_start.status, "%s", s->last_start.detail);
    bool started = open_device(s, id, fault);
    s->last_start = *fault;
    s->retry_time = began + RETRY_FRACTION * (MPI_Wtime() - began);
    return started;
}

station *station_lease(device_id id, fault *fault)
{
    for (station *s = stations; s < stations + COUNT_OF(stations); s++) {
        if (atomic_exchange(&s->leased, true))
            continue;
        if (s->device ? s->backend->enter(s->device, fault) : start(s, id, fault)) {
            ring_reset(s->ring);
            return s;
        }
        s->leased = false;
        return NULL;
    }
    fail(fault, STATUS_DEVICE_BUSY, "one process leads more than %d calls at once", COUNT_OF(stations));
    return NULL;
}

bool budget_allows(int64_t bytes, fault *fault)
{
    int64_t budget = settings_get()->device_memory;
    return bytes <= budget ||
           fail(fault, STATUS_NO_DEVICE_MEMORY,
                "SCALIFT_DEVICE_MEMORY allows %" PRId64 " bytes, and the call needs %" PRId64, budget, bytes);
}

/* How much to ask for. By default half of what is free, which leaves room for the program and for the
 * leaders of other grids. */
static int64_t affordable(station *s, int64_t least, int64_t wanted, fault *fault)
{
    int64_t free_bytes, total_bytes;
    if (!s->backend->measure_memory(s->device, &free_bytes, &total_bytes, fault))
        return 0;
    s->kept_bytes = total_bytes / KEPT_FRACTION;
    int64_t usable = free_bytes + s->arena_bytes - LIBRARY_RESERVE;
    if (usable < least)
        fail(fault, STATUS_NO_DEVICE_MEMORY, "%" PRId64 " MiB are free, and the call needs %" PRId64,
             (free_bytes + s->arena_bytes) / MIB, divided_up(least + LIBRARY_RESERVE, MIB));
    if (settings_get()->device_memory == SETTING_AUTO)
        usable = clamped(least + least / 8, usable / 2, usable); /* the eighth is for staging */
    return smaller(wanted, usable);
}

/* Another process may take the memory between measuring and allocating, so less is tried too. */
static void allocate_arena(station *s, int64_t least, int64_t bytes, fault *last_attempt)
{
    release_arena(s);
    for (;; bytes = larger(least, bytes / 2)) {
        *last_attempt = (fault){0};
        s->arena = s->backend->allocate(s->device, bytes, last_attempt);
        if (s->arena || bytes == least || last_attempt->status != STATUS_NO_DEVICE_MEMORY)
            break;
    }
    s->arena_bytes = s->arena ? bytes : 0;
}

static void reserve_workspace(station *s, int64_t bytes, fault *fault)
{
    if (s->workspace.info && s->workspace.bytes >= bytes)
        return;
    release_workspace(s);
    void *memory = s->backend->allocate(s->device, INFO_BYTES + bytes, fault);
    if (memory)
        s->workspace = (workspace){memory, (char *)memory + INFO_BYTES, bytes};
}

int64_t station_reserve(station *s, int64_t least, int64_t wanted, const task *solver, fault *fault)
{
    int64_t budget = settings_get()->device_memory, for_solver = 0;
    if (solver && !s->backend->measure_workspace(s->device, solver, &for_solver, fault))
        return 0;
    if (budget == SETTING_AUTO)
        least = larger(least, smaller(wanted, LEAST_USEFUL_BYTES));
    int64_t charged = for_solver > FREE_WORKSPACE_BYTES ? for_solver : 0;
    if (!budget_allows(least + charged, fault))
        return 0;
    wanted = larger(least, smaller(wanted, budget - charged));
    if (s->arena_bytes > budget - charged)
        release_arena(s);
    if (solver)
        reserve_workspace(s, for_solver, fault);
    if (!failed(fault) && s->arena_bytes < wanted) {
        int64_t bytes = affordable(s, least, wanted, fault);
        if (!failed(fault) && bytes > s->arena_bytes)
            allocate_arena(s, least, bytes, fault);
    }
    return failed(fault) ? 0 : smaller(wanted, s->arena_bytes);
}

bool station_reach(station *s, void *memory, int64_t bytes, bool may_pin)
{
    station *holder = NULL;
    if (!atomic_compare_exchange_strong(&reaching, &holder, s) && holder != s)
        return false;
    if (s->backend->is_pinned(s->device, memory, bytes))
        return true;
    /* This fails on read-only pages, and where the range overlaps a pinned one. Staging serves those. */
    if (!may_pin || s->pinned_count == COUNT_OF(s->pinned_arrays) ||
        !s->backend->pin(s->device, memory, bytes, &(fault){0}))
        return false;
    s->pinned_arrays[s->pinned_count++] = memory;
    return true;
}

void station_return(station *s, bool device_failed)
{
    if (device_failed) {
        s->backend->quiesce(s->device);
        s->backend->unpin(s->device, s->ring);
    }
    while (s->pinned_count)
        s->backend->unpin(s->device, s->pinned_arrays[--s->pinned_count]);
    atomic_compare_exchange_strong(&reaching, &(station *){s}, NULL);
    if (device_failed || s->arena_bytes > s->kept_bytes)
        release_arena(s);
    if (device_failed || s->workspace.bytes > FREE_WORKSPACE_BYTES)
        release_workspace(s);
    s->backend->leave(s->device);
    if (device_failed)
        close_device(s);
    s->leased = false;
}
