#include "config.h"

#include "device/host/host.h"

#include "support/integers.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stddef.h>

typedef void potrf_routine(const char *uplo, const blas_int *n, void *a, const blas_int *lda, blas_int *info,
                           size_t);
typedef void getrf_routine(const blas_int *m, const blas_int *n, void *a, const blas_int *lda, void *pivots,
                           blas_int *info);
typedef void syevd_routine(const char *job, const char *uplo, const blas_int *n, void *a, const blas_int *lda,
                           void *w, void *work, const blas_int *lwork, void *iwork, const blas_int *liwork,
                           blas_int *info, size_t, size_t);
typedef void heevd_routine(const char *job, const char *uplo, const blas_int *n, void *a, const blas_int *lda,
                           void *w, void *work, const blas_int *lwork, void *rwork, const blas_int *lrwork,
                           void *iwork, const blas_int *liwork, blas_int *info, size_t, size_t);
typedef void geqrf_routine(const blas_int *m, const blas_int *n, void *a, const blas_int *lda, void *taus,
                           void *work, const blas_int *lwork, blas_int *info);

DECLARE_TYPED(geqrf_routine, geqrf, GEQRF);
DECLARE_TYPED(potrf_routine, potrf, POTRF);
DECLARE_TYPED(getrf_routine, getrf, GETRF);
syevd_routine FC_FUNC(ssyevd, SSYEVD), FC_FUNC(dsyevd, DSYEVD);
heevd_routine FC_FUNC(cheevd, CHEEVD), FC_FUNC(zheevd, ZHEEVD);
void FC_FUNC(ilaver, ILAVER)(blas_int *major, blas_int *minor, blas_int *patch);

bool host_lapack_is_wide(void)
{
    blas_int major = -1, minor, patch;
    FC_FUNC(ilaver, ILAVER)(&major, &minor, &patch);
    return major >= 0;
}

/* Enough for each of a solver's work arrays, of which there are up to three. */
static int64_t work_length(const task *work)
{
    int64_t n = smaller(view_rows(work->c), view_cols(work->c));
    return 8 + 64 * n + (work->kind == TASK_EIGENVECTORS ? 2 * n * n : 0);
}

bool host_measure_workspace(const task *work, int64_t *bytes, fault *fault)
{
    if (work->kind == TASK_POTRF || work->kind == TASK_GETRF) {
        *bytes = work->kind == TASK_GETRF ? view_rows(work->c) * (int64_t)sizeof(blas_int) : 0;
        return true;
    }
    *bytes = 3 * work_length(work) * element_size(work->c.type);
    return work_length(work) <= INT_MAX || fail(fault, STATUS_UNSUPPORTED, "too large for LAPACK's integers");
}

/* OpenBLAS does not stop at a NaN, as LAPACK does. */
static void factor_cholesky(const task *work, blas_int n, blas_int ld, blas_int *info)
{
    TYPED(work->c.type, potrf, POTRF, "L", &n, view_corner(&work->c), &ld, info, 1);
    strided factor = strided_of(&work->c);
    for (int i = 0; i < (*info ? *info : n); i++)
        *info = isnan(host_load(&factor, i, i).re) ? i + 1 : *info;
}

static void factor_lu(const task *work, blas_int m, blas_int n, blas_int ld, blas_int *info)
{
    TYPED(work->c.type, getrf, GETRF, &m, &n, view_corner(&work->c), &ld, work->scratch.data, info);
    bool is_wide = host_lapack_is_wide();
    int64_t *pivots = view_corner(&work->b);
    for (int i = 0; i < smaller(m, n); i++)
        pivots[i] = get_integer(is_wide, work->scratch.data, i);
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
static bool misleads_cusolver(const task *work, blas_int n)
{
    strided a = strided_of(&work->c);
    bool is_single = real_type(a.type) == TYPE_S;
    double norm = 0;
    for (int i = 1; i < n; i++)
        norm = hypot(norm, hypot(host_load(&a, i, 0).re, host_load(&a, i, 0).im));
    return norm * norm < (is_single ? FLT_MIN : DBL_MIN) && norm * norm > (is_single ? FLT_TRUE_MIN : 0);
}

static void diagonalize(const task *work, blas_int n, blas_int ld, blas_int *info)
{
    element_type type = work->c.type;
    const char *job = work->kind == TASK_EIGENVECTORS ? "V" : "N";
    blas_int length = work_length(work);
    char *first = work->scratch.data, *second = first + length * element_size(type);
    char *third = second + length * element_size(type);
    blas_int integers = length / 2; /* which may be twice as wide as the elements */
    void *a = view_corner(&work->c), *w = view_corner(&work->b);
    bool is_misled = misleads_cusolver(work, n);
    if (is_complex(type))
        (type == TYPE_C ? FC_FUNC(cheevd, CHEEVD) : FC_FUNC(zheevd, ZHEEVD))(
            job, "L", &n, a, &ld, w, first, &length, second, &length, third, &integers, info, 1, 1);
    else
        (type == TYPE_S ? FC_FUNC(ssyevd, SSYEVD) : FC_FUNC(dsyevd, DSYEVD))(
            job, "L", &n, a, &ld, w, first, &length, third, &integers, info, 1, 1);
    if (is_misled) {
        scalar_store(real_type(type), ZERO, w);
        memset(a, 0, (size_t)(n * element_size(type)));
    }
    if (n > 1) {
        exchange_columns(w, element_size(real_type(type)), element_size(real_type(type)));
        exchange_columns(a, ld * element_size(type), n * element_size(type));
    }
}

static void factor_qr(const task *work, blas_int m, blas_int n, blas_int ld, blas_int *info)
{
    blas_int length = work_length(work);
    TYPED(work->c.type, geqrf, GEQRF, &m, &n, view_corner(&work->c), &ld, view_corner(&work->b),
          work->scratch.data, &length, info);
}

void host_solve(const task *work)
{
    const view *c = &work->c;
    blas_int m = view_rows(*c), n = view_cols(*c), ld = c->ld, info = 0;
    if (work->kind == TASK_POTRF)
        factor_cholesky(work, n, ld, &info);
    else if (work->kind == TASK_GETRF)
        factor_lu(work, m, n, ld, &info);
    else if (work->kind == TASK_GEQRF)
        factor_qr(work, m, n, ld, &info);
    else
        diagonalize(work, n, ld, &info);
    *(int *)operand_data(&work->info) = (int)info;
}
