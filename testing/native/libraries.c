/* The names of statuses, the versions of NVIDIA's libraries, and a grid from an NCCL communicator. The last
 * runs on 4 ranks. */
#include "config.h"

#include "../support/placement.h"

#include <stdlib.h>

#if HAVE_CUDA
#include <cublasLt.h>
#include <cuda_runtime_api.h>
#include <cusolver_common.h>
#endif

static void status_names(void)
{
#define IS_NAMED(status) (strcmp(scalift_status_name(status), #status) == 0)
    EXPECT(IS_NAMED(SCALIFT_SUCCESS) && IS_NAMED(SCALIFT_INVALID_VALUE) && IS_NAMED(SCALIFT_NO_DEVICE) &&
               IS_NAMED(SCALIFT_OUT_OF_MEMORY) && IS_NAMED(SCALIFT_NOT_SUPPORTED) &&
               IS_NAMED(SCALIFT_DEVICE_ERROR) && IS_NAMED(SCALIFT_OUTPUT_LOST) &&
               IS_NAMED(SCALIFT_NO_CONVERGENCE),
           "a status has another name");
    EXPECT(strcmp(scalift_status_name((scalift_status)8), "unknown status") == 0, "8 has a name");
}

static void versions(void)
{
    int v[3] = {-1, -1, -1};
#define ASK(library) scalift_get_library_version(library, &v[0], &v[1], &v[2])
    EXPECT_INVALID("no scalift_library", ASK((scalift_library)6));
    EXPECT_INVALID("minor is null", scalift_get_library_version(SCALIFT_LIBRARY_CUBLAS, &v[0], NULL, &v[2]));
    if (!HAVE_CUDA || !dlopen("libcuda.so.1", RTLD_LAZY))
        EXPECT(ASK(SCALIFT_LIBRARY_CUBLAS) == SCALIFT_NO_DEVICE && v[0] == -1,
               "there is a version without a driver");
#if HAVE_CUDA
    if (test_settings.backend != BACKEND_CUDA)
        return;
    int driver = 0;
    EXPECT(!cudaDriverGetVersion(&driver) && !ASK(SCALIFT_LIBRARY_CUDA_DRIVER) &&
               1000 * v[0] + 10 * v[1] == driver,
           "the driver is %d.%d", v[0], v[1]);
    EXPECT(!ASK(SCALIFT_LIBRARY_CUDA_RUNTIME) && 1000 * v[0] + 10 * v[1] == CUDART_VERSION,
           "the runtime is %d.%d", v[0], v[1]);
    for (scalift_library library = SCALIFT_LIBRARY_CUBLAS; library <= SCALIFT_LIBRARY_CUBLASLT; library++)
        EXPECT(!ASK(library) && 10000 * v[0] + 100 * v[1] + v[2] == (int)cublasLtGetVersion(),
               "cuBLAS is %d.%d.%d", v[0], v[1], v[2]);
    EXPECT(!ASK(SCALIFT_LIBRARY_CUSOLVER) && v[0] == CUSOLVER_VER_MAJOR, "cuSOLVER is %d.%d", v[0], v[1]);
    if (dlopen("libnccl.so.2", RTLD_LAZY))
        EXPECT(!ASK(SCALIFT_LIBRARY_NCCL) && v[0] == 2 && v[1] >= 9, "NCCL is %d.%d", v[0], v[1]);
    else
        EXPECT_UNSUPPORTED("libnccl", ASK(SCALIFT_LIBRARY_NCCL));
#endif
}

typedef struct {
    char bytes[128];
} nccl_id;

static void *real_nccl_over(MPI_Comm comm, void *library)
{
    int rank, size, (*get_id)(nccl_id *), (*create)(void **, int, nccl_id, int);
    *(void **)&get_id = dlsym(library, "ncclGetUniqueId"),
           *(void **)&create = dlsym(library, "ncclCommInitRank");
    nccl_id id;
    void *made = NULL;
    MPI_Comm_rank(comm, &rank), MPI_Comm_size(comm, &size);
    EXPECT(rank || !get_id(&id), "NCCL gives no id");
    MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, comm);
    EXPECT(!create(&made, size, id, rank), "NCCL gives no communicator");
    return made;
}

/* Rank 0 stays out, and the other three come in reverse order. */
static void connected(void)
{
    enum { N = 20 };
    MPI_Comm comm, none = MPI_COMM_NULL;
    scalift_handle *h = test_handle();
    scalift_grid *grid = NULL;
    bool is_real = test_settings.backend == BACKEND_CUDA;
    void *library = is_real ? dlopen("libnccl.so.2", RTLD_LAZY) : NULL;
    if (is_real && !library) {
        harness_finish();
        exit(EXIT_SKIPPED);
    }
    MPI_Comm_split(MPI_COMM_WORLD, my_rank ? 0 : MPI_UNDEFINED, -my_rank, &comm);
    EXPECT_INVALID("nccl is null", scalift_grid_from_nccl(h, NULL, 1, 1, SCALIFT_ROW_MAJOR, &grid));
    if (!is_real)
        EXPECT_FAILURE(SCALIFT_DEVICE_ERROR, "ncclCommCount: invalid argument",
                       scalift_grid_from_nccl(h, &none, 1, 1, SCALIFT_ROW_MAJOR, &grid));
    if (!my_rank)
        return;
    void *nccl = is_real ? real_nccl_over(comm, library) : &comm;
    EXPECT_INVALID("nccl has 3 ranks",
                   scalift_grid_from_nccl(h, nccl, 1, my_rank == 2 ? 4 : 3, SCALIFT_ROW_MAJOR, &grid));
    EXPECT_INVALID("handle is null",
                   scalift_grid_from_nccl(my_rank == 1 ? NULL : h, nccl, 3, 1, SCALIFT_ROW_MAJOR, &grid));
    MUST_SUCCEED(scalift_grid_from_nccl(h, nccl, 3, 1, SCALIFT_COLUMN_MAJOR, &grid));
    if (is_real) {
        int (*destroy)(void *);
        *(void **)&destroy = dlsym(library, "ncclCommDestroy");
        EXPECT(!destroy(nccl), "NCCL's communicator cannot be destroyed");
    }
    MPI_Comm_free(&comm);
    int row = -1;
    double a[N * N], trace = 0;
    scalift_matrix layout;
    MUST_SUCCEED(scalift_grid_info(grid, NULL, NULL, &row, NULL) ||
                 scalift_matrix_init(&layout, grid, SCALIFT_DOUBLE, N, N, 4, 4, 0, 0, 0) ||
                 scalift_laset(h, 'A', N, N, &(double){1}, &(double){3}, a, 1, 1, &layout) ||
                 scalift_trace(h, N, a, 1, 1, &layout, &trace) || scalift_grid_destroy(grid));
    EXPECT(row == 3 - my_rank && trace == 3 * N, "this is row %d, and the trace is %g", row, trace);
}

static void names_and_versions(void)
{
    status_names();
    versions();
}

int main(int argc, char **argv)
{
    static const scenario all[] = {{"names-and-versions", names_and_versions}, {"connected", connected}};
    return run_scenario(argc, argv, all, COUNT_OF(all), MPI_THREAD_SINGLE);
}
