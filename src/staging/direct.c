#include "staging/direct.h"

enum { LEAST_PINNED_CHUNKS = 8 };

static mem_handle own_handle(const teams *teams, const user_array *a)
{
    mem_handle own = {a->where, !local_bytes(&a->window), a->is_overwritten, .ld = a->window.ld,
                      .data = a->window.data};
    if (teams->position && !own.is_empty && !a->where.segment.token &&
        is_on_this_device(&a->where, teams->backend, teams->device))
        own.is_exported =
            device_memory_operations()->share(a->where.device, own.data, &own.handle, &own.where.offset);
    return own;
}

/* One thread stages more slowly than CUDA pins, so such a rank pins a large array for the length of the call.
 */
static bool reach_lone_host_array(const teams *teams, device_context *s, const view *v, int64_t chunk_bytes)
{
    int64_t bytes = ((v->cols.window.length - 1) * v->ld + v->rows.window.length) * element_size(v->type);
    bool is_worth_pinning = teams->copiers.count == 1 && 2 * v->rows.window.length >= v->ld &&
                            bytes >= LEAST_PINNED_CHUNKS * chunk_bytes;
    return bytes >= chunk_bytes && device_context_reach(s, view_corner(v), bytes, is_worth_pinning);
}

static mem_handle *handle_of(const direct_arrays *d, int position, int operand)
{
    return &d->handles[position * d->count + operand];
}

static bool reach(const direct_arrays *d, const grid *grid, device_context *s, int position, int operand,
                  int64_t chunk_bytes)
{
    const teams *teams = grid->teams;
    mem_handle *x = handle_of(d, position, operand);
    if (x->is_overwritten)
        return false;
    if (x->is_empty || (position == 0 && is_on_this_device(&x->where, teams->backend, teams->device)))
        return true;
    if (teams->count > 1 && !x->where.is_on_device)
        return false;
    if (!x->is_exported && !x->where.segment.token)
        return grid->size == 1 && !x->where.is_on_device &&
               reach_lone_host_array(teams, s, &d->arrays[operand].window, chunk_bytes);
    char *start = x->is_exported ? (x->mapped = s->backend->memory->map(&x->handle))
                                 : device_context_map(s, x->where.segment);
    x->data = start ? start + x->where.offset : NULL;
    return start;
}

void direct_reach(direct_arrays *d, const grid *grid, device_context *leaders, int64_t chunk_bytes)
{
    enum { UNREACHED, ON_DEVICE };
    const teams *teams = grid->teams;
    mem_handle own[MAX_OPERANDS] = {0};
    int bytes = d->count * (int)sizeof(mem_handle);
    for (int i = 0; i < d->count; i++)
        own[i] = own_handle(teams, &d->arrays[i]);
    if (teams->largest == 1)
        memcpy(d->handles, own, (size_t)bytes);
    else
        MPI_MUST(MPI_Gather, own, bytes, MPI_BYTE, d->handles, bytes, MPI_BYTE, 0, teams->comm);
    unsigned found[] = {[UNREACHED] = 1, [ON_DEVICE] = 0};
    for (int i = 0; leaders && i < d->count; i++) {
        /* The copies of a replicated result each keep their own unwritten elements. */
        bool can = d->arrays[i].usage != WRITTEN || !is_replicated(grid, &d->arrays[i].window);
        for (int position = 0; can && position < team_size(teams, teams->mine); position++) {
            can = reach(d, grid, leaders, position, i, chunk_bytes);
            found[ON_DEVICE] |= handle_of(d, position, i)->where.is_on_device ? 2U << i : 0;
        }
        found[UNREACHED] |= can ? 0 : 2U << i;
    }
    grid_reduce(grid, found, 2, MPI_UNSIGNED, MPI_BOR);
    d->reached = ~found[UNREACHED];
    d->on_device = d->reached & found[ON_DEVICE];
}

void direct_release(direct_arrays *d, const teams *teams, const device_context *leaders)
{
    for (mem_handle *x = d->handles; x && x < d->handles + (int64_t)team_size(teams, teams->mine) * d->count;
         x++) {
        if (x->mapped)
            leaders->backend->memory->unmap(x->mapped);
        x->mapped = NULL;
    }
}

bool is_overwritten(const view *block, scalar beta)
{
    band stored = view_window_band(*block);
    return scalar_is(beta, 0) && stored.low <= -view_cols(*block) && stored.high >= view_rows(*block);
}

/* An upload may read what is not stored, since the device masks it. A download that keeps some of the old
 * chunk must fetch that first, so on the host it is left to the ranks. */
bool is_direct(const direct_arrays *d, bool is_upload, const view *block, scalar beta)
{
    return is_reached(d, block) &&
           (is_upload || d->on_device >> block->operand & 1 || is_overwritten(block, beta));
}

rectangle_copy direct_copy(const direct_arrays *d, const view *block, int position, share s, char *slot,
                           bool is_to_slot)
{
    const mem_handle *x = handle_of(d, position, block->operand - 1);
    int64_t size = element_size(block->type), height = s.rows.length * size;
    char *own = x->data + (s.rows.start + s.cols.start * x->ld) * size;
    return is_to_slot ? (rectangle_copy){slot + s.offset, own, height, x->ld * size, height, s.cols.length}
                      : copy_only_stored((rectangle_copy){own, slot + s.offset, x->ld * size, height, height,
                                                          s.cols.length},
                                         block, s.grid_row, s.grid_col, s.rows.start, s.cols.start);
}
