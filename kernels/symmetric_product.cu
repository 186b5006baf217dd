// c = a b for the lower triangle of a symmetric a and BAND columns of b, in double precision. Memory limits
// this product, so each element is read once, and is used both as it lies and as its mirror image.
//
// The triangle is cut into strips of columns, and those into slices of rows. Each thread block takes an equal
// run of slices. Half of its warps multiply a slice as it lies, which gives a term for the slice's rows of c.
// The others multiply its transpose, and gather a term for the strip's rows. A second kernel adds the terms
// in a fixed order.
#include "kernels.h"

#include "instructions.cuh"
#include "warp.cuh"

#include <cuda_pipeline_primitives.h>

namespace
{

constexpr int TILE = 8, WARPS = 8, THREADS = WARPS * WARP, STAGES = 4, PAIRS = SLICE_ROWS / 2,
              STAGE_PAIRS = (STRIP_COLUMNS + BAND) * PAIRS, // a slice, and then those rows of b
    SLICE_TERM = SLICE_ROWS * BAND, STRIP_TERM = STRIP_COLUMNS * BAND,
              SHARED_BYTES = STAGES * STAGE_PAIRS * sizeof(double2) + 2 * SLICE_TERM * sizeof(double);

// In this order neither kind of warp meets a bank conflict.
__device__ int place_of(int column, int pair)
{
    return column * PAIRS + (pair ^ (column % 2 * 4 + (column & 2)));
}

struct segment {
    int strip, first, end; // its slices, counted within the strip
};

// Rows and columns beyond the matrix become zeros.
__device__ void fetch_slice(const eigen_call &x, segment s, int slice, double2 *stage)
{
    const int pair = threadIdx.x % PAIRS, column = threadIdx.x / PAIRS, left = s.strip * STRIP_COLUMNS,
              row = left + slice * SLICE_ROWS + 2 * pair,
              bytes = min(max(x.rows - row, 0), 2) * int(sizeof(double));
    if (slice < s.end) {
        double2 *to = stage + place_of(column, pair);
        const double *from = &at<double>(x.a, bytes ? row : 0, left + column);
#pragma unroll
        for (int j = 0; j < STRIP_COLUMNS; j += THREADS / PAIRS) {
            const bool is_stored = left + column + j <= min(row + 1, x.rows - 1);
            copy_pair_async(to + j * PAIRS, is_stored ? from + j * x.a.col_step : (const double *)x.a.data,
                            is_stored ? bytes : 0);
        }
        copy_pair_async(to + STRIP_COLUMNS * PAIRS, &at<double>(x.b, bytes ? row : 0, column), bytes);
    }
    __pipeline_commit();
}

// Calls `use` for each slice of the segment, once all threads can read it.
template <typename Use>
__device__ void for_each_slice(const eigen_call &x, segment s, double2 *stages, Use use)
{
    for (int i = 0; i < STAGES - 1; i++)
        fetch_slice(x, s, s.first + i, stages + i * STAGE_PAIRS);
    for (int slice = s.first, stage = 0; slice < s.end;
         slice++, stage = stage == STAGES - 1 ? 0 : stage + 1) {
        __pipeline_wait_prior(STAGES - 2);
        block_barrier();
        use(slice, stages + stage * STAGE_PAIRS, [&] {
            fetch_slice(x, s, slice + STAGES - 1, stages + (stage ? stage - 1 : STAGES - 1) * STAGE_PAIRS);
        });
    }
    block_barrier();
}

// A warp has half of the strip's columns, and half of b's. Two warps' sums make a term, one slice later.
__device__ void multiply_slices(const eigen_call &x, segment s, double2 *stages)
{
    constexpr int STEPS = STRIP_COLUMNS / 2 / TILE;
    const int warp = threadIdx.x / WARP, g = threadIdx.x % WARP / 4, t = threadIdx.x % 4,
              first_column = warp / 2 * STEPS * TILE + t, own = warp % 2 * 2 * WARP * 2 + threadIdx.x % WARP;
    fragment factors[STEPS], sums[2]; // for the even rows and the odd
#pragma unroll
    for (int i = 0; i < 4 * STEPS; i++) {
        const int row = s.strip * STRIP_COLUMNS + first_column + i / 4 * TILE + i % 2 * 4;
        factors[i / 4].at[i / 2 % 2][i % 2] =
            row < x.rows ? at<double>(x.b, row, (warp % 2 * 2 + i / 2 % 2) * TILE + g) : 0;
    }
    double2 *const passed = stages + STAGES * STAGE_PAIRS + own;
    double *const terms =
        static_cast<double *>(x.scratch) + int64_t(slices_before(x.rows, s.strip)) * SLICE_TERM;
    auto finish = [&](int slice) {
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const double2 other = passed[slice % 2 * SLICE_TERM / 2 + i * WARP];
            *reinterpret_cast<double2 *>(
                terms + int64_t(slice) * SLICE_TERM + ((warp % 2 * 2 + i / 2) * TILE + g) * SLICE_ROWS +
                4 * t + i % 2 * 2) = {sums[0].at[i / 2][i % 2] + other.x, sums[1].at[i / 2][i % 2] + other.y};
        }
    };
    for_each_slice(x, s, stages, [&](int slice, const double2 *stage, auto fetch) {
        if (warp < 2 && slice > s.first)
            finish(slice - 1);
        sums[0] = sums[1] = {};
        const double2 *pairs = stage + place_of(first_column, g);
        auto multiply = [&](bool meets_diagonal) {
#pragma unroll
            for (int step = 0; step < STEPS; step++) {
                double2 near = pairs[step * TILE * PAIRS], far = pairs[(step * TILE + 4) * PAIRS];
                const int below = slice * SLICE_ROWS + 2 * g - first_column - step * TILE;
                if (meets_diagonal)
                    near.x = below < 0 ? 0 : near.x, far.x = below < 4 ? 0 : far.x;
                sums[0] = multiply_add(factors[step], {near.x, far.x}, sums[0]);
                sums[1] = multiply_add(factors[step], {near.y, far.y}, sums[1]);
            }
        };
        slice < STRIP_COLUMNS / SLICE_ROWS ? multiply(true) : multiply(false);
#pragma unroll
        for (int i = 0; warp >= 2 && i < 4; i++)
            passed[slice % 2 * SLICE_TERM / 2 + i * WARP] = {sums[0].at[i / 2][i % 2],
                                                             sums[1].at[i / 2][i % 2]};
        fetch();
    });
    if (warp < 2)
        finish(s.end - 1);
}

// A warp has a quarter of the strip's columns.
__device__ void multiply_transposes(const eigen_call &x, segment s, double2 *stages)
{
    constexpr int TILES = STRIP_COLUMNS / 4 / TILE;
    const int g = threadIdx.x % WARP / 4, t = threadIdx.x % 4,
              first_column = threadIdx.x / WARP % 4 * TILES * TILE;
    fragment sums[TILES][2] = {};
    for_each_slice(x, s, stages, [&](int slice, const double2 *stage, auto fetch) {
        fetch();
        auto multiply = [&](bool meets_diagonal) {
#pragma unroll
            for (int step = 0; step < SLICE_ROWS / TILE; step++) {
                const double2 *pairs = stage + place_of(g, 4 * step + t);
                fragment factors[2];
#pragma unroll
                for (int i = 0; i < 4; i++) {
                    const double2 rows = pairs[(STRIP_COLUMNS + i * TILE) * PAIRS];
                    factors[i / 2].at[i % 2][0] = rows.x, factors[i / 2].at[i % 2][1] = rows.y;
                }
#pragma unroll
                for (int tile = 0; tile < TILES; tile++) {
                    double2 rows = pairs[(first_column + tile * TILE) * PAIRS];
                    const int below =
                        slice * SLICE_ROWS + step * TILE + 2 * t - first_column - tile * TILE - g;
                    if (meets_diagonal)
                        rows.x = below > 0 ? rows.x : 0, rows.y = below >= 0 ? rows.y : 0;
                    for (int half = 0; half < 2; half++)
                        sums[tile][half] = multiply_add(factors[half], rows, sums[tile][half]);
                }
            }
        };
        slice < STRIP_COLUMNS / SLICE_ROWS ? multiply(true) : multiply(false);
    });
    double *const term = static_cast<double *>(x.scratch) + int64_t(slice_count(x.rows)) * SLICE_TERM +
                         int64_t(blockIdx.x + s.strip) * STRIP_TERM + g * STRIP_COLUMNS + first_column +
                         2 * t;
#pragma unroll
    for (int i = 0; i < 4 * TILES; i++)
        *reinterpret_cast<double2 *>(term + i % 4 * TILE * STRIP_COLUMNS + i / 4 * TILE) = {
            sums[i / 4][i % 4 / 2].at[i % 2][0], sums[i / 4][i % 4 / 2].at[i % 2][1]};
}

__global__ void __launch_bounds__(THREADS) multiply(eigen_call x, int run)
{
    extern __shared__ double2 stages[];
    const int first = blockIdx.x * run, end = min(first + run, slice_count(x.rows));
    for (int strip = 0, before = 0; before < end; before = slices_before(x.rows, ++strip)) {
        const segment s = {strip, max(first - before, 0),
                           min(end, slices_before(x.rows, strip + 1)) - before};
        if (s.first < s.end && threadIdx.x < THREADS / 2)
            multiply_slices(x, s, stages);
        else if (s.first < s.end)
            multiply_transposes(x, s, stages);
    }
}

// A thread block has the rows of one slice.
__global__ void __launch_bounds__(SLICE_TERM / 2) add_terms(eigen_call x, int run)
{
    const int row = blockIdx.x * SLICE_ROWS + threadIdx.x % PAIRS * 2, column = threadIdx.x / PAIRS,
              strip = row / STRIP_COLUMNS;
    const double2 *slice_terms = static_cast<const double2 *>(x.scratch),
                  *strip_terms = slice_terms + int64_t(slice_count(x.rows)) * (SLICE_TERM / 2) +
                                 (column * STRIP_COLUMNS + row % STRIP_COLUMNS) / 2;
    double2 sum = {};
    auto add = [&](double2 term) { sum.x += term.x, sum.y += term.y; };
#pragma unroll 8
    for (int i = 0; i <= strip; i++)
        add(slice_terms[int64_t(slices_before(x.rows, i) + blockIdx.x - i * (STRIP_COLUMNS / SLICE_ROWS)) *
                            (SLICE_TERM / 2) +
                        threadIdx.x]);
#pragma unroll 4
    for (int block = slices_before(x.rows, strip) / run; block * run < slices_before(x.rows, strip + 1);
         block++)
        add(strip_terms[int64_t(block + strip) * (STRIP_TERM / 2)]);
    if (row < x.rows)
        at<double>(x.c, row, column) = sum.x;
    if (row + 1 < x.rows)
        at<double>(x.c, row + 1, column) = sum.y;
}

} // namespace

bool kernel_has_symmetric_product(const kernel_limits *limits)
{
    return limits->shared_bytes >= SHARED_BYTES;
}

cudaError_t kernel_symmetric_product(const eigen_call *x, const kernel_limits *limits, cudaStream_t stream)
{
    const int slices = slice_count(x->rows),
              most_blocks = min(limits->multiprocessors, most_product_blocks(x->rows)),
              run = (slices + most_blocks - 1) / most_blocks;
    cudaError_t status = cudaFuncSetAttribute(reinterpret_cast<const void *>(multiply),
                                              cudaFuncAttributeMaxDynamicSharedMemorySize, SHARED_BYTES);
    if (status)
        return status;
    multiply<<<(slices + run - 1) / run, THREADS, SHARED_BYTES, stream>>>(*x, run);
    add_terms<<<(x->rows + SLICE_ROWS - 1) / SLICE_ROWS, SLICE_TERM / 2, 0, stream>>>(*x, run);
    return cudaGetLastError();
}
