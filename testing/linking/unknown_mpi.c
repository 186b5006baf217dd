/* Stands in for an MPI of neither family and its ScaLAPACK, as far as blacs_only.c needs them. Scalift must
 * not look into their grid. */
#include <stdlib.h>

#define MATRIX(a) double *a, int *i##a, int *j##a, int *desc##a

static int has_started;

int MPI_Initialized(int *flag)
{
    *flag = has_started;
    return 0;
}

void Cblacs_pinfo(int *rank, int *ranks)
{
    has_started = 1, *rank = 0, *ranks = 2;
}

void Cblacs_get(int context, int what, int *value)
{
    *value = context + what;
}

void Cblacs_gridinit(void)
{
}

void Cblacs_gridinfo(void)
{
    abort();
}

void Cblacs_exit(void)
{
}

/* Right for a matrix whose elements are all equal. */
void pdgemm_(const char *transa, const char *transb, int *m, int *n, int *k, double *alpha, MATRIX(a),
             MATRIX(b), double *beta, MATRIX(c))
{
    (void)transa, (void)transb, (void)m, (void)ia, (void)ja, (void)desca, (void)ib, (void)jb, (void)descb;
    (void)beta, (void)ic, (void)jc;
    for (int i = 0; i < descc[8] * *n; i++)
        c[i] = *alpha * *k * *a * *b;
}
