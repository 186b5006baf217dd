#include "support/address_space.h"

#include "support/arithmetic.h"

#include <stddef.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* OpenBLAS's buffer has 128 MiB. The rest is for MPI and the stack. */
#define BLAS_BYTES (160 * MIB)
#define AMPLE_BYTES (2048 * MIB)

static bool has_limit(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

bool address_space_is_limited(void)
{
    return has_limit(RLIMIT_AS) || has_limit(RLIMIT_DATA);
}

/* It counts against both limits, and takes no memory. */
static void *map_untouched(size_t bytes)
{
    void *start =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

bool address_space_is_scarce(void)
{
    if (!address_space_is_limited())
        return false;
    void *probe = map_untouched(AMPLE_BYTES);
    return !probe || munmap(probe, AMPLE_BYTES);
}

void *set_room_aside(fault *fault)
{
    if (!address_space_is_limited())
        return NULL;
    void *room = map_untouched(BLAS_BYTES);
    if (!room)
        fail(fault, STATUS_NO_HOST_MEMORY, "the limit on the address space leaves under %d MiB",
             (int)(BLAS_BYTES / MIB));
    return room;
}

void release_room(void *room)
{
    if (room)
        (void)munmap(room, BLAS_BYTES); /* cannot fail for a whole mapping */
}
