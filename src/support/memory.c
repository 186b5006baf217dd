#include "support/memory.h"

#include "support/arithmetic.h"

#include <inttypes.h>
#include <stdlib.h>

void *allocate(int64_t count, int64_t size, fault *fault)
{
    void *memory = calloc((size_t)larger(count, 1), (size_t)size);
    if (!memory)
        fail(fault, STATUS_NO_HOST_MEMORY, "could not allocate %" PRId64 " bytes", count * size);
    return memory;
}
