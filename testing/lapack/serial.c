#include "serial.h"

#include "api/scalift.h"
#include "support/hash.h"

#include <math.h>

atomic_int served_calls, forwarded_calls;

static void count_line(int level, const char *routine, const char *message)
{
    (void)level, (void)routine;
    served_calls += strncmp(message, "served by", strlen("served by")) == 0;
    forwarded_calls += strncmp(message, "forwarded", strlen("forwarded")) == 0;
}

void count_calls(void)
{
    REQUIRE(!scalift_logger_set_callback(count_line) && !scalift_logger_set_level(2), "no log");
}

double *random_matrix(int rows, int cols, int seed, double shift)
{
    double *a = calloc((size_t)rows * cols, sizeof *a);
    REQUIRE(a, "no memory");
    for (int j = 0; j < cols; j++)
        for (int i = 0; i < rows; i++) {
            int64_t place = rows == cols && i < j ? (int64_t)i * rows + j : (int64_t)j * rows + i;
            uint64_t bits =
                hash_number(EMPTY_HASH, (int64_t)hash_number(hash_number(EMPTY_HASH, place), seed));
            a[(size_t)j * rows + i] = (double)(int64_t)bits * 0x1p-63 + (i == j ? shift : 0);
        }
    return a;
}

uint64_t digest_of(const double *numbers, int64_t count)
{
    return hash_bytes(EMPTY_HASH, numbers, (size_t)count * sizeof *numbers);
}

/* Replaces x by a x, without BLAS. */
static void apply(int n, const double *a, double *x)
{
    double *y = calloc((size_t)n, sizeof *y);
    REQUIRE(y, "no memory");
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++)
            y[i] += a[(size_t)j * n + i] * x[j];
    memcpy(x, y, (size_t)n * sizeof *x);
    free(y);
}

/* Compares a b with c d diag(w) on one vector. `d` and `w` may be NULL. */
static void require_equal_products(const char *what, int n, const double *a, const double *b, const double *c,
                                   const double *d, const double *w)
{
    double *left = random_matrix(n, 1, 99, 0), *right = random_matrix(n, 1, 99, 0), error = 0, size = 0;
    for (int i = 0; w && i < n; i++)
        right[i] *= w[i];
    apply(n, b, left);
    apply(n, a, left);
    if (d)
        apply(n, d, right);
    apply(n, c, right);
    for (int i = 0; i < n; i++) {
        error += fabs(left[i] - right[i]);
        size += fabs(right[i]);
    }
    REQUIRE(error <= 1e-15 * n * size, "%s of order %d errs by %g", what, n, error / size);
    free(left);
    free(right);
}

uint64_t run_round(int n, int seed)
{
    const int one = 1, lwork = 1 + 6 * n + 2 * n * n, liwork = 3 + 5 * n;
    int info, *integers = calloc((size_t)liwork, sizeof *integers);
    double *a = random_matrix(n, n, seed, 0), *b = random_matrix(n, n, seed + 1, n),
           *c = random_matrix(n, n, 0, NAN), *factors = random_matrix(n, n, seed + 1, n),
           *x = random_matrix(n, n, seed, 0), *w = random_matrix(n, 1, 0, 0),
           *work = random_matrix(lwork, 1, 0, 0);
    dgemm_("N", "T", &n, &n, &n, &(double){1}, a, &n, b, &n, &(double){0}, c, &n);
    require_equal_products("dgemm", n, a, b, c, NULL, NULL);
    uint64_t digest = digest_of(c, (int64_t)n * n);
    dgesv_(&n, &n, factors, &n, integers, x, &n, &info);
    REQUIRE(!info, "dgesv gives %d", info);
    require_equal_products("dgesv", n, b, x, a, NULL, NULL);
    digest ^= digest_of(x, (int64_t)n * n);
    memcpy(x, a, (size_t)n * n * sizeof *x);
    memcpy(factors, b, (size_t)n * n * sizeof *x);
    dsygvd_(&one, "V", "U", &n, x, &n, factors, &n, w, work, &lwork, integers, &liwork, &info);
    REQUIRE(!info, "dsygvd gives %d", info);
    require_equal_products("dsygvd", n, a, x, b, x, w);
    digest ^= digest_of(x, (int64_t)n * n);
    free(a), free(b), free(c), free(factors), free(x), free(w), free(work), free(integers);
    return digest;
}

int run_named(int argc, char **argv, const serial_scenario *all, int count)
{
    bool lists = argc == 2 && strcmp(argv[1], "--list") == 0;
    for (int i = 0; i < count && argc == 2; i++)
        if (lists) {
            puts(all[i].name);
        } else if (strcmp(argv[1], all[i].name) == 0) {
            all[i].run();
            return EXIT_SUCCESS;
        }
    return !lists;
}
