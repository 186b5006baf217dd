#include "kernels.h"

namespace
{

constexpr int THREADS = 256, MOST_COLUMN_BLOCKS = 65535;

template <typename T> __global__ void permute(kernel_permute_arguments p)
{
    const int64_t i = int64_t(blockIdx.x) * THREADS + threadIdx.x;
    if (i >= p.rows)
        return;
    const int64_t source = p.source_rows[i];
    for (int64_t j = blockIdx.y; j < p.cols; j += gridDim.y)
        static_cast<T *>(p.to.data)[i + j * p.to.ld] =
            static_cast<const T *>(p.from.data)[source + j * p.from.ld];
}

} // namespace

cudaError_t kernel_permute(const kernel_permute_arguments *p, cudaStream_t stream)
{
    int64_t size = element_size(p->type);
    auto kernel = size == 4 ? permute<float> : size == 8 ? permute<double> : permute<double2>;
    dim3 blocks((p->rows + THREADS - 1) / THREADS,
                p->cols < MOST_COLUMN_BLOCKS ? p->cols : MOST_COLUMN_BLOCKS);
    kernel<<<blocks, THREADS, 0, stream>>>(*p);
    return cudaGetLastError();
}

cudaError_t kernel_check_architecture(void)
{
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, permute<float>);
}
