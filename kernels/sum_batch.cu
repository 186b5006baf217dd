// A strided batch of sums in one launch. The matrices may be tiny, so the threads take the elements of all of
// them in turn.
#include "elements.cuh"
#include "kernels.h"

namespace
{

constexpr int THREADS = 256, MOST_BLOCKS = 1 << 16;

__device__ strided shifted(strided s, int64_t elements)
{
    s.data += s.data ? elements * element_size(s.type) : 0;
    return s;
}

__global__ void __launch_bounds__(THREADS) sum_batch(const __grid_constant__ kernel_sum_batch_arguments x)
{
    const map_call &first = x.first;
    for (int64_t e = int64_t(blockIdx.x) * THREADS + threadIdx.x; e < first.rows * first.cols * x.count;
         e += int64_t(gridDim.x) * THREADS) {
        const int64_t column = e / first.rows, i = e - column * first.rows, member = column / first.cols,
                      j = column - member * first.cols;
        const scalar a = load(shifted(first.a, member * x.a_stride), i, j),
                     b = load(shifted(first.b, member * x.b_stride), i, j);
        store(shifted(first.c, member * x.c_stride), i, j, map_value(&first, a, b, b));
    }
}

} // namespace

cudaError_t kernel_sum_batch(const kernel_sum_batch_arguments *x, cudaStream_t stream)
{
    const int64_t needed = (x->first.rows * x->first.cols * x->count + THREADS - 1) / THREADS;
    const unsigned blocks = needed < MOST_BLOCKS ? needed : MOST_BLOCKS;
    sum_batch<<<blocks, THREADS, 0, stream>>>(*x);
    return cudaGetLastError();
}
