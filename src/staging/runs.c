#include "staging/runs.h"

#include "support/arithmetic.h"
#include "support/memory.h"

#include <stdlib.h>

/* Visits this rank's runs in order. Counts them by place, or stores them if the table has room. */
static void sort_runs(run_table *table, const dimension *own, const dimension *other, int64_t longest)
{
    int place = axis_place(own->layout, own->coordinate);
    range local = local_range(own, own->coordinate);
    for (int64_t at = local.start, length; at < range_end(local); at += length) {
        int64_t index = axis_global_index(own->layout, at, place);
        int64_t counterpart = index - own->window.start + other->window.start;
        length = smaller(
            smaller(axis_left_in_block(own->layout, index), axis_left_in_block(other->layout, counterpart)),
            smaller(longest, range_end(local) - at));
        int64_t slot = table->first[axis_place_of_index(other->layout, counterpart) + 1]++;
        if (table->runs)
            table->runs[slot] = (range){at, length};
    }
}

void run_table_build(run_table *table, const dimension *own, const dimension *other, int64_t longest,
                     fault *fault)
{
    int places = other->layout.procs;
    *table = (run_table){.first = allocate(places + 1, sizeof(int64_t), fault), .other = other->layout};
    if (!table->first || own->coordinate < 0)
        return;
    sort_runs(table, own, other, longest);
    /* first[place + 1] becomes the place's start, and the second pass advances it to the place's end. */
    int64_t total = 0;
    for (int place = 0; place < places; place++) {
        int64_t count = table->first[place + 1];
        table->first[place + 1] = total;
        total += count;
    }
    table->runs = allocate(total, sizeof(range), fault);
    if (table->runs)
        sort_runs(table, own, other, longest);
}

void run_table_free(run_table *table)
{
    free(table->runs);
    free(table->first);
}

run_list runs_shared_with(const run_table *table, int coordinate)
{
    if (coordinate < 0 || !table->runs)
        return (run_list){0};
    int place = axis_place(table->other, coordinate);
    run_list list = {table->runs + table->first[place], table->first[place + 1] - table->first[place], 0};
    for (int64_t i = 0; i < list.count; i++)
        list.total += list.runs[i].length;
    return list;
}

run_list take_runs(run_list *list, int64_t limit)
{
    run_list taken = {list->runs, 0, 0};
    while (taken.count < list->count &&
           (!taken.count || taken.total + list->runs[taken.count].length <= limit))
        taken.total += list->runs[taken.count++].length;
    *list = (run_list){list->runs + taken.count, list->count - taken.count, list->total - taken.total};
    return taken;
}
