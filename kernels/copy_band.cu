// Copies the part of each column that lies in a band. The rest may be another's, and is not even rewritten.
#include "kernels.h"

namespace
{

constexpr int THREADS = 256, MOST_BLOCKS = 65535;

template <typename Word> __global__ void copy_columns(const __grid_constant__ rectangle_copy x)
{
    for (int64_t j = blockIdx.x; j < x.width; j += gridDim.x) {
        const range bytes = copied_bytes(&x, j);
        auto *to = reinterpret_cast<Word *>(static_cast<char *>(x.to) + j * x.to_pitch + bytes.start);
        const auto *from = reinterpret_cast<const Word *>(static_cast<const char *>(x.from) +
                                                          j * x.from_pitch + bytes.start);
        for (int64_t i = threadIdx.x; i < bytes.length / int64_t(sizeof(Word)); i += THREADS)
            to[i] = from[i];
    }
}

} // namespace

cudaError_t kernel_copy_band(const rectangle_copy *x, cudaStream_t stream)
{
    const uint64_t bits = x->band.element_bytes | uintptr_t(x->to) | uintptr_t(x->from);
    auto kernel = bits % 8 == 0   ? copy_columns<uint64_t>
                  : bits % 4 == 0 ? copy_columns<uint32_t>
                                  : copy_columns<uint8_t>;
    const int blocks = int(min(x->width, int64_t(MOST_BLOCKS)));
    kernel<<<blocks, THREADS, 0, stream>>>(*x);
    return cudaGetLastError();
}
