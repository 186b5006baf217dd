#include "config.h"

#include "device/host/host.h"

#include "device/host_map.h"

#include "support/complex.h"
#include <float.h>
#include <stddef.h>

typedef void gemm_routine(const char *transa, const char *transb, const blas_int *m, const blas_int *n,
                          const blas_int *k, const void *alpha, const void *a, const blas_int *lda,
                          const void *b, const blas_int *ldb, const void *beta, void *c, const blas_int *ldc,
                          size_t, size_t);
typedef void triangular_routine(const char *side, const char *uplo, const char *trans, const char *diag,
                                const blas_int *m, const blas_int *n, const void *alpha, const void *a,
                                const blas_int *lda, void *b, const blas_int *ldb, size_t, size_t, size_t,
                                size_t);

DECLARE_TYPED(gemm_routine, gemm, GEMM);
DECLARE_TYPED(triangular_routine, trsm, TRSM);
DECLARE_TYPED(triangular_routine, trmm, TRMM);

static long double complex load_wide(const strided *s, int64_t i, int64_t j)
{
    scalar x = host_load(s, i, j);
    return CMPLXL(x.re, x.im);
}

/* Tuned BLAS libraries multiply by the diagonal's reciprocals. */
static bool has_subnormal_diagonal(view a)
{
    strided elements = strided_of(&a);
    for (int64_t i = 0; a.form != FORM_UNIT_DIAGONAL && i < view_rows(a); i++) {
        long double size = cabsl(load_wide(&elements, i, i));
        if (size > 0 && size < (real_type(a.type) == TYPE_S ? FLT_MIN : DBL_MIN))
            return true;
    }
    return false;
}

static void solve_by_division(const task *work)
{
    strided a = strided_of(&work->a), b = strided_of(&work->c);
    int64_t n = view_rows(work->c), step = view_is_lower(work->a) ? 1 : -1, first = step > 0 ? 0 : n - 1;
    for (int64_t j = 0; j < view_cols(work->c); j++)
        for (int64_t i = first; i >= 0 && i < n; i += step) {
            long double complex x = CMPLXL(work->alpha.re, work->alpha.im) * load_wide(&b, i, j);
            for (int64_t k = first; k != i; k += step)
                x -= load_wide(&a, i, k) * load_wide(&b, k, j);
            x /= load_wide(&a, i, i);
            host_store(&b, i, j, (scalar){(double)creall(x), (double)cimagl(x)});
        }
}

void host_blas(const task *work)
{
    if (work->kind == TASK_TRSM && work->may_be_subnormal && has_subnormal_diagonal(work->a)) {
        solve_by_division(work);
        return;
    }
    blas_call x = task_as_blas(work);
    element_type type = work->c.type;
    blas_int m = x.m, n = x.n, k = x.k, lda = x.a.ld, ldb = x.b.ld, ldc = x.c.ld;
    if (work->kind == TASK_GEMM)
        TYPED(type, gemm, GEMM, &x.a.op, &x.b.op, &m, &n, &k, x.alpha, x.a.data, &lda, x.b.data, &ldb, x.beta,
              x.c.data, &ldc, 1, 1);
    else if (work->kind == TASK_TRSM)
        TYPED(type, trsm, TRSM, &x.side, &x.uplo, &x.a.op, &x.diag, &m, &n, x.alpha, x.a.data, &lda, x.c.data,
              &ldc, 1, 1, 1, 1);
    else
        TYPED(type, trmm, TRMM, &x.side, &x.uplo, &x.a.op, &x.diag, &m, &n, x.alpha, x.a.data, &lda, x.c.data,
              &ldc, 1, 1, 1, 1);
}
