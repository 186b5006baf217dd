/* Starts ELPA and never uses it. Each rank then solves an eigenproblem with ScaLAPACK, on a grid of its own.
 */
#include <elpa/elpa.h>
#include <mpi.h>
#include <stddef.h>

#define MATRIX double *, int *, int *, int *

int Csys2blacs_handle(MPI_Comm);
void Cblacs_gridinit(int *, const char *, int, int);
void pdsyevd_(const char *, const char *, int *, MATRIX, double *, MATRIX, double *, int *, int *, int *,
              int *, size_t, size_t);

int main(void)
{
    enum { WORK = 1000 };
    if (MPI_Init(NULL, NULL) || elpa_init(ELPA_API_VERSION) != ELPA_OK)
        return 1;
    int context = Csys2blacs_handle(MPI_COMM_SELF), n = 2, one = 1, length = WORK, integer_work[WORK], info;
    Cblacs_gridinit(&context, "R", 1, 1);
    int descriptor[9] = {1, context, n, n, n, n, 0, 0, n};
    double a[] = {2, 1, 1, 2}, values[2], vectors[4], work[WORK];
    pdsyevd_("V", "L", &n, a, &one, &one, descriptor, values, vectors, &one, &one, descriptor, work, &length,
             integer_work, &length, &info, 1, 1);
    elpa_uninit(&(int){0});
    return MPI_Finalize() || info;
}
