/* A program that uses the library before MPI has started, and after it has ended. Any call of MPI in the
 * library would end it. */
#include "api/scalift.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, __LINE__)
#define MUST_SUCCEED(call) check(!(call), __LINE__)

static void check(int holds, int line)
{
    if (!holds) {
        printf("FAILED at line %d: %s\n", line, scalift_last_error());
        exit(EXIT_FAILURE);
    }
}

enum { N = 150 };
static const double one = 1, zero = 0;

#define WHOLE(x) x, 1, 1, &layout

/* A = 4 I + a matrix of ones has the eigenvalues 4 and 4 + N. */
static void solve(scalift_handle *h, scalift_grid *grid, scalift_memory kind)
{
    static double on_host[N * N], w[N], tau[N];
    scalift_matrix layout;
    scalift_vector own;
    void *a = NULL, *b = NULL, *c = NULL;
    int64_t info, pivots[N];
    double result;
    MUST_SUCCEED(scalift_matrix_init(&layout, grid, SCALIFT_DOUBLE, N, N, 32, 32, 0, 0, 0));
    MUST_SUCCEED(scalift_vector_local(&own, SCALIFT_DOUBLE, 1));
    MUST_SUCCEED(scalift_matrix_malloc(h, kind, &layout, &a) || scalift_matrix_malloc(h, kind, &layout, &b) ||
                 scalift_matrix_malloc(h, kind, &layout, &c));
    MUST_SUCCEED(scalift_laset(h, 'A', N, N, &one, &(double){5}, WHOLE(on_host)));
    MUST_SUCCEED(scalift_gemr2d(h, N, N, WHOLE(on_host), WHOLE(a), MPI_COMM_SELF));
    CHECK(!scalift_dot(h, N, a, &own, on_host, &own, &result) && result == N + 24);
    CHECK(!scalift_syevd(h, 'V', 'L', N, WHOLE(a), w, WHOLE(b)) && fabs(w[N - 1] - w[0] - N) < 1e-11);
    MUST_SUCCEED(scalift_geqrf(h, N, N, WHOLE(b), tau));
    MUST_SUCCEED(scalift_gemm(h, 'N', 'N', N, N, N, &one, WHOLE(a), WHOLE(on_host), &zero, WHOLE(b)));
    MUST_SUCCEED(
        scalift_matmul(h, NULL, N, N, N, &one, WHOLE(a), WHOLE(on_host), &zero, NULL, 1, 1, NULL, WHOLE(c)));
    if (kind == SCALIFT_MEMORY_DEVICE)
        MUST_SUCCEED(scalift_gemm_strided(h, SCALIFT_COLUMN_MAJOR, SCALIFT_DOUBLE, 'N', 'N', N, 1, N, &one, a,
                                          N, 0, a, N, N, &zero, b, N, N, N));
    CHECK(!scalift_posv(h, 'L', N, N, WHOLE(on_host), WHOLE(b), &info) && !info);
    CHECK(!scalift_gesv(h, N, N, WHOLE(a), pivots, WHOLE(c), &info) && !info);
    CHECK(!scalift_trace(h, N, WHOLE(b), &result) && fabs(result - 5 * N) < 1e-9);
    CHECK(!scalift_lange(h, '1', N, N, WHOLE(c), &result) && fabs(result - N - 4) < 1e-9);
    MUST_SUCCEED(scalift_free(a) || scalift_free(b) || scalift_free(c));
}

static void outlive_mpi(scalift_handle *h)
{
    scalift_grid *grid;
    scalift_matrix layout;
    double a = 4;
    CHECK(!MPI_Init(NULL, NULL));
    MUST_SUCCEED(scalift_grid_create(h, MPI_COMM_WORLD, 1, 1, SCALIFT_ROW_MAJOR, &grid) ||
                 scalift_matrix_init(&layout, grid, SCALIFT_DOUBLE, 1, 1, 1, 1, 0, 0, 1));
    CHECK(!MPI_Finalize());
    CHECK(scalift_lauum(h, 'L', 1, &a, 1, 1, &layout) && strstr(scalift_last_error(), "finalized"));
    CHECK(scalift_gemr2d(h, 1, 1, &a, 1, 1, &layout, &(double){0}, 1, 1, &layout, MPI_COMM_WORLD) &&
          strstr(scalift_last_error(), "finalized"));
}

int main(int argc, char **argv)
{
    scalift_handle *h;
    scalift_grid *grid;
    if (scalift_create(&h, 0, NULL) == SCALIFT_NO_DEVICE)
        MUST_SUCCEED(scalift_create(&h, SCALIFT_DEVICE_CPU, NULL));
    CHECK(scalift_grid_create(h, MPI_COMM_WORLD, 1, 1, SCALIFT_ROW_MAJOR, &grid) &&
          strstr(scalift_last_error(), "scalift_grid_create_local"));
    MUST_SUCCEED(scalift_grid_create_local(h, &grid));
    solve(h, grid, SCALIFT_MEMORY_HOST);
    solve(h, grid, SCALIFT_MEMORY_DEVICE);
    MUST_SUCCEED(scalift_set_asynchronous(h, 1));
    solve(h, grid, SCALIFT_MEMORY_DEVICE);
    MUST_SUCCEED(scalift_grid_destroy(grid));
    int is_initialized;
    CHECK(!MPI_Initialized(&is_initialized) && !is_initialized);
    if (argc > 1 && strcmp(argv[1], "outlive") == 0)
        outlive_mpi(h);
    MUST_SUCCEED(scalift_destroy(h));
}
