// cuSOLVER's potrf can end with INFO 0 and a NaN on its diagonal, so the pivots themselves decide.
#include "kernels.h"

#include "number.cuh"

#include <climits>

namespace
{

constexpr int THREADS = 1024;

template <typename Real, int Parts>
__global__ void __launch_bounds__(THREADS)
    find_bad_pivot(strided factor, int count, bool must_be_positive, int *info)
{
    __shared__ int first;
    if (!threadIdx.x)
        first = *info ? *info : INT_MAX;
    __syncthreads();
    for (int64_t i = threadIdx.x; i < count; i += THREADS) {
        const scalar pivot = as_scalar(at<element<Real, Parts>>(factor, i, i));
        if (must_be_positive ? !(pivot.re > 0) : pivot.re == 0 && pivot.im == 0)
            atomicMin(&first, int(i + 1));
    }
    __syncthreads();
    if (!threadIdx.x && first != INT_MAX)
        *info = first;
}

} // namespace

cudaError_t kernel_find_bad_pivot(const strided *factor, int count, bool must_be_positive, int *info,
                                  cudaStream_t stream)
{
    auto kernel = FOR_TYPE(factor->type, find_bad_pivot);
    kernel<<<1, THREADS, 0, stream>>>(*factor, count, must_be_positive, info);
    return cudaGetLastError();
}
