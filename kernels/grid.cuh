// What the thread blocks of a cooperative launch do together.
#ifndef SCALIFT_GRID_CUH
#define SCALIFT_GRID_CUH

#include "device/householder.h"
#include "warp.cuh"

#include <cooperative_groups.h>
#include <type_traits>

constexpr int GRID_THREADS = 512, GRID_WARPS = GRID_THREADS / WARP; // of each block
static_assert(MOST_GRID_BLOCKS <= GRID_THREADS, "a thread reads what one block has told");

__device__ inline void meet()
{
    cooperative_groups::this_grid().sync();
}

// Consecutive warps lie in different blocks, so that a little work reaches all multiprocessors.
__device__ inline int warp_in_grid()
{
    return threadIdx.x / WARP * gridDim.x + blockIdx.x;
}

// A thread always gets the same indices, so it need not wait for what it has written to them.
template <typename Visit> __device__ void for_own_indices(int start, int end, Visit visit)
{
    for (int i = warp_in_grid() * WARP + threadIdx.x % WARP; i < end; i += gridDim.x * GRID_THREADS)
        if (i >= start)
            visit(i);
}

__device__ inline square_sums operator+(square_sums a, square_sums b)
{
    return {a.raised + b.raised, a.plain + b.plain, a.lowered + b.lowered};
}

__device__ inline square_sums across_warp(square_sums x)
{
    return {warp_sum(x.raised), warp_sum(x.plain), warp_sum(x.lowered)};
}

template <typename Part> __device__ Part across_block(Part x, Part nothing)
{
    __shared__ Part of_warps[GRID_WARPS];
    x = across_warp(x);
    __syncthreads();
    if (threadIdx.x % WARP == 0)
        of_warps[threadIdx.x / WARP] = x;
    __syncthreads();
    return across_warp(threadIdx.x % WARP < GRID_WARPS ? of_warps[threadIdx.x % WARP] : nothing);
}

// The blocks meet in it, and must meet again before `of_blocks` is used anew. All threads get the same bits.
template <typename Part> __device__ Part across_grid(Part x, Part nothing, Part *of_blocks)
{
    x = across_block(x, nothing);
    if (!threadIdx.x)
        of_blocks[blockIdx.x] = x;
    meet();
    return across_block(threadIdx.x < gridDim.x ? of_blocks[threadIdx.x] : nothing, nothing);
}

// The matrix passes the multiprocessor's cache by, which keeps the reflector there.
template <typename Real, int Parts> __device__ element<Real, Parts> load_once(const element<Real, Parts> *x)
{
    if constexpr (Parts == 1) {
        return {{__ldcg(x->part)}};
    } else {
        using pair = std::conditional_t<sizeof(Real) == sizeof(float), float2, double2>;
        const pair both = __ldcg(reinterpret_cast<const pair *>(x));
        return {{both.x, both.y}};
    }
}

#endif
