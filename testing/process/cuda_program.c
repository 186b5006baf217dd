/* A program that uses CUDA itself. */
#include "../support/driver_check.h"
#include "../support/trial.h"

#include "api/scalift.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

static void *current_context(void)
{
    void *context = NULL;
    int (*get)(void **);
    *(void **)&get = dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuCtxGetCurrent");
    get(&context);
    return context;
}

static void keeps_state(void)
{
    test_grid grid = grid_of_world();
    trial t = trial_plain("gemm", TYPE_D, 300, 300, 300);
    trial_expect(&t, on_grid(grid), "before the program uses CUDA");
    EXPECT(!current_context(), "a context was left current");

    int count = 0, device = -1;
    void *memory;
    EXPECT(!cudaGetDeviceCount(&count) && !cudaSetDevice(count - 1), "cannot choose a device");
    void *context = current_context();
    EXPECT(cudaMalloc(&memory, (size_t)1 << 50) == cudaErrorMemoryAllocation, "no error to keep");
    trial_expect(&t, on_grid(grid), "with an error pending");
    EXPECT(cudaGetLastError() == cudaErrorMemoryAllocation, "the program's last error changed");
    EXPECT(!cudaGetDevice(&device) && device == count - 1 && current_context() == context,
           "the device changed");
}

static void pin_a(test_matrix *operands)
{
    EXPECT(!cudaHostRegister(operands[0].data, operands[0].bytes, cudaHostRegisterDefault), "cannot pin A");
}

static void unpin_a(test_matrix *operands)
{
    EXPECT(!cudaHostUnregister(operands[0].data), "A is no longer pinned");
}

static void pinned_operand(void)
{
    trial_before_call = pin_a;
    trial_after_call = unpin_a;
    trial t = trial_plain("gemm", TYPE_D, 600, 600, 600);
    trial_expect(&t, on_grid(grid_of_world()), "A pinned by the caller");
    trial_expect(&t, on_grid(grid_in_order("R", 1, 1)), "A pinned by a lone rank");
}

/* The last rank, which leads no team, takes all but `spare` bytes of the device. */
static void leave_free(int64_t spare)
{
    static void *ballast;
    size_t available = 0, total = 0;
    if (my_rank == world_size - 1)
        EXPECT(!cudaFree(ballast) && !cudaMemGetInfo(&available, &total) &&
                   !cudaMalloc(&ballast, available - (size_t)smaller(spare, (int64_t)available - MIB)),
               "cannot fill the device");
    MPI_Barrier(MPI_COMM_WORLD);
}

static void expect_forwarded(const trial *t, test_grid grid, const char *context)
{
    trial_result result = trial_run(t, on_grid(grid));
    EXPECT(result.is_correct && !result.counted.offloaded, "%s: %s", context,
           result.is_correct ? "offloaded" : result.mismatch);
}

static void nearly_full_device(void)
{
    test_grid grid = grid_of_world();
    trial t = trial_plain("gemm", TYPE_Z, 2000, 2000, 1000);
    leave_free(64 * MIB);
    expect_forwarded(&t, grid, "no room for a context");
    leave_free(INT64_MAX);
    trial tiny = trial_plain("gemm", TYPE_Z, 20, 20, 20);
    test_settings.device_memory = 256 * KIB;
    trial_expect(&tiny, on_grid(grid), "the memory is back");
    test_settings.device_memory = SETTING_AUTO;
    leave_free(64 * MIB);
    expect_forwarded(&t, grid, "no room for tiles");
    leave_free(340 * MIB);
    trial_expect(&t, on_grid(grid), "room for small tiles");
}

static void pause_stream(void *unused)
{
    (void)unused;
    usleep(300000);
}

/* The operand is in pool memory, and gets its values from work that is still queued on the handle's stream.
 */
static void follows_the_stream(void)
{
    enum { N = 64, USED_RANKS = 2 };
    static double ones[N * N], sums[N * N];
    MPI_Comm pair;
    MPI_Comm_split(MPI_COMM_WORLD, my_rank < USED_RANKS ? 0 : MPI_UNDEFINED, 0, &pair);
    if (pair == MPI_COMM_NULL)
        return;
    for (int i = 0; i < N * N; i++)
        ones[i] = 1;
    cudaStream_t stream = NULL;
    scalift_handle *handle = NULL;
    scalift_grid *grid = NULL;
    scalift_matrix layout;
    void *a = NULL;
    const double one = 1, zero = 0;
    EXPECT(!cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) &&
               !cudaMallocAsync(&a, sizeof ones, stream) && !cudaMemsetAsync(a, 0, sizeof ones, stream),
           "cannot set up CUDA");
    EXPECT(!scalift_create(&handle, 0, stream) && !scalift_register(handle, ones, sizeof ones) &&
               !scalift_grid_create(handle, pair, 1, USED_RANKS, SCALIFT_ROW_MAJOR, &grid) &&
               !scalift_matrix_init(&layout, grid, SCALIFT_DOUBLE, N, (int64_t)USED_RANKS * N, N, N, 0, 0, 0),
           "%s", scalift_last_error());
    for (int round = 0; round < 2;
         round++) { /* the first starts the device, which takes longer than the pause */
        EXPECT(!round || (!cudaLaunchHostFunc(stream, pause_stream, NULL) &&
                          !cudaMemcpyAsync(a, ones, sizeof ones, cudaMemcpyDefault, stream)),
               "cannot queue");
        EXPECT(!scalift_gemm(handle, 'N', 'T', N, N, (int64_t)USED_RANKS * N, &one, a, 1, 1, &layout, a, 1, 1,
                             &layout, &zero, sums, 1, 1, &layout),
               "%s", scalift_last_error());
    }
    EXPECT(my_rank || sums[N * N - 1] == USED_RANKS * N, "the call overtook the stream");
    scalift_vector own;
    EXPECT(!cudaLaunchHostFunc(stream, pause_stream, NULL) && !cudaMemsetAsync(a, 0, sizeof ones, stream) &&
               !cudaMemcpyAsync(ones, a, sizeof *ones, cudaMemcpyDefault, stream) &&
               !scalift_vector_local(&own, SCALIFT_DOUBLE, 1) &&
               !scalift_scal(handle, 1, ones, ones + 1, &own) && ones[1] == 0,
           "a scalar on the host was read too soon");
    EXPECT(!scalift_deregister(handle, ones) && !scalift_grid_destroy(grid) && !scalift_destroy(handle), "%s",
           scalift_last_error());
}

static void handle_without_a_gpu(void)
{
    void *x = NULL;
    scalift_handle *handle = NULL;
    scalift_vector own;
    if (my_rank)
        return;
    EXPECT(!cudaMalloc(&x, sizeof(double)) && !scalift_create(&handle, SCALIFT_DEVICE_CPU, NULL) &&
               !scalift_vector_local(&own, SCALIFT_DOUBLE, 1) &&
               scalift_nrm2(handle, 1, x, &own, &(double){0}) == SCALIFT_INVALID_VALUE &&
               strstr(scalift_last_error(), "the handle has no GPU"),
           "%s", scalift_last_error());
}

static void resets_the_device(void)
{
    test_grid grid = grid_of_world();
    trial t = trial_plain("gemm", TYPE_D, 300, 300, 300);
    driver_case c = driver_plain("syevd", TYPE_D, 100);
    for (int round = 0; round < 3; round++) {
        trial_expect(&t, on_grid(grid), round ? "after a reset" : "at first");
        driver_call x = driver_prepare(&c, grid);
        EXPECT(driver_run(OURS, &x).device_calls == 1 && !driver_error(&x), "syevd in round %d", round);
        driver_free(&x);
        void *own;
        EXPECT(my_rank || (!cudaDeviceReset() && (round || !cudaMalloc(&own, 64 * MIB))), "cannot reset");
    }
}

/* An illegal address ends CUDA for the process. */
static void sticky_error(void)
{
    test_grid grid = grid_of_world();
    trial t = trial_plain("gemm", TYPE_D, 300, 300, 300);
    trial_expect(&t, on_grid(grid), "at first");
    cublasHandle_t blas;
    double *nowhere = (double *)&blas;
    EXPECT(my_rank || (!cublasCreate(&blas) &&
                       !cublasDscal(blas, 1 << 20, &(double){2}, nowhere + (INT64_C(1) << 50), 1) &&
                       cudaDeviceSynchronize()),
           "there is no error");
    for (int i = 0; i < 2; i++)
        expect_forwarded(&t, grid, "after a sticky error");
}

int main(int argc, char **argv)
{
    static const scenario all[] = {{"keeps-state", keeps_state},
                                   {"follows-the-stream", follows_the_stream},
                                   {"handle-without-a-gpu", handle_without_a_gpu},
                                   {"pinned-operand", pinned_operand},
                                   {"resets-the-device", resets_the_device},
                                   {"sticky-error", sticky_error},
                                   {"nearly-full-device", nearly_full_device}};
    return run_scenario(argc, argv, all, COUNT_OF(all), MPI_THREAD_SINGLE);
}
