// Element-wise formulas and folds. Memory limits them, so one kernel serves all types, which it learns as it
// runs.
#include "kernels.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

namespace
{

constexpr int THREADS = 256, PER_THREAD = 4, MOST_COLUMN_BLOCKS = 65535, SIDE = 32;

template <typename T> __device__ T &at(const strided &s, int64_t offset)
{
    return reinterpret_cast<T *>(s.data)[offset];
}

template <typename Pair> __device__ scalar from_pair(Pair pair, bool is_conjugated)
{
    return {double(pair.x), is_conjugated ? -double(pair.y) : double(pair.y)};
}

__device__ __forceinline__ scalar load(const strided &s, int64_t i, int64_t j)
{
    const int64_t n = i * s.row_step + j * s.col_step;
    if (!s.data)
        return {1, 0};
    switch (s.type) {
    case TYPE_S:
        return {at<float>(s, n), 0};
    case TYPE_D:
        return {at<double>(s, n), 0};
    case TYPE_C:
        return from_pair(at<float2>(s, n), s.is_conjugated);
    case TYPE_Z:
        return from_pair(at<double2>(s, n), s.is_conjugated);
    case TYPE_I:
        return {double(at<int>(s, n)), 0};
    case TYPE_HALF:
        return {float(at<__half>(s, n)), 0};
    case TYPE_BFLOAT:
        return {float(at<__nv_bfloat16>(s, n)), 0};
    case TYPE_E4M3:
        return {float(at<__nv_fp8_e4m3>(s, n)), 0};
    case TYPE_E5M2:
        return {float(at<__nv_fp8_e5m2>(s, n)), 0};
    case TYPE_E2M1:
        return {fp4_value(at<unsigned char>(s, i / 2 * s.row_step + j * s.col_step), i % 2), 0};
    case TYPE_E8M0:
        return {e8m0_value(at<unsigned char>(s, n)), 0};
    case TYPE_I8:
        return {double(at<signed char>(s, n)), 0};
    default:
        return from_pair(at<char2>(s, n), s.is_conjugated);
    }
}

__device__ int saturated(double value, int largest)
{
    return isnan(value) ? 0 : max(-largest - 1, min(largest, __double2int_rn(value)));
}

// The hardware converts only floats to FP8. Rounding this again gives what one rounding would.
__device__ float rounded_to_odd(double value)
{
    const float truncated = __double2float_rz(value);
    return __int_as_float(__float_as_int(truncated) | (double(truncated) != value));
}

__device__ __forceinline__ void store(const strided &s, int64_t i, int64_t j, scalar value)
{
    const int64_t n = i * s.row_step + j * s.col_step;
    const double re = value.re, im = s.is_conjugated ? -value.im : value.im;
    switch (s.type) {
    case TYPE_S:
        at<float>(s, n) = float(re);
        break;
    case TYPE_D:
        at<double>(s, n) = re;
        break;
    case TYPE_C:
        at<float2>(s, n) = {float(re), float(im)};
        break;
    case TYPE_Z:
        at<double2>(s, n) = {re, im};
        break;
    case TYPE_I:
        at<int>(s, n) = saturated(re, INT32_MAX);
        break;
    case TYPE_HALF:
        at<__half>(s, n) = __double2half(re);
        break;
    case TYPE_BFLOAT:
        at<__nv_bfloat16>(s, n) = __double2bfloat16(re);
        break;
    case TYPE_E4M3:
    case TYPE_E5M2:
        at<__nv_fp8_storage_t>(s, n) = __nv_cvt_float_to_fp8(rounded_to_odd(re), __NV_SATFINITE,
                                                             s.type == TYPE_E4M3 ? __NV_E4M3 : __NV_E5M2);
        break;
    case TYPE_E2M1:
    case TYPE_E8M0:
        at<unsigned char>(s, n) = s.type == TYPE_E8M0 ? e8m0_code(re) : 0;
        break;
    case TYPE_I8:
        at<signed char>(s, n) = saturated(re, INT8_MAX);
        break;
    default:
        at<char2>(s, n) = make_char2(saturated(re, INT8_MAX), saturated(im, INT8_MAX));
    }
}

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
            scalar a = load(x.a, i, j), b = load(x.b, i >> x.b_shift, j);
            strided c = x.c;
            c.row_step = x.tiled_cols ? 1 : c.row_step;
            store(c, x.tiled_cols ? tiled_offset(i, j, x.tiled_cols) : i, x.tiled_cols ? 0 : j,
                  map_value(&x, a, b, keeps_c ? load(x.c, i, j) : b));
        }
    }
}

// Magnitudes and NaNs are in the order of their bits.
__device__ long long magnitude_bits(double value)
{
    return __double_as_longlong(fabs(value));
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
