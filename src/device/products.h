/* What a mixed-precision product, or a batch of products, needs besides its three views. */
#ifndef SCALIFT_PRODUCTS_H
#define SCALIFT_PRODUCTS_H

#include "device/map_call.h"

typedef struct {
    char *data;
    int64_t bytes;
} buffer;

typedef enum {
    COMPUTE_AUTO,
    COMPUTE_16F,
    COMPUTE_16F_PEDANTIC,
    COMPUTE_32F,
    COMPUTE_32F_PEDANTIC,
    COMPUTE_32F_FAST_16F,
    COMPUTE_32F_FAST_16BF,
    COMPUTE_32F_FAST_TF32,
    COMPUTE_64F,
    COMPUTE_64F_PEDANTIC,
    COMPUTE_32I,
    COMPUTE_32I_PEDANTIC,
    COMPUTE_COUNT
} compute_type;

static inline const char *compute_name(compute_type compute)
{
    static const char *const names[COMPUTE_COUNT] = {
        "AUTO",          "16F",           "16F_PEDANTIC", "32F",          "32F_PEDANTIC", "32F_FAST_16F",
        "32F_FAST_16BF", "32F_FAST_TF32", "64F",          "64F_PEDANTIC", "32I",          "32I_PEDANTIC"};
    return names[compute];
}

typedef struct {
    compute_type compute;
    element_type a, b, d;
} algorithm_types;

/* In which sums over k are kept. */
static inline element_type sum_type(compute_type compute, element_type factor)
{
    return compute >= COMPUTE_32I ? TYPE_I : compute <= COMPUTE_16F_PEDANTIC ? TYPE_HALF : widened(factor);
}

/* In which cuBLASLt takes alpha and beta. */
static inline element_type scalar_type(compute_type compute, element_type factor, element_type result)
{
    return result == TYPE_I8 ? TYPE_S : sum_type(compute, factor);
}

enum { WORKSPACE_ALIGNMENT = 256 };

/* One of cuBLASLt's algorithms. */
typedef struct {
    uint64_t opaque[8];
    int64_t workspace_bytes;
    float waves;
    int32_t id, tile, stages, splits, reduction, swizzle, option, inner_shape, cluster_shape;
} matmul_choice;

/* What a program asks of cuBLASLt. The masks have cuBLASLt's bits. */
typedef struct {
    int accumulates_fast;
    int multiprocessors; /* 0 for all */
    int reductions;
    uint64_t implementations;
    float most_waves; /* 0 for any number */
    int id;
} matmul_wishes;

enum { REDUCTION_IN_COMPUTE_TYPE = 2, ALL_REDUCTIONS = 7, ANY_ID = -1 };

/* Where an algorithm splits k, it must not round the parts to the result's type. */
#define USUAL_WISHES                                                                         \
    {                                                                                        \
        .reductions = REDUCTION_IN_COMPUTE_TYPE, .implementations = UINT64_MAX, .id = ANY_ID \
    }

/* c = activation(alpha a b + beta addend + bias) */
typedef struct {
    compute_type compute;
    view addend;        /* stored as c is; empty for c itself */
    view bias;          /* a column of c's type, or empty */
    formula activation; /* MAP_SUM for none */
    /* Empty, or for each row of a, and each column of b, a scale for each run of k. For runs of SCALE_BLOCK
     * they are floats, column-major with no gaps; for 16 they are E4M3 and for 32 E8M0, as in tiled_offset.
     */
    view a_scales, b_scales;
    int scale_run;
    /* Two floats or none, for an FP8 c: it is scaled last, and its largest magnitude before that is stored.
     */
    view d_scale, largest;
    bool is_pinned;
    matmul_choice choice;
    const matmul_wishes *wishes; /* NULL for the usual ones */
} matmul_options;

static inline const matmul_wishes *wishes_of(const matmul_options *options)
{
    static const matmul_wishes usual = USUAL_WISHES;
    return options->wishes ? options->wishes : &usual;
}

/* The views are of the first matrices. Where the matrices are listed, their data are the lists instead. */
typedef struct {
    int64_t count;
    bool are_listed;
    int64_t a_stride, b_stride, c_stride;
    int64_t addend_stride, bias_stride; /* of TASK_MATMUL */
    compute_type compute;               /* of TASK_BATCH, unless it is the usual one */
} batch_options;

static const batch_options ONE_PRODUCT = {.count = 1};

#endif
