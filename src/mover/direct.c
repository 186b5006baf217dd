/* On a grid of one rank, the device can copy straight from and to an array that is pinned. One thread stages
 * more slowly than CUDA pins, so such a rank pins large arrays itself, for the length of the call. */
#include "mover/pipeline_state.h"

#include <limits.h>

enum { LEAST_PINNED_CHUNKS = 8 };

/* From the first element to the last. */
static int64_t extent_of(const view *v)
{
    return ((v->cols.window.length - 1) * v->ld + v->rows.window.length) * element_size(v->type);
}

void find_direct_arrays(pipeline *p, const pipeline_request *request)
{
    leader_state *l = &p->leader;
    for (int i = 0; p->grid->size == 1 && i < request->operand_count; i++) {
        const view *v = &request->operands[i];
        int64_t bytes = extent_of(v);
        bool is_worth_pinning = p->teams->threads == 1 && 2 * v->rows.window.length >= v->ld &&
                                bytes >= LEAST_PINNED_CHUNKS * p->chunk_bytes;
        /* CUDA limits the distance between columns. */
        if (bytes < p->chunk_bytes || v->ld * element_size(v->type) > INT_MAX ||
            !station_reach(l->station, view_corner(v), bytes, is_worth_pinning))
            continue;
        l->reachable[l->reachable_count].start = (uintptr_t)view_corner(v);
        l->reachable[l->reachable_count++].end = (uintptr_t)view_corner(v) + (uintptr_t)bytes;
    }
}

static bool is_reachable(const leader_state *l, const view *block)
{
    uintptr_t start = (uintptr_t)view_corner(block);
    for (int i = 0; i < l->reachable_count; i++)
        if (start >= l->reachable[i].start && start + (uintptr_t)extent_of(block) <= l->reachable[i].end)
            return true;
    return false;
}

/* An upload may read what is not stored, since the device masks it. A download must write nothing else. */
bool can_copy_directly(const pipeline *p, lane_id direction, const transfer *t, const chunk *c)
{
    if (!p->leader.reachable_count)
        return false;
    view block = chunk_of(&t->host, c);
    band stored = view_window_band(block);
    bool is_overwritten =
        scalar_is(t->beta, 0) && stored.low <= -c->cols.length && stored.high >= c->rows.length;
    return is_reachable(&p->leader, &block) &&
           (direction == LANE_UP || (is_overwritten && p->gate.state == GATE_OPEN));
}
