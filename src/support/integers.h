/* A program's integers, which have 32 bits or, where `is_wide`, 64. */
#ifndef SCALIFT_INTEGERS_H
#define SCALIFT_INTEGERS_H

#include "support/arithmetic.h"

#include <limits.h>
#include <stdbool.h>

static inline int64_t get_integer(bool is_wide, const void *list, int64_t index)
{
    return is_wide ? ((const int64_t *)list)[index] : ((const int *)list)[index];
}

static inline void set_integer(bool is_wide, void *list, int64_t index, int64_t value)
{
    if (is_wide)
        ((int64_t *)list)[index] = value;
    else
        ((int *)list)[index] = (int)value;
}

/* For a context or a process's coordinate. One that does not fit stays invalid. */
static inline int narrowed(int64_t value)
{
    return (int)clamped(value, INT_MIN, INT_MAX);
}

#endif
