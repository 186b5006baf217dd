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
        at<__nv_fp8_storage_t>(s, n) =
            __nv_cvt_double_to_fp8(re, __NV_SATFINITE, s.type == TYPE_E4M3 ? __NV_E4M3 : __NV_E5M2);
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
    for (int64_t j = blockIdx.y; j < x.cols; j += gridDim.y)
        for (int64_t i = first; i < min(x.rows, first + THREADS * PER_THREAD); i += THREADS) {
            scalar a = load(x.a, x.a_is_coarse ? i / SCALE_BLOCK : i, j), b = load(x.b, i, j);
            store(x.c, i, j, map_value(&x, a, b, keeps_c ? load(x.c, i, j) : b));
        }
}

// A block takes SIDE rows, each in SIDE interleaved parts, which are then folded in a fixed order.
__global__ void __launch_bounds__(SIDE *SIDE) fold(const __grid_constant__ map_call x)
{
    __shared__ scalar parts[SIDE][SIDE + 1];
    const bool is_by_rows = x.a.col_step == 1;
    const int row = is_by_rows ? threadIdx.y : threadIdx.x, part = is_by_rows ? threadIdx.x : threadIdx.y;
    const int64_t i = int64_t(blockIdx.x) * SIDE + row;
    scalar all = {0, 0};
    for (int64_t j = part; i < x.rows && j < x.cols; j += SIDE)
        all = folded(x.how, all, load(x.a, i, j));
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

cudaError_t kernel_map(const map_call *x, cudaStream_t stream)
{
    constexpr int ROWS = THREADS * PER_THREAD;
    if (x->how >= FOLD_SUM)
        fold<<<(x->rows + SIDE - 1) / SIDE, dim3(SIDE, SIDE), 0, stream>>>(*x);
    else
        map<<<dim3((x->rows + ROWS - 1) / ROWS, x->cols < MOST_COLUMN_BLOCKS ? x->cols : MOST_COLUMN_BLOCKS),
              THREADS, 0, stream>>>(*x);
    return cudaGetLastError();
}
