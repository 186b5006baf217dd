// What the lanes of a warp do together. All of them take part, and all get the same bits.
#ifndef SCALIFT_WARP_CUH
#define SCALIFT_WARP_CUH

#include "number.cuh"

constexpr int WARP = 32;

template <typename Number> __device__ Number warp_sum(Number x)
{
#pragma unroll
    for (int distance = WARP / 2; distance; distance /= 2)
        x += __shfl_xor_sync(~0U, x, distance);
    return x;
}

__device__ inline double warp_product(double x)
{
#pragma unroll
    for (int distance = WARP / 2; distance; distance /= 2)
        x *= __shfl_xor_sync(~0U, x, distance);
    return x;
}

template <typename Real, int Parts> __device__ element<Real, Parts> warp_sum(element<Real, Parts> x)
{
    for (Real &part : x.part)
        part = warp_sum(part);
    return x;
}

template <typename Real, int Parts>
__device__ element<Real, Parts> from_lane(element<Real, Parts> x, int lane)
{
    for (Real &part : x.part)
        part = __shfl_sync(~0U, part, lane);
    return x;
}

#endif
