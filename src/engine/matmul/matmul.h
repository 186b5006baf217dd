/* The mixed-precision product with scales and an epilogue. */
#ifndef SCALIFT_MATMUL_H
#define SCALIFT_MATMUL_H

#include "engine/matmul/quantize.h"

enum {
    EPILOGUE_RELU = 1,
    EPILOGUE_GELU = 2,
    EPILOGUE_DRELU = 4,
    EPILOGUE_DGELU = 8,
    EPILOGUE_AUX = 16,
    EPILOGUE_BIAS = 32,
    EPILOGUE_BGRAD = 64,
    EPILOGUE_BGRADA = 128,
    EPILOGUE_BGRADB = 256,
    EPILOGUE_ALLREDUCE = 512,
    EPILOGUE_BIT_MASK = 1024,
    ACTIVATIONS = EPILOGUE_RELU | EPILOGUE_GELU,
    DERIVATIVES = EPILOGUE_DRELU | EPILOGUE_DGELU,
    BIAS_GRADIENTS = EPILOGUE_BGRAD | EPILOGUE_BGRADA | EPILOGUE_BGRADB
};

typedef enum { SPLIT_AUTO, SPLIT_RESULT, SPLIT_DEPTH, SPLIT_WITHOUT_OVERLAP, SPLIT_COUNT } matmul_split;

typedef enum { PER_TENSOR, PER_ROW, PER_COLUMN, PER_RUN, PER_BLOCK, PER_16, PER_32, SCALE_MODES } scale_mode;

/* Scales per tensor are part of alpha, beta and d_factor, and have no values here. Those per row are a
 * column, and those per column a row. Those for runs and blocks have a column for each run of k, also
 * for b. */
typedef struct {
    scale_mode mode;
    view values;
} scales;

enum { OF_A, OF_B, OF_C, OF_D, SCALED_OPERANDS };

/* d = d_factor epilogue(alpha a b + beta c). Views that are not used are empty; d is not. */
typedef struct {
    compute_type compute;
    matmul_split split;
    unsigned epilogue;
    scalar alpha, beta, d_factor, aux_factor;
    view a, b, c, d;
    view bias; /* a column; it receives a bias gradient */
    view aux;
    scales scales[SCALED_OPERANDS];
    scales d_out; /* written, unless the mode is PER_TENSOR. They have a row for each run */
    bool wants_largest, wants_aux_largest;
    view largest_on_device; /* where a lone rank may store it, or empty */
    batch_options batch;    /* of which this is the first product; c_stride is d's */
    void *const
        *lists[SCALED_OPERANDS]; /* if the batch is listed: each operand's arrays, or NULL for a stride */
    bool converts_factors;       /* since cuBLASLt lacks their scales */
    int64_t workspace_limit;
    bool is_pinned;
    matmul_choice pinned;
    const matmul_wishes *wishes; /* or NULL */
    const char *name;            /* of the combination, for messages */
} matmul;

static inline bool has_block_scales(const matmul *x)
{
    return x->scales[OF_A].mode >= PER_RUN || x->scales[OF_B].mode >= PER_RUN;
}

static inline bool has_micro_scales(const matmul *x)
{
    return x->scales[OF_A].mode >= PER_16 || x->scales[OF_B].mode >= PER_16;
}

static inline bool is_for_runs(scale_mode mode)
{
    return mode == PER_RUN || mode == PER_16 || mode == PER_32;
}

static inline bool is_quantized(const matmul *x)
{
    return x->d_out.mode != PER_TENSOR;
}

/* The runs of a quantized d lie as its elements do. This turns a view like d so that they go down its
 * columns. */
static inline view along_runs(const matmul *x, view v)
{
    return x->d.transposed ? view_transposed(v) : v;
}

/* These count values, of which an element of FP4 has two. */
static inline int64_t value_rows(view v)
{
    return view_rows(v) * (v.transposed ? 1 : values_per_element(v.type));
}

static inline int64_t value_cols(view v)
{
    return value_rows(view_transposed(v));
}

static inline int scale_run(scale_mode mode)
{
    return mode == PER_16 ? 16 : mode == PER_32 ? 32 : SCALE_BLOCK;
}

static inline formula activation_of(const matmul *x)
{
    return x->epilogue & EPILOGUE_RELU ? MAP_RELU : x->epilogue & EPILOGUE_GELU ? MAP_GELU : MAP_SUM;
}

/* Sums in FP16 or integers leave alpha, and the epilogue, to a wider type. So do floats, where the scales
 * have taken alpha beyond their range. */
bool is_alpha_in_sums(const matmul *x);

typedef struct {
    double largest, aux_largest; /* before their scales, if they are wanted */
    bool has_stored_largest;     /* the first, on the device and not above */
    matmul_choice *algorithms;   /* if set, these are listed on every rank, and nothing is computed */
    int capacity, count;
    int64_t products; /* of the batch, if more than the first have been made */
} matmul_answers;

void engine_matmul(pipeline *p, const matmul *x, matmul_answers *answers);

/* Computes nothing. Gives each leader the algorithms for the one product that its device would repeat. */
int engine_matmul_algorithms(pipeline *p, const matmul *x, matmul_choice *found, int capacity);

#endif
