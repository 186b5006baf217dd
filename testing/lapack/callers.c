/* Who may call, and which calls are left alone. Netlib's testers check each routine's results. */
#include "serial.h"

#include "api/scalift.h"
#include "support/arithmetic.h"

#include <errno.h>
#include <fenv.h>
#include <glob.h>
#include <math.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void dsyevr_(const char *jobz, const char *range, const char *uplo, const int *n, double *a, const int *lda,
             const double *vl, const double *vu, const int *il, const int *iu, const double *abstol, int *m,
             double *w, double *z, const int *ldz, int *isuppz, double *work, const int *lwork, int *iwork,
             const int *liwork, int *info);
void dgesdd_(const char *jobz, const int *m, const int *n, double *a, const int *lda, double *s, double *u,
             const int *ldu, double *vt, const int *ldvt, double *work, const int *lwork, int *iwork,
             int *info);
void dpotri_(const char *uplo, const int *n, double *a, const int *lda, int *info);
void dgels_(const char *trans, const int *m, const int *n, const int *nrhs, double *a, const int *lda,
            double *b, const int *ldb, double *work, const int *lwork, int *info);
void dgeqp3_(const int *m, const int *n, double *a, const int *lda, int *pivots, double *taus, double *work,
             const int *lwork, int *info);

enum { ORDER = 150, THREADS = 6 };

static void *run_rounds(void *digest)
{
    *(uint64_t *)digest = run_round(ORDER, 1);
    REQUIRE(run_round(ORDER, 1) == *(uint64_t *)digest, "a thread's calls do not repeat");
    return NULL;
}

/* More than can have a ring at once. */
static void threads(void)
{
    pthread_t all[THREADS];
    uint64_t digests[THREADS];
    for (int i = 0; i < THREADS; i++)
        REQUIRE(!pthread_create(&all[i], NULL, run_rounds, &digests[i]), "no thread");
    for (int i = 0; i < THREADS; i++)
        REQUIRE(!pthread_join(all[i], NULL) && digests[i] == digests[0], "threads differ");
    REQUIRE(served_calls == 2 * THREADS * CALLS_IN_A_ROUND && !forwarded_calls, "%d calls were served",
            served_calls);
}

/* The library copies with as many threads as the BLAS has. */
static void copying_threads(void)
{
    REQUIRE(!setenv("OPENBLAS_NUM_THREADS", "2", true), "no environment");
    REQUIRE(run_round(400, 1) == run_round(400, 1) && served_calls == 2 * CALLS_IN_A_ROUND,
            "the calls do not repeat");
}

typedef void copy_routine(const int *n, const void *x, const int *incx, void *y, const int *incy);
copy_routine scopy_, dcopy_, ccopy_, zcopy_;

static size_t count_threads(void)
{
    glob_t found;
    REQUIRE(!glob("/proc/self/task/*", 0, NULL, &found), "no threads");
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

/* As NumPy transposes a matrix and back, with a row of padding that must stay. */
static void walk_rows(copy_routine *copy, size_t size)
{
    const int rows = 601, used = rows - 1, n = 2051, one = 1;
    const size_t bytes = size * rows * n;
    char *a = (char *)random_matrix(2 * rows, n, 1, 0), *turned = malloc(bytes), *back = calloc(bytes, 1);
    for (size_t i = 0; i < (size_t)used; i++) {
        copy(&n, a + i * size, &rows, turned + i * n * size, &one);
        REQUIRE(memcmp(turned + (i * n + i) * size, a + (i + i * rows) * size, size) == 0, "row %zu is wrong",
                i);
    }
    for (size_t i = 0; i < (size_t)used; i++)
        copy(&n, turned + i * n * size, &one, back + i * size, &rows);
    for (size_t j = 0; j < (size_t)n; j++)
        memset(a + (used + j * rows) * size, 0, size);
    REQUIRE(memcmp(a, back, bytes) == 0, "elements of %zu bytes have not come back", size);
    free(a), free(turned), free(back);
}

/* A negative increment is left to the library. */
static void copied_rows(void)
{
    cpu_set_t allowed;
    REQUIRE(!setenv("OPENBLAS_NUM_THREADS", "2", true) && !sched_getaffinity(0, sizeof allowed, &allowed),
            "no environment");
    const int n = 2048, ld = 300, backwards = -ld, one = 1;
    double *a = random_matrix(ld, n, 1, 0), *row = random_matrix(n, 1, 2, 0);
    size_t before = count_threads();
    dcopy_(&n, a, &backwards, row, &one);
    REQUIRE(row[n - 1] == a[0] && count_threads() == before, "a row was not reversed by the library");
    dcopy_(&n, a, &ld, row, &one);
    REQUIRE(row[1] == a[ld] && count_threads() == before + (CPU_COUNT(&allowed) > 1), "no thread has helped");
    walk_rows(scopy_, 4), walk_rows(dcopy_, 8), walk_rows(ccopy_, 8), walk_rows(zcopy_, 16);
    free(a), free(row);
}

/* The host back end fills new memory with NaN, and computes on the calling thread. */
static void traps(void)
{
    const int faults = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
    feclearexcept(faults);
    feenableexcept(faults);
    run_round(ORDER, 1);
    REQUIRE(!fetestexcept(faults) && served_calls == CALLS_IN_A_ROUND, "a flag was left");
}

static void *run_one_round(void *unused)
{
    run_round(ORDER, 1);
    return unused;
}

static void small_stack(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    for (int kib = 160; kib <= 1024; kib += 1024 - 160) {
        REQUIRE(!pthread_attr_init(&attributes) && !pthread_attr_setstacksize(&attributes, kib * KIB) &&
                    !pthread_create(&thread, &attributes, run_one_round, NULL) && !pthread_join(thread, NULL),
                "no thread");
        REQUIRE(served_calls == (kib == 1024) * CALLS_IN_A_ROUND, "%d calls were served on %d KiB",
                served_calls, kib);
    }
}

static void forked(void)
{
    uint64_t digest = run_round(ORDER, 1);
    pid_t child = fork();
    if (!child) {
        run_round(ORDER, 1);
        exit(served_calls != CALLS_IN_A_ROUND);
    }
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0, "the child failed");
    REQUIRE(run_round(ORDER, 1) == digest && served_calls == 2 * CALLS_IN_A_ROUND,
            "the parent lost its device");
}

/* LAPACK's dsygvd goes on to call dpotrf, and that calls dgemm. Its dpotri calls dtrtri. */
static void inner_calls(void)
{
    const int n = ORDER, one = 1, lwork = 1 + 6 * n + 2 * n * n, liwork = 3 + 5 * n;
    int info, iwork[3 + 5 * ORDER];
    double *a = random_matrix(n, n, 1, 0), *b = random_matrix(n, n, 2, n),
           *work = random_matrix(lwork, 1, 0, 0), w[ORDER];
    b[n * n - 1] = -1;
    dsygvd_(&one, "V", "L", &n, a, &n, b, &n, w, work, &lwork, iwork, &liwork, &info);
    REQUIRE(info == 2 * n && forwarded_calls == 1 && !served_calls, "INFO is %d after %d and %d calls", info,
            served_calls, forwarded_calls);
    a[n + 1] = 0;
    dpotri_("L", &n, a, &n, &info);
    REQUIRE(info == 2 && forwarded_calls == 2, "INFO is %d after %d calls", info, forwarded_calls);
    free(a), free(b), free(work);
}

/* The library that the program has answers for these, and nothing has been written before it does. */
static void bad_data(void)
{
    const int n = ORDER, one = 1, lwork = 5 * n * n + 7 * n;
    int info, integers[8 * ORDER];
    double *a = random_matrix(n, n, 1, 0), *b = random_matrix(n, n, 2, 0),
           *work = random_matrix(lwork, 1, 0, 0), s[ORDER];
    uint64_t before = digest_of(b, n);
    memset(a + 7L * n, 0, n * sizeof *a);
    dgesv_(&n, &one, a, &n, integers, b, &n, &info);
    REQUIRE(info == 8 && digest_of(b, n) == before, "dgesv gives %d", info);
    a[n + 2] = NAN;
    dgesdd_("O", &n, &n, a, &n, s, NULL, &one, b, &n, work, &lwork, integers, &info);
    REQUIRE(info == -4 && forwarded_calls == 2 && !served_calls, "dgesdd gives %d", info);
    free(a), free(b), free(work);
}

static void rank_deficient(void)
{
    const int m = ORDER, n = 40, one = 1, lwork = 2 * n;
    int info;
    double *a = random_matrix(m, n, 1, 0), *b = random_matrix(m, 1, 2, 0), work[80];
    memset(a + 7L * m, 0, m * sizeof *a);
    dgels_("N", &m, &n, &one, a, &m, b, &m, work, &lwork, &info);
    REQUIRE(info == 8, "a zero column gives %d", info);
    memset(a, 0, (size_t)m * n * sizeof *a);
    dgels_("N", &m, &n, &one, a, &m, b, &m, work, &lwork, &info);
    REQUIRE(!info && b[0] == 0 && served_calls == 2, "a zero matrix gives %d", info);
    free(a), free(b);
}

/* Every `period`th column is fixed. The results must be LAPACK's own. */
static void compare_pivoted(int m, int n, int period, bool is_served)
{
    const int lwork = 3 * n + 1, before = served_calls;
    int info, pivots[2][ORDER];
    double *a[2], taus[2][ORDER], work[3 * ORDER + 1];
    for (int ours = 0; ours < 2; ours++) {
        a[ours] = random_matrix(m, n, 1, 0);
        for (int j = 0; j < n; j++)
            pivots[ours][j] = j % period == period - 1 ? j - 1000 : 0;
        REQUIRE(!scalift_set_setting("offload", ours ? "always" : "never"), "no setting");
        dgeqp3_(&m, &n, a[ours], &m, pivots[ours], taus[ours], work, &lwork, &info);
        REQUIRE(!info && served_calls == before + (ours && is_served), "%d x %d went the wrong way", m, n);
    }
    REQUIRE(!memcmp(pivots[0], pivots[1], (size_t)n * sizeof(int)), "%d x %d has other pivots", m, n);
    for (int i = 0; i < m * n; i++)
        REQUIRE(fabs(a[0][i] - a[1][i]) < 1e-11, "%d x %d has other factors", m, n);
    for (int i = 0; i < smaller(m, n); i++)
        REQUIRE(fabs(taus[0][i] - taus[1][i]) < 1e-11, "%d x %d has other taus", m, n);
    free(a[0]), free(a[1]);
}

static void fixed_columns(void)
{
    compare_pivoted(ORDER, 100, ORDER, true);
    compare_pivoted(ORDER, 100, 2, true);
    compare_pivoted(ORDER, 100, 1, true);
    compare_pivoted(70, ORDER, 4, true);
    compare_pivoted(50, ORDER, 3, true);
    compare_pivoted(49, ORDER, 3, false);
}

/* LAPACK takes QR first for a long matrix, which keeps what its small columns add. */
static void compare_graded_svd(int m, int n, const char *memory, double error_of_lapack)
{
    enum { SHORT = 40, LENGTH = 20 * SHORT * SHORT };
    const int lwork = LENGTH, k = SHORT, before = served_calls;
    int info, integers[8 * SHORT];
    static double work[LENGTH];
    double values[2][SHORT], *u = random_matrix(m, k, 2, 0), *vt = random_matrix(k, n, 3, 0), *a[2];
    REQUIRE(!scalift_set_setting("device_memory", memory), "no setting");
    for (int ours = 0; ours < 2; ours++) {
        for (int copy = 0; copy < 2; copy++) {
            a[copy] = random_matrix(m, n, 1, 0);
            for (int i = 0; i < m * n; i++)
                a[copy][i] *= (m > n ? i / m : i % m) < SHORT / 2 ? 1 : 1e-20;
        }
        REQUIRE(!scalift_set_setting("offload", ours ? "always" : "never"), "no setting");
        dgesdd_("S", &m, &n, a[0], &m, values[ours], u, &m, vt, &k, work, &lwork, integers, &info);
        REQUIRE(!info && served_calls == before + ours, "%d x %d went the wrong way", m, n);
        for (int i = 0; i < m * n; i++) {
            double rest = a[1][i];
            for (int l = 0; l < k; l++)
                rest -= u[i % m + l * m] * values[ours][l] * vt[l + i / m * k];
            REQUIRE(fabs(rest) < 1e-14 * values[ours][0], "%d x %d has a large residual", m, n);
        }
        /* Its divide and conquer, which comes with the vectors, would lose them again. */
        if (!ours)
            dgesdd_("N", &m, &n, a[1], &m, values[0], u, &m, vt, &k, work, &lwork, integers, &info);
        free(a[0]), free(a[1]);
    }
    for (int i = 0; i < SHORT; i++)
        REQUIRE(fabs(values[1][i] / values[0][i] - 1) < 16 * error_of_lapack,
                "%d x %d has lost value %d: %.17g, not %.17g", m, n, i, values[1][i], values[0][i]);
    free(u), free(vt);
}

static void long_graded_svd(void)
{
    compare_graded_svd(200, 40, "auto", 1e-15);
    compare_graded_svd(40, 80, "auto", 1e-15);
    compare_graded_svd(4000, 40, "1M", 1e-10); /* in passes */
}

/* A program may keep the other triangle of A, and give Z and ISUPPZ no more room than the result takes. */
static void few_vectors(void)
{
    enum { WANTED = 3, GUARD = -77 };
    const int n = ORDER, query = -1, liwork = 10 * n;
    int found, info, support[2 * ORDER], iwork[10 * ORDER];
    double *a = random_matrix(n, n, 1, 0), *z = random_matrix(n, n, 2, 0), w[ORDER], best;
    for (int i = 0; i < n; i++)
        a[i * n + i] = 1000.0 * i + 1e5;
    uint64_t beyond = digest_of(z + (int64_t)WANTED * n, (int64_t)(n - WANTED) * n),
             upper = digest_of(a + (n - 1L) * n, n - 1);
    dsyevr_("V", "V", "L", &n, a, &n, &(double){0}, &(double){1e5 + 2500}, NULL, NULL, &(double){0}, &found,
            w, z, &n, support, &best, &query, iwork, &liwork, &info);
    const int lwork = (int)best;
    double *work = random_matrix(lwork, 1, 0, 0);
    support[0] = GUARD;
    errno = EDOM;
    dsyevr_("V", "V", "L", &n, a, &n, &(double){0}, &(double){1e5 + 2500}, NULL, NULL, &(double){0}, &found,
            w, z, &n, support, work, &lwork, iwork, &liwork, &info);
    REQUIRE(!info && found == WANTED && fabs(w[2] - 102000) < 1 && served_calls == 1, "%d values were found",
            found);
    REQUIRE(work[0] == best && iwork[0] == liwork && support[0] == GUARD && errno == EDOM,
            "a side result is wrong");
    REQUIRE(digest_of(z + (int64_t)WANTED * n, (int64_t)(n - WANTED) * n) == beyond &&
                digest_of(a + (n - 1L) * n, n - 1) == upper,
            "too much was written");
    free(a), free(z), free(work);
}

int main(int argc, char **argv)
{
    static const serial_scenario all[] = {{"threads", threads},
                                          {"copying-threads", copying_threads},
                                          {"copied-rows", copied_rows},
                                          {"forked", forked},
                                          {"small-stack", small_stack},
                                          {"traps", traps},
                                          {"inner-calls", inner_calls},
                                          {"bad-data", bad_data},
                                          {"rank-deficient", rank_deficient},
                                          {"fixed-columns", fixed_columns},
                                          {"long-graded-svd", long_graded_svd},
                                          {"few-vectors", few_vectors}};
    count_calls();
    return run_named(argc, argv, all, COUNT_OF(all));
}
