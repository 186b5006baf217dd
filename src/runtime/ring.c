#include "runtime/ring.h"

#include "sharing/rendezvous.h"

#include <pthread.h>
#include <string.h>

/* A thread fills one slot while the device empties another. */
int64_t ring_bytes_for(int64_t threads)
{
    return rendezvous_is_possible() ? smaller(2 * threads * RING_SLOT_BYTES, FULL_RING_BYTES)
                                    : FULL_RING_BYTES;
}

ring *ring_create(int64_t bytes, segment_name *name, fault *fault)
{
    ring *made = segment_create(ring_whole_bytes(bytes), false, fault);
    if (made) {
        made->bytes = bytes;
        /* Guests touch their pages side by side, while the owner would do so one guest at a time. */
        if (bytes < FULL_RING_BYTES)
            memset(made->slots, 0, 2 * (size_t)bytes);
        *name = segment_around(made, &(int64_t){0});
    }
    return made;
}

void ring_reset(ring *ring)
{
    ring->uploaded.value = 0;
    ring->landed.value = 0;
    ring->relayed_bytes.value = 0;
    for (int slot = 0; slot < RING_SLOTS; slot++) {
        ring->filled[slot].value = 0;
        ring->emptied[slot].value = 0;
    }
}

typedef struct {
    ring *ring;
    uint64_t token;
    int64_t last_use;
    bool borrowed;
} mapping;

static mapping mappings[8];
static _Atomic int64_t uses;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* The ring's own mapping, or else the idle one that was used longest ago. */
static mapping *mapping_for(uint64_t token)
{
    mapping *oldest = NULL;
    for (mapping *m = mappings; m < mappings + COUNT_OF(mappings); m++) {
        if (m->borrowed)
            continue;
        if (m->token == token)
            return m;
        if (!oldest || m->last_use < oldest->last_use)
            oldest = m;
    }
    return oldest;
}

static bool remap(mapping *m, segment_name name, fault *fault)
{
    if (m->ring)
        segment_unmap((char *)m->ring);
    m->ring = (ring *)segment_map(name);
    m->token = m->ring ? name.token : 0;
    return m->ring || fail(fault, STATUS_NO_SHARED_MEMORY, "shmat did not give the leader's segment");
}

ring *ring_borrow(segment_name address, fault *fault)
{
    ring *found = NULL;
    pthread_mutex_lock(&lock);
    mapping *m = mapping_for(address.token);
    if (!m) {
        fail(fault, STATUS_ROOM_TAKEN, "more than %d calls at once in one process", COUNT_OF(mappings));
    } else if (m->token == address.token || remap(m, address, fault)) {
        m->borrowed = true;
        m->last_use = ++uses;
        found = m->ring;
    }
    pthread_mutex_unlock(&lock);
    return found;
}

static void unmap(mapping *m)
{
    segment_unmap((char *)m->ring);
    *m = (mapping){0};
}

void ring_give_back(const ring *ring, bool unmaps)
{
    pthread_mutex_lock(&lock);
    for (mapping *m = mappings; m < mappings + COUNT_OF(mappings); m++)
        if (m->ring == ring && unmaps)
            unmap(m);
        else if (m->ring == ring)
            m->borrowed = false;
    pthread_mutex_unlock(&lock);
}

bool ring_was_ever_borrowed(void)
{
    return uses;
}

void ring_unmap_idle(void)
{
    pthread_mutex_lock(&lock);
    for (mapping *m = mappings; m < mappings + COUNT_OF(mappings); m++)
        if (m->ring && !m->borrowed)
            unmap(m);
    pthread_mutex_unlock(&lock);
}
