#include "runtime/schedule.h"

#include "support/arithmetic.h"

#include <assert.h>

void footprint_add(footprint *f, region r)
{
    assert(f->count < COUNT_OF(f->regions));
    if (r.rows.length && r.cols.length)
        f->regions[f->count++] = r;
}

footprint footprint_of_task(const task *work)
{
    footprint f = {0};
    task_operand operands[MAX_TASK_OPERANDS];
    for (int i = 0, count = task_operands(work, operands); i < count; i++)
        footprint_add(&f, region_of(operands[i].view, operands[i].access != IS_READ));
    return f;
}

static bool conflict(const footprint *a, const footprint *b)
{
    for (const region *x = a->regions; x < a->regions + a->count; x++)
        for (const region *y = b->regions; y < b->regions + b->count; y++)
            if ((x->is_written || y->is_written) && regions_overlap(x, y))
                return true;
    return false;
}

int64_t schedule_record(schedule *s, lane_id lane, const footprint *touches)
{
    scheduled *entry = &s->entries[lane][s->recorded[lane] % WINDOW];
    entry->touches = *touches;
    for (lane_id other = 0; other < LANE_COUNT; other++) {
        int64_t count = other == lane ? 0 : s->recorded[other];
        while (count > s->done[other] && !conflict(&s->entries[other][(count - 1) % WINDOW].touches, touches))
            count--;
        entry->after[other] = count;
    }
    return s->recorded[lane]++;
}

bool schedule_allows(const schedule *s, lane_id lane, int64_t number)
{
    for (lane_id other = 0; other < LANE_COUNT; other++)
        if (s->done[other] < s->entries[lane][number % WINDOW].after[other])
            return false;
    return true;
}
