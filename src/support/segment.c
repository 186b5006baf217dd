/* System V memory, because the size of /dev/shm does not limit it, and a segment that is marked for removal
 * can still be attached: however the job ends, nothing is left behind. */
#include "support/segment.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <time.h>
#include <unistd.h>

/* On the page before the data. */
typedef struct header {
    segment_name name;
    atomic_bool is_abandoned;
    struct header *next; /* in the creator's list */
} header;

enum { HEADER_BYTES = 4096 };

static header *created; /* under the lock */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static header *attach(int id)
{
    void *memory = shmat(id, NULL, 0);
    return (intptr_t)memory == -1 ? NULL : memory;
}

static char *data_of(header *h)
{
    return (char *)h + HEADER_BYTES;
}

void *segment_create(int64_t bytes, bool poses_as_device, fault *fault)
{
    int id = shmget(IPC_PRIVATE, (size_t)bytes + HEADER_BYTES, 0600);
    header *h = id < 0 ? NULL : attach(id);
    if (!h)
        fail(fault, STATUS_NO_SHARED_MEMORY, "%s of %" PRId64 " bytes: %s", id < 0 ? "shmget" : "shmat",
             bytes, strerror(errno));
    if (id >= 0)
        (void)shmctl(id, IPC_RMID, NULL); /* cannot fail for the creator */
    if (!h)
        return NULL;
    /* Only advice: a child of the program should not keep the segment alive. */
    (void)madvise(h, (size_t)bytes + HEADER_BYTES, MADV_DONTFORK);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    h->name = (segment_name){(uint64_t)getpid() << 32 | (uint64_t)now.tv_nsec, id, poses_as_device, bytes};
    pthread_mutex_lock(&lock);
    h->next = created;
    created = h;
    pthread_mutex_unlock(&lock);
    return data_of(h);
}

bool segment_destroy(void *start)
{
    pthread_mutex_lock(&lock);
    header *earlier = NULL, *h = created;
    for (; h && data_of(h) != start; h = h->next)
        earlier = h;
    if (h && earlier)
        earlier->next = h->next;
    else if (h)
        created = h->next;
    pthread_mutex_unlock(&lock);
    if (!h)
        return false;
    h->is_abandoned = true;
    segment_unmap(start);
    return true;
}

segment_name segment_around(const void *address, int64_t *offset)
{
    segment_name found = {0};
    pthread_mutex_lock(&lock);
    for (header *h = created; h && !found.token; h = h->next) {
        *offset = (int64_t)((uintptr_t)address - (uintptr_t)data_of(h));
        found = *offset >= 0 && *offset < h->name.bytes ? h->name : found;
    }
    pthread_mutex_unlock(&lock);
    return found;
}

char *segment_map(segment_name name)
{
    header *h = attach(name.id);
    if (h && h->name.token == name.token) {
        (void)madvise(h, (size_t)name.bytes + HEADER_BYTES, MADV_DONTFORK);
        return data_of(h);
    }
    if (h)
        segment_unmap(data_of(h)); /* the ranks are in different IPC namespaces */
    return NULL;
}

void segment_unmap(char *start)
{
    (void)shmdt(start - HEADER_BYTES); /* cannot fail for a mapped segment */
}

bool segment_is_abandoned(const char *start)
{
    return atomic_load(&((header *)(start - HEADER_BYTES))->is_abandoned);
}
