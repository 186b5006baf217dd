/* Calls a library under the names and with the integers that the compiler is given: GEMM, CBLAS_GEMM
 * and perhaps GESV. It is a program, and a plug-in too. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef INTEGER
#define INTEGER int
#define GEMM dgemm_
#define CBLAS_GEMM cblas_dgemm
#endif

typedef INTEGER integer;
enum { ORDER = 130, LD = ORDER + 1, ROW_MAJOR = 101, PLAIN = 111 };

void GEMM(const char *transa, const char *transb, const integer *m, const integer *n, const integer *k,
          const double *alpha, const double *a, const integer *lda, const double *b, const integer *ldb,
          const double *beta, double *c, const integer *ldc);
void CBLAS_GEMM(int order, int transa, int transb, integer m, integer n, integer k, double alpha,
                const double *a, integer lda, const double *b, integer ldb, double beta, double *c,
                integer ldc);
void GESV(const integer *n, const integer *nrhs, double *a, const integer *lda, integer *pivots, double *b,
          const integer *ldb, integer *info);
int named_run(void);

static double a[ORDER][LD], b[ORDER][LD], c[ORDER][LD];

/* Whether c is so many times b, with the rows of each column moved on by one. */
static int is_shifted(double factor)
{
    for (int j = 0; j < ORDER; j++)
        for (int i = 0; i < ORDER; i++)
            if (c[j][(i + 1) % ORDER] != factor * b[j][i])
                return 0;
    return 1;
}

int named_run(void)
{
    const integer n = ORDER, ld = LD;
    for (int j = 0; j < ORDER; j++)
        for (int i = 0; i < ORDER; i++)
            a[j][i] = i == (j + 1) % ORDER, b[j][i] = i + 1000 * j, c[j][i] = NAN;
    GEMM("N", "N", &n, &n, &n, &(double){2}, *a, &ld, *b, &ld, &(double){0}, *c, &ld);
    int is_right = is_shifted(2);
    CBLAS_GEMM(ROW_MAJOR, PLAIN, PLAIN, n, n, n, 7, *b, ld, *a, ld, -3, *c, ld);
    is_right &= is_shifted(1);
#ifdef GESV
    integer pivots[ORDER + 1] = {[ORDER] = -1}, info = -1;
    GESV(&n, &n, *a, &ld, pivots, *c, &ld, &info);
    is_right &= !info && pivots[0] == 2 && pivots[1] == 3 && pivots[ORDER - 1] == ORDER &&
                pivots[ORDER] == -1 && c[5][7] == b[5][7];
#endif
    puts(is_right ? "right" : "WRONG");
    return !is_right;
}

int main(void)
{
    return named_run();
}
