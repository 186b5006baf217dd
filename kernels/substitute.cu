// Forward substitution with a small triangle. A few lanes of a warp share each
// right-hand side, row by row in turn, and pass round every element as it is solved.
#include "kernels.h"

#include "number.cuh"

namespace
{

constexpr int THREADS = 256, LANES = 8, SIDES_PER_THREAD = 2,
              SIDES_PER_BLOCK = THREADS / LANES * SIDES_PER_THREAD;

template <typename Real> __device__ element<Real, 1> reciprocal(element<Real, 1> x)
{
    return {{1 / x.part[0]}};
}

// Scaled, so that the square cannot overflow.
template <typename Real> __device__ element<Real, 2> reciprocal(element<Real, 2> x)
{
    Real scale = fmax(fabs(x.part[0]), fabs(x.part[1])), re = x.part[0] / scale, im = x.part[1] / scale;
    Real square = re * re + im * im;
    return {{re / square / scale, -im / square / scale}};
}

// A power of two that keeps the reciprocal of a subnormal number finite.
template <typename Real, int Parts> __device__ Real lift_for(element<Real, Parts> x)
{
    Real size = fmax(fabs(x.part[0]), fabs(x.part[Parts - 1]));
    return size < Real(sizeof(Real) == sizeof(float) ? 0x1p-120 : 0x1p-1000) ? Real(0x1p64) : Real(1);
}

template <typename Real, int Parts> __device__ element<Real, Parts> lifted(element<Real, Parts> x, Real lift)
{
    for (Real &part : x.part)
        part *= lift;
    return x;
}

// By columns, with the identity beyond the order. The diagonal is lifted and inverted, and each column ends
// with its lift.
template <typename Real, int Parts, int Order>
__device__ void load_triangle(const kernel_substitute_arguments &s,
                              element<Real, Parts> (*columns)[Order + 1])
{
    using T = element<Real, Parts>;
    constexpr int TURNS = Order * Order / THREADS;
    const bool is_by_columns = s.triangle.row_step == 1 || s.triangle.row_step == -1;
    const int near = threadIdx.x % Order, far = threadIdx.x / Order * TURNS;
    T values[TURNS];
#pragma unroll
    for (int turn = 0; turn < TURNS; turn++) {
        int i = is_by_columns ? near : far + turn, j = is_by_columns ? far + turn : near;
        values[turn] = {{Real(i == j)}};
        if (i < s.order && j <= i - s.is_unit)
            values[turn] = at<T>(s.triangle, i, j);
    }
#pragma unroll
    for (int turn = 0; turn < TURNS; turn++) {
        if constexpr (Parts == 2)
            values[turn].part[1] *= s.triangle.is_conjugated ? -1 : 1;
        columns[is_by_columns ? far + turn : near][is_by_columns ? near : far + turn] = values[turn];
    }
    __syncthreads();
    if (int i = threadIdx.x; i < Order) {
        Real lift = columns[i][Order].part[0] = lift_for(columns[i][i]);
        columns[i][i] = reciprocal(lifted(columns[i][i], lift));
    }
    __syncthreads();
}

template <typename Real, int Parts>
__global__ void __launch_bounds__(THREADS) substitute(kernel_substitute_arguments s)
{
    using T = element<Real, Parts>;
    constexpr int ORDER = SUBSTITUTED_REALS / Parts, ROWS = ORDER / LANES;
    __shared__ T columns[ORDER][ORDER + 1];
    const int lane = threadIdx.x % LANES;
    const int64_t first = int64_t(blockIdx.x) * SIDES_PER_BLOCK + threadIdx.x / LANES * SIDES_PER_THREAD;
    T x[ROWS][SIDES_PER_THREAD] = {};
    auto for_each_element = [&](auto visit) {
#pragma unroll
        for (int row = 0; row < ROWS; row++)
#pragma unroll
            for (int side = 0; side < SIDES_PER_THREAD; side++)
                if (row * LANES + lane < s.order && first + side < s.count)
                    visit(x[row][side], at<T>(s.sides, row * LANES + lane, first + side));
    };

    for_each_element([](T &own, const T &stored) { own = stored; });
    load_triangle<Real, Parts, ORDER>(s, columns);
#pragma unroll
    for (int top = 0; top < ROWS; top++)
#pragma unroll 1
        for (int holder = 0; holder < LANES; holder++) {
            const T *column = columns[top * LANES + holder];
#pragma unroll
            for (int side = 0; side < SIDES_PER_THREAD; side++) {
                T solved = column[top * LANES + holder] * lifted(x[top][side], column[ORDER].part[0]);
                for (Real &part : solved.part)
                    part = __shfl_sync(~0U, part, holder, LANES);
#pragma unroll
                for (int row = top; row < ROWS; row++) {
                    T term = column[row * LANES + lane] * solved;
                    for (int part = 0; part < Parts && (row > top || lane > holder); part++)
                        x[row][side].part[part] -= term.part[part];
                }
                x[top][side] = lane == holder ? solved : x[top][side];
            }
        }
    for_each_element([&](const T &own, T &stored) { stored = times(s.alpha, own); });
}

} // namespace

cudaError_t kernel_substitute(const kernel_substitute_arguments *s, cudaStream_t stream)
{
    auto kernel = FOR_TYPE(s->sides.type, substitute);
    kernel<<<(s->count + SIDES_PER_BLOCK - 1) / SIDES_PER_BLOCK, THREADS, 0, stream>>>(*s);
    return cudaGetLastError();
}
