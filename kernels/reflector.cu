// The reflector of one column, as LAPACK's larfg defines it, for elements of any size. The column is divided,
// and not multiplied by a reciprocal. An element that dwarfs the others then becomes exactly 1 in size, and
// its row cancels exactly, which keeps the digits of the small rows.
#include "kernels.h"

#include "number.cuh"

namespace
{

constexpr int THREADS = 1024;

// All threads get the same bits.
template <typename Combine> __device__ double across_block(double x, Combine combine)
{
    __shared__ double all[THREADS];
    __syncthreads();
    all[threadIdx.x] = x;
    for (int half = THREADS / 2; half; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            all[threadIdx.x] = combine(all[threadIdx.x], all[threadIdx.x + half]);
    }
    __syncthreads();
    return all[0];
}

template <typename Real, int Parts>
__global__ void __launch_bounds__(THREADS) make_reflector(void *column, int64_t length, void *tau)
{
    using T = element<Real, Parts>;
    T *x = static_cast<T *>(column);
    const scalar head = as_scalar(x[0]);
    double largest = fmax(fabs(head.re), fabs(head.im));
    bool needs_reflection = head.im != 0;
    for (int64_t i = 1 + threadIdx.x; i < length; i += THREADS)
        for (double part : x[i].part) {
            largest = fmax(largest, fabs(part));
            needs_reflection |= part != 0;
        }
    largest = across_block(largest, [](double a, double b) { return fmax(a, b); });
    if (!__syncthreads_or(needs_reflection)) {
        if (!threadIdx.x)
            *static_cast<T *>(tau) = T{};
        return;
    }
    const int exponent = largest > 0 && isfinite(largest) ? ilogb(largest) : 0;
    auto scaled = [=](scalar y) { return scalar{scalbn(y.re, -exponent), scalbn(y.im, -exponent)}; };
    double squares = 0;
    for (int64_t i = threadIdx.x; i < length; i += THREADS) {
        const scalar y = scaled(as_scalar(x[i]));
        squares += y.re * y.re + y.im * y.im;
    }
    squares = across_block(squares, [](double a, double b) { return a + b; });
    const scalar alpha = scaled(head);
    const double beta = -copysign(sqrt(squares), alpha.re), gap = alpha.re - beta, slope = alpha.im / gap,
                 divisor = gap + slope * alpha.im;
    for (int64_t i = 1 + threadIdx.x; i < length; i += THREADS) {
        const scalar y = scaled(as_scalar(x[i]));
        x[i] = from_scalar<T>({(y.re + y.im * slope) / divisor, (y.im - y.re * slope) / divisor});
    }
    if (!threadIdx.x) {
        x[0] = from_scalar<T>({scalbn(beta, exponent), 0});
        *static_cast<T *>(tau) = from_scalar<T>({-gap / beta, -alpha.im / beta});
    }
}

} // namespace

cudaError_t kernel_make_reflector(element_type type, void *column, int64_t length, void *tau,
                                  cudaStream_t stream)
{
    auto kernel = FOR_TYPE(type, make_reflector);
    kernel<<<1, THREADS, 0, stream>>>(column, length, tau);
    return cudaGetLastError();
}
