// The turns of device/bidiagonal_panel.h. Each reads the rest of the matrix once, and the thread blocks meet
// three times in it. All sums have a fixed order.
#include "kernels.h"

#include "device/bidiagonal_panel.h"
#include "grid.cuh"

namespace
{

constexpr int FACTOR_COLUMNS = 2 * MOST_BIDIAGONAL_STEPS, PATCH_COLUMNS = 4;

// A warp takes up to so many patches in turn, so that the last ones keep few warps waiting.
constexpr int WAVES = 4;

// So many lanes share the short sums for one element.
constexpr int SHARERS = GRID_THREADS / FACTOR_COLUMNS;
static_assert(sizeof(turn_exchange) % sizeof(double2) == 0, "elements follow it in the scratch");

__device__ int warps_of_grid()
{
    return gridDim.x * GRID_WARPS;
}

// Sums over the indices from `start` to `end`, for `count` results, of which a warp takes `together`.
struct cut_sums {
    int start, end, count, groups, slab_length, slabs;

    __device__ cut_sums(int first, int last, int results, int together)
        : start(first), end(last), count(results), groups((results + together - 1) / together)
    {
        const int length = max(end - start, 1),
                  wanted = min(slabs_at_most(length),
                               min(WAVES * warps_of_grid() / max(groups, 1), SLAB_SUMS / max(count, 1)));
        slab_length = ((length - 1) / (max(wanted, 1) * LEAST_SLAB) + 1) * LEAST_SLAB;
        slabs = (length + slab_length - 1) / slab_length;
    }

    template <typename Visit> __device__ void for_own_patches(int warp, Visit visit) const
    {
        for (int patch = warp; patch < groups * slabs; patch += warps_of_grid()) {
            const int slab = patch / groups, first = start + slab * slab_length;
            visit(patch % groups, slab, first, min(first + slab_length, end));
        }
    }

    // The sharers all get it.
    template <typename T> __device__ T total(const T *sums, int result, bool exists) const
    {
        T sum = {};
#pragma unroll 4
        for (int slab = threadIdx.x % SHARERS; exists && slab < slabs; slab += SHARERS)
            sum += sums[int64_t(slab) * count + result];
        return lanes_sum<1, SHARERS>(sum);
    }
};

template <typename T> struct panel {
    const eigen_call &x;

    __device__ turn_exchange *exchange() const
    {
        return static_cast<turn_exchange *>(x.scratch);
    }
    __device__ T *factor_sums() const
    {
        return reinterpret_cast<T *>(exchange() + 1);
    }
    __device__ T *matrix_sums() const
    {
        return factor_sums() + FACTOR_COLUMNS * MOST_SUM_SLABS;
    }

    __device__ cut_sums cut_for_factor(const panel_turn &t) const
    {
        return {t.head, t.length, 2 * x.depth, PATCH_COLUMNS};
    }
    __device__ cut_sums cut_for_matrix(const panel_turn &t) const
    {
        return {t.head, t.length, (t.side ? x.rows : x.cols) - t.step - 1, t.side ? WARP : PATCH_COLUMNS};
    }

    __device__ bool is_made(int column, int turn) const
    {
        return column < 2 * x.depth && column % x.depth < made_before(turn, column / x.depth);
    }

    // The products of v with those columns for which `is_wanted` holds.
    template <typename Wanted>
    __device__ void multiply_columns(const cut_sums &cut, int warp, const T *columns, int64_t ld, const T *v,
                                     T *sums, Wanted is_wanted) const
    {
        cut.for_own_patches(warp, [&](int group, int slab, int first, int end) {
            const T *from[PATCH_COLUMNS];
            T sum[PATCH_COLUMNS] = {};
#pragma unroll
            for (int j = 0; j < PATCH_COLUMNS; j++)
                from[j] =
                    is_wanted(group * PATCH_COLUMNS + j) ? columns + (group * PATCH_COLUMNS + j) * ld : v;
#pragma unroll 4
            for (int i = first + threadIdx.x % WARP; i < end; i += WARP)
#pragma unroll
                for (int j = 0; j < PATCH_COLUMNS; j++)
                    sum[j] += conjugate(load_once(from[j] + i)) * v[i];
#pragma unroll
            for (int j = 0; j < PATCH_COLUMNS; j++) {
                sum[j] = warp_sum(sum[j]);
                if (threadIdx.x % WARP == 0 && is_wanted(group * PATCH_COLUMNS + j))
                    sums[int64_t(slab) * cut.count + group * PATCH_COLUMNS + j] = sum[j];
            }
        });
    }

    // Neighbouring warps take neighbouring rows, so that a block reads a long piece of each column.
    __device__ void multiply_rows(const cut_sums &cut, const T *rows, int64_t ld, const T *v) const
    {
        cut.for_own_patches(blockIdx.x * GRID_WARPS + threadIdx.x / WARP,
                            [&](int group, int slab, int first, int end) {
                                const int row = group * WARP + threadIdx.x % WARP;
                                if (row >= cut.count)
                                    return;
                                T sum = {};
#pragma unroll 16
                                for (int j = first; j < end; j++)
                                    sum += load_once(rows + row + j * ld) * v[j];
                                matrix_sums()[int64_t(slab) * cut.count + row] = sum;
                            });
    }

    __device__ void multiply(int turn) const
    {
        const panel_turn t = turn_number(&x, turn);
        const T *v = &at<T>(t.own, 0, t.column);
        const cut_sums cut = cut_for_matrix(t);
        multiply_columns(cut_for_factor(t), warps_of_grid() - 1 - warp_in_grid(), &at<T>(t.own, 0, 0),
                         t.own.col_step, v, factor_sums(), [&](int column) { return is_made(column, turn); });
        if (t.side)
            multiply_rows(cut, &at<T>(x.c, t.step + 1, 0), x.c.col_step, v);
        else
            multiply_columns(cut, warp_in_grid(), &at<T>(x.c, 0, t.step + 1), x.c.col_step, v, matrix_sums(),
                             [&](int column) { return column < cut.count; });
    }

    // Finishes the product of the turn before, which has that tau. Then, unless the panel ends, puts this
    // turn's column into the place of its reflector, and returns this thread's share of its squares below the
    // head.
    __device__ square_sums bring_column(int turn, T tau) const
    {
        __shared__ T along[FACTOR_COLUMNS], weights[FACTOR_COLUMNS];
        const panel_turn t = turn_number(&x, turn), before = turn_number(&x, max(turn - 1, 0));
        const bool goes_on = t.step < x.depth && t.head < t.length;
        const int column = threadIdx.x / SHARERS, sharer = threadIdx.x % SHARERS;
        const bool is_earlier = turn && is_made(column, turn - 1);
        const T total = cut_for_factor(before).total(factor_sums(), column, is_earlier);
        if (!sharer) {
            along[column] = total;
            weights[column] = is_earlier && goes_on ? conjugate(at<T>(t.other, t.step, column)) : T{};
        }
        __syncthreads();
        const cut_sums cut = cut_for_matrix(before);
        square_sums tail = {};
        for (int top = t.head + warp_in_grid() * (WARP / SHARERS); top < t.length;
             top += warps_of_grid() * (WARP / SHARERS)) {
            const int row = top + threadIdx.x % WARP / SHARERS, i = min(row, t.length - 1);
            T product = cut.total(matrix_sums(), i - t.head, turn), changes[2];
            T element = goes_on ? at<T>(t.matrix, i, t.step) : T{};
#pragma unroll
            for (int side = 0; side < 2; side++) {
                T correction = {}, change = {};
#pragma unroll
                for (int k = sharer; k < MOST_BIDIAGONAL_STEPS; k += SHARERS)
                    if (turn && k < made_before(turn - 1, side)) {
                        const T factor = at<T>(t.own, i, side * x.depth + k);
                        correction += factor * along[side * x.depth + k];
                        change += factor * weights[side * x.depth + k];
                    }
                product -= lanes_sum<1, SHARERS>(correction);
                changes[side] = lanes_sum<1, SHARERS>(change);
            }
            if (sharer || row >= t.length)
                continue;
            product = product * tau;
            if (turn)
                at<T>(t.own, i, before.column) = product;
            if (!goes_on)
                continue;
            // The reflector before has its 1 in this column.
            element = t.side ? conjugate(element) : element;
            element -= t.side ? changes[0] + product : changes[0];
            element -= t.side ? changes[1] : changes[1] + product;
            at<T>(t.own, i, t.column) = element;
            if (i == t.head)
                exchange()->head = as_scalar(element);
            else
                tail = plus_square(tail, as_scalar(element));
        }
        return tail;
    }

    __device__ T store_reflector(const panel_turn &t, square_sums tail) const
    {
        const householder h = householder_for(exchange()->head, tail);
        for_own_indices(0, t.length - t.head, [&](int below) {
            const int i = t.head + below;
            T &v = at<T>(t.own, i, t.column);
            const T stored = from_scalar<T>(i > t.head ? reflector_element(&h, as_scalar(v)) : h.beta);
            v = i > t.head ? stored : T{{1}};
            at<T>(t.matrix, i, t.step) = t.side ? conjugate(stored) : stored;
            if (i == t.head)
                static_cast<T *>(x.d)[2 * t.step + t.side] = from_scalar<T>(h.tau);
        });
        return from_scalar<T>(h.tau);
    }
};

template <typename Real, int Parts>
__global__ void __launch_bounds__(GRID_THREADS) bidiagonal_panel(const __grid_constant__ eigen_call x)
{
    const panel<element<Real, Parts>> p = {x};
    element<Real, Parts> tau = {};
    for (int turn = 0;; turn++) {
        const square_sums tail = p.bring_column(turn, tau);
        const panel_turn t = turn_number(&x, turn);
        if (t.step == x.depth || t.head == t.length)
            return;
        tau = p.store_reflector(t, across_grid(tail, square_sums{}, p.exchange()->tails));
        meet();
        p.multiply(turn);
        meet();
    }
}

} // namespace

cudaError_t kernel_bidiagonal_panel(const eigen_call *call, const kernel_limits *limits, cudaStream_t stream)
{
    eigen_call x = *call;
    const int blocks =
        min(min(limits->multiprocessors, int(MOST_GRID_BLOCKS)), (x.rows - 1) / GRID_WARPS + 1);
    void *arguments[] = {&x};
    return cudaLaunchCooperativeKernel(reinterpret_cast<const void *>(FOR_TYPE(x.c.type, bidiagonal_panel)),
                                       blocks, GRID_THREADS, arguments, 0, stream);
}
