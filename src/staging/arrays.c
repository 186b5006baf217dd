#include "staging/arrays.h"

#include "staging/piece.h"
#include "support/arithmetic.h"
#include "support/memory.h"
#include "support/settings.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

#define SCANNED_BYTES (16 * MIB)

/* A process that has not loaded the driver has no device memory. */
const memory_operations *device_memory_operations(void)
{
    static const memory_operations *_Atomic known;
    void *driver = atomic_load(&known) ? NULL : dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    const backend *cuda = driver ? backend_load(BACKEND_CUDA, &(fault){0}) : NULL;
    if (cuda)
        known = cuda->memory;
    return atomic_load(&known);
}

whereabouts find_whereabouts(const void *address, bool may_be_on_device)
{
    whereabouts found = {0};
    found.segment = segment_around(address, &found.offset);
    if (found.segment.token)
        found.allocation = (range){-found.offset, found.segment.bytes};
    const memory_operations *cuda =
        address && may_be_on_device && !found.segment.token ? device_memory_operations() : NULL;
    found.is_on_device = cuda ? cuda->locate(address, &found.device, &found.allocation)
                              : may_be_on_device && found.segment.poses_as_device;
    return found;
}

bool is_on_this_device(const whereabouts *where, int64_t backend, device_id device)
{
    return where->is_on_device &&
           (where->segment.token ? backend == BACKEND_HOST : same_device(where->device, device));
}

static view through_mirror(const user_array *array, view part)
{
    if (!array->mirror)
        return part;
    view whole = view_stored_at(array->window, array->mirror);
    part.ld = whole.ld;
    part.data = whole.data;
    return part;
}

static bool copy_window(const user_array *array, view window, bool is_to_mirror, fault *fault)
{
    if (!local_bytes(&window))
        return true;
    view part = view_own_part(window), mirrored = view_own_part(through_mirror(array, window));
    const dimension *rows = &window.rows, *cols = &window.cols;
    rectangle_copy copy = is_to_mirror
                              ? copy_between(&part, &mirrored)
                              : copy_only_stored(copy_between(&mirrored, &part), &window, rows->coordinate,
                                                 cols->coordinate, local_range(rows, rows->coordinate).start,
                                                 local_range(cols, cols->coordinate).start);
    if (array->where.is_on_device && !array->where.segment.token)
        return device_memory_operations()->copy(array->where.device, &copy, fault);
    copy_on_host(&copy);
    return true;
}

bool mirror_open(user_array *array, buffer *space, fault *fault)
{
    int64_t bytes = rounded_up(local_bytes(&array->window), MIRROR_ALIGNMENT);
    if (!(array->where.is_on_device || array->is_overwritten) || array->stays_on_device || !bytes)
        return true;
    buffer none = {0};
    space = array->is_overwritten ? &none : space; /* a workspace query cannot foresee it */
    if (space->data && space->bytes < bytes)
        return fail(fault, STATUS_NO_HOST_MEMORY,
                    "the host workspace is at least %" PRId64 " bytes too small", bytes - space->bytes);
    array->owns_mirror = !space->data;
    array->mirror = space->data ? space->data : allocate(1, bytes, fault);
    if (space->data)
        *space = (buffer){space->data + bytes, space->bytes - bytes};
    return array->mirror && copy_window(array, array->window, true, fault);
}

view through_mirrors(const user_array arrays[MAX_OPERANDS], view part)
{
    return part.operand ? through_mirror(&arrays[part.operand - 1], part) : part;
}

void mirrors_write_back(const user_array *arrays, int count, fault *fault)
{
    for (int i = 0; i < count; i++)
        if (arrays[i].mirror && arrays[i].usage != READ)
            copy_window(&arrays[i], arrays[i].result.operand ? arrays[i].result : arrays[i].window, false,
                        fault);
}

static void mirror_close(user_array *array)
{
    if (array->owns_mirror)
        free(array->mirror);
    array->mirror = NULL;
    array->owns_mirror = false;
}

void mirrors_close(user_array *arrays, int count)
{
    for (int i = 0; i < count; i++)
        mirror_close(&arrays[i]);
}

/* Device memory comes to the host a few columns at a time. */
int64_t first_failing_column(const user_array *array, view part, elements_test *test, fault *fault)
{
    part = part.transposed ? view_transposed(part) : part;
    int64_t width = larger(1, SCANNED_BYTES / element_size(part.type) / larger(1, view_rows(part))),
            found = -1;
    for (range cols = {0, width}; found < 0 && cols.start < view_cols(part) && !failed(fault);
         cols.start += width) {
        view panel = view_col_panel(part, cols);
        user_array scanned = {view_row_panel(panel, view_stored_rows(panel)), .where = array->where};
        if (mirror_open(&scanned, &(buffer){0}, fault)) {
            view on_host = through_mirror(&scanned, scanned.window);
            found = first_own_column_failing(&on_host, test);
        }
        mirror_close(&scanned);
    }
    return found < 0 ? INT64_MAX : found - part.cols.window.start;
}
