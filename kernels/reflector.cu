// The reflector of one column, for elements of any size.
#include "kernels.h"

#include "device/householder.h"
#include "warp.cuh"

namespace
{

constexpr int THREADS = WARP * WARP;

// All threads get the same bits.
__device__ square_sums across_block(square_sums own)
{
    __shared__ square_sums of_warps[WARP];
    auto across_warp = [](square_sums x) {
        return square_sums{warp_sum(x.raised), warp_sum(x.plain), warp_sum(x.lowered)};
    };
    own = across_warp(own);
    if (threadIdx.x % WARP == 0)
        of_warps[threadIdx.x / WARP] = own;
    __syncthreads();
    return across_warp(of_warps[threadIdx.x % WARP]);
}

template <typename Real, int Parts> __global__ void __launch_bounds__(THREADS) reflect(eigen_call x)
{
    using T = element<Real, Parts>;
    auto as_read = [&](T value) { return x.c.is_conjugated ? conjugate(value) : value; };
    const scalar head = as_scalar(as_read(at<T>(x.c, 0, 0)));
    square_sums tail = {};
#pragma unroll 8
    for (int i = 1 + threadIdx.x; i < x.rows; i += THREADS)
        tail = plus_square(tail, as_scalar(at<T>(x.c, i, 0)));
    const householder h = householder_for(head, across_block(tail));
    const T tau = from_scalar<T>(h.tau);
    for (int i = threadIdx.x; i < x.rows; i += THREADS) {
        const T v = i ? from_scalar<T>(reflector_element(&h, as_scalar(as_read(at<T>(x.c, i, 0))))) : T{{1}};
        at<T>(x.c, i, 0) = as_read(i ? v : from_scalar<T>(h.beta));
        at<T>(x.b, i, 0) = v * tau;
        at<T>(x.b, i, 1) = v;
    }
    if (!threadIdx.x)
        *static_cast<T *>(x.d) = tau;
}

} // namespace

cudaError_t kernel_reflector(const eigen_call *x, cudaStream_t stream)
{
    auto kernel = FOR_TYPE(x->c.type, reflect);
    kernel<<<1, THREADS, 0, stream>>>(*x);
    return cudaGetLastError();
}
