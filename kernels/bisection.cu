// A thread finds each value of device/bisection.h.
#include "kernels.h"

#include "device/bisection.h"
#include "warp.cuh"

namespace
{

__global__ void bisect(const __grid_constant__ eigen_call x)
{
    const int number = blockIdx.x * WARP + threadIdx.x;
    if (number < x.rows)
        at<double>(x.c, number, 0) = singular_value(&x, number);
}

} // namespace

cudaError_t kernel_bisect(const eigen_call *x, cudaStream_t stream)
{
    bisect<<<(x->rows + WARP - 1) / WARP, WARP, 0, stream>>>(*x);
    return cudaGetLastError();
}
