#ifndef SCALIFT_ARITHMETIC_H
#define SCALIFT_ARITHMETIC_H

#include <stdint.h>

#define KIB (INT64_C(1) << 10)
#define MIB (INT64_C(1) << 20)
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

static inline int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t clamped(int64_t value, int64_t low, int64_t high)
{
    return larger(low, smaller(value, high));
}

static inline int64_t divided_up(int64_t value, int64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

static inline int64_t rounded_up(int64_t value, int64_t unit)
{
    return divided_up(value, unit) * unit;
}

static inline int64_t rounded_down(int64_t value, int64_t unit)
{
    return value / unit * unit;
}

#endif
