// Applies the reflectors of groups of sweeps to the eigenvectors, on the FP64 tensor cores.
//
// A step's reflectors from 8 successive sweeps make a block I - Y V', of 40 rows. A warp keeps a few columns
// of the rows that the group's blocks of one step touch in its registers, transposed, and moves this window
// down the matrix. Those of later sweeps go first. A thread block takes one group down a strip of columns,
// behind the block that has the next group. They are handed out in order, so none can wait for one that is
// not running.
#include "kernels.h"

#include "instructions.cuh"
#include "number.cuh"
#include "warp.cuh"

#include <cuda_pipeline_primitives.h>
#include <limits.h>

namespace
{

// In tiles of 8 rows.
constexpr int TILE = 8, STEP_TILES = BAND / TILE, BLOCK_TILES = STEP_TILES + 1, BLOCKS = SWEEP_GROUP / TILE,
              WINDOW_TILES = BLOCKS + STEP_TILES;

// The right-hand factors of a block's products, as the lanes need them.
template <int Parts> struct block_operands {
    double2 conjugated_v[BLOCK_TILES][Parts][WARP], negated_y[BLOCK_TILES][Parts][WARP];
};

// Shared memory holds a few batches of them, of which all but one are on their way, and the rows that enter
// the window next. Turing has room only for small batches, and also runs code that was built for Volta.
constexpr int WARPS = 8, THREADS = WARPS * WARP, BATCHES = 3, LARGE_BATCH = 4 * sizeof(block_operands<1>),
              ENTERING = 2 * STEP_TILES;
#if __CUDA_ARCH__ < 800
constexpr int BATCH_BYTES = LARGE_BATCH / 2, LEAST_GRANTED_KIB = 64;
#else
constexpr int BATCH_BYTES = LARGE_BATCH, LEAST_GRANTED_KIB = 99;
#endif
static_assert(BATCHES * BATCH_BYTES + ENTERING * THREADS * sizeof(double2) <= (LEAST_GRANTED_KIB - 1) * 1024,
              "every GPU that runs this code must have the room");

__host__ __device__ int step_count(const eigen_call &x, int group)
{
    return (x.rows - x.first - group * SWEEP_GROUP + BAND - 1) / BAND;
}

template <int Parts> __device__ block_operands<Parts> *operands_of(const eigen_call &x, int group)
{
    return static_cast<block_operands<Parts> *>(x.scratch) + int64_t(group) * step_count(x, 0) * BLOCKS;
}

// Counter 0 hands out the work. Each other one has the steps that a thread block has finished.
template <int Parts> __device__ int *counters_of(const eigen_call &x)
{
    return reinterpret_cast<int *>(operands_of<Parts>(x, x.groups));
}

// 2 / v'v, as the sum of two numbers. A plain sum's error would be the largest part of the loss of
// orthogonality.
template <typename T> __device__ double2 exact_tau(const T *v, int length)
{
    double sum = 0, lost = 0;
    for (int i = 0; i < length; i++)
        for (double part : v[i].part) {
            const double next = fma(part, part, sum); // v is zero, or starts with 1, its largest element
            lost += fma(part, part, sum - next);
            sum = next;
        }
    sum = fmax(sum, 1.0);
    const double high = 2 / sum;
    return {high, (fma(-high, sum, 2.0) - high * lost) / sum};
}

// One thread block for each block of reflectors, in the order of use.
template <typename Real, int Parts> __global__ void arrange_blocks(eigen_call x, int counters)
{
    using T = element<double, Parts>;
    constexpr int ROWS = BLOCK_TILES * TILE;
    __shared__ T v[TILE][ROWS + 1], y[TILE][ROWS + 1], gram[TILE][TILE];
    __shared__ double2 taus[TILE];
    const int n = x.rows, group = blockIdx.y,
              first_sweep = x.first + group * SWEEP_GROUP + (BLOCKS - 1 - blockIdx.x % BLOCKS) * TILE,
              offset = blockIdx.x / BLOCKS * BAND;
    for (int i = threadIdx.x; !blockIdx.x && !group && i < counters; i += TILE * TILE)
        counters_of<Parts>(x)[i] = 0;
    if (int(blockIdx.x) / BLOCKS >= step_count(x, group))
        return;
    for (int index = threadIdx.x; index < TILE * ROWS; index += TILE * TILE) {
        const int j = index / ROWS, place = index % ROWS - j, sweep = first_sweep + j;
        const bool exists = sweep && place >= 0 && place < BAND && sweep + offset + place < n;
        v[j][index % ROWS] =
            exists
                ? converted<double>(at<element<Real, Parts>>(x.a, offset + place, applied_column(&x, sweep)))
                : T{};
    }
    __syncthreads();
    T sum = {};
    for (int i = 0; i < ROWS; i++)
        sum += conjugate(v[threadIdx.x / TILE][i]) * v[threadIdx.x % TILE][i];
    gram[threadIdx.x / TILE][threadIdx.x % TILE] = sum;
    if (threadIdx.x < TILE)
        taus[threadIdx.x] = exact_tau(v[threadIdx.x], ROWS);
    __syncthreads();
    for (int j = 0, i = threadIdx.x; i < ROWS && j < TILE; j++) {
        T earlier = {};
        for (int k = 0; k < j; k++)
            earlier -= y[k][i] * gram[k][j];
        const T rest = earlier * taus[j].x + v[j][i] * taus[j].y;
        for (int part = 0; part < Parts; part++)
            y[j][i].part[part] = fma(v[j][i].part[part], taus[j].x, rest.part[part]);
    }
    __syncthreads();
    block_operands<Parts> &out = operands_of<Parts>(x, group)[blockIdx.x];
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

// A lane's part of the vectors, in pairs that are neighbours in memory: two rows of a real column, or one
// complex element. Each tile has two. The columns' padding completes a last pair.
template <typename Real, int Parts> struct lane_rows {
    using pair = element<Real, 2>;
    pair *top[2]; // in the window's first tile
    int left[2];  // the rows from there on

    __device__ lane_rows(const eigen_call &x, int first_row, int strip)
    {
        const int warp = strip * WARPS + threadIdx.x / WARP;
        for (int i = 0; i < 2; i++) {
            const int row = first_row + threadIdx.x % 4 * 2 + (Parts == 2 ? i : 0),
                      column = (Parts == 2 ? warp : 2 * warp + i) * TILE + threadIdx.x % WARP / 4;
            top[i] = reinterpret_cast<pair *>(&at<element<Real, Parts>>(x.c, row, min(column, x.cols - 1)));
            left[i] = column < x.cols ? x.rows - row : 0;
        }
    }

    __device__ bool has(int i, int later = 0) const
    {
        return i / 2 * TILE + later < left[i % 2];
    }
    __device__ pair &operator[](int i) const
    {
        return top[i % 2][i / 2 * TILE * Parts / 2];
    }

    __device__ static double &place(fragment &tile, int i, int part)
    {
        return Parts == 2 ? tile.at[part][i % 2] : tile.at[i % 2][part];
    }

    __device__ void take(int i, pair value, fragment &tile) const
    {
        for (int part = 0; part < 2; part++)
            place(tile, i, part) = has(i, Parts == 2 ? 0 : part) ? value.part[part] : 0;
    }
};

// What a thread block works on. The window leaves so few registers that the compiler would keep such numbers
// in local memory, and all warps would wait for them at once. So they lie in shared memory, and are read at
// each use.
struct assignment {
    const double2 *operands;
    int *finished; // this block's counter
    int first_row, strip, steps;
    int steps_ahead; // that the block before is known to have finished
};

template <int Parts>
__device__ void draw_assignment(const eigen_call &x, int strips, volatile assignment &own)
{
    const int ticket = atomicAdd(counters_of<Parts>(x), 1), group = x.groups - 1 - ticket / strips;
    own.operands = reinterpret_cast<const double2 *>(operands_of<Parts>(x, group));
    own.finished = counters_of<Parts>(x) + 1 + ticket;
    own.first_row = x.first + group * SWEEP_GROUP;
    own.strip = ticket % strips;
    own.steps = step_count(x, group);
    own.steps_ahead = ticket >= strips ? 0 : INT_MAX;
}

template <typename Real, int Parts>
__global__ void __launch_bounds__(THREADS) apply_bulges(eigen_call x, int strips)
{
    constexpr int BATCH_BLOCKS = BATCH_BYTES / sizeof(block_operands<Parts>),
                  STEP_BATCHES = BLOCKS / BATCH_BLOCKS, PAIRS = BATCH_BYTES / sizeof(double2),
                  KEPT = 2 * BLOCKS;
    using pair = element<Real, 2>;
    extern __shared__ double2 batches[];
    __shared__ volatile assignment own;
    if (!threadIdx.x)
        draw_assignment<Parts>(x, strips, own);
    __syncthreads();
    auto rows_at = [&](int step) {
        return lane_rows<Real, Parts>(x, own.first_row + step * BAND, own.strip);
    };
    auto entering = [&](int i) {
        return reinterpret_cast<pair *>(batches + BATCHES * PAIRS) + i * THREADS + threadIdx.x;
    };
    auto await_rows = [&](int step) {
        while (!threadIdx.x && own.steps_ahead < step + 2)
            own.steps_ahead = load_acquire(own.finished - strips);
    };
    auto fetch_batch = [&](int number, int place) {
        const double2 *source = own.operands + number * PAIRS + threadIdx.x;
        const bool exists = number < own.steps * STEP_BATCHES;
#pragma unroll
        for (int i = 0; i < PAIRS; i += THREADS)
            if (exists && (PAIRS % THREADS == 0 || i + threadIdx.x < PAIRS))
                __pipeline_memcpy_async(batches + place * PAIRS + i + threadIdx.x, source + i,
                                        sizeof(double2));
        __pipeline_commit();
    };
    for (int place = 0; place < BATCHES - 1; place++)
        fetch_batch(place, place);

    fragment window[WINDOW_TILES];
    await_rows(0);
    __syncthreads();
    const auto first = rows_at(0);
#pragma unroll
    for (int i = 0; i < KEPT + ENTERING; i++)
        first.take(i, first.has(i) ? first[i] : pair{}, window[i / 2]);
    for (int step = 0, place = 0; step < own.steps; step++) {
        await_rows(step);
#pragma unroll
        for (int done = 0; done < BLOCKS; done += BATCH_BLOCKS) {
            __pipeline_wait_prior(BATCHES - 2);
            __syncthreads();
            // By now the last step's stores are over, so this waits for little.
            if (done == BLOCKS / 2 && step % 2 == 0 && threadIdx.x == THREADS - 1)
                store_release(own.finished, step);
            if (!done) {
                const auto rows = rows_at(step);
#pragma unroll
                for (int i = 0; i < ENTERING; i++)
                    if (rows.has(KEPT + ENTERING + i))
                        __pipeline_memcpy_async(entering(i), &rows[KEPT + ENTERING + i], sizeof(pair));
            }
            fetch_batch(step * STEP_BATCHES + done / BATCH_BLOCKS + BATCHES - 1,
                        place ? place - 1 : BATCHES - 1);
            const auto *batch = reinterpret_cast<const block_operands<Parts> *>(batches + place * PAIRS);
#pragma unroll
            for (int i = 0; i < BATCH_BLOCKS; i++)
                apply_block(batch[i], window + (BLOCKS - 1 - done - i), threadIdx.x % WARP);
            place = place == BATCHES - 1 ? 0 : place + 1;
        }
        const auto rows = rows_at(step);
#pragma unroll
        for (int i = 0; i < ENTERING; i++)
            if (rows.has(i))
                rows[i] = {{Real(rows.place(window[i / 2], i, 0)), Real(rows.place(window[i / 2], i, 1))}};
#pragma unroll
        for (int tile = 0; tile < BLOCKS; tile++)
            window[tile] = window[tile + STEP_TILES];
#pragma unroll
        for (int i = 0; i < ENTERING; i++)
            rows.take(KEPT + ENTERING + i, *entering(i), window[BLOCKS + i / 2]);
    }
    __syncthreads();
    if (threadIdx.x == THREADS - 1)
        store_release(own.finished, INT_MAX);
}

} // namespace

cudaError_t kernel_apply_bulges(const eigen_call *x, const kernel_limits *limits, cudaStream_t stream)
{
    auto arrange = FOR_TYPE(x->c.type, arrange_blocks);
    auto apply = FOR_TYPE(x->c.type, apply_bulges);
    const int width = WARPS * (is_complex(x->c.type) ? TILE : 2 * TILE),
              strips = (x->cols + width - 1) / width,
              shared_bytes = min(BATCHES * LARGE_BATCH + ENTERING * THREADS * int(sizeof(double2)),
                                 limits->shared_bytes - 1024);
    cudaError_t status = cudaFuncSetAttribute(reinterpret_cast<const void *>(apply),
                                              cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
    if (status)
        return status;
    arrange<<<dim3(step_count(*x, 0) * BLOCKS, x->groups), TILE * TILE, 0, stream>>>(*x,
                                                                                     1 + x->groups * strips);
    apply<<<x->groups * strips, THREADS, shared_bytes, stream>>>(*x, strips);
    return cudaGetLastError();
}
