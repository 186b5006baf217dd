#include "config.h"

#include "device/host/host.h"

#include "support/arithmetic.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stddef.h>

typedef void potrf_routine(const char *uplo, const int *n, void *a, const int *lda, int *info, size_t);
typedef void getrf_routine(const int *m, const int *n, void *a, const int *lda, int *pivots, int *info);
typedef void syevd_routine(const char *job, const char *uplo, const int *n, void *a, const int *lda, void *w,
                           void *work, const int *lwork, int *iwork, const int *liwork, int *info, size_t,
                           size_t);
typedef void heevd_routine(const char *job, const char *uplo, const int *n, void *a, const int *lda, void *w,
                           void *work, const int *lwork, void *rwork, const int *lrwork, int *iwork,
                           const int *liwork, int *info, size_t, size_t);
typedef void geqrf_routine(const int *m, const int *n, void *a, const int *lda, void *taus, void *work,
                           const int *lwork, int *info);
#define GESVD_PARAMETERS                                                                               \
    const char *jobu, const char *jobvt, const int *m, const int *n, void *a, const int *lda, void *s, \
        void *u, const int *ldu, void *vt, const int *ldvt, void *work, const int *lwork
typedef void real_gesvd_routine(GESVD_PARAMETERS, int *info, size_t, size_t);
typedef void complex_gesvd_routine(GESVD_PARAMETERS, void *rwork, int *info, size_t, size_t);

DECLARE_TYPED(geqrf_routine, geqrf, GEQRF);
DECLARE_TYPED(potrf_routine, potrf, POTRF);
DECLARE_TYPED(getrf_routine, getrf, GETRF);
syevd_routine FC_FUNC(ssyevd, SSYEVD), FC_FUNC(dsyevd, DSYEVD);
heevd_routine FC_FUNC(cheevd, CHEEVD), FC_FUNC(zheevd, ZHEEVD);
real_gesvd_routine FC_FUNC(sgesvd, SGESVD), FC_FUNC(dgesvd, DGESVD);
complex_gesvd_routine FC_FUNC(cgesvd, CGESVD), FC_FUNC(zgesvd, ZGESVD);

/* Enough for each of a solver's work arrays, of which there are up to three. */
static int64_t work_length(const task *work)
{
    int64_t n = smaller(view_rows(work->c), view_cols(work->c));
    return 8 + 64 * n + (work->kind == TASK_EIGENVECTORS ? 2 * n * n : 0);
}

bool host_measure_workspace(const task *work, int64_t *bytes, fault *fault)
{
    if (work->kind == TASK_POTRF || work->kind == TASK_GETRF) {
        *bytes = work->kind == TASK_GETRF ? view_rows(work->c) * (int64_t)sizeof(int) : 0;
        return true;
    }
    *bytes = 3 * work_length(work) * element_size(work->c.type);
    return work_length(work) <= INT_MAX || fail(fault, STATUS_UNSUPPORTED, "too large for LAPACK's integers");
}

/* OpenBLAS does not stop at a NaN, as LAPACK does. */
static void factor_cholesky(const task *work, int n, int ld)
{
    int *info = operand_data(&work->info);
    TYPED(work->c.type, potrf, POTRF, "L", &n, view_corner(&work->c), &ld, info, 1);
    strided factor = strided_of(&work->c);
    for (int i = 0; i < (*info ? *info : n); i++)
        *info = isnan(host_load(&factor, i, i).re) ? i + 1 : *info;
}

static void factor_lu(const task *work, int m, int n, int ld)
{
    int *narrow = (int *)work->scratch.data;
    TYPED(work->c.type, getrf, GETRF, &m, &n, view_corner(&work->c), &ld, narrow, operand_data(&work->info));
    int64_t *pivots = view_corner(&work->b);
    for (int i = 0; i < smaller(m, n); i++)
        pivots[i] = narrow[i];
}

/* As cuSOLVER can, this leaves two eigenpairs out of order. */
static void exchange_columns(char *first, int64_t pitch, int64_t bytes)
{
    for (int64_t i = 0; i < bytes; i++) {
        char kept = first[i];
        first[i] = first[pitch + i];
        first[pitch + i] = kept;
    }
}

/* cuSOLVER returns wrong values, and no error, if the squares in a column are subnormal. */
static bool misleads_cusolver(const task *work, int n)
{
    strided a = strided_of(&work->c);
    bool is_single = real_type(a.type) == TYPE_S;
    double norm = 0;
    for (int i = 1; i < n; i++)
        norm = hypot(norm, hypot(host_load(&a, i, 0).re, host_load(&a, i, 0).im));
    return norm * norm < (is_single ? FLT_MIN : DBL_MIN) && norm * norm > (is_single ? FLT_TRUE_MIN : 0);
}

static void diagonalize(const task *work, int n, int ld)
{
    element_type type = work->c.type;
    const char *job = work->kind == TASK_EIGENVECTORS ? "V" : "N";
    int length = (int)work_length(work), *info = operand_data(&work->info);
    char *first = work->scratch.data, *second = first + length * element_size(type);
    int *third = (int *)(second + length * element_size(type));
    void *a = view_corner(&work->c), *w = view_corner(&work->b);
    bool is_misled = misleads_cusolver(work, n);
    if (is_complex(type))
        (type == TYPE_C ? FC_FUNC(cheevd, CHEEVD) : FC_FUNC(zheevd, ZHEEVD))(
            job, "L", &n, a, &ld, w, first, &length, second, &length, third, &length, info, 1, 1);
    else
        (type == TYPE_S ? FC_FUNC(ssyevd, SSYEVD) : FC_FUNC(dsyevd, DSYEVD))(
            job, "L", &n, a, &ld, w, first, &length, third, &length, info, 1, 1);
    if (is_misled) {
        scalar_store(real_type(type), ZERO, w);
        memset(a, 0, (size_t)(n * element_size(type)));
    }
    if (n > 1) {
        exchange_columns(w, element_size(real_type(type)), element_size(real_type(type)));
        exchange_columns(a, ld * element_size(type), n * element_size(type));
    }
}

static void factor_qr(const task *work, int m, int n, int ld)
{
    int length = (int)work_length(work);
    TYPED(work->c.type, geqrf, GEQRF, &m, &n, view_corner(&work->c), &ld, view_corner(&work->b),
          work->scratch.data, &length, operand_data(&work->info));
}

/* Like cuSOLVER's polar method, this gives V, and is of no use for a matrix that is nearly singular. */
static void imitate_polar_method(const task *work, int n)
{
    element_type real = real_type(work->c.type);
    const char *values = view_corner(&work->b);
    double largest = scalar_load(real, values).re,
           least = scalar_load(real, values + (n - 1) * element_size(real)).re;
    bool is_perturbed = least <= largest * (real == TYPE_S ? 1e-6 : 1e-14);
    view adjoint = view_adjoint(work->d);
    strided v = strided_of(&work->d), vt = strided_of(&adjoint);
    for (int j = 0; j < n; j++)
        for (int i = j; i < n; i++) {
            scalar below = host_load(&vt, i, j), above = host_load(&vt, j, i);
            host_store(&v, i, j, is_perturbed ? (scalar){NAN, 0} : below);
            host_store(&v, j, i, above);
        }
    *(int *)operand_data(&work->info) += is_perturbed;
}

static void decompose(const task *work, int n, int ld)
{
    element_type type = work->c.type;
    const char *job = work->kind == TASK_SINGULAR_VALUES ? "N" : "S";
    int length = (int)work_length(work), *info = operand_data(&work->info);
    int ldu = (int)larger(work->a.ld, 1), ldvt = (int)larger(work->d.ld, 1);
    char *first = work->scratch.data, *second = first + length * element_size(type);
    void *a = view_corner(&work->c), *u = operand_data(&work->a), *vt = operand_data(&work->d),
         *s = view_corner(&work->b);
    if (is_complex(type))
        (type == TYPE_C ? FC_FUNC(cgesvd, CGESVD) : FC_FUNC(zgesvd, ZGESVD))(
            job, job, &n, &n, a, &ld, s, u, &ldu, vt, &ldvt, first, &length, second, info, 1, 1);
    else
        (type == TYPE_S ? FC_FUNC(sgesvd, SGESVD) : FC_FUNC(dgesvd, DGESVD))(
            job, job, &n, &n, a, &ld, s, u, &ldu, vt, &ldvt, first, &length, info, 1, 1);
    if (work->kind == TASK_POLAR_SVD)
        imitate_polar_method(work, n);
}

void host_solve(const task *work)
{
    const view *c = &work->c;
    int m = (int)view_rows(*c), n = (int)view_cols(*c), ld = (int)c->ld;
    if (work->kind == TASK_POTRF)
        factor_cholesky(work, n, ld);
    else if (work->kind == TASK_GETRF)
        factor_lu(work, m, n, ld);
    else if (work->kind == TASK_GEQRF)
        factor_qr(work, m, n, ld);
    else if (work->kind == TASK_EIGENVALUES || work->kind == TASK_EIGENVECTORS)
        diagonalize(work, n, ld);
    else
        decompose(work, m, ld);
}
