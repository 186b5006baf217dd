// Packing a matrix into FP4 or FP8 with a scale for each run, or into a mask. A thread takes a few
// neighbours in a column, so that it writes whole bytes, and the threads of a run lie in one warp.
#include "elements.cuh"
#include "kernels.h"

#include <algorithm>

namespace
{

constexpr int THREADS = 256, PER_THREAD = MASK_RUN;
constexpr int64_t MOST_BLOCKS = 1 << 20;

// Every thread of the warp must take part.
__device__ double largest_of_run(const double (&values)[PER_THREAD], int run)
{
    long long largest = 0;
#pragma unroll
    for (int u = 0; u < PER_THREAD; u++)
        largest = max(largest, magnitude_bits(values[u]));
    for (int distance = run / PER_THREAD / 2; distance; distance /= 2)
        largest = max(largest, __shfl_xor_sync(~0U, largest, distance));
    return __longlong_as_double(largest);
}

__device__ double rounded(element_type type, double value)
{
    double2 cell;
    const strided s = {type, false, reinterpret_cast<char *>(&cell), 0, 0};
    store(s, 0, 0, {value, 0});
    return load(s, 0, 0).re;
}

__device__ unsigned char mask_bits(const double (&values)[PER_THREAD], int64_t count)
{
    unsigned bits = 0;
#pragma unroll
    for (int u = 0; u < PER_THREAD; u++)
        bits |= unsigned(u < count && values[u] >= 0) << u;
    return bits;
}

template <element_type Packed>
__global__ void __launch_bounds__(THREADS) pack(const __grid_constant__ pack_call x, int64_t per_column)
{
    const strided c = {Packed, false, x.c.data, x.c.row_step, x.c.col_step};
    for (int64_t base = int64_t(blockIdx.x) * THREADS; base < per_column * x.cols;
         base += int64_t(gridDim.x) * THREADS) {
        const int64_t j = (base + threadIdx.x) / per_column,
                      first = (base + threadIdx.x - j * per_column) * PER_THREAD;
        const int64_t count = j < x.cols ? x.rows - first : 0;
        double values[PER_THREAD];
#pragma unroll
        for (int u = 0; u < PER_THREAD; u++)
            values[u] = u < count ? x.alpha * load(x.a, first + u, j).re : 0;
        if (Packed == TYPE_I8) {
            if (count > 0)
                at<unsigned char>(c, first / MASK_RUN * c.row_step + j * c.col_step) =
                    mask_bits(values, count);
            continue;
        }
        const double scale = rounded(x.scales.type, exact_scale(Packed, largest_of_run(values, x.run)));
        if (count > 0 && first % x.run == 0)
            store(x.scales, first / x.run, j, {scale, 0});
#pragma unroll
        for (int u = 0; u < PER_THREAD; u++)
            if (u < count && Packed != TYPE_E2M1)
                store(c, first + u, j, {unscaled(values[u], scale), 0});
            else if (u < count && u % 2)
                at<unsigned char>(c, (first + u) / 2 * c.row_step + j * c.col_step) =
                    fp4_code(unscaled(values[u & ~1], scale)) | fp4_code(unscaled(values[u], scale)) << 4;
    }
}

} // namespace

cudaError_t kernel_pack(const pack_call *x, cudaStream_t stream)
{
    const int64_t per_column = (x->rows + x->run - 1) / x->run * (x->run / PER_THREAD),
                  blocks = (per_column * x->cols + THREADS - 1) / THREADS;
    const element_type type = x->c.type;
    const auto kernel = type == TYPE_E2M1   ? pack<TYPE_E2M1>
                        : type == TYPE_E4M3 ? pack<TYPE_E4M3>
                        : type == TYPE_E5M2 ? pack<TYPE_E5M2>
                                            : pack<TYPE_I8>;
    kernel<<<std::min(blocks, MOST_BLOCKS), THREADS, 0, stream>>>(*x, per_column);
    return cudaGetLastError();
}
