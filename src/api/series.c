#include "api/series.h"

#include "call/descriptor.h"
#include "support/arithmetic.h"
#include "support/memory.h"

#include <stdlib.h>

/* Lists that ascend evenly, as most do, need no sorting. */
typedef struct {
    byte_footprint first;
    int64_t stride;
    void *const *list;
    range hull;
} placement;

static byte_footprint member(const placement *x, int64_t i)
{
    byte_footprint found = x->first;
    found.start += x->list ? (intptr_t)x->list[i] - (intptr_t)x->list[0] : i * x->stride;
    return found;
}

static placement placement_of(const array_series *s, int64_t count)
{
    placement x = {footprint_of_part(&s->first), s->stride, s->list};
    int64_t least = x.first.start, greatest = least;
    bool is_even = true;
    if (s->list)
        x.stride = count > 1 ? (intptr_t)s->list[1] - (intptr_t)s->list[0] : 0;
    for (int64_t i = s->list ? 0 : count - 1; i < count; i++) {
        int64_t start = member(&x, i).start;
        least = smaller(least, start);
        greatest = larger(greatest, start);
        is_even = is_even && start == x.first.start + i * x.stride;
    }
    x.list = is_even ? NULL : x.list;
    x.hull = (range){least, x.first.cols ? greatest - least + footprint_span(x.first) : 0};
    return x;
}

/* With one stride, only the distance between two products matters. */
static bool meet_in_step(const placement *results, const placement *others, int64_t count, bool skips_own)
{
    int64_t reach = llabs(results->first.start - others->first.start) +
                    larger(footprint_span(results->first), footprint_span(others->first));
    for (int64_t distance = skips_own; distance < count && distance * llabs(results->stride) < reach;
         distance++)
        if (footprints_meet(results->first, member(others, distance)) ||
            footprints_meet(member(results, distance), others->first))
            return true;
    return false;
}

static int by_address(const void *a, const void *b)
{
    int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

static int64_t first_above(const int64_t *sorted, int64_t count, int64_t bound)
{
    int64_t low = 0;
    for (int64_t high = count; low < high;)
        if (sorted[(low + high) / 2] > bound)
            high = (low + high) / 2;
        else
            low = (low + high) / 2 + 1;
    return low;
}

static bool meet_anywhere(const placement *results, const placement *others, int64_t count, fault *fault)
{
    int64_t *starts = allocate(count, sizeof *starts, fault);
    if (!starts)
        return false;
    for (int64_t i = 0; i < count; i++)
        starts[i] = member(results, i).start;
    qsort(starts, (size_t)count, sizeof *starts, by_address);
    bool have_met = false;
    for (int64_t j = 0; j < count && !have_met; j++) {
        byte_footprint other = member(others, j), result = results->first;
        other.start = results == others ? starts[j] : other.start;
        int64_t i =
            results == others ? j + 1 : first_above(starts, count, other.start - footprint_span(result));
        for (; i < count && starts[i] < other.start + footprint_span(other) && !have_met; i++) {
            result.start = starts[i];
            have_met = footprints_meet(result, other);
        }
    }
    free(starts);
    return have_met;
}

void require_apart(call *c, const array_series *all, int operands, int64_t count, bool may_share)
{
    placement places[MAX_OPERANDS] = {0};
    for (int i = 0; i < operands && call_is_sound(c); i++)
        if (call_require(c, (double)count * (double)llabs(all[i].stride) <= LARGEST_AREA,
                         "the arrays of %s span over 2^56 bytes", all[i].name))
            places[i] = placement_of(&all[i], count);
    for (int i = 0; i < operands && call_is_sound(c); i++)
        for (int j = 0; all[i].is_written && j < operands; j++) {
            const placement *x = &places[i], *y = &places[j];
            bool have_met = x->hull.length && y->hull.length && ranges_overlap(x->hull, y->hull) &&
                            (x->list || y->list || x->stride != y->stride
                                 ? meet_anywhere(x, y, count, &c->fault)
                                 : meet_in_step(x, y, count, i == j || may_share));
            if (have_met && i == j)
                fail(&c->fault, STATUS_INVALID, "the batch's results in %s overlap each other in memory",
                     all[i].name);
            else if (have_met)
                fail(&c->fault, STATUS_INVALID, "%s and %s overlap in memory", all[j].name, all[i].name);
        }
}

void require_series_within(call *c, const array_series *s, int64_t count)
{
    byte_footprint x = footprint_of_part(&s->first);
    range bytes = {x.start - (intptr_t)s->first.data, footprint_span(x)};
    for (int end = 0; end < 2 && x.cols && call_is_sound(c); end++) {
        int64_t i = end * (count - 1);
        whereabouts where = find_whereabouts(s->list ? s->list[i] : s->first.data, true);
        call_require_within(c, s->name, &where,
                            (range){bytes.start + (s->list ? 0 : i * s->stride), bytes.length});
    }
}
