/* FP4 and FP8 specimens with a scale for each run, and what quantizing should leave in them. */
#ifndef SCALIFT_TESTING_MIXED_PACKED_H
#define SCALIFT_TESTING_MIXED_PACKED_H

#include "../support/specimen.h"

typedef struct {
    element_type type;
    int m, n, run;             /* in values */
    specimen elements, scales; /* for FP4 the first is of INT8 */
    scalift_operand operand;
    scalift_scale scale;
} packed_specimen;

static inline int run_length(scalift_scale_mode mode)
{
    return mode == SCALIFT_SCALE_VEC16 ? 16 : mode == SCALIFT_SCALE_VEC32 ? 32 : 128;
}

/* With poison. One of FP4 gets twice as many rows or columns as are asked for. */
packed_specimen packed_draw(const habitat *h, int m, int n, bool is_replicated);

/* Expects these m x n values to be quantized, and replaces each with what it should read back as. */
void packed_expect(packed_specimen *p, double complex *values);

/* Frees the specimen. */
void packed_check(const habitat *h, packed_specimen *p, const char *name);

#endif
