/* Which calls return at once, and that they are ordered on the stream. Runs on 1 rank. */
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

static void hold_stream(void *is_released)
{
    while (!*(_Atomic bool *)is_released)
        usleep(1000);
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
    EXPECT_FAILURE(SCALIFT_NOT_SUPPORTED, "captur", scalift_trace(h, N, WHOLE(c), &trace));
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
#if HAVE_CUDA
        {"held-stream", held_stream},
        {"graph", graph},
        {"late-error", late_error},
#endif
    };
    return run_scenario(argc, argv, all, COUNT_OF(all), MPI_THREAD_SINGLE);
}
