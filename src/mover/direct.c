/* A leader copies straight between its device and those arrays that can be reached on every rank: device
 * memory and, where the grid has one team, shared segments and a lone rank's pinned memory. They bypass the
 * ring. */
#include "mover/pipeline_state.h"

#include "support/settings.h"

#include <limits.h>

enum { LEAST_PINNED_CHUNKS = 8 };

static bool is_on_own_device(const teams *teams, const whereabouts *where)
{
    return is_on_this_device(where, teams->backend, teams->device);
}

bool can_work_in_place(const teams *teams, const call_terms *terms)
{
    bool can = teams->count == 1 && teams->largest == 1;
    for (const user_array *a = terms->arrays; a < terms->arrays + terms->array_count; a++)
        can &= is_on_own_device(teams, &a->where) && !a->is_overwritten && a->window.ld <= INT_MAX &&
               a->window.cols.window.length <= INT_MAX;
    return can;
}

view pipeline_in_place(const pipeline *p, view operand)
{
    operand.space = p->is_in_place ? IN_DEVICE : operand.space;
    return operand;
}

static passport own_passport(const pipeline *p, const user_array *a)
{
    passport own = {a->where, !local_bytes(&a->window), a->is_overwritten, .ld = a->window.ld,
                    .data = a->window.data};
    if (!is_leader(p) && !own.is_empty && !a->where.segment.token && is_on_own_device(p->teams, &a->where))
        own.is_exported =
            device_memory_operations()->share(a->where.device, own.data, &own.handle, &own.where.offset);
    return own;
}

/* One thread stages more slowly than CUDA pins, so such a rank pins a large array for the length of the call.
 */
static bool reach_lone_host_array(const pipeline *p, const view *v)
{
    int64_t bytes = ((v->cols.window.length - 1) * v->ld + v->rows.window.length) * element_size(v->type);
    bool is_worth_pinning = p->teams->threads == 1 && 2 * v->rows.window.length >= v->ld &&
                            bytes >= LEAST_PINNED_CHUNKS * p->chunk_bytes;
    return bytes >= p->chunk_bytes &&
           station_reach(p->leader.station, view_corner(v), bytes, is_worth_pinning);
}

static passport *passport_of(const pipeline *p, int position, int operand)
{
    return &p->leader.passports[position * p->terms->array_count + operand];
}

static bool reach(const pipeline *p, int position, int operand)
{
    passport *x = passport_of(p, position, operand);
    station *s = p->leader.station;
    if (x->is_overwritten)
        return false;
    if (x->is_empty || (position == 0 && is_on_own_device(p->teams, &x->where)))
        return true;
    if (p->has_courier && !x->where.is_on_device)
        return false;
    if (!x->is_exported && !x->where.segment.token)
        return p->grid->size == 1 && !x->where.is_on_device &&
               reach_lone_host_array(p, &p->terms->arrays[operand].window);
    char *start =
        x->is_exported ? (x->mapped = s->backend->memory->map(&x->handle)) : station_map(s, x->where.segment);
    x->data = start ? start + x->where.offset : NULL;
    return start;
}

/* The copies of a replicated result each keep their own unwritten elements. */
static bool is_replicated_output(const pipeline *p, const user_array *a)
{
    return a->usage == WRITTEN && is_replicated(p, &a->window);
}

void reach_arrays(pipeline *p)
{
    enum { UNREACHED, ON_DEVICE };
    passport own[MAX_OPERANDS] = {0};
    int count = p->terms->array_count, bytes = count * (int)sizeof(passport);
    for (int i = 0; i < count; i++)
        own[i] = own_passport(p, &p->terms->arrays[i]);
    MPI_MUST(MPI_Gather, own, bytes, MPI_BYTE, p->leader.passports, bytes, MPI_BYTE, 0, p->teams->comm);
    unsigned found[] = {[UNREACHED] = 1, [ON_DEVICE] = 0};
    for (int i = 0; is_leader(p) && i < count; i++) {
        bool can = !is_replicated_output(p, &p->terms->arrays[i]);
        for (int position = 0; can && position < team_size(p->teams, p->teams->mine); position++) {
            can = reach(p, position, i);
            found[ON_DEVICE] |= passport_of(p, position, i)->where.is_on_device ? 2U << i : 0;
        }
        found[UNREACHED] |= can ? 0 : 2U << i;
    }
    MPI_MUST(MPI_Allreduce, MPI_IN_PLACE, found, 2, MPI_UNSIGNED, MPI_BOR, p->grid->comm);
    p->reached = ~found[UNREACHED];
    p->reached_on_device = p->reached & found[ON_DEVICE];
}

void release_arrays(pipeline *p)
{
    int count = team_size(p->teams, p->teams->mine) * p->terms->array_count;
    for (passport *x = p->leader.passports; x && x < p->leader.passports + count; x++) {
        if (x->mapped)
            p->leader.station->backend->memory->unmap(x->mapped);
        x->mapped = NULL;
    }
}

bool is_overwritten(const transfer *t, const chunk *c)
{
    band stored = view_window_band(chunk_of(&t->host, c));
    return scalar_is(t->beta, 0) && stored.low <= -c->cols.length && stored.high >= c->rows.length;
}

/* An upload may read what is not stored, since the device masks it. A download that keeps some of the old
 * chunk must fetch that first, so on the host it is left to the ranks. */
bool is_direct(const pipeline *p, lane_id direction, const transfer *t, const chunk *c)
{
    unsigned bit = 1U << t->host.operand;
    return p->reached & bit && (direction == LANE_UP || p->reached_on_device & bit || is_overwritten(t, c));
}

rectangle_copy direct_copy(const pipeline *p, const view *block, int position, share s, char *slot,
                           bool is_to_slot)
{
    const passport *x = passport_of(p, position, block->operand - 1);
    int64_t size = element_size(block->type), height = s.rows.length * size;
    char *own = x->data + (s.rows.start + s.cols.start * x->ld) * size;
    return is_to_slot ? (rectangle_copy){slot + s.offset, own, height, x->ld * size, height, s.cols.length}
                      : (rectangle_copy){own, slot + s.offset, x->ld * size, height, height, s.cols.length};
}

int list_direct_copies(const pipeline *p, const transfer *t, const chunk *c, char *slot, bool is_to_slot,
                       rectangle_copy *copies)
{
    view block = chunk_of(&t->host, c);
    int count = 0;
    for (int rank = 0; rank < p->grid->size; rank++) {
        share s = share_of_rank(p, &block, rank);
        if (s.bytes && (s.is_first_copy || !is_to_slot))
            copies[count++] = direct_copy(p, &block, rank, s, slot, is_to_slot);
    }
    return count;
}
