#include "runtime/device_context.h"

#include "runtime/device_memory.h"
#include "sharing/owner.h"
#include "support/address_space.h"
#include "support/clock.h"
#include "support/memory.h"

#include <malloc.h>
#include <pthread.h>

/* Failed starts take at most this fraction of the program's time. */
#define RETRY_FRACTION 50

/* In use at once. Each pins much host memory. */
enum { MOST_RINGS = 4 };

static device_context *_Atomic contexts;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Only one call at a time reaches into the program's memory, so that none relies on another's pinning. */
static device_context *_Atomic reaching;

static void close_device(device_context *s)
{
    s->backend->close(s->device);
    s->device = NULL;
    s->is_ring_pinned = false;
}

static void destroy_ring(device_context *s)
{
    if (s->ring)
        segment_destroy(s->ring);
    s->ring = NULL;
}

static void delay_next_start(device_context *s, fault cause)
{
    s->last_start = cause;
    s->retry_time = clock_seconds() + RETRY_FRACTION * s->start_seconds;
}

/* The addresses that it knew may by now be the program's, so none is released. */
static void forget_reset_device(device_context *s)
{
    while (s->segment_count)
        segment_unmap(s->segments[--s->segment_count].start);
    s->arena = (buffer){0};
    memset(s->scratch, 0, sizeof s->scratch);
    s->workspace = (workspace){0};
    ledger_keep(&s->ledger, 0);
    close_device(s);
}

static bool enter(device_context *s, device_wish wish, fault *fault)
{
    struct fault own = {0};
    if (s->device && s->backend->enter(s->device, &own))
        return true;
    if (s->device && !s->backend->was_reset(s->device))
        return fail(fault, own.status, "%s", own.detail);
    if (s->device)
        forget_reset_device(s);
    /* A guest's owner may end between opening and entering. */
    for (bool has_lost_owner = true; has_lost_owner && !s->device;) {
        s->access = wish.access;
        s->device = sharing_open(wish.backend, s->id, wish.access, &s->backend, fault);
        own = (struct fault){0};
        if (!s->device || s->backend->enter(s->device, &own))
            break;
        has_lost_owner = is_guest(s->backend) && s->backend->was_reset(s->device);
        if (!has_lost_owner)
            fail(fault, own.status, "%s", own.detail);
        close_device(s);
    }
    return s->device;
}

static void unmap_segments(device_context *s, bool all)
{
    for (int i = s->segment_count - 1; i >= 0; i--)
        if (all || segment_is_abandoned(s->segments[i].start)) {
            s->backend->unpin(s->device, s->segments[i].start);
            segment_unmap(s->segments[i].start);
            s->segments[i] = s->segments[--s->segment_count];
        }
}

char *device_context_map(device_context *s, segment_name name)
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

/* Takes the thread off the device. */
static void leave(device_context *s, bool closes)
{
    if (closes) {
        s->backend->quiesce(s->device);
        if (s->is_ring_pinned)
            s->backend->unpin(s->device, s->ring);
        unmap_segments(s, true);
    }
    while (s->pinned_count)
        s->backend->unpin(s->device, s->pinned_arrays[--s->pinned_count]);
    atomic_compare_exchange_strong(&reaching, &(device_context *){s}, NULL);
    device_memory_trim(s, closes);
    s->backend->leave(s->device);
    if (closes)
        close_device(s);
}

static bool has_ring(const device_context *s, int64_t bytes)
{
    return s->ring && s->ring->bytes >= bytes;
}

/* The thread is on the device. */
static bool pin_ring(device_context *s, int64_t bytes, fault *fault)
{
    if (!has_ring(s, bytes)) {
        if (s->is_ring_pinned)
            s->backend->unpin(s->device, s->ring);
        s->is_ring_pinned = false;
        destroy_ring(s);
        s->ring = ring_create(bytes, &s->address, fault);
    }
    if (s->ring && !s->is_ring_pinned)
        s->is_ring_pinned = s->backend->pin(s->device, s->ring, ring_whole_bytes(s->ring->bytes), fault);
    if (!s->is_ring_pinned)
        leave(s, true);
    return s->is_ring_pinned;
}

/* A device that this build has no code for will not work next time either. */
static bool enter_with_ring(device_context *s, device_wish wish, int64_t ring_bytes, bool insists,
                            fault *fault)
{
    double began = clock_seconds();
    bool was_ready = s->is_ring_pinned, is_hopeless = s->last_start.status == STATUS_NO_DEVICE;
    if (is_hopeless || (failed(&s->last_start) && began < s->retry_time && !insists))
        return fail(fault, s->last_start.status, "%s", s->last_start.detail);
    bool had_rivals = !s->device && ledger_has_rivals(&s->ledger, NO_KEY);
    bool is_in = (s->ring || (s->ring = ring_create(ring_bytes, &s->address, fault))) &&
                 enter(s, wish, fault) && pin_ring(s, ring_bytes, fault);
    if (was_ready && s->is_ring_pinned)
        return is_in;
    if (!is_in)
        destroy_ring(s);
    if (fault->status == STATUS_NO_DEVICE_MEMORY && (had_rivals || ledger_has_rivals(&s->ledger, NO_KEY))) {
        fault->status = STATUS_ROOM_TAKEN;
        return false;
    }
    s->start_seconds = clock_seconds() - began;
    delay_next_start(s, *fault);
    return is_in;
}

/* An open device counts most. Rings are left to those who need them. */
static int fitness(const device_context *s, device_context_hold hold)
{
    return 2 * (s->device != NULL) + (s->is_ring_pinned == (hold == HELD_WITH_RING));
}

static bool can_grant(const device_context *s, device_wish wish)
{
    return same_device(s->id, wish.id) &&
           (!s->device || !is_guest(s->backend) || wish.access == ACCESS_SHARED || wish.access == s->access);
}

/* The fittest idle device context of that device, or a new one. */
static device_context *take(device_wish wish, device_context_hold hold, fault *fault)
{
    pthread_mutex_lock(&lock);
    device_context *best = NULL, *last = NULL;
    int rings = 0;
    for (device_context *s = contexts; s; last = s, s = s->next) {
        rings += s->hold == HELD_WITH_RING;
        if (s->hold == HELD_BY_NOBODY && can_grant(s, wish) &&
            (!best || fitness(s, hold) > fitness(best, hold)))
            best = s;
    }
    if (hold == HELD_WITH_RING && rings >= MOST_RINGS) {
        fail(fault, STATUS_ROOM_TAKEN, "one process leads more than %d calls at once", MOST_RINGS);
        best = NULL;
    } else if (!best && (best = allocate(1, sizeof *best, fault))) {
        best->ledger = ledger_open(wish.id, OF_MEMORY);
        if (last)
            last->next = best;
        else
            contexts = best;
    }
    if (best)
        best->id = wish.id, best->hold = hold;
    pthread_mutex_unlock(&lock);
    return best;
}

/* Returns NULL, for a lease that has failed. */
static device_context *put_back(device_context *s)
{
    pthread_mutex_lock(&lock);
    s->hold = HELD_BY_NOBODY;
    pthread_mutex_unlock(&lock);
    return NULL;
}

device_context *device_context_lease(device_wish wish, int64_t ring_bytes, bool insists, fault *fault)
{
    device_context *s = take(wish, HELD_WITH_RING, fault);
    if (!s || !enter_with_ring(s, wish, ring_bytes, insists, fault))
        return s ? put_back(s) : NULL;
    ring_reset(s->ring);
    unmap_segments(s, false);
    return s;
}

device_context *device_context_lease_without_ring(device_wish wish, fault *fault)
{
    device_context *s = take(wish, HELD_WITHOUT_RING, fault);
    return !s || enter(s, wish, fault) ? s : put_back(s);
}

bool device_context_reach(device_context *s, void *memory, int64_t bytes, bool may_pin)
{
    device_context *holder = NULL;
    if (!atomic_compare_exchange_strong(&reaching, &holder, s) && holder != s)
        return false;
    if (s->backend->is_pinned(s->device, memory, bytes))
        return true;
    /* This fails on read-only pages, and where the range overlaps a pinned one. Staging serves those. Pinning
     * also stops all other threads of the context, so it is not for an owner with guests. */
    if (!may_pin || owner_has_guests() || s->pinned_count == COUNT_OF(s->pinned_arrays) ||
        !s->backend->pin(s->device, memory, bytes, &(fault){0}))
        return false;
    s->pinned_arrays[s->pinned_count++] = memory;
    return true;
}

/* Under a limit on the address space, any failure may be a lack of it. */
static bool has_run_short(status outcome)
{
    return (outcome >= STATUS_NO_HOST_MEMORY && outcome <= STATUS_NO_PINNED_MEMORY) ||
           (outcome > STATUS_NO_CONVERGENCE && address_space_is_limited());
}

bool is_short_of_host_memory(status outcome)
{
    return has_run_short(outcome) || address_space_is_scarce();
}

void device_context_return(device_context *s, bool device_failed, status outcome)
{
    bool gives_back_all = is_short_of_host_memory(outcome);
    leave(s, device_failed || gives_back_all);
    if (gives_back_all)
        destroy_ring(s);
    if (has_run_short(outcome))
        delay_next_start(s, (fault){outcome, "an earlier call ran short of it"});
    put_back(s);
}

/* Takes the first one after `previous` that is idle and holds anything. */
static device_context *take_idle(const device_context *previous)
{
    pthread_mutex_lock(&lock);
    device_context *s = previous ? previous->next : contexts;
    while (s && (s->hold != HELD_BY_NOBODY || !(s->device || s->ring)))
        s = s->next;
    if (s)
        s->hold = HELD_WITHOUT_RING;
    pthread_mutex_unlock(&lock);
    return s;
}

void give_back_idle_memory(status outcome)
{
    if ((!contexts && !ring_was_ever_borrowed()) || !is_short_of_host_memory(outcome))
        return;
    for (device_context *s = NULL; (s = take_idle(s)); put_back(s)) {
        if (s->device && s->backend->enter(s->device, &(fault){0}))
            leave(s, true);
        else if (s->device && s->backend->was_reset(s->device))
            forget_reset_device(s);
        if (!s->is_ring_pinned)
            destroy_ring(s);
    }
    ring_unmap_idle();
    malloc_trim(0);
}
