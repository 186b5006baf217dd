/* Each driver at a size where it takes the path that real jobs take: several leaves and blocks, and the
 * eigensolver in two stages. A reference would take too long for eigenvectors, so they multiply a random
 * vector. Usage: full_size TYPE ORDER drivers|eigensolvers|deflating|orthogonal. On a GPU the library has its
 * default settings. */
#include "../support/driver_check.h"
#include "../support/qr_call.h"

#include <math.h>
#include <stdlib.h>

typedef double complex number;

static element_type type;
static int order;
static test_grid grid;

static number *new_vector(void)
{
    return calloc((size_t)order, sizeof(number));
}

static number *probe(int length)
{
    number *x = new_vector();
    for (int i = 0; i < length; i++)
        x[i] = noise(type, 99, i, 0);
    return x;
}

typedef enum { PLAIN, ADJOINT, FROM_LOWER } reading;

/* Of the first so many columns. Frees x. */
static number *times(const test_matrix *a, reading how, int cols, number *x)
{
    number *y = new_vector();
    for (int col = 0; col < a->cols.local_count && a->cols.global[col] < cols; col++)
        for (int row = 0; row < a->rows.local_count; row++) {
            int i = a->rows.global[row], j = a->cols.global[col];
            number value = element_get(type, matrix_element(a, row, col));
            if (how == PLAIN || (how == FROM_LOWER && i >= j))
                y[i] += (how == FROM_LOWER && i == j ? creal(value) : value) * x[j];
            if (how == ADJOINT || (how == FROM_LOWER && i > j))
                y[j] += conj(value) * x[i];
        }
    MPI_Allreduce(MPI_IN_PLACE, y, 2 * order, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    free(x);
    return y;
}

static double value_at(const void *values, int i)
{
    return creal(element_get(real_type(type), (const char *)values + i * element_size(real_type(type))));
}

static number *weighted(const void *values, int count, number *x)
{
    for (int i = 0; i < count; i++)
        x[i] *= value_at(values, i);
    return x;
}

static void expect_small(double error_squared, double size_squared, const char *routine, const char *what)
{
    double error = sqrt(error_squared / size_squared);
    EXPECT(error <= 8 * sqrt(order) * epsilon_of(type), "%c%s: %s by %.2g", letter_of(type), routine, what,
           error);
}

/* Frees both. */
static void expect_equal(number *x, number *y, const char *routine, const char *what)
{
    double error = 0, size = 0;
    for (int i = 0; i < order; i++)
        error += pow(cabs(x[i] - y[i]), 2), size += pow(cabs(y[i]), 2);
    expect_small(error, size, routine, what);
    free(x), free(y);
}

static void check_eigenpairs(const driver_call *x, const test_matrix *b, int count)
{
    number *images = times(&x->z, PLAIN, count, weighted(x->w, count, probe(count))),
           *sum = times(&x->z, PLAIN, count, probe(count));
    expect_equal(times(&x->a, FROM_LOWER, order, times(&x->z, PLAIN, count, probe(count))),
                 b ? times(b, FROM_LOWER, order, images) : images, x->name, "the eigenpairs are off");
    expect_equal(times(&x->z, ADJOINT, count, b ? times(b, FROM_LOWER, order, sum) : sum), probe(count),
                 x->name, "the vectors are not orthonormal");
}

/* Along the first half of a band the diagonal rises, so each eigenvector there has few elements that are not
 * zero. Most of them deflate, and the largest merges skip those rows. */
static void make_deflating(const test_matrix *a)
{
    for (int col = 0; col < a->cols.local_count; col++)
        for (int row = 0; row < a->rows.local_count; row++) {
            int i = a->rows.global[row], j = a->cols.global[col];
            if (i == j || i > j + 3)
                element_set(type, matrix_element(a, row, col), i == j ? 1 + fmin(i, order / 2.0) / order : 0);
            else if (i > j)
                element_set(type, matrix_element(a, row, col), noise(type, 5, i, j) * 30 / order);
        }
}

static void check_driver(const char *routine, bool deflates)
{
    driver_case c = driver_plain(routine, type, order);
    c.block = 64, c.uplo = 'L', c.nrhs = 70;
    if (strcmp(routine, "syevx") == 0)
        c.range = 'I', c.il = 1, c.iu = order / 5;
    driver_call x = driver_prepare(&c, grid);
    if (deflates)
        make_deflating(&x.a);
    bool is_generalized = strcmp(routine, "sygvx") == 0;
    test_matrix b = is_generalized ? matrix_copy(&x.b) : (test_matrix){0};
    EXPECT(driver_run(OURS, &x).device_calls == 1 && !was_served("level by level"),
           "%s did not take its usual path", routine);
    const char *error = driver_takes(&x, 'w') ? NULL : driver_error(&x);
    EXPECT(!error, "%s: %s", routine, error);
    if (driver_takes(&x, 'w'))
        check_eigenpairs(&x, is_generalized ? &b : NULL, c.range == 'I' ? c.iu : order);
    matrix_free(&b);
    driver_free(&x);
}

/* A NaN marks what neither library may touch. */
static void expect_like_stock(const test_matrix *ours, const test_matrix *stock, const char *routine)
{
    double sums[2] = {0};
    for (int col = 0; col < ours->cols.local_count; col++)
        for (int row = 0; row < ours->rows.local_count; row++) {
            number x = element_get(type, matrix_element(ours, row, col)),
                   y = element_get(type, matrix_element(stock, row, col));
            if (!isnan(creal(x)) || !isnan(creal(y)))
                sums[0] += pow(cabs(x - y), 2), sums[1] += pow(cabs(y), 2);
        }
    MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    expect_small(sums[0], sums[1], routine, "the result differs from stock's");
}

static void check_orthogonal(const char *routine)
{
    int shorter = order * 2 / 3;
    bool is_wide = strstr(routine, "lq"), reflects = strncmp(routine, "orm", 3) == 0;
    qr_case c = qr_plain(routine, type, is_wide && !reflects ? shorter : order,
                         is_wide && !reflects ? order : shorter, shorter);
    c.row_block = c.col_block = 64;
    c.k = qr_is(&c, "gels") ? 70 : c.k;
    qr_call x = qr_prepare(&c, grid), other = qr_prepare(&c, grid);
    EXPECT(qr_run(OURS, &x).device_calls == 1 && !x.info, "%s did not run on the engine", routine);
    const test_matrix *u = &x.operands[QR_B], *vt = &x.operands[QR_VT];
    if (qr_is(&c, "gesvd")) {
        expect_equal(times(u, PLAIN, c.n, weighted(x.s, c.n, times(vt, PLAIN, c.n, probe(c.n)))),
                     times(&other.operands[QR_A], PLAIN, c.n, probe(c.n)), routine, "the factors are off");
        expect_equal(times(u, ADJOINT, c.n, times(u, PLAIN, c.n, probe(c.n))), probe(c.n), routine,
                     "U is not orthonormal");
        expect_equal(times(vt, ADJOINT, c.n, times(vt, PLAIN, c.n, probe(c.n))), probe(c.n), routine,
                     "V is not orthonormal");
    } else {
        int result = reflects || qr_is(&c, "gels") ? QR_B : QR_A;
        qr_run(STOCK, &other);
        expect_like_stock(&x.operands[result], &other.operands[result], routine);
    }
    qr_free(&x), qr_free(&other);
}

int main(int argc, char **argv)
{
    harness_start(MPI_THREAD_SINGLE);
    if (!EXPECT(argc == 4, "usage: %s TYPE ORDER drivers|eigensolvers|deflating|orthogonal", argv[0]))
        return harness_finish();
    type = (element_type)strcspn("sdcz", argv[1]);
    order = (int)strtol(argv[2], NULL, 10);
    grid = grid_of_world();
    test_settings.offload = test_settings.backend == BACKEND_CUDA ? OFFLOAD_AUTO : OFFLOAD_ALWAYS;
    watch_paths();
    if (strcmp(argv[3], "deflating") == 0) {
        check_driver("syevd", true);
        return harness_finish();
    }
    bool is_orthogonal = strcmp(argv[3], "orthogonal") == 0;
    bool compares_pivots = real_type(type) == TYPE_D; /* in single precision some columns would tie */
    for (int i = 0; is_orthogonal && i < QR_ROUTINE_COUNT; i++)
        if (compares_pivots || strcmp(qr_routines[i], "geqpf") != 0)
            check_orthogonal(qr_routines[i]);
    for (int i = 0; !is_orthogonal && i < driver_routine_count; i++)
        if ((strchr(driver_routines[i], 'v') && driver_routines[i][0] == 's') ==
            (strcmp(argv[3], "eigensolvers") == 0))
            check_driver(driver_routines[i], false);
    return harness_finish();
}
