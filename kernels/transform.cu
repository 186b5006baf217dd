// One kernel arranges, transposes, conjugates, scales, adds and masks: it copies square tiles through shared
// memory, so that reads and writes both run down columns.
#include "kernels.h"

#include "layout/packed.h"
#include "number.cuh"

namespace
{

constexpr int TILE = 32, SWEEP = 8;

// A column-major matrix is a packed one with a single piece whose columns are ld long.
__device__ packed_index locate(const kernel_matrix &matrix, bool is_row, int64_t length, int64_t index)
{
    if (matrix.ld)
        return {0, matrix.ld, index};
    return packed_index_of(is_row ? matrix.rows : matrix.cols, length, index);
}

template <typename Real, int Parts>
__device__ void store(element<Real, Parts> x, element<Real, Parts> *target, const transform_call &how,
                      scalar alpha, scalar beta, bool on_diagonal)
{
    if constexpr (Parts == 2)
        x.part[1] = how.conjugate ? -x.part[1] : x.part[1];
    x = times(alpha, x);
    if (beta.re != 0 || beta.im != 0) {
        element<Real, Parts> kept = times(beta, *target);
        for (int i = 0; i < Parts; i++)
            x.part[i] += kept.part[i];
    }
    if constexpr (Parts == 2)
        x.part[1] = how.real_diagonal && on_diagonal ? 0 : x.part[1];
    *target = x;
}

__device__ bool is_kept(const kernel_transform_arguments &t, int64_t i, int64_t j)
{
    return i < t.rows && j < t.cols && i - j >= t.how.kept.low && i - j <= t.how.kept.high;
}

template <typename Real, int Parts>
__global__ void __launch_bounds__(TILE *SWEEP) transform(kernel_transform_arguments t, unsigned row_tiles)
{
    using T = element<Real, Parts>;
    enum { FROM_ROW, FROM_COL, TO_ROW, TO_COL };
    __shared__ T tile[TILE][TILE + 1];
    __shared__ packed_index at[4][TILE];

    const int64_t i0 = int64_t(blockIdx.x % row_tiles) * TILE, j0 = int64_t(blockIdx.x / row_tiles) * TILE;
    if (i0 + TILE - j0 <= t.how.kept.low || i0 - TILE - j0 >= t.how.kept.high)
        return;
    const int x = threadIdx.x, role = threadIdx.y;
    const bool flip = t.how.transpose;
    if (role <= TO_COL) {
        bool is_source = role <= FROM_COL, is_row = role == FROM_ROW || role == TO_ROW;
        bool follows_i = is_row != (flip && !is_source);
        at[role][x] =
            locate(is_source ? t.from : t.to, is_row, follows_i ? t.rows : t.cols, (follows_i ? i0 : j0) + x);
    }
    __syncthreads();

    for (int y = threadIdx.y; y < TILE; y += SWEEP)
        if (is_kept(t, i0 + x, j0 + y))
            tile[y][x] =
                static_cast<const T *>(t.from.data)[packed_offset(at[FROM_ROW][x], at[FROM_COL][y], t.rows)];
    __syncthreads();

    if (changes_nothing(&t.how))
        return;
    const scalar alpha = t.how.factors ? t.how.factors[0] : t.how.alpha,
                 beta = t.how.factors ? t.how.factors[1] : t.how.beta;
    for (int y = threadIdx.y; y < TILE; y += SWEEP) {
        int i = flip ? y : x, j = flip ? x : y;
        if (is_kept(t, i0 + i, j0 + j))
            store(tile[j][i],
                  static_cast<T *>(t.to.data) +
                      packed_offset(at[TO_ROW][x], at[TO_COL][y], flip ? t.cols : t.rows),
                  t.how, alpha, beta, i0 + i - j0 - j == t.how.diagonal);
    }
}

} // namespace

cudaError_t kernel_transform(const kernel_transform_arguments *t, cudaStream_t stream)
{
    unsigned row_tiles = (t->rows + TILE - 1) / TILE, col_tiles = (t->cols + TILE - 1) / TILE;
    // Types that are not standard are only copied, so any type of their size serves.
    int64_t size = element_size(t->type);
    auto kernel = t->type == TYPE_Z   ? transform<double, 2>
                  : t->type == TYPE_D ? transform<double, 1>
                  : t->type == TYPE_C ? transform<float, 2>
                  : size == 4         ? transform<float, 1>
                  : size == 2         ? transform<int16_t, 1>
                                      : transform<int8_t, 1>;
    kernel<<<row_tiles * col_tiles, dim3(TILE, SWEEP), 0, stream>>>(*t, row_tiles);
    return cudaGetLastError();
}
