/* Between a plain matrix and an FP4 or FP8 one that has a scale for each run of values. */
#ifndef SCALIFT_QUANTIZE_H
#define SCALIFT_QUANTIZE_H

#include "pipeline/pipeline.h"
#include "support/arithmetic.h"

/* Runs go down the columns of these views, so `scales` has a row for each run. All three are on the host, or
 * all on the device. */
typedef struct {
    bool is_reversed; /* plain = alpha packed scales. Otherwise packed and scales are made from alpha plain */
    scalar alpha;
    int run;
    view plain, packed, scales;
} quantization;

void engine_quantization(pipeline *p, const quantization *x);

/* The runs that hold a range, which starts where one does. */
static inline range coarsened(range fine, int64_t run)
{
    return (range){fine.start / run, divided_up(larger(fine.length, 0), run)};
}

static inline task pack_task(scalar alpha, view plain, int run, view packed, view scales)
{
    return (task){TASK_PACK, alpha, .a = plain, .c = packed, .d = scales, .rows_per_scale = run};
}

/* A formula whose b has a row for each `run` rows of c. */
static inline task coarse_map(formula how, scalar alpha, view a, view b, int run, view c)
{
    task work = map_task(how, alpha, a, ZERO, b, c);
    work.rows_per_scale = run;
    return work;
}

#endif
