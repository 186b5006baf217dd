/* A ScaLAPACK program that names no MPI, and so gets it only through ScaLAPACK. */
#include <stdio.h>

#define MATRIX double *, int *, int *, int *

void Cblacs_pinfo(int *, int *), Cblacs_get(int, int, int *), Cblacs_exit(int);
void Cblacs_gridinit(int *, const char *, int, int);
void pdgemm_(const char *, const char *, int *, int *, int *, double *, MATRIX, MATRIX, double *, MATRIX);

enum { RANKS = 2, ROWS = 8, N = RANKS * ROWS };

int main(void)
{
    int rank, ranks, context, n = N, one = 1, right = 1;
    Cblacs_pinfo(&rank, &ranks);
    Cblacs_get(0, 0, &context);
    Cblacs_gridinit(&context, "R", RANKS, 1);
    int descriptor[9] = {1, context, N, N, ROWS, ROWS, 0, 0, ROWS};
    double twos[ROWS * N], square[ROWS * N], alpha = 1, beta = 0;
    for (int i = 0; i < ROWS * N; i++)
        twos[i] = 2;
    pdgemm_("N", "N", &n, &n, &n, &alpha, twos, &one, &one, descriptor, twos, &one, &one, descriptor, &beta,
            square, &one, &one, descriptor);
    for (int i = 0; i < ROWS * N; i++)
        right &= square[i] == 4 * N;
    Cblacs_exit(0);
    return !right || (rank == 0 && puts("right") < 0);
}
