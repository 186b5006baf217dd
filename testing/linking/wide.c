/* With LIBRARY defined, a scrap of a ScaLAPACK with 64-bit integers, which has no grid and prints what it
 * gets. Without, its caller. */
#include <inttypes.h>
#include <mpi.h>
#include <stdio.h>

int64_t numroc_(const int64_t *n, const int64_t *block, const int64_t *process, const int64_t *source,
                const int64_t *processes);
void Cblacs_gridinfo(int64_t context, int64_t *rows, int64_t *cols, int64_t *row, int64_t *col);
void pdpotrf_(const char *uplo, const int64_t *n, double *a, const int64_t *ia, const int64_t *ja,
              const int64_t *desca, int64_t *info);
void Cpdgemr2d(int64_t m, int64_t n, double *a, int64_t ia, int64_t ja, int64_t *desca, double *b, int64_t ib,
               int64_t jb, int64_t *descb, int64_t context);

#ifdef LIBRARY

int64_t numroc_(const int64_t *n, const int64_t *block, const int64_t *process, const int64_t *source,
                const int64_t *processes)
{
    int64_t count = 0;
    for (int64_t i = 0; i < *n; i++)
        count += (*source + i / *block) % *processes == *process;
    return count;
}

void Cblacs_gridinfo(int64_t context, int64_t *rows, int64_t *cols, int64_t *row, int64_t *col)
{
    (void)context;
    *rows = *cols = *row = *col = -1;
}

void pdpotrf_(const char *uplo, const int64_t *n, double *a, const int64_t *ia, const int64_t *ja,
              const int64_t *desca, int64_t *info)
{
    (void)uplo, (void)a, (void)ia, (void)ja, (void)desca, (void)info;
    printf("potrf %" PRId64 "\n", *n);
}

void Cpdgemr2d(int64_t m, int64_t n, double *a, int64_t ia, int64_t ja, int64_t *desca, double *b, int64_t ib,
               int64_t jb, int64_t *descb, int64_t context)
{
    (void)n, (void)a, (void)ia, (void)ja, (void)desca, (void)b, (void)ib, (void)descb, (void)context;
    printf("gemr2d %" PRId64 " %" PRId64 "\n", m, jb);
}

#else

int main(void)
{
    int64_t huge = 5000000000, descriptor[] = {1, 7, huge, huge, 64, 64, 0, 0, huge + 2};
    MPI_Init(NULL, NULL);
    pdpotrf_("L", &huge, NULL, NULL, NULL, descriptor, NULL);
    Cpdgemr2d(huge, 1, NULL, 1, 1, descriptor, NULL, 1, huge + 1, descriptor, 0);
    return MPI_Finalize();
}

#endif
