/* Makes the columns of a tall matrix orthonormal by Cholesky QR. The matrix goes to the GPU once, and only
 * the small Gram matrix that checks the result comes back.
 *
 *   mpicc orthogonalize.c $(pkg-config --cflags --libs scalift) -lm && mpirun -np 4 ./a.out */
#include <scalift.h>

#include <math.h>
#include <stdlib.h>

enum { ROWS = 20000, COLS = 64, BLOCK = 100 };

static void check(scalift_status status)
{
    if (status == SCALIFT_SUCCESS)
        return;
    fprintf(stderr, "%s: %s\n", scalift_status_string(status), scalift_last_error());
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    scalift_handle *handle;
    scalift_status status = scalift_create(&handle, SCALIFT_DEVICE_AUTO, NULL);
    check(status == SCALIFT_NO_DEVICE ? scalift_create(&handle, SCALIFT_DEVICE_CPU, NULL) : status);
    scalift_grid *grid;
    check(scalift_grid_create(handle, MPI_COMM_WORLD, ranks, 1, SCALIFT_ROW_MAJOR, &grid));
    scalift_matrix tall, small; /* the first rank holds all of the small one */
    check(scalift_matrix_init(&tall, grid, SCALIFT_DOUBLE, ROWS, COLS, BLOCK, COLS, 0, 0, 0));
    check(scalift_matrix_init(&small, grid, SCALIFT_DOUBLE, COLS, COLS, COLS, COLS, 0, 0, COLS));

    static double gram_on_host[COLS][COLS];
    size_t count = (size_t)tall.ld * COLS;
    void *on_host, *x, *gram;
    check(scalift_malloc(handle, SCALIFT_MEMORY_HOST, count * sizeof(double), &on_host));
    check(scalift_malloc(handle, SCALIFT_MEMORY_DEVICE, count * sizeof(double), &x));
    check(scalift_malloc(handle, SCALIFT_MEMORY_DEVICE, sizeof gram_on_host, &gram));
    for (size_t i = 0; i < count; i++)
        ((double *)on_host)[i] = sin((double)i * (double)i + rank);

    const double one = 1, zero = 0;
    int64_t info;
    check(scalift_gemr2d(handle, ROWS, COLS, on_host, 1, 1, &tall, x, 1, 1, &tall, MPI_COMM_WORLD));
    check(scalift_syrk(handle, 'U', 'T', COLS, ROWS, &one, x, 1, 1, &tall, &zero, gram, 1, 1, &small));
    check(scalift_potrf(handle, 'U', COLS, gram, 1, 1, &small, &info));
    check(scalift_trsm(handle, 'R', 'U', 'N', 'N', ROWS, COLS, &one, gram, 1, 1, &small, x, 1, 1, &tall));
    check(scalift_gemm(handle, 'T', 'N', COLS, COLS, ROWS, &one, x, 1, 1, &tall, x, 1, 1, &tall, &zero,
                       gram_on_host, 1, 1, &small));

    double squares = 0;
    for (int j = 0; rank == 0 && j < COLS; j++)
        for (int i = 0; i < COLS; i++)
            squares += pow(gram_on_host[j][i] - (i == j), 2);
    if (rank == 0)
        printf("The columns are orthonormal to %.1e\n", sqrt(squares));

    check(scalift_free(on_host));
    check(scalift_free(x));
    check(scalift_free(gram));
    check(scalift_grid_destroy(grid));
    check(scalift_destroy(handle));
    MPI_Finalize();
    return info == 0 && squares < 1e-24 ? EXIT_SUCCESS : EXIT_FAILURE;
}
