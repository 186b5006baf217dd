/* cuBLASLt. */
#include "device/cuda/cuda_device.h"

#include "support/arithmetic.h"

#include <cublasLt.h>

/* No kernel asks for more. */
enum { WIDEST_ALIGNMENT = 16 };

#define LT(call, ...) cublas_ok(cublasLt##call(__VA_ARGS__), "cublasLt" #call, fault)

typedef struct {
    blas_call blas;
    blas_operand addend;
    cublasLtMatmulDescOpaque_t product;
    cublasLtMatrixLayoutOpaque_t a, b, c, d;
} problem;

#define LAYOUTS(x) &(x).a, &(x).b, &(x).c, &(x).d

/* A cuBLAS handle holds one for cuBLASLt, and may stand for it. */
static cublasLtHandle_t handle_of(const device *device)
{
    return (cublasLtHandle_t)device->blas;
}

static bool lay_out(cublasLtMatrixLayout_t layout, blas_operand x, int rows, int cols, fault *fault)
{
    return LT(MatrixLayoutInit, layout, cuda_type(x.type), (uint64_t)(x.op == 'N' ? rows : cols),
              (uint64_t)(x.op == 'N' ? cols : rows), x.ld);
}

#define SET(name, type, value) \
    LT(MatmulDescSetAttribute, &x->product, CUBLASLT_MATMUL_DESC_##name, &(type){value}, sizeof(type))

static bool describe_scales(problem *x, const matmul_options *options, fault *fault)
{
#if CUBLAS_VERSION < 120900
    (void)x;
    return !options->a_scales ||
           fail(fault, STATUS_UNSUPPORTED, "scales for runs or blocks need cuBLAS 12.9");
#else
    return !options->a_scales || (SET(A_SCALE_MODE, int32_t, CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F) &&
                                  SET(B_SCALE_MODE, int32_t, CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F) &&
                                  SET(A_SCALE_POINTER, const void *, options->a_scales) &&
                                  SET(B_SCALE_POINTER, const void *, options->b_scales));
#endif
}

static bool describe(problem *x, const task *work, fault *fault)
{
    static const cublasComputeType_t computes[COMPUTE_COUNT] = {[COMPUTE_16F] = CUBLAS_COMPUTE_16F,
                                                                CUBLAS_COMPUTE_16F_PEDANTIC,
                                                                CUBLAS_COMPUTE_32F,
                                                                CUBLAS_COMPUTE_32F_PEDANTIC,
                                                                CUBLAS_COMPUTE_32F_FAST_16F,
                                                                CUBLAS_COMPUTE_32F_FAST_16BF,
                                                                CUBLAS_COMPUTE_32F_FAST_TF32,
                                                                CUBLAS_COMPUTE_64F,
                                                                CUBLAS_COMPUTE_64F_PEDANTIC,
                                                                CUBLAS_COMPUTE_32I,
                                                                CUBLAS_COMPUTE_32I_PEDANTIC};
    const matmul_options *options = work->matmul;
    blas_call *call = &x->blas;
    *call = task_as_blas(work);
    x->addend = call->c;
    if (options->addend)
        x->addend = (blas_operand){view_corner(options->addend), (int)options->addend->ld, 'N',
                                   options->addend->type};
    else if (is_fp8(call->c.type)) /* beta is 0, but C must have a type that cuBLASLt takes */
        x->addend = (blas_operand){NULL, call->c.ld, 'N', TYPE_BFLOAT};
    uint32_t epilogue = (options->bias ? CUBLASLT_EPILOGUE_BIAS : 0) |
                        (options->activation == MAP_RELU   ? CUBLASLT_EPILOGUE_RELU
                         : options->activation == MAP_GELU ? CUBLASLT_EPILOGUE_GELU
                                                           : 0);
    return LT(MatmulDescInit, &x->product, computes[options->compute], cuda_type(call->factor_type)) &&
           SET(TRANSA, int32_t, cuda_operation(call->a)) && SET(TRANSB, int32_t, cuda_operation(call->b)) &&
           SET(EPILOGUE, uint32_t, epilogue ? epilogue : CUBLASLT_EPILOGUE_DEFAULT) &&
           SET(POINTER_MODE, int32_t,
               must_hide_factors(work) ? CUBLASLT_POINTER_MODE_DEVICE : CUBLASLT_POINTER_MODE_HOST) &&
           SET(AMAX_D_POINTER, void *, options->largest) &&
           SET(D_SCALE_POINTER, const void *, options->d_scale) &&
           SET(BIAS_POINTER, const void *, options->bias) && describe_scales(x, options, fault) &&
           lay_out(&x->a, call->a, call->m, call->k, fault) &&
           lay_out(&x->b, call->b, call->k, call->n, fault) &&
           lay_out(&x->c, x->addend, call->m, call->n, fault) &&
           lay_out(&x->d, call->c, call->m, call->n, fault);
}

static uint32_t alignment_of(blas_operand x)
{
    uintptr_t bits = (uintptr_t)x.data | (uintptr_t)(x.ld * element_size(x.type)) | WIDEST_ALIGNMENT;
    return (uint32_t)(bits & -bits);
}

#define PREFER(name, type, value) \
    LT(MatmulPreferenceSetAttribute, wish, CUBLASLT_MATMUL_PREF_##name, &(type){value}, sizeof(type))

/* Where an algorithm splits k, it must not round the parts to the result's type. */
static bool state_wishes(cublasLtMatmulPreference_t wish, const problem *x, int64_t workspace_bytes,
                         fault *fault)
{
    return LT(MatmulPreferenceInit, wish) &&
           PREFER(MAX_WORKSPACE_BYTES, uint64_t, (uint64_t)workspace_bytes) &&
           PREFER(REDUCTION_SCHEME_MASK, uint32_t, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE) &&
           PREFER(MIN_ALIGNMENT_A_BYTES, uint32_t, alignment_of(x->blas.a)) &&
           PREFER(MIN_ALIGNMENT_B_BYTES, uint32_t, alignment_of(x->blas.b)) &&
           PREFER(MIN_ALIGNMENT_C_BYTES, uint32_t, alignment_of(x->addend)) &&
           PREFER(MIN_ALIGNMENT_D_BYTES, uint32_t, alignment_of(x->blas.c));
}

static bool means_none(cublasStatus_t result)
{
    return result == CUBLAS_STATUS_NOT_SUPPORTED || result == CUBLAS_STATUS_INVALID_VALUE ||
           result == CUBLAS_STATUS_ARCH_MISMATCH;
}

_Static_assert(sizeof(cublasLtMatmulAlgo_t) == sizeof((matmul_choice){0}.opaque),
               "an algorithm is copied as bytes");

static cublasLtMatmulAlgo_t algorithm_of(const task *work)
{
    cublasLtMatmulAlgo_t algorithm;
    memcpy(&algorithm, work->matmul->choice.opaque, sizeof algorithm);
    return algorithm;
}

#define READ_CONFIG(name, field)                                                                          \
    LT(MatmulAlgoConfigGetAttribute, &result->algo, CUBLASLT_ALGO_CONFIG_##name, &(field), sizeof(field), \
       &(size_t){0})

static matmul_choice choice_of(const cublasLtMatmulHeuristicResult_t *result, fault *fault)
{
    matmul_choice x = {.workspace_bytes = (int64_t)result->workspaceSize, .waves = result->wavesCount};
    uint16_t inner = 0, cluster = 0;
    memcpy(x.opaque, &result->algo, sizeof x.opaque);
    (void)(READ_CONFIG(ID, x.id) && READ_CONFIG(TILE_ID, x.tile) && READ_CONFIG(STAGES_ID, x.stages) &&
           READ_CONFIG(SPLITK_NUM, x.splits) && READ_CONFIG(REDUCTION_SCHEME, x.reduction) &&
           READ_CONFIG(CTA_SWIZZLING, x.swizzle) && READ_CONFIG(CUSTOM_OPTION, x.option) &&
           READ_CONFIG(INNER_SHAPE_ID, inner) && READ_CONFIG(CLUSTER_SHAPE_ID, cluster));
    x.inner_shape = inner, x.cluster_shape = cluster;
    return x;
}

/* cuBLASLt's own check does not see the addresses. */
static bool is_aligned_for(const cublasLtMatmulAlgo_t *algorithm, const problem *x, fault *fault)
{
    const cublasLtMatmulAlgoCapAttributes_t names[] = {
        CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_A_BYTES, CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_B_BYTES,
        CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_C_BYTES, CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_D_BYTES};
    const blas_operand operands[] = {x->blas.a, x->blas.b, x->addend, x->blas.c};
    uint32_t needed = 0;
    for (int i = 0; i < COUNT_OF(names); i++)
        if (!LT(MatmulAlgoCapGetAttribute, algorithm, names[i], &needed, sizeof needed, &(size_t){0}) ||
            alignment_of(operands[i]) < smaller(needed, WIDEST_ALIGNMENT))
            return false;
    return true;
}

int cuda_list_algorithms(device *device, const task *work, matmul_choice *found, int capacity, fault *fault)
{
    problem x;
    cublasLtMatmulPreferenceOpaque_t wish;
    int64_t room = work->matmul->workspace.bytes;
    if (!describe(&x, work, fault) || !state_wishes(&wish, &x, room, fault))
        return 0;
    cublasLtMatmulHeuristicResult_t results[MAX_ALGORITHMS];
    cublasLtMatmulAlgo_t pinned = algorithm_of(work);
    int count = 1;
    cublasStatus_t outcome =
        work->matmul->is_pinned
            ? cublasLtMatmulAlgoCheck(handle_of(device), &x.product, LAYOUTS(x), &pinned, results)
            : cublasLtMatmulAlgoGetHeuristic(handle_of(device), &x.product, LAYOUTS(x), &wish, capacity,
                                             results, &count);
    if (means_none(outcome) || !cublas_ok(outcome, "cuBLASLt's heuristic", fault))
        return 0;
    if (work->matmul->is_pinned) {
        results->algo = pinned;
        count = (int64_t)results->workspaceSize <= room && is_aligned_for(&pinned, &x, fault);
    }
    for (int i = 0; i < count; i++)
        found[i] = choice_of(&results[i], fault);
    return count;
}

int64_t cuda_cache_capacity(int64_t wanted, fault *fault)
{
    size_t capacity = 0;
    if (wanted < 0 || LT(HeuristicsCacheSetCapacity, (size_t)wanted))
        LT(HeuristicsCacheGetCapacity, &capacity);
    return (int64_t)capacity;
}

bool cuda_matmul(device *device, const task *work, fault *fault)
{
    problem x;
    cublasLtMatmulAlgo_t algorithm = algorithm_of(work);
    if (!describe(&x, work, fault))
        return false;
    factor_addresses factors = cuda_place_factors(device, work, &x.blas, fault);
    return !failed(fault) &&
           LT(Matmul, handle_of(device), &x.product, factors.alpha, x.blas.a.data, &x.a, x.blas.b.data, &x.b,
              factors.beta, x.addend.data, &x.c, x.blas.c.data, &x.d, &algorithm,
              work->matmul->workspace.data, (size_t)work->matmul->workspace.bytes, compute_stream(device));
}
