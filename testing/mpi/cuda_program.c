/* A program that uses CUDA itself. */
#include "trial.h"

#include <cuda_runtime_api.h>
#include <dlfcn.h>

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

int main(int argc, char **argv)
{
    static const scenario all[] = {{"keeps-state", keeps_state},
                                   {"pinned-operand", pinned_operand},
                                   {"nearly-full-device", nearly_full_device}};
    return run_scenario(argc, argv, all, COUNT_OF(all), MPI_THREAD_SINGLE);
}
