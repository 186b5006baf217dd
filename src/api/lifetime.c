/* Telling a destroyed handle, grid or matmul descriptor from a live one. */
#include "api/objects.h"

#include <stdatomic.h>
#include <stdlib.h>

/* So many destroyed objects keep their memory, so that no new one takes their address. */
enum { REMEMBERED = 4096 };

void retire(object_mark *object)
{
    static void *_Atomic retired[REMEMBERED];
    static atomic_uint count;
    *object = 0;
    free(atomic_exchange(&retired[count++ % REMEMBERED], object));
}
