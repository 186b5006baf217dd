// What the lanes of a warp do together. All of them take part, and all get the same bits.
#ifndef SCALIFT_WARP_CUH
#define SCALIFT_WARP_CUH

#include "number.cuh"

constexpr int WARP = 32;

// Over the lanes whose numbers differ only in the bits from `Low` up to, but without, `High`.
template <int Low, int High, typename Number> __device__ Number lanes_sum(Number x)
{
#pragma unroll
    for (int distance = High / 2; distance >= Low; distance /= 2)
        x += __shfl_xor_sync(~0U, x, distance);
    return x;
}

template <int Low, int High, typename Real, int Parts>
__device__ element<Real, Parts> lanes_sum(element<Real, Parts> x)
{
    for (Real &part : x.part)
        part = lanes_sum<Low, High>(part);
    return x;
}

template <typename Number> __device__ Number warp_sum(Number x)
{
    return lanes_sum<1, WARP>(x);
}

__device__ inline double warp_product(double x)
{
#pragma unroll
    for (int distance = WARP / 2; distance; distance /= 2)
        x *= __shfl_xor_sync(~0U, x, distance);
    return x;
}

template <typename Number> __device__ Number from_lane(Number x, int lane)
{
    return __shfl_sync(~0U, x, lane);
}

template <typename Real, int Parts>
__device__ element<Real, Parts> from_lane(element<Real, Parts> x, int lane)
{
    for (Real &part : x.part)
        part = from_lane(part, lane);
    return x;
}

#endif
