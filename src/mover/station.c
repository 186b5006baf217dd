#include "mover/station.h"

#include "support/clock.h"
#include "support/settings.h"

#include <inttypes.h>
#include <sys/resource.h>

/* Left free for cuBLAS, which loads its kernels when it first runs them. */
#define LIBRARY_RESERVE (256 * MIB)
/* With less, tiles get so small that the CPU may win; an explicit budget overrides this. */
#define LEAST_USEFUL_BYTES (16 * MIB)
/* Between calls a station holds at most this fraction of the device. */
#define KEPT_FRACTION 16
/* A solver's workspace up to this size is overhead, like cuBLAS's own, and outside the budget. */
#define FREE_WORKSPACE_BYTES (32 * MIB)
/* Of the arena and the solver's workspace. The solver's status takes this much before the latter. */
#define ALIGNMENT INT64_C(512)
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

static bool open_device(station *s, int64_t backend, device_id id, fault *fault)
{
    s->id = id;
    s->backend = backend_load(backend, fault);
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

static void destroy_ring(station *s)
{
    if (s->ring)
        segment_destroy(s->ring);
    s->ring = NULL;
}

static void delay_next_start(station *s, fault cause)
{
    s->last_start = cause;
    s->retry_time = clock_seconds() + RETRY_FRACTION * s->start_seconds;
}

/* A device that this build has no code for will not work next time either. */
static bool start(station *s, int64_t backend, device_id id, bool insists, fault *fault)
{
    double began = clock_seconds();
    bool is_hopeless = s->last_start.status == STATUS_NO_DEVICE && same_device(s->id, id);
    if (is_hopeless || (failed(&s->last_start) && began < s->retry_time && !insists))
        return fail(fault, s->last_start.status, "%s", s->last_start.detail);
    bool started = open_device(s, backend, id, fault);
    if (!started)
        destroy_ring(s);
    s->start_seconds = clock_seconds() - began;
    delay_next_start(s, *fault);
    return started;
}

/* The addresses that it knew may by now be the program's, so none is released. */
static void forget_reset_device(station *s)
{
    while (s->segment_count)
        segment_unmap(s->segments[--s->segment_count].start);
    s->arena = NULL;
    s->arena_bytes = 0;
    s->workspace = (workspace){0};
    close_device(s);
}

static bool enter(station *s, int64_t backend, device_id id, bool insists, fault *fault)
{
    struct fault own = {0};
    if (s->device && s->backend->enter(s->device, &own))
        return true;
    if (s->device && !s->backend->was_reset(s->device))
        return fail(fault, own.status, "%s", own.detail);
    if (s->device)
        forget_reset_device(s);
    return start(s, backend, id, insists, fault);
}

static void unmap_segments(station *s, bool all)
{
    for (int i = s->segment_count - 1; i >= 0; i--)
        if (all || segment_is_abandoned(s->segments[i].start)) {
            s->backend->unpin(s->device, s->segments[i].start);
            segment_unmap(s->segments[i].start);
            s->segments[i] = s->segments[--s->segment_count];
        }
}

char *station_map(station *s, segment_name name)
{
    for (int i = 0; i < s->segment_count; i++)
        if (s->segments[i].token == name.token)
            return s->segments[i].start;
    char *start = s->segment_count < MAX_MAPPED_SEGMENTS ? segment_map(name) : NULL;
    if (start && s->backend->pin(s->device, start, name.bytes, &(fault){0})) {
        s->segments[s->segment_count].token = name.token;
        return s->segments[s->segment_count++].start = start;
    }
    if (start)
        segment_unmap(start);
    return NULL;
}

station *station_lease(int64_t backend, device_id id, bool insists, fault *fault)
{
    for (station *s = stations; s < stations + COUNT_OF(stations); s++) {
        if (atomic_exchange(&s->leased, true))
            continue;
        bool suits = !s->device || same_device(s->id, id);
        if (suits && enter(s, backend, id, insists, fault)) {
            ring_reset(s->ring);
            unmap_segments(s, false);
            return s;
        }
        s->leased = false;
        if (suits)
            return NULL;
    }
    fail(fault, STATUS_DEVICE_BUSY, "one process leads more than %d calls or devices at once",
         COUNT_OF(stations));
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
    void *memory = s->backend->allocate(s->device, ALIGNMENT + bytes, fault);
    if (memory)
        s->workspace = (workspace){memory, (char *)memory + ALIGNMENT, bytes};
}

static int64_t workspace_bytes(station *s, const task *solver, fault *fault)
{
    int64_t bytes = 0;
    return solver && s->backend->measure_workspace(s->device, solver, &bytes, fault)
               ? rounded_up(bytes, ALIGNMENT)
               : 0;
}

int64_t station_measure(station *s, memory_request request, fault *fault)
{
    return 2 * ALIGNMENT + workspace_bytes(s, request.solver, fault) + request.wanted;
}

static memory_grant divide_supplied(memory_request request, int64_t for_solver, fault *fault)
{
    int64_t skipped = (int64_t)(-(uintptr_t)request.supplied.data % ALIGNMENT),
            before = skipped + ALIGNMENT + for_solver;
    char *start = request.supplied.data + skipped;
    if (request.supplied.bytes >= before + request.least)
        return (memory_grant){
            {request.supplied.data + before, smaller(request.wanted, request.supplied.bytes - before)},
            {(int *)start, start + ALIGNMENT, for_solver}};
    fail(fault, STATUS_NO_DEVICE_MEMORY,
         "the device workspace has %" PRId64 " bytes, and the call needs %" PRId64, request.supplied.bytes,
         before + request.least);
    return (memory_grant){0};
}

memory_grant station_reserve(station *s, memory_request request, fault *fault)
{
    int64_t budget = settings_get()->device_memory, for_solver = workspace_bytes(s, request.solver, fault);
    int64_t least = request.least, wanted = request.wanted;
    if (request.supplied.data || failed(fault))
        return divide_supplied(request, for_solver, fault);
    if (budget == SETTING_AUTO)
        least = larger(least, smaller(wanted, LEAST_USEFUL_BYTES));
    int64_t charged = for_solver > FREE_WORKSPACE_BYTES ? for_solver : 0;
    if (!budget_allows(least + charged, fault))
        return (memory_grant){0};
    wanted = larger(least, smaller(wanted, budget - charged));
    if (s->arena_bytes > budget - charged)
        release_arena(s);
    if (request.solver)
        reserve_workspace(s, for_solver, fault);
    if (!failed(fault) && s->arena_bytes < wanted) {
        int64_t bytes = affordable(s, least, wanted, fault);
        if (!failed(fault) && bytes > s->arena_bytes)
            allocate_arena(s, least, bytes, fault);
    }
    return (memory_grant){{s->arena, smaller(wanted, s->arena_bytes)}, s->workspace};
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

/* Under a limit on the address space, any failure may be a lack of it. */
bool is_short_of_host_memory(status outcome)
{
    struct rlimit limit;
    return (outcome >= STATUS_NO_HOST_MEMORY && outcome <= STATUS_NO_PINNED_MEMORY) ||
           (outcome > STATUS_NO_CONVERGENCE && getrlimit(RLIMIT_AS, &limit) == 0 &&
            limit.rlim_cur != RLIM_INFINITY);
}

void station_return(station *s, bool device_failed, status outcome)
{
    bool gives_back_all = is_short_of_host_memory(outcome), closes = device_failed || gives_back_all;
    if (closes) {
        s->backend->quiesce(s->device);
        s->backend->unpin(s->device, s->ring);
        unmap_segments(s, true);
    }
    while (s->pinned_count)
        s->backend->unpin(s->device, s->pinned_arrays[--s->pinned_count]);
    atomic_compare_exchange_strong(&reaching, &(station *){s}, NULL);
    if (closes || s->arena_bytes > s->kept_bytes)
        release_arena(s);
    if (closes || s->workspace.bytes > FREE_WORKSPACE_BYTES)
        release_workspace(s);
    s->backend->leave(s->device);
    if (closes)
        close_device(s);
    if (gives_back_all) {
        destroy_ring(s);
        delay_next_start(s, (fault){outcome, "an earlier call ran short of it"});
    }
    s->leased = false;
}
