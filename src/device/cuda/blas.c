#include "device/cuda/cuda_device.h"

#include "support/settings.h"

#define TYPED(type, name, ...)                       \
    ((type) == TYPE_S   ? cublasS##name(__VA_ARGS__) \
     : (type) == TYPE_D ? cublasD##name(__VA_ARGS__) \
     : (type) == TYPE_C ? cublasC##name(__VA_ARGS__) \
                        : cublasZ##name(__VA_ARGS__))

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
    return cublas_ok(cublasSetMathMode(device->blas, mode), "cublasSetMathMode", fault);
}

static cublasOperation_t operation(blas_operand x)
{
    return x.op == 'N' ? CUBLAS_OP_N : x.op == 'T' ? CUBLAS_OP_T : CUBLAS_OP_C;
}

bool cuda_blas(device *device, const task *work, fault *fault)
{
    blas_call x = task_as_blas(work);
    element_type type = work->c.type;
    const void *alpha = x.alpha, *beta = x.beta;
#define GEMM_ARGUMENTS                                                                                      \
    device->blas, operation(x.a), operation(x.b), x.m, x.n, x.k, alpha, x.a.data, x.a.ld, x.b.data, x.b.ld, \
        beta, x.c.data, x.c.ld
    if (work->kind == TASK_GEMM && device->uses_3m && is_complex(type))
        return cublas_ok(type == TYPE_C ? cublasCgemm3m(GEMM_ARGUMENTS) : cublasZgemm3m(GEMM_ARGUMENTS),
                         "cuBLAS gemm3m", fault);
    if (work->kind == TASK_GEMM)
        return cublas_ok(TYPED(type, gemm, GEMM_ARGUMENTS), "cuBLAS gemm", fault);
    cublasSideMode_t side = x.side == 'L' ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT;
    cublasFillMode_t uplo = x.uplo == 'L' ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
    cublasDiagType_t diag = x.diag == 'U' ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
    if (work->kind == TASK_TRSM)
        return cublas_ok(TYPED(type, trsm, device->blas, side, uplo, operation(x.a), diag, x.m, x.n, alpha,
                               x.a.data, x.a.ld, x.c.data, x.c.ld),
                         "cuBLAS trsm", fault);
    /* cuBLAS documents passing the input again as the output, for BLAS's in-place behaviour. */
    return cublas_ok(TYPED(type, trmm, device->blas, side, uplo, operation(x.a), diag, x.m, x.n, alpha,
                           x.a.data, x.a.ld, x.c.data, x.c.ld, x.c.data, x.c.ld),
                     "cuBLAS trmm", fault);
}
