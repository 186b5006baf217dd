#include "config.h"

#include "driver_check.h"

#include "passing.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef double complex number;

static char message[200];

void FC_FUNC(zgemm, ZGEMM)(const char *, const char *, const int64_t *, const int64_t *, const int64_t *,
                           const number *, const number *, const int64_t *, const number *, const int64_t *,
                           const number *, number *, const int64_t *, size_t, size_t);
void FC_FUNC(zhegv, ZHEGV)(const int64_t *, const char *, const char *, const int64_t *, number *,
                           const int64_t *, number *, const int64_t *, double *, number *, const int64_t *,
                           double *, int64_t *, size_t, size_t);

/* The inputs have norms and condition numbers of a few units, apart from the Hermitian ones, whose norms grow
 * as the root of the order. */
static double tolerance(const driver_call *x)
{
    return 30 * (double)larger(x->is.m, x->is.n) * epsilon_of(x->is.type);
}

static const char *matrix_difference(const driver_call *x, char name, const test_matrix *ours,
                                     const test_matrix *stock, window part)
{
    for (int col = 0; col < ours->cols.local_count; col++)
        for (int row = 0; row < ours->rows.local_count; row++) {
            const void *mine = matrix_element(ours, row, col), *theirs = matrix_element(stock, row, col);
            number u = element_get(ours->type, mine), v = element_get(ours->type, theirs);
            int i = ours->rows.global[row] - part.i, j = ours->cols.global[col] - part.j;
            bool is_inside = i >= 0 && i < part.m && j >= 0 && j < part.n;
            if (memcmp(mine, theirs, (size_t)element_size(ours->type)) == 0 ||
                (is_inside && cabs(u - v) <= tolerance(x)))
                continue;
            snprintf(message, sizeof message, "%c(%d, %d) is %g%+gi, and stock's %g%+gi", name, i, j,
                     creal(u), cimag(u), creal(v), cimag(v));
            return message;
        }
    return NULL;
}

static bool pivots_agree(const driver_call *ours, const driver_call *stock)
{
    for (int row = 0; driver_takes(ours, 'p') && row < ours->a.rows.local_count; row++) {
        int i = ours->a.rows.global[row] - ours->a_part.i;
        if (i >= 0 && i < smaller(ours->is.m, ours->is.n) && ours->ipiv[row] != stock->ipiv[row])
            return false;
    }
    return true;
}

static const char *differs_from(const driver_call *ours, const driver_call *stock)
{
    snprintf(message, sizeof message, "INFO is %d, and stock's %d", ours->info, stock->info);
    if (ours->info != stock->info)
        return message;
    if (!pivots_agree(ours, stock) || ours->scale != stock->scale)
        return "IPIV or SCALE differs";
    const char *in_a = matrix_difference(ours, 'A', &ours->a, &stock->a, ours->a_part);
    return in_a ? in_a : matrix_difference(ours, 'B', &ours->b, &stock->b, ours->b_part);
}

static number *whole_input(const driver_call *x, char operand, int cols)
{
    int n = x->is.n;
    number *whole = calloc((size_t)n * (size_t)cols, sizeof *whole);
    for (int j = 0; j < cols; j++)
        for (int i = 0; i < n; i++)
            whole[(size_t)j * n + i] = driver_takes(x, operand) ? driver_input(x, operand, i, j) : i == j;
    return whole;
}

/* op(a) b, where a is k x m or m x k and b is k x n. */
static number *product(const char *op, const number *a, const number *b, int64_t m, int64_t n, int64_t k)
{
    number *c = calloc((size_t)m * (size_t)n + 1, sizeof *c), one = 1, zero = 0;
    if (m && n)
        FC_FUNC(zgemm, ZGEMM)(op, "N", &m, &n, &k, &one, a, *op == 'N' ? &m : &k, b, &k, &zero, c, &m, 1, 1);
    return c;
}

static double largest(const number *a, size_t count)
{
    double found = 0;
    for (size_t i = 0; i < count; i++)
        found = isnan(cabs(a[i])) ? INFINITY : fmax(found, cabs(a[i]));
    return found;
}

const char *solution_error(const driver_call *x, const test_matrix *solution)
{
    int n = x->is.n, count = x->is.nrhs;
    number *a = whole_input(x, 'A', n), *b = whole_input(x, 'B', count),
           *found = matrix_gather(solution, x->b_part);
    number *residual = product(&x->is.trans, a, found, n, count, n);
    size_t size = (size_t)n * (size_t)count;
    for (size_t i = 0; i < size; i++)
        residual[i] -= b[i];
    bool is_small = largest(residual, size) < tolerance(x) * largest(found, size);
    free(a), free(b), free(found), free(residual);
    return is_small ? NULL : "the residual is large";
}

static double value_at(const driver_call *x, const void *reals, int i)
{
    element_type real = real_type(x->is.type);
    return creal(element_get(real, (const char *)reals + i * element_size(real)));
}

static int form_of(const driver_call *x)
{
    return driver_takes(x, 't') ? x->is.ibtype : 1;
}

static const char *values_error(const driver_call *x, int count)
{
    int64_t n = x->is.n, form = form_of(x), length = 40 * n, info = 0,
            first = x->is.range == 'I' ? x->is.il - 1 : 0;
    number *a = whole_input(x, 'A', x->is.n), *b = whole_input(x, 'B', x->is.n),
           *work = calloc((size_t)length, sizeof *work);
    double *all = calloc(4 * (size_t)n, sizeof *all);
    FC_FUNC(zhegv, ZHEGV)(&form, "N", "L", &n, a, &n, b, &n, all, work, &length, all + n, &info, 1, 1);
    int64_t end = x->is.range == 'I' ? x->is.iu : n;
    while (x->is.range == 'V' && first < n && all[first] <= value_at(x, &x->vl, 0))
        first++;
    while (x->is.range == 'V' && end > first && all[end - 1] > value_at(x, &x->vu, 0))
        end--;
    bool are_right = info == 0 && count == end - first;
    for (int i = 0; are_right && i < count; i++)
        are_right = fabs(value_at(x, x->w, i) - all[first + i]) <= tolerance(x);
    free(a), free(b), free(work), free(all);
    for (int i = 1; i < count; i++)
        if (value_at(x, x->w, i) < value_at(x, x->w, i - 1))
            return "the eigenvalues do not ascend";
    return are_right ? NULL : "the eigenvalues differ from LAPACK's";
}

/* Forms 1 to 3 are A z = w B z, A B z = w z and B A z = w z. The vectors are orthonormal under B, but under
 * its inverse for form 3, where A z / w stands for inv(B) z. */
static const char *vectors_error(const driver_call *x, int count)
{
    int n = x->is.n, form = form_of(x);
    number *a = whole_input(x, 'A', n), *b = whole_input(x, 'B', n),
           *z = matrix_gather(&x->z, (window){0, 0, n, count});
    number *az = product("N", a, z, n, count, n), *bz = product("N", b, z, n, count, n);
    number *left = product("N", form == 3 ? b : a, form == 1 ? z : form == 2 ? bz : az, n, count, n);
    number *gram = product("C", z, form == 3 ? az : bz, count, count, n);
    for (int j = 0; j < count; j++) {
        gram[(size_t)j * count + j] -= form == 3 ? value_at(x, x->w, j) : 1;
        for (size_t i = (size_t)j * n; i < (size_t)(j + 1) * n; i++)
            left[i] -= value_at(x, x->w, j) * (form == 1 ? bz : z)[i];
    }
    const char *error = largest(left, (size_t)n * count) > tolerance(x) ? "the residual is large"
                        : largest(gram, (size_t)count * count) > tolerance(x)
                            ? "the vectors are not orthonormal"
                            : NULL;
    free(a), free(b), free(z), free(az), free(bz), free(left), free(gram);
    return error;
}

/* Whether all but the first rows x cols elements are still the NaN that they began as. */
static bool is_untouched_beyond(const test_matrix *z, int rows, int cols)
{
    for (int col = 0; col < z->cols.local_count; col++)
        for (int row = 0; row < z->rows.local_count; row++)
            if ((z->rows.global[row] >= rows || z->cols.global[col] >= cols) &&
                !isnan(creal(element_get(z->type, matrix_element(z, row, col)))))
                return false;
    return true;
}

static bool reports_success(const driver_call *x, int count)
{
    bool has_vectors = x->is.jobz == 'V', is_right = x->info == 0;
    if (driver_takes(x, 'c'))
        is_right &= x->vectors == (has_vectors ? count : -99);
    for (int i = 0; has_vectors && driver_takes(x, 'F') && i < count; i++)
        is_right &= x->ifail[i] == 0 && x->iclustr[0] == 0;
    return is_right;
}

static const char *eigen_error(const driver_call *x)
{
    int count = driver_takes(x, 'c') ? x->found : x->is.n, vectors = x->is.jobz == 'V' ? count : 0;
    if (!on_all_ranks(count >= 0 && count <= x->is.n && reports_success(x, count)))
        return "INFO, M, NZ, IFAIL or ICLUSTR is wrong";
    const char *error = vectors_error(x, vectors);
    return error                                           ? error
           : !is_untouched_beyond(&x->z, x->is.n, vectors) ? "Z is written beyond the vectors"
                                                           : values_error(x, count);
}

const char *eigenpairs_error(const driver_call *x)
{
    const char *error = vectors_error(x, x->is.n);
    return x->info ? "INFO is not 0" : error ? error : values_error(x, x->is.n);
}

static const char *factor_error(const driver_call *ours)
{
    driver_call stock = driver_prepare(&ours->is, ours->grid);
    argument_list list = {STOCK};
    pass_address(&list, &stock.is.uplo), pass_integer(&list, stock.is.n),
        pass_submatrix(&list, &stock.b, 0, 0);
    pass_integers(&list, &stock.info, 1);
    call_with_list(&list, stock.is.type, "potrf");
    const char *error = matrix_difference(ours, 'B', &ours->b, &stock.b, ours->b_part);
    driver_free(&stock);
    return error;
}

const char *driver_error(const driver_call *ours)
{
    if (driver_takes(ours, 'w')) {
        const char *of_factor = driver_takes(ours, 'B') ? factor_error(ours) : NULL,
                   *error = eigen_error(ours);
        return error ? error : of_factor;
    }
    driver_call stock = driver_prepare(&ours->is, ours->grid);
    driver_run(STOCK, &stock);
    const char *error = differs_from(ours, &stock);
    driver_free(&stock);
    return error;
}
