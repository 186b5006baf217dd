/* An ordinary ScaLAPACK program, which knows nothing of Scalift. It squares a matrix of twos.
 *
 *   mpicc preloaded.c -lscalapack-openmpi && mpirun -np 4 scalift-run --report ./a.out 8192 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define MATRIX double *, const int *, const int *, const int *

void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int cols);
int numroc_(const int *n, const int *block, const int *process, const int *source, const int *processes);
void pdgemm_(const char *, const char *, const int *, const int *, const int *, const double *, MATRIX,
             MATRIX, const double *, MATRIX);

int main(int argc, char **argv)
{
    long order = argc > 1 ? strtol(argv[1], NULL, 10) : 2048;
    if (order < 1 || order > 100000) {
        fprintf(stderr, "the order must be from 1 to 100000\n");
        return EXIT_FAILURE;
    }
    int rank, ranks, context;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    Cblacs_get(0, 0, &context);
    Cblacs_gridinit(&context, "R", 1, ranks);

    const int n = (int)order, block = 64, source = 0, first = 1,
              layout[9] = {1, context, n, n, block, block, 0, 0, n};
    size_t count = (size_t)n * (size_t)numroc_(&n, &block, &rank, &source, &ranks);
    double *a = malloc((2 * count + 1) * sizeof *a);
    if (!a)
        return MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    double *c = a + count, one = 1, zero = 0, start = MPI_Wtime();
    for (size_t i = 0; i < count; i++)
        a[i] = 2;
    pdgemm_("N", "N", &n, &n, &n, &one, a, &first, &first, layout, a, &first, &first, layout, &zero, c,
            &first, &first, layout);

    int is_right = 1;
    for (size_t i = 0; i < count; i++)
        is_right &= c[i] == 4.0 * n;
    MPI_Allreduce(MPI_IN_PLACE, &is_right, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (rank == 0)
        printf("The square is %s after %.3f s\n", is_right ? "right" : "wrong", MPI_Wtime() - start);
    free(a);
    MPI_Finalize();
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
