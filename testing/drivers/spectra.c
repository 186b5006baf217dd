/* The two-stage eigensolver on hard matrices and on LAPACK's test types, in all precisions, against the other
 * solver on the same matrix. Usage: spectra ORDER..., each of which may end in some of the letters sdcz. */
#include "config.h"

#include "../support/driver_call.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef double complex number;

void FC_FUNC(zgemm, ZGEMM)(const char *, const char *, const int *, const int *, const int *, const number *,
                           const number *, const int *, const number *, const int *, const number *, number *,
                           const int *, size_t, size_t);

typedef enum { NOTHING, EQUAL, EVEN, GEOMETRIC, ONE_LARGE, ONE_SMALL, CLUSTERS } spectrum;
typedef enum {
    DIAGONAL_ONLY,
    ROTATED,
    RANDOM,
    BANDED,
    RANK_ONE,
    ONES,
    TWIN_BLOCKS,
    WEAKLY_COUPLED,
    WILKINSON,
    TOEPLITZ,
    GRADED
} shape;

typedef struct {
    const char *name;
    shape shape;
    int parameter; /* a spectrum, a width, or a direction */
    int extreme;   /* 1 for huge, -1 for tiny */
} kind;

static const kind kinds[] = {{"zero", DIAGONAL_ONLY, NOTHING},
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
                             {"graded down", GRADED, 0},
                             {"graded up", GRADED, 1},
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

/* The matrix is kept without its extreme factor, which is a power of two. */
typedef struct {
    element_type type;
    int n;
    double factor;
    number *a;
} problem;

static problem make_problem(const kind *k, element_type type, int n)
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

typedef struct {
    int count;
    double *values;
    number *vectors;
    bool is_answered; /* by the engine */
} solution;

/* A huge ABSTOL leaves each matrix to the solver alone. */
static solution solve(const problem *p, test_grid grid, int64_t solver, double abstol, char jobz, int first,
                      int count)
{
    int n = p->n;
    driver_case c = driver_plain("syevx", p->type, n);
    c.jobz = jobz, c.range = 'I', c.il = first + 1, c.iu = first + count, c.uplo = "LU"[n % 2];
    driver_call x = driver_prepare(&c, grid);
    for (int col = 0; col < x.a.cols.local_count; col++)
        for (int row = 0; row < x.a.rows.local_count; row++)
            element_set(p->type, matrix_element(&x.a, row, col),
                        p->a[(size_t)x.a.cols.global[col] * n + x.a.rows.global[row]] * p->factor);
    element_set(real_type(p->type), &x.abstol, abstol);
    static int64_t devices;
    devices = devices ? devices : test_settings.eigensolver_devices;
    test_settings.eigensolver = solver;
    test_settings.eigensolver_devices = solver == EIGENSOLVER_TWO_STAGE ? devices : 1;
    bool is_answered =
        driver_run(OURS, &x).device_calls == 1 && !x.info && x.found == count &&
        (devices == SETTING_AUTO || solver != EIGENSOLVER_TWO_STAGE || was_served("on several GPUs"));
    solution s = {count, calloc((size_t)count, sizeof(double)), matrix_gather(&x.z, (window){0, 0, n, count}),
                  is_answered};
    for (int i = 0; i < count; i++)
        s.values[i] =
            creal(element_get(real_type(p->type), (char *)x.w + i * element_size(real_type(p->type)))) /
            p->factor;
    driver_free(&x);
    return s;
}

static void forget(solution s)
{
    free(s.values), free(s.vectors);
}

static double frobenius_norm(const number *a, int rows, int cols)
{
    double sum = 0;
    for (size_t i = 0; i < (size_t)rows * (size_t)cols; i++)
        sum += creal(a[i]) * creal(a[i]) + cimag(a[i]) * cimag(a[i]);
    return sqrt(sum);
}

/* For the average vector, in units of epsilon. */
typedef struct {
    double residual, orthogonality;
} errors;

static errors measure(const problem *p, const solution *s, double norm)
{
    int n = p->n, k = s->count;
    double unit = epsilon_of(p->type) * sqrt(k);
    number *rest = calloc((size_t)n * (size_t)k, sizeof *rest), one = 1, minus_one = -1;
    for (size_t i = 0; i < (size_t)n * (size_t)k; i++)
        rest[i] = s->vectors[i] * s->values[i / (size_t)n];
    FC_FUNC(zgemm, ZGEMM)("N", "N", &n, &k, &n, &one, p->a, &n, s->vectors, &n, &minus_one, rest, &n, 1, 1);
    errors e = {frobenius_norm(rest, n, k) / norm / unit};
    for (size_t i = 0; i < (size_t)k * (size_t)k; i++)
        rest[i] = i % ((size_t)k + 1) == 0;
    FC_FUNC(zgemm, ZGEMM)
    ("C", "N", &k, &k, &n, &one, s->vectors, &n, s->vectors, &n, &minus_one, rest, &k, 1, 1);
    e.orthogonality = frobenius_norm(rest, k, k) / unit;
    free(rest);
    return e;
}

static bool are_identical(const void *a, const void *b, int64_t count, size_t size)
{
    return memcmp(a, b, (size_t)count * size) == 0;
}

static errors worst_ratio;
static char worst_names[2][80];

/* An error below one rounding of each element is luck, and counts as that. */
static double ratio(double ours, double theirs)
{
    return ours / fmax(theirs, 1);
}

/* Rounding noise in the small levels must not cost the vectors anything. */
static void check_levels(const problem *p, test_grid grid, const char *name, double norm)
{
    solution s = solve(p, grid, EIGENSOLVER_AUTO, least_normal_of(p->type), 'V', 0, p->n);
    errors e = measure(p, &s, norm);
    EXPECT(s.is_answered && e.residual <= 4 * p->n && e.orthogonality <= 4 * p->n,
           "%s, with a small ABSTOL: residual %.3g, orthogonality %.3g", name, e.residual, e.orthogonality);
    forget(s);
}

static void check_kind(const kind *k, element_type type, int n, test_grid grid)
{
    char name[80];
    snprintf(name, sizeof name, "%c, order %d, %s", letter_of(type), n, k->name);
    problem p = make_problem(k, type, n);
    int first = n / 8, count = n / 5 + 1; /* both edges cut clusters */
    solution other = solve(&p, grid, EIGENSOLVER_CUSOLVER, INFINITY, 'V', 0, n),
             all = solve(&p, grid, EIGENSOLVER_TWO_STAGE, INFINITY, 'V', 0, n),
             some = solve(&p, grid, EIGENSOLVER_TWO_STAGE, INFINITY, 'V', first, count),
             again =
                 solve(&p, grid, EIGENSOLVER_TWO_STAGE, INFINITY, "VN"[(k - kinds + type) % 2], first, count);
    EXPECT(other.is_answered && all.is_answered && some.is_answered && again.is_answered,
           "%s: the engine did not answer", name);
    double norm = fmax(fmax(-other.values[0], other.values[n - 1]), 1e-300), bound = 4 * n;
    errors theirs = measure(&p, &other, norm), ours = measure(&p, &all, norm),
           part = measure(&p, &some, norm);
    EXPECT(theirs.residual <= bound && theirs.orthogonality <= bound,
           "%s, in the other solver: residual %.3g, orthogonality %.3g", name, theirs.residual,
           theirs.orthogonality);
    solution bare = solve(&p, grid, EIGENSOLVER_CUSOLVER, INFINITY, 'N', 0, n);
    for (int i = 0; i < n; i++)
        if (!EXPECT(fabs(bare.values[i] - all.values[i]) <= bound * epsilon_of(type) * norm,
                    "%s, in the other solver without vectors: value %d is off", name, i))
            break;
    /* On ones, equal roundings add up in a sum that goes in order, to n of them in the whole residual. The
     * other solver sums in trees, and its vectors can be exact by luck. */
    errors relative = {ratio(ours.residual, k->shape == ONES ? sqrt(n) / 4 : theirs.residual),
                       k->shape == ONES ? 0 : ratio(ours.orthogonality, theirs.orthogonality)};
    EXPECT(relative.residual <= 4 && relative.orthogonality <= 4 && ours.residual <= bound &&
               ours.orthogonality <= bound && part.residual <= bound && part.orthogonality <= bound,
           "%s: residual %.3g (subset %.3g, other solver %.3g), orthogonality %.3g (%.3g, %.3g)", name,
           ours.residual, part.residual, theirs.residual, ours.orthogonality, part.orthogonality,
           theirs.orthogonality);
    if (relative.residual > worst_ratio.residual)
        memcpy(worst_names[0], name, sizeof name);
    if (relative.orthogonality > worst_ratio.orthogonality)
        memcpy(worst_names[1], name, sizeof name);
    worst_ratio = (errors){fmax(worst_ratio.residual, relative.residual),
                           fmax(worst_ratio.orthogonality, relative.orthogonality)};
    for (int i = 1; i < n; i++)
        EXPECT(all.values[i - 1] <= all.values[i], "%s: value %d does not ascend", name, i);
    EXPECT(are_identical(some.values, all.values + first, count, sizeof(double)) &&
               are_identical(some.values, again.values, count, sizeof(double)) &&
               ((k - kinds + type) % 2 ||
                are_identical(some.vectors, again.vectors, (int64_t)n * count, sizeof(number))),
           "%s does not repeat", name);
    if (k->shape == RANDOM && n > 8)
        EXPECT(!are_identical(all.vectors, other.vectors, (int64_t)n * n, sizeof(number)),
               "%s: one solver ran twice", name);
    check_levels(&p, grid, name, norm);
    forget(other), forget(bare), forget(all), forget(some), forget(again);
    free(p.a);
}

/* An argument is an order, perhaps with precisions and one kind: 450, 450dz or 450d:random. */
int main(int argc, char **argv)
{
    harness_start(MPI_THREAD_SINGLE);
    watch_paths();
    test_grid grid = grid_of_world();
    for (int i = 1; i < argc; i++) {
        char *letters;
        int order = (int)strtol(argv[i], &letters, 10);
        const char *only = strchr(letters, ':');
        for (element_type type = TYPE_S; type <= TYPE_Z; type++)
            for (int k = 0; k < COUNT_OF(kinds) &&
                            (!*letters || memchr(letters, letter_of(type), strcspn(letters, ":")));
                 k++)
                if (!only || strcmp(only + 1, kinds[k].name) == 0)
                    check_kind(&kinds[k], type, order, grid);
    }
    if (!my_rank)
        printf("at most %.2f times the other solver's residual (%s), and %.2f times its loss of "
               "orthogonality (%s)\n",
               worst_ratio.residual, worst_names[0], worst_ratio.orthogonality, worst_names[1]);
    return harness_finish();
}
