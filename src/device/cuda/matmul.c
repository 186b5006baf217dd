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

#define SET_LAYOUT(name, type, value) \
    LT(MatrixLayoutSetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_##name, &(type){value}, sizeof(type))

#define TAKES_LISTS (CUBLAS_VERSION >= 130000)

static bool lay_out_batch(cublasLtMatrixLayout_t layout, const batch_options *all, int64_t stride,
                          fault *fault)
{
    if (!SET_LAYOUT(BATCH_COUNT, int32_t, (int32_t)all->count))
        return false;
#if TAKES_LISTS
    if (all->are_listed)
        return SET_LAYOUT(BATCH_MODE, uint32_t, CUBLASLT_BATCH_MODE_POINTER_ARRAY);
#endif
    return SET_LAYOUT(STRIDED_BATCH_OFFSET, int64_t, stride);
}

static bool lay_out(cublasLtMatrixLayout_t layout, blas_operand x, int rows, int cols,
                    const batch_options *all, int64_t stride, fault *fault)
{
    int64_t values = values_per_element(x.type);
    return LT(MatrixLayoutInit, layout, cuda_type(x.type), (uint64_t)(values * (x.op == 'N' ? rows : cols)),
              (uint64_t)(x.op == 'N' ? cols : rows), values * x.ld) &&
           (all->count == 1 || lay_out_batch(layout, all, stride, fault));
}

#define SET(name, type, value) \
    LT(MatmulDescSetAttribute, &x->product, CUBLASLT_MATMUL_DESC_##name, &(type){value}, sizeof(type))

static bool describe_scales(problem *x, const matmul_options *options, fault *fault)
{
#if CUBLAS_VERSION < 120900
    (void)x;
    return !view_rows(options->a_scales) ||
           fail(fault, STATUS_UNSUPPORTED, "scales for runs or blocks need cuBLAS 12.9");
#else
    int32_t mode = options->scale_run == 16   ? CUBLASLT_MATMUL_MATRIX_SCALE_VEC16_UE4M3
                   : options->scale_run == 32 ? CUBLASLT_MATMUL_MATRIX_SCALE_VEC32_UE8M0
                                              : CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F;
    return !view_rows(options->a_scales) ||
           (SET(A_SCALE_MODE, int32_t, mode) && SET(B_SCALE_MODE, int32_t, mode) &&
            SET(A_SCALE_POINTER, const void *, operand_data(&options->a_scales)) &&
            SET(B_SCALE_POINTER, const void *, operand_data(&options->b_scales)));
#endif
}

/* cuBLASLt refuses it for other types, and with scales for runs. */
static bool accumulates_fast(const task *work)
{
    return wishes_of(work->matmul)->accumulates_fast && is_fp8(work->a.type) &&
           !view_rows(work->matmul->a_scales);
}

static bool describe(problem *x, const task *work, fault *fault)
{
    const matmul_options *options = work->matmul;
    const batch_options *all = work->batch ? work->batch : &ONE_PRODUCT;
    blas_call *call = &x->blas;
    *call = task_as_blas(work);
    x->addend = call->c;
    bool has_addend = view_rows(options->addend), has_bias = view_rows(options->bias);
    if (has_addend)
        x->addend =
            (blas_operand){view_corner(&options->addend), (int)options->addend.ld, 'N', options->addend.type};
    else if (is_fp8(call->c.type)) /* beta is 0, but C must have a type that cuBLASLt takes */
        x->addend = (blas_operand){NULL, call->c.ld, 'N', TYPE_BFLOAT};
    uint32_t epilogue =
        (has_bias ? CUBLASLT_EPILOGUE_BIAS : 0) | (options->activation == MAP_RELU   ? CUBLASLT_EPILOGUE_RELU
                                                   : options->activation == MAP_GELU ? CUBLASLT_EPILOGUE_GELU
                                                                                     : 0);
    return LT(MatmulDescInit, &x->product, cuda_compute(options->compute), cuda_type(call->factor_type)) &&
           SET(TRANSA, int32_t, cuda_operation(call->a)) && SET(TRANSB, int32_t, cuda_operation(call->b)) &&
           SET(EPILOGUE, uint32_t, epilogue ? epilogue : CUBLASLT_EPILOGUE_DEFAULT) &&
           SET(POINTER_MODE, int32_t,
               must_hide_factors(work) ? CUBLASLT_POINTER_MODE_DEVICE : CUBLASLT_POINTER_MODE_HOST) &&
           SET(AMAX_D_POINTER, void *, operand_data(&options->largest)) &&
           SET(D_SCALE_POINTER, const void *, operand_data(&options->d_scale)) &&
           SET(BIAS_POINTER, const void *, operand_data(&options->bias)) &&
           SET(FAST_ACCUM, int8_t, accumulates_fast(work)) &&
           SET(SM_COUNT_TARGET, int32_t, wishes_of(options)->multiprocessors) &&
           describe_scales(x, options, fault) &&
           (!has_bias || all->count == 1 || SET(BIAS_BATCH_STRIDE, int64_t, all->bias_stride)) &&
           lay_out(&x->a, call->a, call->m, call->k, all, work->c.transposed ? all->b_stride : all->a_stride,
                   fault) &&
           lay_out(&x->b, call->b, call->k, call->n, all, work->c.transposed ? all->a_stride : all->b_stride,
                   fault) &&
           lay_out(&x->c, x->addend, call->m, call->n, all, has_addend ? all->addend_stride : all->c_stride,
                   fault) &&
           lay_out(&x->d, call->c, call->m, call->n, all, all->c_stride, fault);
}

static uint32_t alignment_of(blas_operand x)
{
    uintptr_t bits = (uintptr_t)x.data | (uintptr_t)(x.ld * element_size(x.type)) | WIDEST_ALIGNMENT;
    return (uint32_t)(bits & -bits);
}

#define PREFER(name, type, value) \
    LT(MatmulPreferenceSetAttribute, wish, CUBLASLT_MATMUL_PREF_##name, &(type){value}, sizeof(type))

_Static_assert((int)CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE == REDUCTION_IN_COMPUTE_TYPE &&
                   (int)CUBLASLT_REDUCTION_SCHEME_MASK == ALL_REDUCTIONS,
               "the mask has cuBLASLt's bits");

static bool state_wishes(cublasLtMatmulPreference_t wish, const problem *x, const matmul_wishes *asked,
                         int64_t workspace_bytes, fault *fault)
{
    return LT(MatmulPreferenceInit, wish) &&
           PREFER(MAX_WORKSPACE_BYTES, uint64_t, (uint64_t)workspace_bytes) &&
           PREFER(REDUCTION_SCHEME_MASK, uint32_t, (uint32_t)asked->reductions) &&
           PREFER(IMPL_MASK, uint64_t, asked->implementations) &&
           PREFER(MAX_WAVES_COUNT, float, asked->most_waves) &&
           PREFER(SEARCH_MODE, uint32_t,
                  asked->id == ANY_ID ? CUBLASLT_SEARCH_BEST_FIT : CUBLASLT_SEARCH_LIMITED_BY_ALGO_ID) &&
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

static cublasLtMatmulAlgo_t algorithm_of(const matmul_choice *choice)
{
    cublasLtMatmulAlgo_t algorithm;
    memcpy(&algorithm, choice->opaque, sizeof algorithm);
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

/* A search within one id takes that id from the results that it is given. */
static cublasStatus_t search(device *device, problem *x, cublasLtMatmulPreference_t wish,
                             const matmul_options *options, int capacity,
                             cublasLtMatmulHeuristicResult_t *results, int *count)
{
    const blas_call *call = &x->blas;
    int id = wishes_of(options)->id;
    cublasStatus_t outcome = CUBLAS_STATUS_SUCCESS;
    for (int i = 0; id != ANY_ID && i < capacity && outcome == CUBLAS_STATUS_SUCCESS; i++)
        outcome = cublasLtMatmulAlgoInit(handle_of(device), cuda_compute(options->compute),
                                         cuda_type(call->factor_type), cuda_type(call->a.type),
                                         cuda_type(call->b.type), cuda_type(x->addend.type),
                                         cuda_type(call->c.type), id, &results[i].algo);
    return outcome != CUBLAS_STATUS_SUCCESS
               ? outcome
               : cublasLtMatmulAlgoGetHeuristic(handle_of(device), &x->product, LAYOUTS(*x), wish, capacity,
                                                results, count);
}

static int list(device *device, const task *work, matmul_choice *found, int capacity, fault *fault)
{
    problem x;
    cublasLtMatmulPreferenceOpaque_t wish;
    int64_t room = view_rows(work->scratch);
    if (work->batch && work->batch->are_listed && !TAKES_LISTS)
        return 0;
    if (!describe(&x, work, fault) || !state_wishes(&wish, &x, wishes_of(work->matmul), room, fault))
        return 0;
    cublasLtMatmulHeuristicResult_t results[MAX_ALGORITHMS] = {0};
    cublasLtMatmulAlgo_t pinned = algorithm_of(&work->matmul->choice);
    int count = 1;
    cublasStatus_t outcome =
        work->matmul->is_pinned
            ? cublasLtMatmulAlgoCheck(handle_of(device), &x.product, LAYOUTS(x), &pinned, results)
            : search(device, &x, &wish, work->matmul, capacity, results, &count);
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

#define TYPES(x)                                                                                    \
    cuda_compute((x).compute), cuda_type(scalar_type((x).compute, (x).a, (x).d)), cuda_type((x).a), \
        cuda_type((x).b), cuda_type(is_fp8((x).d) ? TYPE_BFLOAT : (x).d), cuda_type((x).d)

static bool list_ids(device *device, algorithm_types types, int capacity, int *ids, int *count, fault *fault)
{
    return LT(MatmulAlgoGetIds, handle_of(device), TYPES(types), capacity, ids, count);
}

static bool make(device *device, algorithm_types types, int id, matmul_choice *made, fault *fault)
{
    cublasLtMatmulHeuristicResult_t result = {0};
    cublasStatus_t outcome = cublasLtMatmulAlgoInit(handle_of(device), TYPES(types), id, &result.algo);
    if (means_none(outcome))
        return fail(fault, STATUS_UNSUPPORTED, "id is %d, and there is no such algorithm for these types",
                    id);
    if (cublas_ok(outcome, "cublasLtMatmulAlgoInit", fault))
        *made = choice_of(&result, fault);
    return !failed(fault);
}

#define WRITE_CONFIG(name, type, field)                                                                     \
    (cublasLtMatmulAlgoConfigSetAttribute(&algorithm, CUBLASLT_ALGO_CONFIG_##name, &(type){(type)x->field}, \
                                          sizeof(type)) == CUBLAS_STATUS_SUCCESS ||                         \
     fail(fault, STATUS_INVALID, "candidate's " #field " is %d, which cuBLASLt refuses", x->field))

static bool configure(matmul_choice *x, fault *fault)
{
    cublasLtMatmulAlgo_t algorithm = algorithm_of(x);
    bool is_taken =
        WRITE_CONFIG(TILE_ID, uint32_t, tile) && WRITE_CONFIG(STAGES_ID, uint32_t, stages) &&
        WRITE_CONFIG(SPLITK_NUM, int32_t, splits) && WRITE_CONFIG(REDUCTION_SCHEME, uint32_t, reduction) &&
        WRITE_CONFIG(CTA_SWIZZLING, uint32_t, swizzle) && WRITE_CONFIG(CUSTOM_OPTION, uint32_t, option) &&
        WRITE_CONFIG(INNER_SHAPE_ID, uint16_t, inner_shape) &&
        WRITE_CONFIG(CLUSTER_SHAPE_ID, uint16_t, cluster_shape);
    if (is_taken)
        memcpy(x->opaque, &algorithm, sizeof algorithm);
    return is_taken;
}

static bool capability(const matmul_choice *x, int attribute, void *values, size_t bytes, size_t *written,
                       fault *fault)
{
    cublasLtMatmulAlgo_t algorithm = algorithm_of(x);
    return cublasLtMatmulAlgoCapGetAttribute(&algorithm, (cublasLtMatmulAlgoCapAttributes_t)attribute, values,
                                             bytes, written) == CUBLAS_STATUS_SUCCESS ||
           fail(fault, STATUS_INVALID, "cuBLASLt has no capability %d of %zu bytes for this candidate",
                attribute, bytes);
}

static bool cache_capacity(int64_t wanted, size_t *capacity, fault *fault)
{
    return (wanted < 0 || LT(HeuristicsCacheSetCapacity, (size_t)wanted)) &&
           LT(HeuristicsCacheGetCapacity, capacity);
}

const algorithm_operations cuda_algorithms = {list, list_ids, make, configure, capability, cache_capacity};

bool cuda_matmul(device *device, const task *work, fault *fault)
{
    problem x;
    cublasLtMatmulAlgo_t algorithm = algorithm_of(&work->matmul->choice);
    if (!describe(&x, work, fault))
        return false;
    factor_addresses factors = cuda_place_factors(device, work, &x.blas, fault);
    return !failed(fault) &&
           LT(Matmul, handle_of(device), &x.product, factors.alpha, x.blas.a.data, &x.a, x.blas.b.data, &x.b,
              factors.beta, x.addend.data, &x.c, x.blas.c.data, &x.d, &algorithm, work->scratch.data,
              (size_t)view_rows(work->scratch), compute_stream(device));
}
