// A few lanes find each value of device/bisection.h.
#include "kernels.h"

#include "device/bisection.h"

namespace
{

constexpr int TRIALS = 1 << DIGIT_BITS, THREADS = 2 * WARP;

__global__ void bisect(const __grid_constant__ eigen_call x)
{
    const int number = (blockIdx.x * THREADS + threadIdx.x) / TRIALS, trial = threadIdx.x % TRIALS;
    const double value = singular_value(&x, number, trial);
    if (!trial && number < x.rows)
        at<double>(x.c, number, 0) = value;
}

} // namespace

cudaError_t kernel_bisect(const eigen_call *x, cudaStream_t stream)
{
    bisect<<<(x->rows * TRIALS + THREADS - 1) / THREADS, THREADS, 0, stream>>>(*x);
    return cudaGetLastError();
}
