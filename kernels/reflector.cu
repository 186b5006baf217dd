// The reflector of one column, for elements of any size.
#include "kernels.h"

#include "grid.cuh"

namespace
{

template <typename Real, int Parts> __global__ void __launch_bounds__(GRID_THREADS) reflect(eigen_call x)
{
    using T = element<Real, Parts>;
    auto as_read = [&](T value) { return x.c.is_conjugated ? conjugate(value) : value; };
    const scalar head = as_scalar(as_read(at<T>(x.c, 0, 0)));
    square_sums tail = {};
#pragma unroll 8
    for (int i = 1 + threadIdx.x; i < x.rows; i += GRID_THREADS)
        tail = plus_square(tail, as_scalar(at<T>(x.c, i, 0)));
    const householder h = householder_for(head, across_block(tail, square_sums{}));
    const T tau = from_scalar<T>(h.tau);
    for (int i = threadIdx.x; i < x.rows; i += GRID_THREADS) {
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
    kernel<<<1, GRID_THREADS, 0, stream>>>(*x);
    return cudaGetLastError();
}
