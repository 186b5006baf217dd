/* System V memory, because the size of /dev/shm does not limit it, and a segment that is marked for
 * removal can still be attached: however the job ends, nothing is left behind. */
#include "mover/ring.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <time.h>
#include <unistd.h>

static ring *attach(int id, fault *fault)
{
    void *memory = shmat(id, NULL, 0);
    if ((intptr_t)memory == -1) {
        fail(fault, STATUS_NO_SHARED_MEMORY, "shmat: %s", strerror(errno));
        return NULL;
    }
    /* Only advice: a child of the program should not keep the segment alive. */
    (void)madvise(memory, sizeof(ring), MADV_DONTFORK);
    return memory;
}

ring *ring_create(ring_address *address, fault *fault)
{
    int id = shmget(IPC_PRIVATE, sizeof(ring), 0600);
    if (id < 0) {
        fail(fault, STATUS_NO_SHARED_MEMORY, "shmget of %zu bytes: %s", sizeof(ring), strerror(errno));
        return NULL;
    }
    ring *made = attach(id, fault);
    (void)shmctl(id, IPC_RMID, NULL); /* cannot fail for the creator */
    if (made) {
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        made->token = (uint64_t)getpid() << 32 | (uint64_t)now.tv_nsec;
        *address = (ring_address){made->token, id};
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
    int64_t last_use;
    bool borrowed;
} mapping;

static mapping mappings[8];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* The ring's own mapping, or else the idle one that was used longest ago. */
static mapping *mapping_for(uint64_t token)
{
    mapping *oldest = NULL;
    for (mapping *m = mappings; m < mappings + COUNT_OF(mappings); m++) {
        if (m->borrowed)
            continue;
        if (m->ring && m->ring->token == token)
            return m;
        if (!oldest || m->last_use < oldest->last_use)
            oldest = m;
    }
    return oldest;
}

static bool remap(mapping *m, ring_address address, fault *fault)
{
    if (m->ring)
        shmdt(m->ring);
    m->ring = attach(address.id, fault);
    if (m->ring && m->ring->token != address.token) {
        shmdt(m->ring);
        m->ring = NULL;
        fail(fault, STATUS_NO_SHARED_MEMORY, "ranks of one node are in different IPC namespaces");
    }
    return m->ring;
}

ring *ring_borrow(ring_address address, fault *fault)
{
    static int64_t uses;
    ring *found = NULL;
    pthread_mutex_lock(&lock);
    mapping *m = mapping_for(address.token);
    if (!m) {
        fail(fault, STATUS_DEVICE_BUSY, "more than %d calls at once in one process", COUNT_OF(mappings));
    } else if ((m->ring && m->ring->token == address.token) || remap(m, address, fault)) {
        m->borrowed = true;
        m->last_use = ++uses;
        found = m->ring;
    }
    pthread_mutex_unlock(&lock);
    return found;
}

void ring_give_back(const ring *ring)
{
    pthread_mutex_lock(&lock);
    for (mapping *m = mappings; m < mappings + COUNT_OF(mappings); m++)
        if (m->ring == ring)
            m->borrowed = false;
    pthread_mutex_unlock(&lock);
}
