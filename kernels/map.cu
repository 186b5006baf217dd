// Element-wise formulas and folds. Memory limits them, so one kernel serves all types, which it learns as it
// runs.
#include "elements.cuh"
#include "kernels.h"

namespace
{

constexpr int THREADS = 256, PER_THREAD = 4, MOST_COLUMN_BLOCKS = 65535, SIDE = 32;

__global__ void __launch_bounds__(THREADS, 4) map(const __grid_constant__ map_call x)
{
    const int64_t first = int64_t(blockIdx.x) * THREADS * PER_THREAD + threadIdx.x;
    const bool keeps_c = x.how == MAP_PRODUCT && !scalar_is(x.beta, 0);
    for (int64_t j = blockIdx.y; j < x.cols; j += gridDim.y) {
        const range rows = kept_range(&x, true, j);
        for (int64_t i = first; i < min(rows.start + rows.length, first + THREADS * PER_THREAD);
             i += THREADS) {
            if (i < rows.start)
                continue;
            scalar a = load(x.a, i, j), b = b_for_row(&x, load(x.b, i >> x.b_shift, j), i);
            strided c = x.c;
            c.row_step = x.tiled_cols ? 1 : c.row_step;
            store(c, x.tiled_cols ? tiled_offset(i, j, x.tiled_cols) : i, x.tiled_cols ? 0 : j,
                  map_value(&x, a, b, keeps_c ? load(x.c, i, j) : b));
        }
    }
}

__device__ void raise_largest(double *largest, long long own)
{
    for (int distance = SIDE / 2; distance; distance /= 2)
        own = max(own, __shfl_xor_sync(~0U, own, distance));
    if (threadIdx.x % SIDE == 0 && own > *reinterpret_cast<volatile long long *>(largest))
        atomicMax(reinterpret_cast<long long *>(largest), own);
}

__global__ void __launch_bounds__(THREADS, 4) finish(const __grid_constant__ map_call x)
{
    const int64_t first = int64_t(blockIdx.x) * THREADS * PER_THREAD + threadIdx.x;
    long long largest = 0;
    for (int64_t j = blockIdx.y; j < x.cols; j += gridDim.y)
        for (int64_t i = first; i < min(x.rows, first + THREADS * PER_THREAD); i += THREADS) {
            const scalar value = finished_value(&x, load(x.a, i, j), load(x.b, i, j));
            largest = max(largest, magnitude_bits(value.re));
            store(x.c, i, j, scalar_product(x.alpha, value));
        }
    if (x.largest)
        raise_largest(x.largest, largest);
}

constexpr int COLUMNS = 4;

// The same for FP32 sums with no activation or ReLU, at the speed of memory: a thread has many loads under
// way.
template <element_type Result>
__global__ void __launch_bounds__(THREADS, 4) finish_floats(const __grid_constant__ map_call x)
{
    const int64_t first = int64_t(blockIdx.x) * THREADS * PER_THREAD + threadIdx.x;
    const bool is_bias_by_rows = x.b.data && x.b.row_step;
    const strided c = {Result, false, x.c.data, 1, x.c.col_step};
    double of_row[PER_THREAD];
    long long largest = 0;
#pragma unroll
    for (int u = 0; u < PER_THREAD; u++)
        of_row[u] =
            is_bias_by_rows && first + u * THREADS < x.rows ? load(x.b, first + u * THREADS, 0).re : -0.0;
    for (int64_t left = int64_t(blockIdx.y) * COLUMNS; left < x.cols; left += int64_t(gridDim.y) * COLUMNS) {
        float sums[COLUMNS][PER_THREAD];
#pragma unroll
        for (int v = 0; v < COLUMNS; v++)
#pragma unroll
            for (int u = 0; u < PER_THREAD; u++)
                if (left + v < x.cols && first + u * THREADS < x.rows)
                    sums[v][u] = at<float>(x.a, first + u * THREADS + (left + v) * x.a.col_step);
#pragma unroll
        for (int v = 0; v < COLUMNS; v++) {
            if (left + v >= x.cols)
                break;
            const double of_column = x.b.data && !is_bias_by_rows ? load(x.b, 0, left + v).re : -0.0;
#pragma unroll
            for (int u = 0; u < PER_THREAD; u++)
                if (first + u * THREADS < x.rows) {
                    double value = sums[v][u] + (is_bias_by_rows ? of_row[u] : of_column);
                    value = x.how == MAP_RELU && value < 0 ? 0 : value;
                    largest = max(largest, magnitude_bits(value));
                    store(c, first + u * THREADS, left + v, {x.alpha.re * value, 0});
                }
        }
    }
    if (x.largest)
        raise_largest(x.largest, largest);
}

// A block takes SIDE rows, each in SIDE interleaved parts, which are then folded in a fixed order.
__global__ void __launch_bounds__(SIDE *SIDE) fold(const __grid_constant__ map_call x)
{
    __shared__ scalar parts[SIDE][SIDE + 1];
    const bool is_by_rows = x.a.col_step == 1;
    const int row = is_by_rows ? threadIdx.y : threadIdx.x, part = is_by_rows ? threadIdx.x : threadIdx.y;
    const int64_t i = int64_t(blockIdx.x) * SIDE + row;
    scalar all = {0, 0};
    const range cols = i < x.rows ? kept_range(&x, false, i) : range{0, 0};
    for (int64_t j = cols.start + part; j < cols.start + cols.length; j += SIDE)
        all = folded(x.how, all, fold_term(&x, load(x.a, i, j), load(x.b, i, j)));
    parts[row][part] = all;
    __syncthreads();
    if (part || i >= x.rows)
        return;
    all = scalar_is(x.beta, 0) ? scalar{0, 0} : scalar_product(x.beta, load(x.c, i, 0));
    for (int other = 0; other < SIDE; other++)
        all = folded(x.how, all, parts[row][other]);
    store(x.c, i, 0, all);
}

} // namespace

static dim3 blocks_for(const map_call *x, int64_t columns_per_block)
{
    constexpr int ROWS = THREADS * PER_THREAD;
    const int64_t across = (x->cols + columns_per_block - 1) / columns_per_block;
    return dim3((x->rows + ROWS - 1) / ROWS, across < MOST_COLUMN_BLOCKS ? across : MOST_COLUMN_BLOCKS);
}

cudaError_t kernel_map(const map_call *x, cudaStream_t stream)
{
    if (x->how >= FOLD_SUM)
        fold<<<(x->rows + SIDE - 1) / SIDE, dim3(SIDE, SIDE), 0, stream>>>(*x);
    else
        map<<<blocks_for(x, 1), THREADS, 0, stream>>>(*x);
    return cudaGetLastError();
}

cudaError_t kernel_finish(const map_call *x, cudaStream_t stream)
{
    const element_type type = x->c.type;
    const bool is_plain =
        x->a.type == TYPE_S && x->a.row_step == 1 && x->c.row_step == 1 && x->how != MAP_GELU;
    const auto kernel = !is_plain             ? finish
                        : type == TYPE_S      ? finish_floats<TYPE_S>
                        : type == TYPE_HALF   ? finish_floats<TYPE_HALF>
                        : type == TYPE_BFLOAT ? finish_floats<TYPE_BFLOAT>
                        : type == TYPE_E4M3   ? finish_floats<TYPE_E4M3>
                        : type == TYPE_E5M2   ? finish_floats<TYPE_E5M2>
                                              : finish;
    kernel<<<blocks_for(x, 4 * COLUMNS), THREADS, 0, stream>>>(*x);
    return cudaGetLastError();
}
