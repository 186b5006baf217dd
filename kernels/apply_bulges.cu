// Applies the reflectors of a group of sweeps to the eigenvectors, on the FP64 tensor cores.
//
// A step's reflectors from 8 successive sweeps make a block I - Y V', of 40 rows. A warp keeps a few columns
// of the rows that the group's blocks of one step touch in its registers, transposed, and moves this window
// down the matrix. Those of later sweeps go first.
#include "kernels.h"

#include "instructions.cuh"
#include "number.cuh"
#include "warp.cuh"

#include <cuda_pipeline_primitives.h>

namespace
{

// In tiles of 8 rows.
constexpr int TILE = 8, STEP_TILES = BAND / TILE, BLOCK_TILES = STEP_TILES + 1, BLOCKS = SWEEP_GROUP / TILE,
              WINDOW_TILES = BLOCKS + STEP_TILES;

// The right-hand factors of a block's products, as the lanes need them.
template <int Parts> struct block_operands {
    double2 conjugated_v[BLOCK_TILES][Parts][WARP], negated_y[BLOCK_TILES][Parts][WARP];
};

// Shared memory holds a few batches of them, of which all but one are on their way.
constexpr int BATCHES = 3, BATCH_BYTES = 4 * sizeof(block_operands<1>), MOST_WARPS = 8;

// One thread block for each block of reflectors, in the order of use.
template <typename Real, int Parts> __global__ void arrange_blocks(eigen_call x)
{
    using T = element<double, Parts>;
    constexpr int ROWS = BLOCK_TILES * TILE;
    __shared__ T v[TILE][ROWS + 1], y[TILE][ROWS + 1], gram[TILE][TILE];
    const int n = x.rows, first_sweep = x.first + (BLOCKS - 1 - blockIdx.x % BLOCKS) * TILE,
              offset = blockIdx.x / BLOCKS * BAND;
    for (int index = threadIdx.x; index < TILE * ROWS; index += TILE * TILE) {
        const int j = index / ROWS, place = index % ROWS - j, sweep = first_sweep + j;
        const bool exists = sweep && place >= 0 && place < BAND && sweep + offset + place < n;
        v[j][index % ROWS] =
            exists ? converted<double>(at<element<Real, Parts>>(x.a, offset + place, n - sweep)) : T{};
    }
    __syncthreads();
    T sum = {};
    for (int i = 0; i < ROWS; i++)
        sum += conjugate(v[threadIdx.x / TILE][i]) * v[threadIdx.x % TILE][i];
    gram[threadIdx.x / TILE][threadIdx.x % TILE] = sum;
    __syncthreads();
    for (int j = 0, i = threadIdx.x; i < ROWS && j < TILE; j++) {
        T rest = v[j][i];
        for (int k = 0; k < j; k++)
            rest -= y[k][i] * gram[k][j];
        y[j][i] = rest * (2 / fmax(gram[j][j].part[0], 1.0)); // v starts with 1, or is zero
    }
    __syncthreads();
    block_operands<Parts> &out = static_cast<block_operands<Parts> *>(x.scratch)[blockIdx.x];
    const int lane = threadIdx.x % WARP, g = lane / 4, t = lane % 4;
    for (int tile = 0; tile < BLOCK_TILES; tile++)
        for (int part = 0; part < Parts; part++)
            if (threadIdx.x < WARP)
                out.conjugated_v[tile][part][lane] = {conjugate(v[g][tile * TILE + 2 * t]).part[part],
                                                      conjugate(v[g][tile * TILE + 2 * t + 1]).part[part]};
            else
                out.negated_y[tile][part][lane] = {-y[2 * t][tile * TILE + g].part[part],
                                                   -y[2 * t + 1][tile * TILE + g].part[part]};
}

// The two halves of a fragment are 16 real columns, or the real and imaginary parts of 8 complex ones.
__device__ fragment times_i(fragment x)
{
    return {{{-x.at[1][0], -x.at[1][1]}, {x.at[0][0], x.at[0][1]}}};
}

template <int Parts>
__device__ void apply_block(const block_operands<Parts> &block, fragment *tiles, int lane)
{
    fragment sums[2] = {}; // for real numbers too, to halve the chain of dependent products
#pragma unroll
    for (int tile = 0; tile < BLOCK_TILES; tile++)
#pragma unroll
        for (int part = 0; part < Parts; part++) {
            fragment &sum = sums[Parts == 2 ? part : tile % 2];
            sum = multiply_add(tiles[tile], block.conjugated_v[tile][part][lane], sum);
        }
    const fragment second = Parts == 2 ? times_i(sums[1]) : sums[1];
#pragma unroll
    for (int i = 0; i < 4; i++)
        sums[0].at[i / 2][i % 2] += second.at[i / 2][i % 2];
    sums[1] = times_i(sums[0]);
#pragma unroll
    for (int part = 0; part < Parts; part++)
#pragma unroll
        for (int tile = 0; tile < BLOCK_TILES; tile++)
            tiles[tile] = multiply_add(sums[part], block.negated_y[tile][part][lane], tiles[tile]);
}

template <typename Real, int Parts>
__global__ void __launch_bounds__(MOST_WARPS *WARP) apply_bulges(eigen_call x, int steps)
{
    constexpr int BATCH_BLOCKS = BATCH_BYTES / sizeof(block_operands<Parts>),
                  PAIRS = BATCH_BYTES / sizeof(double2);
    extern __shared__ double2 batches[];
    const int lane = threadIdx.x % WARP, warp = (blockIdx.x * blockDim.x + threadIdx.x) / WARP;
    Real *columns[2];
    int rows[2];
    for (int half = 0; half < 2; half++) {
        const int column = Parts == 2 ? warp * TILE + lane / 4 : (2 * warp + half) * TILE + lane / 4;
        columns[half] = at<element<Real, Parts>>(x.c, 0, min(column, x.cols - 1)).part + half % Parts;
        rows[half] = column < x.cols ? x.rows : 0;
    }
    // Visits this lane's elements of some tiles, with the addresses of those that exist.
    auto for_each_element = [&](int top, int tiles, auto visit) {
#pragma unroll
        for (int i = 0; i < 4 * tiles; i++) {
            const int tile = i / 4, half = i / 2 % 2, row = top + tile * TILE + lane % 4 * 2 + i % 2;
            visit(tile, half, i % 2, row < rows[half], columns[half] + row * Parts);
        }
    };
    const double2 *source = static_cast<const double2 *>(x.scratch), *const end =
                                                                         source +
                                                                         int64_t(steps) *
                                                                             (BLOCKS / BATCH_BLOCKS) * PAIRS;
    auto fetch_batch = [&](int place) {
        for (int i = threadIdx.x; source < end && i < PAIRS; i += blockDim.x)
            __pipeline_memcpy_async(batches + place * PAIRS + i, source + i, sizeof(double2));
        __pipeline_commit();
        source += PAIRS;
    };

    for (int place = 0; place < BATCHES - 1; place++)
        fetch_batch(place);
    fragment window[WINDOW_TILES];
    for_each_element(x.first, WINDOW_TILES, [&](int tile, int half, int i, bool exists, Real *stored) {
        window[tile].at[half][i] = exists ? *stored : 0;
    });
    for (int step = 0, top = x.first, place = 0; step < steps; step++, top += BAND) {
        Real coming[STEP_TILES][2][2];
        for_each_element(top + WINDOW_TILES * TILE, STEP_TILES,
                         [&](int tile, int half, int i, bool exists, Real *stored) {
                             coming[tile][half][i] = exists ? *stored : 0;
                         });
#pragma unroll
        for (int done = 0; done < BLOCKS; done += BATCH_BLOCKS) {
            __pipeline_wait_prior(BATCHES - 2);
            __syncthreads();
            fetch_batch(place ? place - 1 : BATCHES - 1);
            const auto *batch = reinterpret_cast<const block_operands<Parts> *>(batches + place * PAIRS);
#pragma unroll
            for (int i = 0; i < BATCH_BLOCKS; i++)
                apply_block(batch[i], window + (BLOCKS - 1 - done - i), lane);
            place = place == BATCHES - 1 ? 0 : place + 1;
        }
        for_each_element(top, WINDOW_TILES, [&](int tile, int half, int i, bool exists, Real *stored) {
            if (tile < STEP_TILES && exists)
                *stored = Real(window[tile].at[half][i]);
            window[tile].at[half][i] =
                tile < BLOCKS ? window[tile + STEP_TILES].at[half][i] : coming[tile - BLOCKS][half][i];
        });
    }
}

} // namespace

cudaError_t kernel_apply_bulges(const eigen_call *x, const kernel_limits *limits, cudaStream_t stream)
{
    auto arrange = FOR_TYPE(x->c.type, arrange_blocks);
    auto apply = FOR_TYPE(x->c.type, apply_bulges);
    const int steps = (x->rows - x->first + BAND - 1) / BAND,
              columns = is_complex(x->c.type) ? TILE : 2 * TILE, warps = (x->cols + columns - 1) / columns;
    // Few columns are spread so that each warp has a tensor core to itself.
    const int together = warps > MOST_WARPS / 2 * limits->multiprocessors ? MOST_WARPS : MOST_WARPS / 2;
    cudaError_t status =
        cudaFuncSetAttribute(reinterpret_cast<const void *>(apply),
                             cudaFuncAttributeMaxDynamicSharedMemorySize, BATCHES * BATCH_BYTES);
    if (status)
        return status;
    arrange<<<steps * BLOCKS, TILE * TILE, 0, stream>>>(*x);
    apply<<<(warps + together - 1) / together, together * WARP, BATCHES * BATCH_BYTES, stream>>>(*x, steps);
    return cudaGetLastError();
}
