/* Calls the real ELPA from C on one rank, and prints "right" if that worked. */
#include <elpa/elpa.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>

static int diagonalizes(void)
{
    static const char *const sizes[] = {"na", "nev", "nblk", "local_nrows", "local_ncols"};
    double a[] = {2, 1, 1, 2}, values[2], vectors[4];
    int error;
    elpa_t handle = elpa_allocate(&error);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        elpa_set_integer(handle, sizes[i], 2, &error);
    elpa_set_integer(handle, "mpi_comm_parent", MPI_Comm_c2f(MPI_COMM_WORLD), &error);
    elpa_set_integer(handle, "process_row", 0, &error);
    elpa_set_integer(handle, "process_col", 0, &error);
    if (elpa_setup(handle) != ELPA_OK)
        return 0;
    elpa_eigenvectors(handle, a, values, vectors, &error);
    return error == ELPA_OK && fabs(values[0] - 1) + fabs(values[1] - 3) < 1e-14;
}

int main(int argc, char **argv)
{
    int error;
    if (MPI_Init(&argc, &argv) || elpa_init(ELPA_API_VERSION) != ELPA_OK)
        return 1;
    puts(diagonalizes() ? "right" : "wrong");
    elpa_uninit(&error);
    return MPI_Finalize();
}
