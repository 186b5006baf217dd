#include "config.h"

#include "device/host/host.h"

#include <stddef.h>

typedef void gemm_routine(const char *transa, const char *transb, const int *m, const int *n, const int *k,
                          const void *alpha, const void *a, const int *lda, const void *b, const int *ldb,
                          const void *beta, void *c, const int *ldc, size_t, size_t);
typedef void triangular_routine(const char *side, const char *uplo, const char *trans, const char *diag,
                                const int *m, const int *n, const void *alpha, const void *a, const int *lda,
                                void *b, const int *ldb, size_t, size_t, size_t, size_t);

DECLARE_TYPED(gemm_routine, gemm, GEMM);
DECLARE_TYPED(triangular_routine, trsm, TRSM);
DECLARE_TYPED(triangular_routine, trmm, TRMM);

void host_blas(const task *work)
{
    blas_call x = task_as_blas(work);
    element_type type = work->c.type;
    if (work->kind == TASK_GEMM)
        TYPED(type, gemm, GEMM, &x.a.op, &x.b.op, &x.m, &x.n, &x.k, x.alpha, x.a.data, &x.a.ld, x.b.data,
              &x.b.ld, x.beta, x.c.data, &x.c.ld, 1, 1);
    else if (work->kind == TASK_TRSM)
        TYPED(type, trsm, TRSM, &x.side, &x.uplo, &x.a.op, &x.diag, &x.m, &x.n, x.alpha, x.a.data, &x.a.ld,
              x.c.data, &x.c.ld, 1, 1, 1, 1);
    else
        TYPED(type, trmm, TRMM, &x.side, &x.uplo, &x.a.op, &x.diag, &x.m, &x.n, x.alpha, x.a.data, &x.a.ld,
              x.c.data, &x.c.ld, 1, 1, 1, 1);
}
