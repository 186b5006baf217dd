// A panel of QR with column pivoting. Each step reads the rest of the matrix once, and the thread blocks meet
// four times in it. All sums have a fixed order.
#include "kernels.h"

#include "grid.cuh"

#include <climits>

// Norms are compared by their bits, which puts a stale one first and gives even a NaN its place.
__device__ static pivot_candidate better(pivot_candidate a, pivot_candidate b)
{
    const uint64_t of_a = __double_as_longlong(a.norm), of_b = __double_as_longlong(b.norm);
    return of_a > of_b || (of_a == of_b && a.column < b.column) ? a : b;
}

__device__ static pivot_candidate across_warp(pivot_candidate x)
{
#pragma unroll
    for (int distance = WARP / 2; distance; distance /= 2)
        x = better(x, {__shfl_xor_sync(~0U, x.norm, distance), __shfl_xor_sync(~0U, x.column, distance)});
    return x;
}

namespace
{

constexpr int BATCH_BYTES = 64; // that a lane loads from each column of a patch before it waits
static_assert(sizeof(pivoting_exchange) % sizeof(double2) == 0, "elements follow it in the scratch");

struct slabs {
    int count, rows;
};

struct patch {
    int slab, top, bottom, left;
};

template <typename T> struct panel {
    const pivoting_call &x;
    const slabs cut;

    __device__ T *column(int col) const
    {
        return reinterpret_cast<T *>(x.matrix.data) + col * x.matrix.col_step;
    }

    __device__ T &weight(int col, int step) const
    {
        return reinterpret_cast<T *>(x.weights.data)[col + step * x.weights.col_step];
    }

    __device__ double &norm(int col, int which) const
    {
        return reinterpret_cast<double *>(x.norms.data)[col + which * x.norms.col_step];
    }

    __device__ pivoting_exchange *exchange() const
    {
        return static_cast<pivoting_exchange *>(x.scratch);
    }

    template <typename Sum> __device__ Sum &partial(int slab, int col) const
    {
        return reinterpret_cast<Sum *>(exchange() + 1)[int64_t(slab) * x.cols + col];
    }

    template <typename Sum> __device__ Sum sum_over_slabs(int col) const
    {
        Sum sum = {};
#pragma unroll 8
        for (int slab = 0; slab < cut.count; slab++)
            sum = sum + partial<Sum>(slab, col);
        return sum;
    }

    // Every other step goes backwards, and so begins with what the cache still holds.
    template <typename Visit> __device__ void for_own_patches(int step, Visit visit) const
    {
        const int count = (x.cols + PATCH_COLUMNS - 1) / PATCH_COLUMNS * cut.count;
        for (int turn = warp_in_grid(); turn < count; turn += gridDim.x * GRID_WARPS) {
            const int number = step % 2 ? count - 1 - turn : turn, slab = number % cut.count;
            visit(patch{slab, slab * cut.rows, min((slab + 1) * cut.rows, x.rows),
                        number / cut.count * PATCH_COLUMNS});
        }
    }

    __device__ T up_to_date(int row, int col, int step) const
    {
        T pending = {};
#pragma unroll 16
        for (int earlier = 0; earlier < step; earlier++)
            pending += column(earlier)[row] * weight(col, earlier);
        T value = column(col)[row];
        value -= pending;
        return value;
    }

    __device__ pivot_candidate elect(int step) const
    {
        const pivot_candidate nobody = {0, INT_MAX};
        pivot_candidate best = nobody;
        for_own_indices(step, x.cols, [&](int col) { best = better(best, {norm(col, CURRENT_NORM), col}); });
        return across_grid(best, nobody, exchange()->candidates);
    }

    // A stale column takes its pending reflectors now, or later products would err like its former size.
    __device__ void measure_stale_columns(int step) const
    {
        const int lane = threadIdx.x % WARP;
        for_own_patches(step, [&](patch own) {
            for (int col = max(own.left, step); col < min(own.left + PATCH_COLUMNS, x.cols); col++) {
                if (norm(col, CURRENT_NORM) != STALE_NORM)
                    continue;
                square_sums sum = {};
                for (int row = max(own.top, step) + lane; row < own.bottom; row += WARP)
                    sum = plus_square(sum, as_scalar(column(col)[row] = up_to_date(row, col, step)));
                sum = across_warp(sum);
                if (!lane)
                    partial<square_sums>(own.slab, col) = sum;
            }
        });
        meet();
        for_own_indices(step, x.cols, [&](int col) {
            if (norm(col, CURRENT_NORM) != STALE_NORM)
                return;
            norm(col, CURRENT_NORM) = norm(col, MEASURED_NORM) =
                norm_of_squares(sum_over_slabs<square_sums>(col));
            for (int earlier = 0; earlier < step; earlier++)
                weight(col, earlier) = {};
        });
    }

    // Swaps it with the step's own column, and returns its squares below the diagonal.
    __device__ square_sums bring_pivot(int step, int pivot) const
    {
        square_sums tail = {};
        for_own_indices(0, x.rows_above + x.rows, [&](int index) {
            const int row = index - x.rows_above;
            const T displaced = column(step)[row],
                    value = row < step ? column(pivot)[row] : up_to_date(row, pivot, step);
            column(pivot)[row] = displaced;
            column(step)[row] = value;
            if (row == step)
                exchange()->head = as_scalar(value);
            else if (row > step)
                tail = plus_square(tail, as_scalar(value));
        });
        return across_grid(tail, square_sums{}, exchange()->tails);
    }

    // What goes with the displaced column follows it, now that no block reads the pivot's.
    __device__ void finish_swap(int step, int pivot) const
    {
        const int index = threadIdx.x;
        if (index < step)
            weight(pivot, index) = weight(step, index);
        else if (index < step + NORM_COLUMNS)
            norm(pivot, index - step) = norm(step, index - step);
        else if (index == step + NORM_COLUMNS)
            x.pivots[step] = pivot;
    }

    __device__ T store_reflector(int step, square_sums tail) const
    {
        const householder h = householder_for(exchange()->head, tail);
        for_own_indices(step, x.rows, [&](int row) {
            T &value = column(step)[row];
            value = from_scalar<T>(row == step ? h.beta : reflector_element(&h, as_scalar(value)));
            if (row == step)
                static_cast<T *>(x.taus)[step] = from_scalar<T>(h.tau);
        });
        return from_scalar<T>(h.tau);
    }

    // Of the reflector's adjoint with all columns, the earlier reflectors too, below the diagonal's row.
    __device__ void multiply(int step) const
    {
        constexpr int DEPTH = BATCH_BYTES / sizeof(T);
        const int lane = threadIdx.x % WARP;
        for_own_patches(step, [&](patch own) {
            T sums[PATCH_COLUMNS] = {};
            for (int first = own.top + lane; first < own.bottom; first += DEPTH * WARP) {
                T factors[DEPTH], values[PATCH_COLUMNS][DEPTH];
#pragma unroll
                for (int i = 0; i < DEPTH; i++) {
                    const int row = first + i * WARP;
                    const bool counts = row > step && row < own.bottom;
#pragma unroll
                    for (int j = 0; j < PATCH_COLUMNS; j++)
                        values[j][i] = counts ? load_once(column(min(own.left + j, x.cols - 1)) + row) : T{};
                    factors[i] = counts ? column(step)[row] : T{};
                }
#pragma unroll
                for (int i = 0; i < DEPTH; i++)
#pragma unroll
                    for (int j = 0; j < PATCH_COLUMNS; j++)
                        sums[j] += conjugate(factors[i]) * values[j][i];
            }
#pragma unroll
            for (int j = 0; j < PATCH_COLUMNS; j++) {
                const T sum = warp_sum(sums[j]);
                if (!lane && own.left + j < x.cols)
                    partial<T>(own.slab, own.left + j) = sum;
            }
        });
    }

    // Gives each column its weight, its element of R and its new norm.
    __device__ void finish_row(int step, T tau) const
    {
        __shared__ T overlaps[PIVOTED_PANEL], in_row[PIVOTED_PANEL]; // of the earlier reflectors
        if (const int earlier = threadIdx.x; earlier < step) {
            in_row[earlier] = column(earlier)[step];
            overlaps[earlier] = in_row[earlier] + sum_over_slabs<T>(earlier);
        }
        __syncthreads();
        for_own_indices(step + 1, x.cols, [&](int col) {
            const double current = norm(col, CURRENT_NORM), measured = norm(col, MEASURED_NORM);
            T value = column(col)[step], product = value + sum_over_slabs<T>(col);
#pragma unroll 16
            for (int earlier = 0; earlier < step; earlier++) {
                product -= overlaps[earlier] * weight(col, earlier);
                value -= in_row[earlier] * weight(col, earlier);
            }
            value -= weight(col, step) = conjugate(tau) * product;
            column(col)[step] = value;
            norm(col, CURRENT_NORM) = downdated_norm(x.matrix.type, current, measured, as_scalar(value));
        });
    }
};

template <typename Real, int Parts>
__global__ void __launch_bounds__(GRID_THREADS) pivoted_panel(pivoting_call x, slabs cut)
{
    const panel<element<Real, Parts>> p = {x, cut};
    for (int step = 0; step < x.steps; step++) {
        pivot_candidate pivot = p.elect(step);
        if (pivot.norm == STALE_NORM) {
            p.measure_stale_columns(step);
            pivot = p.elect(step);
        }
        const square_sums tail = p.bring_pivot(step, pivot.column);
        if (blockIdx.x == gridDim.x - 1)
            p.finish_swap(step, pivot.column);
        const auto tau = p.store_reflector(step, tail);
        meet();
        p.multiply(step);
        meet();
        p.finish_row(step, tau);
    }
}

} // namespace

cudaError_t kernel_pivoted_panel(const pivoting_call *call, const kernel_limits *limits, cudaStream_t stream)
{
    pivoting_call x = *call;
    const int slab_rows = ((x.rows - 1) / (most_slabs(x.rows, x.cols) * SLAB_GRAIN) + 1) * SLAB_GRAIN;
    slabs cut = {(x.rows + slab_rows - 1) / slab_rows, slab_rows};
    const int patches = (x.cols + PATCH_COLUMNS - 1) / PATCH_COLUMNS * cut.count,
              blocks = min(patches, min(limits->multiprocessors, int(MOST_GRID_BLOCKS)));
    void *arguments[] = {&x, &cut};
    return cudaLaunchCooperativeKernel(reinterpret_cast<const void *>(FOR_TYPE(x.matrix.type, pivoted_panel)),
                                       blocks, GRID_THREADS, arguments, 0, stream);
}
