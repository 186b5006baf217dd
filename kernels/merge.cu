// The steps of device/merge.h, for all indices at once.
#include "kernels.h"

#include "device/merge.h"

#include <initializer_list>

namespace
{

constexpr int THREADS = 256, COLUMNS_PER_THREAD = 8;

enum merge_step { MAKE_LEAF, SORT_ROW, DEFLATE, FIND_ROOT, CORRECT_POLE, FINISH_COLUMN };

template <merge_step Step> __global__ void __launch_bounds__(THREADS) merge(merge_state m)
{
    const int index = blockIdx.x * (THREADS / WARP) + threadIdx.x / WARP, lane = threadIdx.x % WARP;
    if (index >= m.n)
        return;
    if (Step == MAKE_LEAF && !lane)
        make_leaf(&m, index);
    if (Step == SORT_ROW)
        sort_row(&m, index, lane);
    if (Step == DEFLATE)
        deflate(&m, index, lane);
    if (Step == FIND_ROOT)
        find_root(&m, index, lane);
    if (Step == CORRECT_POLE)
        correct_pole(&m, index, lane);
    if (Step == FINISH_COLUMN)
        finish_column(&m, index, lane);
}

template <merge_step... Steps> void launch(const merge_state &m, cudaStream_t stream)
{
    for (auto kernel : {merge<Steps>...})
        kernel<<<(m.n + THREADS / WARP - 1) / (THREADS / WARP), THREADS, 0, stream>>>(m);
}

template <typename Real> __global__ void merge_vectors(eigen_call x, merge_state m)
{
    const int i = blockIdx.x * THREADS + threadIdx.x, first = blockIdx.y * COLUMNS_PER_THREAD;
    if (i >= x.rows)
        return;
    const merge_block b = block_around(x.rows, x.depth, i);
    double elements[COLUMNS_PER_THREAD];
#pragma unroll
    for (int j = 0; j < COLUMNS_PER_THREAD; j++)
        elements[j] = merged_vector(&m, b, i, x.first + first + j);
#pragma unroll
    for (int j = 0; j < COLUMNS_PER_THREAD; j++)
        if (first + j < x.cols)
            at<Real>(x.c, i, first + j) = Real(elements[j]);
}

template <typename Real> __global__ void merge_product(eigen_call x)
{
    const int i = blockIdx.x * THREADS + threadIdx.x, j = blockIdx.y;
    if (i >= x.rows)
        return;
    const merge_block half = block_around(x.rows, x.depth + 1, i);
    Real sum = 0;
    for (int k = half.start; k < half.end; k++)
        sum += at<Real>(x.a, i, k - half.start) * at<Real>(x.b, k, j);
    at<Real>(x.c, i, j) = sum;
}

} // namespace

cudaError_t kernel_merge(const eigen_call *x, cudaStream_t stream)
{
    if (x->depth == leaf_depth(x->rows))
        launch<MAKE_LEAF>(merge_state_of(x, &x->c), stream);
    else
        launch<SORT_ROW, DEFLATE, FIND_ROOT, CORRECT_POLE, FINISH_COLUMN>(merge_state_of(x, &x->c), stream);
    return cudaGetLastError();
}

cudaError_t kernel_merge_vectors(const eigen_call *x, cudaStream_t stream)
{
    auto kernel = x->c.type == TYPE_D ? merge_vectors<double> : merge_vectors<float>;
    dim3 grid((x->rows + THREADS - 1) / THREADS, (x->cols + COLUMNS_PER_THREAD - 1) / COLUMNS_PER_THREAD);
    kernel<<<grid, THREADS, 0, stream>>>(*x, merge_state_of(x, nullptr));
    return cudaGetLastError();
}

cudaError_t kernel_merge_product(const eigen_call *x, cudaStream_t stream)
{
    auto kernel = x->c.type == TYPE_D ? merge_product<double> : merge_product<float>;
    kernel<<<dim3((x->rows + THREADS - 1) / THREADS, x->cols), THREADS, 0, stream>>>(*x);
    return cudaGetLastError();
}
