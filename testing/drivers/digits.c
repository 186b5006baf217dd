/* Problems from physics whose small values are known, and which a method that is only accurate beside the
 * norm gets wrong. Usage: digits PROBLEM [ORDER]. The eigenproblems take SCALIFT_EIGENSOLVER as it is set. */
#include "../support/bridge.h"
#include "../support/driver_call.h"
#include "../support/qr_call.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static int order;
static test_grid grid;

/* For i >= j where the matrix is Hermitian. */
typedef double complex formula(const void *state, int i, int j);

static void fill(test_matrix *a, formula *element, const void *state, bool is_hermitian)
{
    for (int col = 0; col < a->cols.local_count; col++)
        for (int row = 0; row < a->rows.local_count; row++) {
            int i = a->rows.global[row], j = a->cols.global[col];
            element_set(a->type, matrix_element(a, row, col),
                        is_hermitian && i < j ? conj(element(state, j, i)) : element(state, i, j));
        }
}

typedef struct {
    const char *routine;
    element_type type;
    char uplo;
    formula *a, *b;
    const void *state;
    bool is_native;
    double abstol;
} eigen_input;

enum { LOWEST = 3 };
#define SMALL_ABSTOL (2 * least_normal_of(TYPE_D))

static void find_lowest(eigen_input in, double values[LOWEST])
{
    driver_case c = driver_plain(in.routine, in.type, order);
    c.uplo = in.uplo, c.range = 'I', c.il = 1, c.iu = LOWEST, c.block = 64;
    driver_call x = driver_prepare(&c, grid);
    element_set(TYPE_D, &x.abstol, in.abstol);
    fill(&x.a, in.a, in.state, true);
    if (in.b)
        fill(&x.b, in.b, in.state, true);
    call_another_way = in.is_native ? call_natively : NULL;
    EXPECT((driver_run(OURS, &x).device_calls == 1 || in.is_native) && !x.info,
           "the engine did not answer %s", in.routine);
    call_another_way = NULL;
    memcpy(values, x.w, LOWEST * sizeof *values);
    driver_free(&x);
}

static void expect_lowest(eigen_input in, const double right[LOWEST], double tolerance)
{
    double values[LOWEST];
    find_lowest(in, values);
    for (int i = 0; i < LOWEST; i++)
        EXPECT(fabs(values[i] - right[i]) <= tolerance, "%s%c%s: value %d is %.15g, and not %.15g",
               in.is_native ? "native " : "p", letter_of(in.type), in.routine, i, values[i], right[i]);
}

/* The radial equation on a logarithmic grid. */
static double complex hydrogen_element(const void *state, int i, int j)
{
    (void)state;
    double h = log(5e6) / (order - 1), r = 1e-5 * exp(j * h);
    return i == j       ? (1 / (h * h) + 0.125) / (r * r) - 1 / r
           : i == j + 1 ? -1 / (2 * h * h * r * 1e-5 * exp(i * h))
                        : 0;
}

static double complex identity(const void *state, int i, int j)
{
    (void)state;
    return i == j;
}

/* By bisection in long double. */
static double tridiagonal_value(formula *element, int index)
{
    long double low = -10, high = 10;
    while (high - low > 1e-15) {
        long double middle = (low + high) / 2, pivot = 1;
        int below = 0;
        for (int i = 0; i < order; i++) {
            long double beside = i ? creal(element(NULL, i, i - 1)) : 0;
            pivot = creal(element(NULL, i, i)) - middle - beside * beside / pivot;
            below += pivot < 0;
        }
        *(below > index ? &high : &low) = middle;
    }
    return (double)low;
}

static void expect_hydrogen(eigen_input in)
{
    static const double known[LOWEST] = {-0.49998, -0.12500, -0.05556};
    double right[LOWEST];
    for (int i = 0; i < LOWEST; i++) {
        right[i] = tridiagonal_value(hydrogen_element, i);
        EXPECT(order < 2000 || fabs(right[i] - known[i]) < 1e-5, "the reference is %g", right[i]);
    }
    /* The two largest terms of a row cancel to one part in h^2 / 2. */
    expect_lowest(in, right, 16 * epsilon_of(TYPE_D) * pow(order / log(5e6), 2));
}

static void hydrogen(void)
{
    expect_hydrogen((eigen_input){"syevx", TYPE_D, 'L', hydrogen_element, .abstol = SMALL_ABSTOL});
}

static void hydrogen_by_other_names(void)
{
    expect_hydrogen((eigen_input){"syev", TYPE_D, 'L', hydrogen_element});
    expect_hydrogen((eigen_input){"syevr", TYPE_Z, 'U', hydrogen_element});
    expect_hydrogen((eigen_input){"sygvx", TYPE_D, 'L', hydrogen_element, identity, .abstol = SMALL_ABSTOL});
    expect_hydrogen((eigen_input){"syev", TYPE_D, 'L', hydrogen_element, .is_native = true});
}

typedef struct {
    double size;
    bool comes_first;
} padding;

static double complex padded_element(const void *state, int i, int j)
{
    const padding *p = state;
    int count = order / 10;
    bool is_padding = p->comes_first ? j < count : i >= order - count;
    return is_padding ? (i == j) * p->size : i == j ? 2 : i == j + 1 ? -1 : 0;
}

static void padded(void)
{
    double right[LOWEST];
    int rest = order - order / 10;
    for (int i = 0; i < LOWEST; i++)
        right[i] = 4 * pow(sin((i + 1) * M_PI / (2 * rest + 2)), 2);
    for (int which = 0; which < 4; which++)
        expect_lowest((eigen_input){"syevx", TYPE_D, 'L', padded_element,
                                    .state = &(padding){which / 2 ? 1e30 : 1e14, which % 2},
                                    .abstol = SMALL_ABSTOL},
                      right, epsilon_of(TYPE_D));
}

static double gaussian_step(void)
{
    return M_PI / sqrt(8 * log(2e14));
}

static double complex overlap(const void *state, int i, int j)
{
    double gap = (i - j) * gaussian_step();
    return exp(-2 * gap * gap) * (is_complex(*(const element_type *)state) ? cexp(0.7 * (i - j) * I) : 1);
}

static double complex oscillator_element(const void *state, int i, int j)
{
    double gap = (i - j) * gaussian_step(), centre = (i + j - order + 1) * gaussian_step() / 2;
    return overlap(state, i, j) * (2 - 8 * gap * gap + centre * centre / 2 + 1.0 / 32);
}

/* The error grows with the largest value, and so with the square of the order. */
static void oscillator(void)
{
    for (element_type type = TYPE_D; type <= TYPE_Z; type += TYPE_Z - TYPE_D)
        expect_lowest(
            (eigen_input){"sygvx", type, 'U', oscillator_element, overlap, &type, .abstol = SMALL_ABSTOL},
            (double[]){0.5, 1.5, 2.5}, 3e-12 * fmax(1, pow(order / 1100.0, 2)));
}

typedef struct {
    const char *routine;
    double depth;
    bool lists_sublattices, is_served; /* the first puts the even sites before the odd ones */
} chain;

/* A chain with alternating bonds, whose two edge states lie at about that depth from zero. */
static double complex chain_element(const void *state, int i, int j)
{
    const chain *x = state;
    if (x->lists_sublattices) {
        i = i % (order / 2) * 2 + i / (order / 2);
        j = j % (order / 2) * 2 + j / (order / 2);
    }
    return abs(i - j) != 1 ? 0 : smaller(i, j) % 2 ? 1 : pow(x->depth, 2.0 / order);
}

static double complex unit_element(const void *state, int i, int j)
{
    (void)state;
    return i == j;
}

static void edge_states(void)
{
    static const chain chains[] = {{"syevx", 1e-12, false, true},
                                   {"syevx", 1e-20, true, true},
                                   {"sygvx", 1e-20, false, true},
                                   {"syevx", 1e-28, false, true},
                                   {"syevx", 1e-60, false, false}};
    for (const chain *each = chains; each < chains + COUNT_OF(chains); each++) {
        driver_case c = driver_plain(each->routine, TYPE_D, order);
        c.range = 'I', c.il = c.iu = order / 2 + 1;
        driver_call x = driver_prepare(&c, grid);
        element_set(TYPE_D, &x.abstol, SMALL_ABSTOL);
        fill(&x.a, chain_element, each, true);
        if (driver_takes(&x, 'B'))
            fill(&x.b, unit_element, NULL, true);
        EXPECT(driver_run(OURS, &x).device_calls == each->is_served, "the wrong library answered");
        double weak = pow(each->depth, 2.0 / order), right = pow(weak, order / 2.0) * (1 - weak * weak),
               found = *(double *)x.w;
        EXPECT(fabs(found / right - 1) < order * epsilon_of(TYPE_D), "%s gives %.15g, and not %.15g",
               each->routine, found, right);
        driver_free(&x);
    }
}

static double complex random_element(const void *state, int i, int j)
{
    return noise(TYPE_D, 5, i, j) * (state && i == j && i < order / 2 ? *(const double *)state : 1);
}

/* The slower method is only for matrices that need it, and for callers that want its digits. */
static void paths(void)
{
    const struct {
        double diagonal, abstol;
        bool is_graded;
    } cases[] = {{1, SMALL_ABSTOL, false}, {1e9, SMALL_ABSTOL, true}, {1e9, 0, true}, {1e9, 1e-3, false}};
    watch_paths();
    for (int i = 0; i < COUNT_OF(cases); i++) {
        find_lowest((eigen_input){"syevx", TYPE_D, 'L', random_element, .state = &cases[i].diagonal,
                                  .abstol = cases[i].abstol},
                    (double[LOWEST]){0});
        EXPECT(was_served("level by level") == cases[i].is_graded, "case %d took the other path", i);
    }
}

static double column_scale(element_type type, int j)
{
    bool is_single = real_type(type) == TYPE_S;
    return j == 3 ? (is_single ? 1e20 : 1e200) : j == order / 2 ? (is_single ? 1e-26 : 1e-200) : 1;
}

static double complex scaled_column(const void *state, int i, int j)
{
    element_type type = *(const element_type *)state;
    return noise(type, 5, i, j) * column_scale(type, j);
}

static double complex plain_column(const void *state, int i, int j)
{
    return noise(*(const element_type *)state, 5, i, j);
}

static double complex *factors_of(element_type type, formula *element)
{
    qr_case c = qr_plain("geqrf", type, 2 * order, order, 0);
    qr_call x = qr_prepare(&c, grid);
    fill(&x.operands[QR_A], element, &type, false);
    EXPECT(qr_run(OURS, &x).device_calls == 1 && !x.info, "the engine did not answer");
    double complex *factors = matrix_gather(&x.operands[QR_A], (window){0, 0, order, order});
    qr_free(&x);
    return factors;
}

/* The scale of a column of A carries over to that of R. */
static void far_columns(void)
{
    for (element_type type = TYPE_S; type <= TYPE_Z; type++) {
        double complex *scaled = factors_of(type, scaled_column), *plain = factors_of(type, plain_column);
        for (int j = 0; j < order; j++) {
            double error = 0, size = 0;
            for (size_t i = (size_t)j * order; i <= (size_t)j * order + j; i++) {
                error = hypot(error, cabs(scaled[i] / column_scale(type, j)) - cabs(plain[i]));
                size = hypot(size, cabs(plain[i]));
            }
            if (!EXPECT(error <= 4 * sqrt(order) * epsilon_of(type) * size,
                        "p%cgeqrf: column %d is off by %.2g", letter_of(type), j, error / size))
                break;
        }
        free(scaled), free(plain);
    }
}

static double falling(int j)
{
    return pow(1e-13, j / (order - 1.0));
}

static double complex near_identity(const void *state, int i, int j)
{
    return ((i == j) + 0.3 * noise(TYPE_D, 6, i, j) / sqrt(order)) * (state ? falling(j) : 1);
}

static double log_determinant(void)
{
    driver_case c = driver_plain("getrf", TYPE_D, order);
    driver_call x = driver_prepare(&c, grid);
    fill(&x.a, near_identity, NULL, false);
    driver_run(STOCK, &x);
    double complex *factors = matrix_gather(&x.a, x.a_part);
    double sum = 0;
    for (int j = 0; j < order; j++)
        sum += log(cabs(factors[(size_t)j * order + j]) * falling(j));
    free(factors);
    driver_free(&x);
    return sum;
}

static void determinant(void)
{
    qr_case c = qr_plain("gesvd", TYPE_D, order, order, 0);
    qr_call x = qr_prepare(&c, grid);
    fill(&x.operands[QR_A], near_identity, &order, false);
    EXPECT(qr_run(OURS, &x).device_calls == 1 && !x.info, "the engine did not answer");
    double sum = 0;
    for (int i = 0; i < order; i++)
        sum += log(((double *)x.s)[i]);
    sum -= log_determinant();
    EXPECT(fabs(sum) <= 1e-9, "the logarithms add up to %.2g more than the determinant's", sum);
    qr_free(&x);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
        int order;
    } problems[] = {{"hydrogen", hydrogen, 2000},      {"other-names", hydrogen_by_other_names, 2000},
                    {"padded", padded, 2000},          {"oscillator", oscillator, 1100},
                    {"edge-states", edge_states, 200}, {"paths", paths, 200},
                    {"far-columns", far_columns, 300}, {"determinant", determinant, 1000}};
    for (int i = 0; argc >= 2 && i < COUNT_OF(problems); i++)
        if (strcmp(argv[1], problems[i].name) == 0) {
            order = argc > 2 ? (int)strtol(argv[2], NULL, 10) : problems[i].order;
            harness_start(MPI_THREAD_SINGLE);
            grid = grid_of_world();
            problems[i].run();
            return harness_finish();
        }
    fprintf(stderr, "usage: %s PROBLEM [ORDER]\n", argv[0]);
    return EXIT_FAILURE;
}
