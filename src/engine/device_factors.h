/* Level 3 with an alpha or beta that only the device may read, because earlier work on the stream may still
 * be computing it. The operands are all on that device, or each rank has its parts and its own copy of the
 * factors on a device of its own.
 *
 * cuBLAS could read such factors, but does not promise to skip an operand whose factor is zero. So it
 * computes with factors of 1 and 0, and TASK_TRANSFORM applies the true ones to the result. */
#ifndef SCALIFT_DEVICE_FACTORS_H
#define SCALIFT_DEVICE_FACTORS_H

#include "engine/gemm.h"

/* Each is one element, or is empty. An element takes the place of the factor that the problem names, unless
 * that is zero. */
typedef struct {
    view alpha, beta;
} device_factors;

static inline bool has_device_factors(const device_factors *f)
{
    return f->alpha.data || f->beta.data;
}

/* As engine_gemm, engine_geadd and engine_triangular. */
void multiply_with_factors(pipeline *p, product x, const device_factors *f);
void add_with_factors(pipeline *p, scalar alpha, view from, scalar beta, view to, const device_factors *f);
void apply_triangle_with_factors(pipeline *p, task_kind kind, view a, view b, const device_factors *f);

#endif
