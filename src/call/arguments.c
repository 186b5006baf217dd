#include "call/arguments.h"

#include "call/actuals.h"
#include "support/hash.h"
#include "support/memory.h"

#include <string.h>

bool call_require_on_host(call *c, const char *name, const void *address)
{
    return !c->origin.is_native || (call_require(c, address, "%s is null", name) &&
                                    call_require(c, !find_whereabouts(address, true).is_on_device,
                                                 "%s must be in host memory", name));
}

void call_require_list(call *c, const char *name, const void *address, int64_t count, int64_t size)
{
    if (!c->origin.is_native || count <= 0 || !call_is_sound(c) || call_only_measures(c) ||
        !call_require_on_host(c, name, address))
        return;
    whereabouts where = find_whereabouts(address, false);
    call_require_within(c, name, &where, (range){0, count * size});
}

static int64_t size_in(const step_list *list)
{
    return list->are_pivots ? (int64_t)sizeof(int64_t) : element_size(list->matrix.type);
}

void *call_allocate_list(call *c, const step_list *list, int64_t capacity)
{
    call_require_list(c, list->are_pivots ? "ipiv" : "tau", list->data, list->count, size_in(list));
    return call_is_sound(c) ? allocate(larger(capacity, 1), size_in(list), &c->fault) : NULL;
}

static bool holds(const dimension *d, int64_t index)
{
    dimension one = *d;
    one.window = (range){d->window.start + index, 1};
    return local_range(&one, d->coordinate).length;
}

/* Every rank along a column gets its element. It is read from the rank on the diagonal, as ScaLAPACK reads a
 * tau. */
static void copy_own_part(const call *c, const step_list *list, usage usage, char *all)
{
    dimension across = *cols_of(&list->matrix);
    across.window.length = list->count;
    range own = local_range(&across, across.coordinate);
    int place = axis_place(across.layout, across.coordinate);
    int64_t size = size_in(list), start = across.window.start, *swaps = (int64_t *)all;
    for (int64_t local = own.start; local < range_end(own); local++) {
        int64_t index = axis_global_index(across.layout, local, place) - start;
        char *tau = (char *)list->data + local * size;
        if (usage == READ && !holds(rows_of(&list->matrix), index))
            continue;
        if (!list->are_pivots)
            memcpy(usage == READ ? all + index * size : tau, usage == READ ? tau : all + index * size,
                   (size_t)size);
        else if (usage == READ)
            swaps[index] = get_integer(c->origin.has_wide_integers, list->data, local) - start;
        else
            set_integer(c->origin.has_wide_integers, list->data, local, swaps[index] + start);
    }
}

/* Whether the caller's list is just like ours. */
static bool has_whole_lists(const call *c, const step_list *list)
{
    return c->origin.is_native || (c->origin.is_serial && (c->origin.has_wide_integers || !list->are_pivots));
}

bool call_read_list(call *c, const step_list *list, void *all)
{
    size_t bytes = (size_t)(list->count * size_in(list));
    if (c->terms.asynchronous) /* a copy on the stream may still be writing the list */
        call_wait_for_program(c);
    if (has_whole_lists(c, list) && all && bytes && !call_only_measures(c)) {
        memcpy(all, list->data, bytes);
        call_note(c, list->are_pivots ? "the checksum of ipiv" : "the checksum of tau",
                  (uint32_t)hash_bytes(EMPTY_HASH, all, bytes));
    }
    if (!call_find_devices(c) || !all)
        return false;
    if (!has_whole_lists(c, list)) {
        copy_own_part(c, list, READ, all);
        grid_reduce(c->grid, all, (int64_t)(bytes / sizeof(uint32_t)), MPI_UINT32_T, MPI_BOR);
    }
    return true;
}

void call_write_list(const call *c, const step_list *list, void *all)
{
    if (has_whole_lists(c, list))
        memcpy(list->data, all, (size_t)(list->count * size_in(list)));
    else
        copy_own_part(c, list, WRITTEN, all);
}
