/* Which calls return at once, and that they are ordered on the stream. Runs on 1 rank; own-parts and
 * little-memory on more too. */
#include "config.h"

#include "../support/placement.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#if HAVE_CUDA
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#endif

enum { N = 96 };

static scalift_handle *h;
static scalift_matrix layout;
static scalift_vector column, backwards;
static scalift_matmul_desc *with_amax;
static double *a, *b, *c, *number;
static const double one = 1, two = 2, zero = 0;

#define WHOLE(x) x, 1, 1, &layout

static void set_up(void *stream)
{
    scalift_grid *grid = NULL;
    MUST_SUCCEED(scalift_create(&h, 0, stream));
    MUST_SUCCEED(scalift_grid_create_local(h, &grid));
    MUST_SUCCEED(scalift_matrix_init(&layout, grid, SCALIFT_DOUBLE, N, N, N, N, 0, 0, 0));
    MUST_SUCCEED(scalift_vector_column(&column, &layout, 1, 1));
    MUST_SUCCEED(scalift_vector_local(&backwards, SCALIFT_DOUBLE, -1));
    double **all[] = {&a, &b, &c, &number};
    for (int i = 0; i < COUNT_OF(all); i++)
        MUST_SUCCEED(scalift_matrix_malloc(h, SCALIFT_MEMORY_DEVICE, &layout, (void **)all[i]));
    MUST_SUCCEED(scalift_matmul_desc_create(&with_amax));
    MUST_SUCCEED(scalift_matmul_desc_set(with_amax, SCALIFT_MATMUL_AMAX, &number, sizeof number));
    int is_asynchronous = 1;
    EXPECT(!scalift_get_asynchronous(h, &is_asynchronous) && !is_asynchronous, "the default does not block");
    MUST_SUCCEED(scalift_set_asynchronous(h, 1));
    watch_paths();
}

#define ENQUEUE(call) \
    EXPECT(!(call) && was_served("without waiting"), "line %d: %s", __LINE__, scalift_last_error())
#define WAIT_FOR(call) \
    EXPECT(!(call) && !was_served("without waiting"), "line %d: %s", __LINE__, scalift_last_error())

/* Each step needs the one before. Doubles `c`, a multiple of the identity, by way of every kind of call. */
static void enqueue_chain(void)
{
    ENQUEUE(scalift_laset(h, 'A', N, N, &zero, &one, WHOLE(a)));
    ENQUEUE(scalift_shift(h, N, &one, WHOLE(a)));
    ENQUEUE(scalift_gemm(h, 'N', 'T', N, N, N, &one, WHOLE(a), WHOLE(c), &zero, WHOLE(b)));
    ENQUEUE(scalift_trsm(h, 'L', 'U', 'N', 'N', N, N, &two, WHOLE(a), WHOLE(b)));
    ENQUEUE(scalift_trmm(h, 'R', 'L', 'T', 'N', N, N, &(double){0.5}, WHOLE(a), WHOLE(b)));
    ENQUEUE(scalift_symm(h, 'L', 'L', N, N, &(double){0.5}, WHOLE(a), WHOLE(b), &zero, WHOLE(c)));
    ENQUEUE(scalift_syrk(h, 'L', 'N', N, N, &one, WHOLE(a), &one, WHOLE(c)));
    ENQUEUE(scalift_syr2k(h, 'U', 'N', N, N, &(double){-0.5}, WHOLE(a), WHOLE(a), &one, WHOLE(c)));
    ENQUEUE(scalift_geadd(h, 'T', N, N, &one, WHOLE(c), &zero, WHOLE(b)));
    /* The factors are elements of `a`: a[0] is 2, and a[1] is 0. */
    ENQUEUE(scalift_gemm(h, 'N', 'N', N, N, N, a, WHOLE(a), WHOLE(b), a + 1, WHOLE(c)));
    ENQUEUE(scalift_trsm(h, 'L', 'L', 'N', 'N', N, N, a, WHOLE(a), WHOLE(c)));
    ENQUEUE(scalift_geadd(h, 'N', N, N, &(double){0.25}, WHOLE(c), a + 1, WHOLE(b)));
    ENQUEUE(scalift_transform(h, 'N', 'T', N, N, &two, WHOLE(b), &(double){-1}, WHOLE(b), WHOLE(c)));
    ENQUEUE(scalift_matmul(h, NULL, N, N, N, &one, WHOLE(a), WHOLE(c), &zero, NULL, 1, 1, NULL, WHOLE(b)));
    ENQUEUE(scalift_matmul(h, with_amax, N, N, N, &(double){0.25}, WHOLE(a), WHOLE(b), &zero, NULL, 1, 1,
                           NULL, WHOLE(c)));
    ENQUEUE(scalift_gemm_strided(h, SCALIFT_COLUMN_MAJOR, SCALIFT_DOUBLE, 'N', 'N', N, 1, N, &(double){0.5},
                                 a, N, 0, c, N, N, &zero, b, N, N, N));
    ENQUEUE(scalift_get_diagonal(h, N, WHOLE(b), c, &column));
    ENQUEUE(scalift_gemv(h, 'N', N, N, &one, WHOLE(a), c, &column, &zero, b, &column));
    ENQUEUE(scalift_axpy(h, N, &two, c, &backwards, b, &backwards));
    ENQUEUE(scalift_scal(h, N, &(double){0.25}, b, &column));
    ENQUEUE(scalift_laset(h, 'A', N, N, &zero, &zero, WHOLE(c)));
    ENQUEUE(scalift_set_diagonal(h, N, b, &column, WHOLE(c)));
}

static void expect_multiple(double factor)
{
    double trace = 0, norm = 0, largest = 0;
    WAIT_FOR(scalift_trace(h, N, WHOLE(c), &trace));
    WAIT_FOR(scalift_lange(h, 'I', N, N, WHOLE(c), &norm));
    WAIT_FOR(scalift_asum(h, 1, number, &backwards, &largest));
    EXPECT(trace == N * factor && norm == factor && largest == factor, "%g, %g and %g for %g", trace / N,
           norm, largest, factor);
}

static void chain(void)
{
    set_up(NULL);
    ENQUEUE(scalift_laset(h, 'A', N, N, &zero, &one, WHOLE(c)));
    enqueue_chain(), enqueue_chain();
    MUST_SUCCEED(scalift_synchronize(h));
    expect_multiple(4);
    static double on_host[N * N];
    int64_t info = -1;
    WAIT_FOR(scalift_potrf(h, 'L', N, WHOLE(c), &info));
    WAIT_FOR(scalift_geadd(h, 'N', N, N, &one, WHOLE(c), &zero, WHOLE(on_host)));
    EXPECT(!info && on_host[N * N - 1] == 2, "a call that waits overtook the others");
    EXPECT_INVALID("transa", scalift_gemm(h, '?', 'T', N, N, N, &one, WHOLE(a), WHOLE(c), &zero, WHOLE(b)));
    MUST_SUCCEED(scalift_set_asynchronous(h, 0));
    WAIT_FOR(scalift_gemm(h, 'N', 'T', N, N, N, &one, WHOLE(a), WHOLE(c), &zero, WHOLE(b)));
}

/* A result in several blocks, whose first element is also alpha and beta. */
static void large_result(void)
{
    int64_t n = test_settings.backend == BACKEND_CUDA ? 4200 : 1100;
    double norm = 0;
    set_up(NULL);
    MUST_SUCCEED(scalift_matrix_init(&layout, NULL, SCALIFT_DOUBLE, n, n, n, n, 0, 0, 0) ||
                 scalift_matrix_malloc(h, SCALIFT_MEMORY_DEVICE, &layout, (void **)&a) ||
                 scalift_matrix_malloc(h, SCALIFT_MEMORY_DEVICE, &layout, (void **)&c));
    ENQUEUE(scalift_laset(h, 'A', n, n, &one, &one, WHOLE(a)));
    ENQUEUE(scalift_laset(h, 'A', n, n, &two, &two, WHOLE(c)));
    ENQUEUE(scalift_gemm(h, 'N', 'N', n, n, 3, c, WHOLE(a), WHOLE(a), c, WHOLE(c)));
    ENQUEUE(scalift_syrk(h, 'L', 'N', n, 2, c, WHOLE(a), c, WHOLE(c)));
    ENQUEUE(scalift_laset(h, 'L', n, n, &(double){120}, &(double){120}, WHOLE(a)));
    ENQUEUE(scalift_laset(h, 'U', n, n, &(double){10}, &(double){120}, WHOLE(a)));
    ENQUEUE(scalift_geadd(h, 'N', n, n, &(double){-1}, WHOLE(a), &one, WHOLE(c)));
    WAIT_FOR(scalift_lange(h, 'M', n, n, WHOLE(c), &norm));
    EXPECT(norm == 0, "an element is wrong by %g", norm);
}

/* The product's temporary array exceeds the budget of the last rank alone, so all wait and work without it.
 */
static void little_memory(void)
{
    enum { LARGE = 320 };
    scalift_grid *grid = NULL;
    scalift_matrix everywhere;
    double norm = -1;
    set_up(NULL);
    MUST_SUCCEED(scalift_grid_create(h, MPI_COMM_WORLD, 1, world_size, SCALIFT_ROW_MAJOR, &grid) ||
                 scalift_matrix_init(&layout, grid, SCALIFT_DOUBLE, LARGE, LARGE, 8, 8, 0, 0, 0) ||
                 scalift_matrix_init(&everywhere, grid, SCALIFT_DOUBLE, LARGE, LARGE, 8, 8, -1, -1, 0) ||
                 scalift_matrix_malloc(h, SCALIFT_MEMORY_DEVICE, &everywhere, (void **)&a) ||
                 scalift_matrix_malloc(h, SCALIFT_MEMORY_DEVICE, &layout, (void **)&b) ||
                 scalift_matrix_malloc(h, SCALIFT_MEMORY_DEVICE, &layout, (void **)&c));
    ENQUEUE(scalift_laset(h, 'A', LARGE, LARGE, &two, &two, a, 1, 1, &everywhere));
    ENQUEUE(scalift_laset(h, 'A', LARGE, LARGE, &one, &one, WHOLE(b)));
    ENQUEUE(scalift_laset(h, 'A', LARGE, LARGE, &(double){-12}, &(double){-12}, WHOLE(c)));
    test_settings.device_memory = my_rank == world_size - 1 ? 256 * KIB : SETTING_AUTO;
    WAIT_FOR(scalift_gemm(h, 'N', 'N', LARGE, LARGE, 3, a, a, 1, 1, &everywhere, WHOLE(b), &one, WHOLE(c)));
    test_settings.device_memory = SETTING_AUTO;
    WAIT_FOR(scalift_lange(h, 'M', LARGE, LARGE, WHOLE(c), &norm));
    EXPECT(norm == 0, "an element is wrong by %g", norm);
}

/* One descriptor serves gemv, gemm, a solver and a copy, whether its grid is null or has one rank. */
static void own_matrix(void)
{
    static double on_host[N * N];
    scalift_vector own;
    scalift_grid *other = NULL;
    set_up(NULL);
    MUST_SUCCEED(scalift_vector_local(&own, SCALIFT_DOUBLE, 1) ||
                 scalift_grid_create(h, MPI_COMM_SELF, 1, 1, SCALIFT_ROW_MAJOR, &other));
    scalift_grid *const grids[] = {NULL, layout.grid, other};
    for (int i = 0; i < 3 * COUNT_OF(grids); i++) {
        scalift_matrix first = layout, second = layout;
        int64_t info = -1;
        double sum = 0;
        first.grid = grids[i % 3], second.grid = grids[i / 3];
        ENQUEUE(scalift_laset(h, 'A', N, N, &zero, &two, a, 1, 1, &first));
        ENQUEUE(scalift_gemm(h, 'N', 'N', N, N, N, &one, a, 1, 1, &first, a, 1, 1, &second, &zero, c, 1, 1,
                             &second));
        ENQUEUE(scalift_gemv(h, 'N', N, N, &one, c, 1, 1, &first, a, &own, &zero, b, &backwards));
        WAIT_FOR(scalift_potrf(h, 'L', N, c, 1, 1, &first, &info));
        MUST_SUCCEED(scalift_gemr2d(h, N, N, c, 1, 1, &first, on_host, 1, 1, &second, MPI_COMM_SELF));
        WAIT_FOR(scalift_dot(h, N, b, &backwards, on_host, &own, &sum));
        EXPECT(!info && sum == 16, "case %d gives %g", i, sum);
    }
}

#if HAVE_CUDA
static void hold_stream(void *is_released)
{
    while (!*(_Atomic bool *)is_released)
        usleep(1000);
}
#endif

/* Doubles `c`, which is dealt out by columns, with calls in which no data travels. */
static void enqueue_on_own_parts(const scalift_matrix *everywhere)
{
    ENQUEUE(scalift_laset(h, 'A', N, N, &zero, &one, a, 1, 1, everywhere));
    ENQUEUE(scalift_shift(h, N, &one, a, 1, 1, everywhere));
    ENQUEUE(scalift_gemm(h, 'T', 'N', N, N, N, &two, a, 1, 1, everywhere, WHOLE(c), &zero, WHOLE(b)));
    ENQUEUE(scalift_trsm(h, 'L', 'L', 'N', 'N', N, N, &one, a, 1, 1, everywhere, WHOLE(b)));
    ENQUEUE(scalift_transform(h, 'N', 'N', N, N, &two, WHOLE(b), &(double){-1}, WHOLE(c), WHOLE(c)));
    ENQUEUE(scalift_geadd(h, 'N', N, N, &(double){-0.5}, WHOLE(b), &one, WHOLE(c)));
    ENQUEUE(scalift_scal(h, N, &(double){0.5}, c, &column));
    ENQUEUE(scalift_axpy(h, N, &(double){0.5}, b, &column, c, &column));
    ENQUEUE(scalift_swap(h, N, b, &column, c, &column));
    ENQUEUE(scalift_gemr2d(h, N, N, WHOLE(c), WHOLE(b), MPI_COMM_WORLD));
}

/* On a GPU the stream is held meanwhile, so a call that waited would hang. */
static void own_parts(void)
{
    scalift_grid *grid = NULL;
    scalift_matrix everywhere;
    double trace = 0, norm = 0;
    set_up(NULL);
    MUST_SUCCEED(scalift_grid_create(h, MPI_COMM_WORLD, 1, world_size, SCALIFT_ROW_MAJOR, &grid) ||
                 scalift_matrix_init(&layout, grid, SCALIFT_DOUBLE, N, N, 8, 8, 0, 0, 0) ||
                 scalift_matrix_init(&everywhere, grid, SCALIFT_DOUBLE, N, N, 8, 8, -1, -1, 0) ||
                 scalift_vector_row(&column, &layout, 9, 1));
    ENQUEUE(scalift_laset(h, 'A', N, N, &zero, &one, WHOLE(c)));
    enqueue_on_own_parts(&everywhere);
#if HAVE_CUDA
    static _Atomic bool is_released;
    if (test_settings.backend == BACKEND_CUDA)
        EXPECT(!cudaLaunchHostFunc(NULL, hold_stream, &is_released), "cannot hold the stream");
#endif
    enqueue_on_own_parts(&everywhere);
#if HAVE_CUDA
    is_released = true;
#endif
    EXPECT_INVALID("trans", scalift_geadd(h, my_rank ? 'N' : '?', N, N, &one, WHOLE(b), &one, WHOLE(c)));
    if (world_size > 1) {
        EXPECT_INVALID("different arguments", scalift_shift(h, N, my_rank ? &one : &two, WHOLE(c)));
        WAIT_FOR(scalift_geadd(h, 'T', N, N, &one, WHOLE(b), &zero, WHOLE(c)));
    }
    WAIT_FOR(scalift_trace(h, N, WHOLE(c), &trace));
    WAIT_FOR(scalift_lange(h, 'F', N, N, WHOLE(c), &norm));
    EXPECT(trace == 4 * N && norm == 4 * sqrt(N), "the trace is %g, and the norm %g", trace, norm);
    MUST_SUCCEED(scalift_grid_destroy(grid));
}

#if HAVE_CUDA
static cudaStream_t set_up_stream(void)
{
    cudaStream_t stream = NULL;
    if (test_settings.backend != BACKEND_CUDA) {
        harness_finish();
        exit(EXIT_SKIPPED);
    }
    EXPECT(!cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "no stream");
    set_up(stream);
    ENQUEUE(scalift_laset(h, 'A', N, N, &zero, &one, WHOLE(c)));
    return stream;
}

/* A call that waited would hang. The first chain loads the kernels, for which CUDA itself may wait. */
static void held_stream(void)
{
    static _Atomic bool is_released;
    cudaStream_t stream = set_up_stream();
    enqueue_chain();
    EXPECT(!cudaLaunchHostFunc(stream, hold_stream, &is_released), "cannot hold the stream");
    enqueue_chain();
    is_released = true;
    expect_multiple(4);
}

static void graph(void)
{
    cudaStream_t stream = set_up_stream();
    cudaGraph_t captured = NULL;
    cudaGraphExec_t ready = NULL;
    double trace;
    EXPECT(!cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), "cannot capture");
    enqueue_chain();
    EXPECT_UNSUPPORTED("captur", scalift_trace(h, N, WHOLE(c), &trace));
    enqueue_chain();
    EXPECT(!cudaStreamEndCapture(stream, &captured) && !cudaGraphInstantiate(&ready, captured, 0),
           "no graph");
    for (int i = 0; i < 3; i++)
        EXPECT(!cudaGraphLaunch(ready, stream), "cannot launch");
    expect_multiple(64);
}

/* The program's own kernel, behind ours on the stream, writes to an illegal address. */
static void late_error(void)
{
    cudaStream_t stream = set_up_stream();
    cublasHandle_t blas = NULL;
    ENQUEUE(scalift_laset(h, 'A', N, N, &zero, &one, WHOLE(c)));
    EXPECT(!cublasCreate(&blas) && !cublasSetStream(blas, stream) &&
               !cublasDscal(blas, N, &two, c + (INT64_C(1) << 37), 1),
           "cannot launch");
    EXPECT_FAILURE(SCALIFT_OUTPUT_LOST, "illegal", scalift_synchronize(h));
}
#endif

int main(int argc, char **argv)
{
    static const scenario all[] = {
        {"chain", chain},
        {"large-result", large_result},
        {"little-memory", little_memory},
        {"own-matrix", own_matrix},
        {"own-parts", own_parts},
#if HAVE_CUDA
        {"held-stream", held_stream},
        {"graph", graph},
        {"late-error", late_error},
#endif
    };
    return run_scenario(argc, argv, all, COUNT_OF(all), MPI_THREAD_SINGLE);
}
