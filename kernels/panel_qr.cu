// Householder QR of a tall panel. Each thread block keeps a slab of its rows, with a warp for each column,
// and the blocks meet once for each reflector.
#include "kernels.h"

#include "warp.cuh"

#include <cooperative_groups.h>

namespace
{

static_assert(BAND == WARP, "a lane stands for a column of the triangular factor");
constexpr int THREADS = BAND * WARP, LEAST_SLAB_ROWS = 128;

template <typename T> struct exchange {
    T pivot_row[BAND], products[BAND][MOST_PANEL_SLABS];
};

// In a fixed order, so that all blocks and all runs agree.
template <typename T> __device__ T sum_over_slabs(const T *products, int lane)
{
    T sum = {};
#pragma unroll
    for (int slab = 0; slab < MOST_PANEL_SLABS; slab += WARP)
        if (slab + lane < int(gridDim.x))
            sum += products[slab + lane];
    return warp_sum(sum);
}

// The product of the reflectors is I - V T V', where inv(T) is V'V above the diagonal, and 1 / tau on it.
template <typename T, typename Real>
__device__ void make_triangular_factor(T (*gram)[BAND], const Real *taus, int row, int lane)
{
    T rest = {{Real(lane == row)}};
    for (int k = row; k < BAND; k++) {
        T solved = from_lane(rest, k) * taus[k];
        if (lane > k)
            rest -= solved * gram[k][lane];
    }
    __syncthreads();
    gram[row][lane] = rest * taus[lane];
    __syncthreads();
}

template <typename Real, int Parts>
__global__ void __launch_bounds__(THREADS) panel_qr(eigen_call x, int slab_rows, bool slab_is_shared)
{
    using T = element<Real, Parts>;
    extern __shared__ double2 shared_slab[];
    __shared__ T gram[BAND][BAND];
    __shared__ Real taus[BAND];
    __shared__ T scales[BAND];
    const int lane = threadIdx.x % WARP, column = threadIdx.x / WARP, top = blockIdx.x * slab_rows,
              rows = min(slab_rows, x.rows - top), reflectors = min(int(BAND), x.rows);
    T *const panel = &at<T>(x.c, top, column), *const y = &at<T>(x.b, top, column),
             *const v = &at<T>(x.b, top, BAND + column);
    T *const slab = slab_is_shared ? reinterpret_cast<T *>(shared_slab) : &at<T>(x.b, top, BAND);
    const int64_t ld = slab_is_shared ? slab_rows : x.b.col_step;
    T *const own = slab + column * ld;

    for (int i = lane; i < rows; i += WARP)
        own[i] = panel[i];
    gram[column][lane] = {};
    if (!lane)
        taus[column] = 0;
    __syncthreads();

    // A finished column stays unscaled until the end, as the other warps are still reading it.
    for (int j = 0; j < reflectors; j++) {
        exchange<T> &met = static_cast<exchange<T> *>(x.scratch)[j % 2];
        const T *pivot = slab + j * ld;
        const int first = lane + (top + lane > j ? 0 : WARP);
        T product = {};
#pragma unroll 4
        for (int i = first; i < rows; i += WARP)
            product += conjugate(pivot[i]) * own[i];
        product = warp_sum(product);
        if (!lane)
            met.products[column][blockIdx.x] = product;
        if (top + lane == j)
            met.pivot_row[column] = own[j];
        cooperative_groups::this_grid().sync();

        const T head = met.pivot_row[column];
        product = sum_over_slabs(met.products[column], lane);
        if (column == j) {
            const reflector h = make_reflector(as_scalar(head), product.part[0], negligible_square(x.c.type));
            if (!lane) {
                scales[j] = from_scalar<T>(h.scale);
                taus[j] = Real(h.tau);
            }
            if (top + lane == j)
                own[j] = from_scalar<T>(h.beta);
        }
        __syncthreads();

        const T along = head + conjugate(scales[j]) * product;
        if (column > j) {
            const T factor = along * taus[j], scaled_factor = scales[j] * factor;
#pragma unroll 4
            for (int i = first; i < rows; i += WARP)
                own[i] -= pivot[i] * scaled_factor;
            if (top + lane == j)
                own[j] -= factor;
        } else if (column < j && !lane) {
            gram[column][j] = conjugate(scales[column] * along);
        }
        __syncthreads();
    }

    for (int i = lane; i < rows; i += WARP) {
        const bool is_below = top + i > column;
        const T value = is_below ? own[i] * scales[column] : own[i];
        panel[i] = value;
        v[i] = own[i] = is_below ? value : T{{Real(top + i == column)}};
    }
    if (!top && !lane && column < reflectors)
        static_cast<T *>(x.d)[column] = {{1 / taus[column]}};
    make_triangular_factor(gram, taus, column, lane);
    for (int i = lane; i < rows; i += WARP) {
        T sum = {};
#pragma unroll 4
        for (int k = 0; k <= column; k++)
            sum += slab[i + k * ld] * gram[k][column];
        y[i] = sum;
    }
}

} // namespace

cudaError_t kernel_panel_qr(const eigen_call *call, const kernel_limits *limits, cudaStream_t stream)
{
    eigen_call x = *call;
    const void *kernel = reinterpret_cast<const void *>(FOR_TYPE(x.c.type, panel_qr));
    int most_slabs = min(limits->multiprocessors, int(MOST_PANEL_SLABS)),
        slab_rows = max(LEAST_SLAB_ROWS, (x.rows + most_slabs - 1) / most_slabs);
    int64_t column_bytes = BAND * element_size(x.c.type),
            free_bytes = limits->shared_bytes - (BAND + 2) * column_bytes;
    bool slab_is_shared = slab_rows * column_bytes <= free_bytes;
    void *arguments[] = {&x, &slab_rows, &slab_is_shared};
    cudaError_t status =
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, int(free_bytes));
    return status
               ? status
               : cudaLaunchCooperativeKernel(kernel, (x.rows + slab_rows - 1) / slab_rows, THREADS, arguments,
                                             slab_is_shared ? slab_rows * column_bytes : 0, stream);
}
