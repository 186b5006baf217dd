#include "config.h"

#include "hard_matrices.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void FC_FUNC(zgemm, ZGEMM)(const char *, const char *, const int *, const int *, const int *, const number *,
                           const number *, const int *, const number *, const int *, const number *, number *,
                           const int *, size_t, size_t);

const kind hard_kinds[] = {{"zero", DIAGONAL_ONLY, NOTHING},
                           {"identity", DIAGONAL_ONLY, EQUAL},
                           {"diagonal, even", DIAGONAL_ONLY, EVEN},
                           {"diagonal, geometric, tiny", DIAGONAL_ONLY, GEOMETRIC, -1},
                           {"diagonal, one large, huge", DIAGONAL_ONLY, ONE_LARGE, 1},
                           {"even", ROTATED, EVEN},
                           {"geometric", ROTATED, GEOMETRIC},
                           {"one large", ROTATED, ONE_LARGE},
                           {"one small", ROTATED, ONE_SMALL},
                           {"equal", ROTATED, EQUAL},
                           {"tight clusters", ROTATED, CLUSTERS},
                           {"random", RANDOM},
                           {"random, huge", RANDOM, 0, 1},
                           {"random, tiny", RANDOM, 0, -1},
                           {"tridiagonal", BANDED, 1},
                           {"banded", BANDED, 32},
                           {"rank one", RANK_ONE},
                           {"twin blocks", TWIN_BLOCKS},
                           {"glued Wilkinson", WILKINSON},
                           {"1-2-1", TOEPLITZ},
                           {"graded down", STEEPLY_GRADED, 0},
                           {"graded up", STEEPLY_GRADED, 1},
                           {"ones", ONES},
                           {"weakly coupled", WEAKLY_COUPLED}};

static bool is_single(element_type type)
{
    return real_type(type) == TYPE_S;
}

static double eigenvalue(spectrum s, element_type type, int n, int i)
{
    double epsilon = epsilon_of(type), place = i / fmax(1, n - 1), sign = i % 3 ? 1 : -1;
    return s == NOTHING     ? 0
           : s == EQUAL     ? 1
           : s == EVEN      ? sign * (1 - place * (1 - epsilon))
           : s == GEOMETRIC ? sign * pow(epsilon, place)
           : s == ONE_LARGE ? (i ? sign * epsilon : 1)
           : s == ONE_SMALL ? (i ? 1 : epsilon)
                            : i % 4 - 1.5 + i * epsilon;
}

/* With the sine transform S, element (i, j) of S D S is sums[i - j] - sums[i + j + 2]. */
static double *cosine_sums(const kind *k, element_type type, int n)
{
    double *sums = calloc(2 * (size_t)n + 1, sizeof *sums);
    for (int i = 0; k->shape == ROTATED && i < n; i++) {
        double value = eigenvalue((spectrum)k->parameter, type, n, i) / (n + 1);
        for (int m = 0; m <= 2 * n; m++)
            sums[m] += value * cos(M_PI * (double)((int64_t)m * (i + 1) % (2 * n + 2)) / (n + 1));
    }
    return sums;
}

static number phase(element_type type, int i)
{
    number x = noise(type, 7, i, 0);
    return x / cabs(x);
}

/* For i >= j. */
static number lower_element(const kind *k, element_type type, int n, const double *sums, int i, int j)
{
    number random = noise(type, 3, i, j), twist = i == j ? 1 : phase(type, i) * conj(phase(type, j));
    int half = (n + 1) / 2;
    switch (k->shape) {
    case DIAGONAL_ONLY:
        return i == j ? eigenvalue((spectrum)k->parameter, type, n, i) : 0;
    case ROTATED:
        return twist * (sums[i - j] - sums[i + j + 2]);
    case RANDOM:
        return random;
    case BANDED:
        return i - j <= k->parameter ? random : 0;
    case RANK_ONE:
        return noise(type, 3, i, 0) * conj(noise(type, 3, j, 0));
    case TWIN_BLOCKS:
        return i / half == j / half ? noise(type, 3, i % half, j % half) : 0;
    case ONES:
        return 1;
    case WEAKLY_COUPLED: /* the squares of the couplings are subnormal */
        return random * (j >= n / 4 || i == j ? 1 : is_single(type) ? 1e-22 : 1e-161);
    case WILKINSON:
        return twist * (i == j ? abs(i % 21 - 10) : i > j + 1 ? 0 : i % 21 ? 1 : sqrt(epsilon_of(type)));
    case TOEPLITZ:
        return twist * (double)larger(0, 2 - (i - j));
    default:
        return random *
               pow(is_single(type) ? 1e-37 : 1e-300, fabs(k->parameter - (i + j) / fmax(1, 2 * n - 2)));
    }
}

problem make_problem(const kind *k, element_type type, int n)
{
    problem p = {type, n, ldexp(1, k->extreme * (is_single(type) ? 100 : 665)),
                 calloc((size_t)n * (size_t)n, sizeof(number))};
    double *sums = cosine_sums(k, type, n);
    for (int j = 0; j < n; j++)
        for (int i = j; i < n; i++) {
            number value = lower_element(k, type, n, sums, i, j), stored;
            element_set(type, &stored, (i == j ? creal(value) : value) * p.factor);
            p.a[(size_t)j * n + i] = element_get(type, &stored) / p.factor;
            p.a[(size_t)i * n + j] = conj(p.a[(size_t)j * n + i]);
        }
    free(sums);
    return p;
}

void put_problem(const problem *p, test_matrix *to)
{
    for (int col = 0; col < to->cols.local_count; col++)
        for (int row = 0; row < to->rows.local_count; row++)
            element_set(p->type, matrix_element(to, row, col),
                        p->a[(size_t)to->cols.global[col] * p->n + to->rows.global[row]] * p->factor);
}

double *unscaled_values(const problem *p, int count, const void *values)
{
    element_type real = real_type(p->type);
    double *unscaled = calloc((size_t)count, sizeof *unscaled);
    for (int i = 0; i < count; i++)
        unscaled[i] = creal(element_get(real, (const char *)values + i * element_size(real))) / p->factor;
    return unscaled;
}

/* Of op(a) b - c, where a has the problem's rows. Frees c. */
static double average_error(const problem *p, const char *op, int rows, int count, const number *a,
                            const number *b, number *c)
{
    number one = 1, minus_one = -1;
    FC_FUNC(zgemm, ZGEMM)
    (op, "N", &rows, &count, &p->n, &one, a, &p->n, b, &p->n, &minus_one, c, &rows, 1, 1);
    double sum = 0;
    for (size_t i = 0; i < (size_t)rows * (size_t)count; i++)
        sum += creal(c[i]) * creal(c[i]) + cimag(c[i]) * cimag(c[i]);
    free(c);
    return sqrt(sum / count) / epsilon_of(p->type);
}

double residual_of(const problem *p, int count, const number *left, const double *values, const number *right)
{
    size_t n = (size_t)p->n;
    number *weighted = calloc(n * (size_t)count, sizeof *weighted);
    for (size_t i = 0; i < n * (size_t)count; i++)
        weighted[i] = left[i] * values[i / n];
    return average_error(p, "N", p->n, count, p->a, right, weighted);
}

double loss_of_orthogonality(const problem *p, int count, const number *vectors)
{
    number *identity = calloc((size_t)count * (size_t)count, sizeof *identity);
    for (size_t i = 0; i < (size_t)count; i++)
        identity[i * ((size_t)count + 1)] = 1;
    return average_error(p, "C", count, count, vectors, vectors, identity);
}

bool are_identical(const void *a, const void *b, int64_t count, size_t size)
{
    return memcmp(a, b, (size_t)count * size) == 0;
}

void check_hard_matrices(int argc, char **argv, hard_check *check)
{
    harness_start(MPI_THREAD_SINGLE);
    watch_paths();
    test_grid grid = grid_of_world();
    for (int i = 1; i < argc; i++) {
        char *letters;
        int order = (int)strtol(argv[i], &letters, 10);
        const char *only = strchr(letters, ':');
        for (element_type type = TYPE_S; type <= TYPE_Z; type++)
            for (int k = 0; k < COUNT_OF(hard_kinds) &&
                            (!*letters || memchr(letters, letter_of(type), strcspn(letters, ":")));
                 k++)
                if (!only || strcmp(only + 1, hard_kinds[k].name) == 0)
                    check(&hard_kinds[k], type, order, grid);
    }
}
