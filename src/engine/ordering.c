#include "engine/ordering.h"

#include <string.h>

void sort_values(element_type type, char *values, int *order, int64_t count)
{
    int64_t size = element_size(type);
    for (int64_t i = 0; i < count; i++) {
        scalar value = scalar_load(type, values + i * size);
        int64_t place = i;
        for (; place && scalar_load(type, values + (place - 1) * size).re > value.re; place--)
            order[place] = order[place - 1];
        memmove(values + (place + 1) * size, values + place * size, (size_t)((i - place) * size));
        scalar_store(type, value, values + place * size);
        order[place] = (int)i;
    }
}

range ordered_run(const int *order, int64_t count, int64_t start)
{
    range run = {start, start < count};
    while (range_end(run) < count && order[range_end(run)] == order[start] + run.length)
        run.length++;
    return run;
}
