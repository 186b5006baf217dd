/* What the formulas for grids and those for serial calls have in common. */
#ifndef SCALIFT_RATES_H
#define SCALIFT_RATES_H

#include "policy/workload.h"

/* The formulas are rough, and a call must not become slower than it was. */
#define LEAST_GAIN 1.15

static inline bool is_single(element_type type)
{
    return real_type(type) == TYPE_S;
}

/* Of one core's gemm. */
static inline double core_flops(element_type type, int vector_width)
{
    return (is_single(type) ? 14e9 : 7e9) * vector_width;
}

static inline double bytes_of(element_type type, workload work)
{
    return work.elements_moved * (double)element_size(type);
}

#endif
