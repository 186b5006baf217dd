#include "device/cuda/cuda_device.h"

#include "support/settings.h"

#define TYPED(type, name, ...)                       \
    ((type) == TYPE_S   ? cublasS##name(__VA_ARGS__) \
     : (type) == TYPE_D ? cublasD##name(__VA_ARGS__) \
     : (type) == TYPE_C ? cublasC##name(__VA_ARGS__) \
                        : cublasZ##name(__VA_ARGS__))

/* A norm's name has the type of its result too. */
#define NORM(type, name, ...)                         \
    ((type) == TYPE_S   ? cublasS##name(__VA_ARGS__)  \
     : (type) == TYPE_D ? cublasD##name(__VA_ARGS__)  \
     : (type) == TYPE_C ? cublasSc##name(__VA_ARGS__) \
                        : cublasDz##name(__VA_ARGS__))

bool cublas_ok(cublasStatus_t result, const char *call, fault *fault)
{
    return result == CUBLAS_STATUS_SUCCESS ||
           fail(fault, result == CUBLAS_STATUS_ALLOC_FAILED ? STATUS_NO_DEVICE_MEMORY : STATUS_DEVICE_ERROR,
                "%s: %s", call, cublasGetStatusString(result));
}

bool cuda_set_math(device *device, int64_t math, fault *fault)
{
    cublasMath_t mode = math == MATH_TF32 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH;
    device->uses_3m = math == MATH_3M;
    if (math >= MATH_EMULATED) {
#if CUBLAS_VERSION >= 130100
        mode = (cublasMath_t)(CUBLAS_FP32_EMULATED_BF16X9_MATH | CUBLAS_FP64_EMULATED_FIXEDPOINT_MATH);
        cublasEmulationStrategy_t strategy = math == MATH_EMULATED_EAGER ? CUBLAS_EMULATION_STRATEGY_EAGER
                                             : math == MATH_EMULATED_PERFORMANT
                                                 ? CUBLAS_EMULATION_STRATEGY_PERFORMANT
                                                 : CUBLAS_EMULATION_STRATEGY_DEFAULT;
        if (!cublas_ok(cublasSetEmulationStrategy(device->blas, strategy), "cublasSetEmulationStrategy",
                       fault))
            return false;
#else
        return fail(fault, STATUS_UNSUPPORTED, "emulation needs cuBLAS 13.1");
#endif
    }
    mode = (cublasMath_t)(mode | CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
    return cublas_ok(cublasSetMathMode(device->blas, mode), "cublasSetMathMode", fault);
}

cudaDataType cuda_type(element_type type)
{
    static const cudaDataType types[TYPE_COUNT] = {CUDA_R_32F,     CUDA_R_64F, CUDA_C_32F,  CUDA_C_64F,
                                                   CUDA_R_32I,     CUDA_R_16F, CUDA_R_16BF, CUDA_R_8F_E4M3,
                                                   CUDA_R_8F_E5M2, CUDA_R_8I,  CUDA_C_8I};
#if CUBLAS_VERSION >= 120900
    if (type == TYPE_E2M1)
        return CUDA_R_4F_E2M1;
#endif
    return types[type];
}

cublasComputeType_t cuda_compute(compute_type compute)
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
    return computes[compute];
}

cublasOperation_t cuda_operation(blas_operand x)
{
    return x.op == 'N' ? CUBLAS_OP_N : x.op == 'T' ? CUBLAS_OP_T : CUBLAS_OP_C;
}

bool cuda_blas(device *device, const task *work, fault *fault)
{
    blas_call x = task_as_blas(work);
    element_type type = work->c.type;
    const void *alpha = x.alpha, *beta = x.beta;
#define GEMM_ARGUMENTS                                                                              \
    device->blas, cuda_operation(x.a), cuda_operation(x.b), x.m, x.n, x.k, alpha, x.a.data, x.a.ld, \
        x.b.data, x.b.ld, beta, x.c.data, x.c.ld
    if (work->kind == TASK_GEMM && device->uses_3m && is_complex(type))
        return cublas_ok(type == TYPE_C ? cublasCgemm3m(GEMM_ARGUMENTS) : cublasZgemm3m(GEMM_ARGUMENTS),
                         "cuBLAS gemm3m", fault);
    if (work->kind == TASK_GEMM)
        return cublas_ok(TYPED(type, gemm, GEMM_ARGUMENTS), "cuBLAS gemm", fault);
    cublasSideMode_t side = x.side == 'L' ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT;
    cublasFillMode_t uplo = x.uplo == 'L' ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
    cublasDiagType_t diag = x.diag == 'U' ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
    if (work->kind == TASK_TRSM)
        return cublas_ok(TYPED(type, trsm, device->blas, side, uplo, cuda_operation(x.a), diag, x.m, x.n,
                               alpha, x.a.data, x.a.ld, x.c.data, x.c.ld),
                         "cuBLAS trsm", fault);
    /* cuBLAS documents passing the input again as the output, for BLAS's in-place behaviour. */
    return cublas_ok(TYPED(type, trmm, device->blas, side, uplo, cuda_operation(x.a), diag, x.m, x.n, alpha,
                           x.a.data, x.a.ld, x.c.data, x.c.ld, x.c.data, x.c.ld),
                     "cuBLAS trmm", fault);
}

#define BLAS(call, ...) cublas_ok(cublas##call(device->blas, __VA_ARGS__), "cublas" #call, fault)

factor_addresses cuda_place_factors(device *device, const task *work, const blas_call *call, fault *fault)
{
    if (!must_hide_factors(work))
        return (factor_addresses){call->alpha, call->beta};
    /* A graph would keep only the address of a copy's source. */
    for (int i = 0; i < 2; i++) {
        task store = scaled_copy(scalar_load(call->factor_type, i ? call->beta : call->alpha), NO_VIEW,
                                 view_dense(call->factor_type, IN_DEVICE, device->factors + i, 1, 1, 1));
        cuda_launch(device, &store, fault);
    }
    return (factor_addresses){device->factors, device->factors + 1};
}

static bool multiply_batch(device *device, const task *work, fault *fault)
{
    blas_call x = task_as_blas(work);
    factor_addresses factors = cuda_place_factors(device, work, &x, fault);
    if (failed(fault))
        return false;
    const batch_options *all = work->batch;
    cublasComputeType_t compute = all->compute                    ? cuda_compute(all->compute)
                                  : real_type(x.c.type) == TYPE_D ? CUBLAS_COMPUTE_64F
                                                                  : CUBLAS_COMPUTE_32F;
#define SHAPE cuda_operation(x.a), cuda_operation(x.b), x.m, x.n, x.k, factors.alpha
#define MATRIX(x) (x).data, cuda_type((x).type), (x).ld
    if (all->are_listed)
        return BLAS(GemmBatchedEx, SHAPE, MATRIX(x.a), MATRIX(x.b), factors.beta, MATRIX(x.c),
                    (int)all->count, compute, CUBLAS_GEMM_DEFAULT);
    if (all->count == 1)
        return BLAS(GemmEx, SHAPE, MATRIX(x.a), MATRIX(x.b), factors.beta, MATRIX(x.c), compute,
                    CUBLAS_GEMM_DEFAULT);
    return BLAS(GemmStridedBatchedEx, SHAPE, MATRIX(x.a), work->c.transposed ? all->b_stride : all->a_stride,
                MATRIX(x.b), work->c.transposed ? all->a_stride : all->b_stride, factors.beta, MATRIX(x.c),
                all->c_stride, (int)all->count, compute, CUBLAS_GEMM_DEFAULT);
}

bool cuda_batch(device *device, const task *work, fault *fault)
{
    if (BLAS(SetPointerMode, must_hide_factors(work) ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST))
        multiply_batch(device, work, fault);
    return BLAS(SetPointerMode, CUBLAS_POINTER_MODE_HOST) && !failed(fault);
}

bool cuda_vector(device *device, const task *work, fault *fault)
{
#define VECTOR(v) view_corner(&(v)), cuda_type((v).type), strided_of(&(v)).row_step
    int64_t n = view_rows(work->a), step = strided_of(&work->a).row_step;
    const void *x = view_corner(&work->a);
    cudaDataType wide = cuda_type(widened(work->a.type)), of_result = cuda_type(work->c.type);
    void *result = work->c.data;
    scalar alpha;
    scalar_store(widened(work->a.type), work->alpha, &alpha);
    switch (work->kind) {
    case TASK_DOT:
        return work->a.conjugated
                   ? BLAS(DotcEx_64, n, VECTOR(work->a), VECTOR(work->b), result, of_result, wide)
                   : BLAS(DotEx_64, n, VECTOR(work->a), VECTOR(work->b), result, of_result, wide);
    case TASK_NRM2:
        return cublas_ok(NORM(work->a.type, nrm2_64, device->blas, n, x, step, result), "cuBLAS nrm2", fault);
    case TASK_ASUM:
        return cublas_ok(NORM(work->a.type, asum_64, device->blas, n, x, step, result), "cuBLAS asum", fault);
    case TASK_IAMAX:
        return BLAS(IamaxEx_64, n, VECTOR(work->a), result);
    default:
        return BLAS(AxpyEx_64, n, &alpha, wide, VECTOR(work->a), VECTOR(work->c), wide);
    }
}

bool cuda_symm(device *device, const eigen_call *x, fault *fault)
{
    return cublas_ok(cublasDsymm(device->blas, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, x->rows, x->cols,
                                 &(double){1}, (double *)x->a.data, (int)x->a.col_step, (double *)x->b.data,
                                 (int)x->b.col_step, &(double){0}, (double *)x->c.data, (int)x->c.col_step),
                     "cublasDsymm", fault);
}
