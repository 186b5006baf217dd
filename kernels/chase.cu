// The sweeps of device/chase.h. A warp keeps one tile in its registers through all sweeps, so only a
// reflector and a row travel for each step. The time of a sweep is that of two or three such messages.
//
// Where there are more tiles than warps can run at once, each warp has several and swaps them.
#include "kernels.h"

#include "device/chase.h"
#include "instructions.cuh"
#include "warp.cuh"

namespace
{

// The lanes form a grid, over which a tile's rows and columns are dealt out in turn.
static_assert(BAND == WARP, "a lane carries one element of a message");
constexpr int LANES_ACROSS = 4, LANES_DOWN = WARP / LANES_ACROSS, ROWS = BAND / LANES_DOWN,
              COLUMNS = BAND / LANES_ACROSS;

// A tile's step needs only steps that come earlier in the order of tile + LAG * sweep.
constexpr int LAG = 3;

// A reflector has its tau in place of the leading 1. Sweeps take two mailboxes in turn.
template <int Parts> struct mailbox {
    stamped_double reflector[Parts][BAND], first_row[Parts][BAND];
};
static_assert(2 * sizeof(mailbox<1>) == MAILBOX_ELEMENTS * sizeof(double), "the scratch has room for two");

template <int Parts>
__host__ __device__ mailbox<Parts> *mailbox_of(const eigen_call &x, int tile = 0, int sweep = 0)
{
    auto *tiles = static_cast<element<double, Parts> *>(x.scratch);
    return reinterpret_cast<mailbox<Parts> *>(tiles + int64_t(chased_tiles(x.rows)) * TILE_ELEMENTS) +
           (2 * tile + sweep % 2);
}

template <int Parts> __device__ void send(stamped_double *to, element<double, Parts> value, int sweep)
{
    for (int part = 0; part < Parts; part++)
        store_stamped(to + part * BAND, value.part[part], sweep);
}

template <int Parts>
__device__ bool has_received(const stamped_double *from, element<double, Parts> &value, int sweep)
{
    bool is_whole = true;
    for (int part = 0; part < Parts; part++)
        is_whole &= load_stamped(from + part * BAND, value.part[part], sweep);
    return is_whole;
}

template <typename Real, int Parts> struct chased_tile {
    using T = element<double, Parts>;
    const eigen_call &x;
    int tile, sweep;
    T own[ROWS][COLUMNS];

    // A lane's place in the grid moves with each sweep, so that sliding takes no element to another lane.
    __device__ int row(int i = 0) const
    {
        return (threadIdx.x / LANES_ACROSS - sweep) % LANES_DOWN + i * LANES_DOWN;
    }
    __device__ int column(int j = 0) const
    {
        return (threadIdx.x - sweep) % LANES_ACROSS + j * LANES_ACROSS;
    }

    __device__ T from_band(int i, int j) const
    {
        const band_place place = place_in_band(&x, tile, i, j);
        const T value =
            place.is_in_band ? converted<double>(at<element<Real, Parts>>(x.a, place.row, place.col)) : T{};
        return place.is_conjugated ? conjugate(value) : value;
    }

    template <typename Use> __device__ void for_each_element(Use use)
    {
#pragma unroll
        for (int i = 0; i < ROWS; i++)
#pragma unroll
            for (int j = 0; j < COLUMNS; j++)
                use(own[i][j], i, j);
    }

    __device__ T &swapped(int i, int j) const
    {
        return static_cast<T *>(
            x.scratch)[int64_t(tile) * TILE_ELEMENTS + (i * COLUMNS + j) * WARP + threadIdx.x];
    }

    __device__ void turn_to(int next_tile, int next_sweep)
    {
        const bool is_other = next_tile != tile;
        if (is_other && tile >= 0)
            for_each_element([&](T &value, int i, int j) { swapped(i, j) = value; });
        tile = next_tile, sweep = next_sweep;
        if (sweep == 1) {
#pragma unroll 1
            for (int k = 0; k < ROWS * COLUMNS; k++)
                swapped(k / COLUMNS, k % COLUMNS) = from_band(row(k / COLUMNS), column(k % COLUMNS));
        }
        if (is_other)
            for_each_element([&](T &value, int i, int j) { value = swapped(i, j); });
    }

    // Each lane gets its element of the column that enters, and of the reflector from the tile before.
    __device__ void receive(T &entering, T &reflector) const
    {
        const bool is_corner = threadIdx.x == BAND - 1;
        const int below = tile + (is_corner ? 2 : 1),
                  before = tile - (is_hermitian_tile(&x, tile - 1) ? 2 : 1);
        entering = sweep == 1 ? from_band(threadIdx.x, BAND - 1) : T{};
        reflector = {};
        const stamped_double *row = &mailbox_of<Parts>(x, below, sweep - 1)
                                         ->first_row[0][(threadIdx.x + 1) % BAND],
                             *vector =
                                 &mailbox_of<Parts>(x, max(before, 0), sweep)->reflector[0][threadIdx.x];
        bool has_column = sweep == 1 || tile_top(below, sweep - 1) >= x.rows, has_reflector = !tile;
        while (!has_column || !has_reflector) {
            has_column = has_column || has_received(row, entering, sweep - 1);
            has_reflector = has_reflector || has_received(vector, reflector, sweep);
        }
        __syncwarp();
        if (sweep > 1 && !is_corner)
            entering = conjugate(entering);
    }

    __device__ void take_in(T entering)
    {
        if (is_hermitian_tile(&x, tile)) {
            if (threadIdx.x == BAND - 1)
                entering = {{entering.part[0]}};
#pragma unroll
            for (int j = 0; j < COLUMNS; j++) {
                const T value = conjugate(from_lane(entering, column(j)));
                own[ROWS - 1][j] = row() == LANES_DOWN - 1 ? value : own[ROWS - 1][j];
            }
        }
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
            const T value = from_lane(entering, row(i));
            own[i][COLUMNS - 1] = column() == LANES_ACROSS - 1 ? value : own[i][COLUMNS - 1];
        }
    }

    // Turns the column `v` into its reflector, passes that on, and returns its tau.
    __device__ double make_and_send(T (&v)[ROWS]) const
    {
        double tail = 0;
#pragma unroll
        for (int i = 0; i < ROWS; i++)
            tail += row(i) ? (conjugate(v[i]) * v[i]).part[0] : 0;
        const reflector h = make_reflector(as_scalar(from_lane(v[0], sweep % LANES_DOWN * LANES_ACROSS)),
                                           lanes_sum<LANES_ACROSS, WARP>(tail), negligible_square(TYPE_D));
        static_assert(ROWS == LANES_ACROSS, "each lane of a row of the grid sends one of its elements");
        const int sent = threadIdx.x % LANES_ACROSS;
        T element = {};
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
            v[i] = row(i) ? v[i] * from_scalar<T>(h.scale) : T{{1}};
            element = i == sent ? v[i] : element;
        }
        mailbox<Parts> *out = mailbox_of<Parts>(x, tile, sweep);
        send(&out->reflector[0][row(sent)], row(sent) ? element : T{{h.tau}}, sweep);
        if (!row(sent))
            send_corner(from_scalar<T>(h.beta));
        if (void *kept = kept_element(&x, tile, sweep, row(sent)))
            *static_cast<::element<Real, Parts> *>(kept) = converted<Real>(element);
        return h.tau;
    }

    __device__ void send_corner(T corner) const
    {
        send(&mailbox_of<Parts>(x, tile, sweep)->first_row[0][0], corner, sweep);
        if (tile < 2)
            keep_final_element(&x, tile, sweep, as_scalar(corner));
    }

    __device__ void reflect(T incoming)
    {
        double tau = from_lane(incoming, 0).part[0];
        incoming = threadIdx.x ? incoming : T{{1}};
        T u[COLUMNS], w[ROWS] = {}, v[ROWS];
#pragma unroll
        for (int j = 0; j < COLUMNS; j++)
            u[j] = from_lane(incoming, column(j));
        for_each_element([&](T &value, int i, int j) { w[i] += value * u[j]; });
#pragma unroll
        for (int i = 0; i < ROWS; i++)
            w[i] = lanes_sum<1, LANES_ACROSS>(w[i]) * tau;

        // The new reflector goes first, since the next tile waits for it.
        if (is_hermitian_tile(&x, tile)) {
#pragma unroll
            for (int i = 0; i < ROWS; i++)
                v[i] = from_lane(incoming, row(i));
        } else {
            const int holder = threadIdx.x / LANES_ACROSS * LANES_ACROSS + (sweep - !tile) % LANES_ACROSS;
#pragma unroll
            for (int i = 0; i < ROWS; i++) {
                v[i] = from_lane(tile ? own[i][0] : own[i][COLUMNS - 1], holder);
                v[i] -= w[i];
            }
            tau = make_and_send(v);
        }
        for_each_element([&](T &value, int i, int j) { value -= w[i] * conjugate(u[j]); });

        T y[COLUMNS] = {};
        for_each_element([&](T &value, int i, int j) { y[j] += conjugate(v[i]) * value; });
#pragma unroll
        for (int j = 0; j < COLUMNS; j++)
            y[j] = lanes_sum<LANES_ACROSS, WARP>(y[j]) * tau;
        for_each_element([&](T &value, int i, int j) { value -= v[i] * y[j]; });
    }

    __device__ void send_first_row() const
    {
        stamped_double *out = mailbox_of<Parts>(x, tile, sweep)->first_row[0];
#pragma unroll
        for (int j = 0; j < COLUMNS; j++)
            if (!row() && column(j))
                send(out + column(j), own[0][j], sweep);
        if (!row() && !column() && is_hermitian_tile(&x, tile))
            send_corner(own[0][0]);
    }

    __device__ void slide()
    {
        for_each_element([&](T &value, int i, int j) {
            value = row() ? value : i + 1 < ROWS ? own[(i + 1) % ROWS][j] : T{};
        });
        for_each_element(
            [&](T &value, int i, int j) { value = column() ? value : own[i][min(j + 1, COLUMNS - 1)]; });
    }
};

template <typename Real, int Parts>
__global__ void __launch_bounds__(WARP, 16 / Parts) chase(const __grid_constant__ eigen_call x)
{
    chased_tile<Real, Parts> held = {x, -1};
    for (int round = 1; tile_top(blockIdx.x, round) < x.rows; round++)
        for (int tile = blockIdx.x, sweep = round; sweep > 0 && tile_top(tile, sweep) < x.rows;
             tile += gridDim.x, sweep -= gridDim.x / LAG) {
            element<double, Parts> entering, reflector;
            held.turn_to(tile, sweep);
            held.receive(entering, reflector);
            held.take_in(entering);
            held.reflect(reflector);
            held.send_first_row();
            held.slide();
        }
}

template <typename Real, int Parts> __global__ void finish(eigen_call x)
{
    finish_chase(&x, as_scalar(at<element<Real, Parts>>(x.a, 0, 0)));
}

template <typename Real, int Parts>
cudaError_t launch(eigen_call x, const kernel_limits *limits, cudaStream_t stream)
{
    const void *kernel = reinterpret_cast<const void *>(chase<Real, Parts>);
    const int tiles = chased_tiles(x.rows);
    void *arguments[] = {&x};
    int per_multiprocessor;
    cudaError_t status = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_multiprocessor, kernel, WARP, 0);
    if (!status && tiles)
        status = cudaMemsetAsync(mailbox_of<Parts>(x), 0, 2 * sizeof(mailbox<Parts>) * tiles, stream);
    if (!status && tiles)
        status = cudaLaunchCooperativeKernel(
            kernel, min(tiles, per_multiprocessor * limits->multiprocessors / LAG * LAG), WARP, arguments, 0,
            stream);
    if (status)
        return status;
    finish<Real, Parts><<<1, 1, 0, stream>>>(x);
    return cudaGetLastError();
}

} // namespace

cudaError_t kernel_chase(const eigen_call *x, const kernel_limits *limits, cudaStream_t stream)
{
    return FOR_TYPE(x->a.type, launch)(*x, limits, stream);
}
