// Band to tridiagonal form by chasing bulges. A thread block takes a sweep down the band, two steps behind
// the sweep before. Sweeps are handed out in order to blocks that are running, so none can wait for one that
// is not.
#include "kernels.h"

#include "instructions.cuh"
#include "warp.cuh"

#include <limits.h>

namespace
{

// A lane has a row, and a warp some of the columns. One more warp has none, and announces the steps, which
// would hold up the others.
static_assert(BAND == WARP, "a lane stands for a row");
constexpr int WORKERS = 4, COLUMNS = BAND / WORKERS, THREADS = (WORKERS + 1) * WARP, COPIERS = 256;

// Counter 0 hands out the sweeps. Each other one has the steps that its sweep has finished.
__device__ int *counters_of(const eigen_call &x)
{
    return reinterpret_cast<int *>(static_cast<char *>(x.scratch) + band_bytes(x.a.type, x.rows));
}

template <typename Real, int Parts> __global__ void copy_band(eigen_call x)
{
    const int64_t index = int64_t(blockIdx.x) * COPIERS + threadIdx.x;
    const int j = index / BAND_ROWS, i = j + index % BAND_ROWS;
    if (j >= x.rows)
        return;
    static_cast<element<double, Parts> *>(x.scratch)[index] = converted<double>(
        i < x.rows && i - j <= BAND ? at<element<Real, Parts>>(x.a, i, j) : element<Real, Parts>{});
    if (i == j)
        counters_of(x)[j] = 0;
}

// This lane's row of a block times a vector, of which each worker has some columns. It is in two halves, so
// that other work can come between.
template <typename T>
__device__ void begin_product(const T (&block)[COLUMNS], const T (&v)[COLUMNS], T (*shares)[WARP])
{
    T sum = {};
#pragma unroll
    for (int j = 0; j < COLUMNS; j++)
        sum += block[j] * v[j];
    shares[threadIdx.x / WARP][threadIdx.x % WARP] = sum;
}

template <typename T> __device__ T end_product(T (*shares)[WARP])
{
    __syncthreads();
    T sum = shares[0][threadIdx.x % WARP];
#pragma unroll
    for (int worker = 1; worker < WORKERS; worker++)
        sum += shares[worker][threadIdx.x % WARP];
    return sum;
}

// A step works on BAND rows: on their diagonal block, and on the block to its left, which holds the bulge.
template <typename Real, int Parts> __device__ void chase_sweep(const eigen_call &x, int sweep)
{
    using T = element<double, Parts>;
    __shared__ T shares[2][WORKERS + 1][WARP];
    T *const band = static_cast<T *>(x.scratch);
    const int lane = threadIdx.x % WARP, first = threadIdx.x / WARP % WORKERS * COLUMNS, n = x.rows;
    const int kept = kept_column(&x, sweep);
    const bool is_worker = threadIdx.x < WORKERS * WARP;
    int steps_ahead = is_worker && sweep > 1 ? 0 : INT_MAX;
    T v_part[COLUMNS] = {};
    double tau = 0;
    for (int step = 0, top = sweep; top < n; step++, top += BAND) {
        while (steps_ahead < step + 2)
            steps_ahead = load_acquire(counters_of(x) + sweep - 1);
        const int row = top + lane, left = step ? top - BAND : top - 1;
        const bool has_row = is_worker && row < n;
        T leading = has_row ? band[band_index(row, left)] : T{}, bulge[COLUMNS], diagonal[COLUMNS];
#pragma unroll
        for (int j = 0; j < COLUMNS; j++) {
            const int col = top + first + j;
            bulge[j] = has_row && step ? band[band_index(row, left + first + j)] : T{};
            diagonal[j] = has_row && col < n ? band[band_index(max(row, col), min(row, col))] : T{};
        }

        // The previous reflector, from the right.
        begin_product(bulge, v_part, shares[0]);
        T w = end_product(shares[0]) * tau;
        leading -= w;
        const reflector h = make_reflector(as_scalar(from_lane(leading, 0)),
                                           warp_sum(lane ? (conjugate(leading) * leading).part[0] : 0),
                                           negligible_square(TYPE_D));
        const T v = lane ? leading * from_scalar<T>(h.scale) : T{{1}};
        tau = h.tau;
#pragma unroll
        for (int j = 0; j < COLUMNS; j++) {
            bulge[j] -= w * conjugate(v_part[j]);
            v_part[j] = from_lane(v, first + j);
            if constexpr (Parts == 2)
                diagonal[j].part[1] *= (lane > first + j) - (lane < first + j);
        }

        // The new one, from the left on the bulge, and from both sides on the diagonal block.
        begin_product(diagonal, v_part, shares[1]);
#pragma unroll
        for (int j = 0; j < COLUMNS; j++)
            bulge[j] -= v * (warp_sum(conjugate(v) * bulge[j]) * tau);
        if (!first)
            bulge[0] = lane ? T{} : from_scalar<T>(h.beta);
#pragma unroll
        for (int j = 0; j < COLUMNS; j++)
            if (has_row && (step || first + j == 0))
                band[band_index(row, left + first + j)] = bulge[j];
        w = end_product(shares[1]) * tau;
        w -= v * (warp_sum((conjugate(v) * w).part[0]) * (tau / 2));
#pragma unroll
        for (int j = 0; j < COLUMNS; j++) {
            diagonal[j] -= v * conjugate(from_lane(w, first + j)) + w * conjugate(v_part[j]);
            if (has_row && lane >= first + j)
                band[band_index(row, top + first + j)] = diagonal[j];
        }
        __syncthreads();
        if (threadIdx.x == WORKERS * WARP)
            store_release(counters_of(x) + sweep, top + BAND < n ? step + 1 : INT_MAX);
        if (has_row && !first && kept >= 0)
            at<element<Real, Parts>>(x.b, row - sweep, kept) = converted<Real>(v);
    }
}

template <typename Real, int Parts> __global__ void __launch_bounds__(THREADS) chase(eigen_call x)
{
    __shared__ int sweep;
    for (;;) {
        if (!threadIdx.x)
            sweep = 1 + atomicAdd(counters_of(x), 1);
        __syncthreads();
        if (sweep >= x.rows)
            return;
        chase_sweep<Real, Parts>(x, sweep);
    }
}

// For one thread block.
template <typename Real, int Parts> __global__ void make_real(eigen_call x)
{
    const auto *band = static_cast<const element<double, Parts> *>(x.scratch);
    scalar *phases = static_cast<scalar *>(x.d);
    for (int i = threadIdx.x; i < x.rows; i += COPIERS) {
        at<double>(x.c, i, DIAGONAL) = band[band_index(i, i)].part[0];
        phases[(i + 1) % x.rows] = polar_form(as_scalar(band[band_index(i + 1, i)]),
                                              negligible_square(TYPE_D), &at<double>(x.c, i, SUBDIAGONAL));
    }
    __syncthreads();
    if (!threadIdx.x)
        accumulate_phases(phases, x.rows);
}

} // namespace

cudaError_t kernel_chase(const eigen_call *x, cudaStream_t stream)
{
    auto copy = FOR_TYPE(x->a.type, copy_band), sweep = FOR_TYPE(x->a.type, chase),
         finish = FOR_TYPE(x->a.type, make_real);
    copy<<<(int64_t(x->rows) * BAND_ROWS + COPIERS - 1) / COPIERS, COPIERS, 0, stream>>>(*x);
    sweep<<<x->rows / (2 * BAND) + 2, THREADS, 0, stream>>>(*x); // as many as can be under way
    finish<<<1, COPIERS, 0, stream>>>(*x);
    return cudaGetLastError();
}
