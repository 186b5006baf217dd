/* trsm's backward error on ill-conditioned triangles. A solver that inverts diagonal blocks fails here. */
#include "../support/matrix.h"
#include "../support/sweep.h"

#include <math.h>
#include <stdlib.h>

static int sides;

/* A lower triangle with one stretch whose inverse grows like 1.75^length. */
static double complex *ill_conditioned(dice *d, element_type type, int order)
{
    int length = real_type(type) == TYPE_S ? 26 : 56, start = roll(d, 0, 1) ? 0 : roll(d, 0, order - length);
    double complex *l = calloc((size_t)order * (size_t)order, sizeof *l), rounded;
    for (int j = 0; j < order; j++)
        for (int i = j; i < order; i++) {
            double complex x = noise(type, 1, i, j);
            bool in_stretch = j >= start && i < start + length;
            element_set(type, &rounded, i == j ? 1 + x / 8 : in_stretch ? -0.75 + x / 8 : x / order);
            l[i + (size_t)j * (size_t)order] = element_get(type, &rounded);
        }
    return l;
}

static double complex *flipped(double complex *a, int rows, int cols, bool transpose, bool conjugate)
{
    double complex *result = malloc((size_t)rows * (size_t)cols * sizeof *result);
    for (size_t j = 0; j < (size_t)cols; j++)
        for (size_t i = 0; i < (size_t)rows; i++)
            result[transpose ? j + i * (size_t)cols : i + j * (size_t)rows] =
                conjugate ? conj(a[i + j * (size_t)rows]) : a[i + j * (size_t)rows];
    return result;
}

/* Row i of l times a column of x, and the same in absolute values. */
static long double complex row_times(const double complex *l, int order, int i, const double complex *x,
                                     double *size)
{
    long double complex sum = 0;
    *size = 0;
    for (int j = 0; j <= i; j++) {
        double complex factor = l[i + (size_t)j * (size_t)order];
        sum += (long double complex)factor * x[j];
        *size += cabs(factor) * cabs(x[j]);
    }
    return sum;
}

/* Solves l x = b, posed as any of the equivalent ScaLAPACK calls. */
static double complex *solve(dice *d, element_type type, double complex *l, int order, double complex *b)
{
    char side = roll_letter(d, "LR"), trans = roll_letter(d, "NTC");
    bool on_right = side == 'R', stores_transpose = on_right != (trans != 'N');
    int m = on_right ? sides : order, n = on_right ? order : sides, one = 1, block = roll(d, 8, 64);
    test_grid grid = grid_of_world();
    test_matrix a = matrix_in_blocks(type, grid, order, order, block),
                x = matrix_in_blocks(type, grid, m, n, block);
    double complex *stored_a = flipped(l, order, order, stores_transpose, trans == 'C');
    double complex *stored_b = flipped(b, order, sides, on_right, false), alpha;
    matrix_scatter(&a, (window){0, 0, order, order}, stored_a);
    matrix_scatter(&x, (window){0, 0, m, n}, stored_b);
    element_set(type, &alpha, 1);
    call_routine(OURS, type, "trsm",
                 (void *[MAX_ARGUMENTS]){&side, stores_transpose ? "U" : "L", &trans, "N", &m, &n, &alpha,
                                         a.data, &one, &one, a.descriptor, x.data, &one, &one, x.descriptor});
    double complex *stored_x = matrix_gather(&x, (window){0, 0, m, n});
    double complex *solution = flipped(stored_x, m, n, on_right, false);
    free(stored_a), free(stored_b), free(stored_x);
    matrix_free(&a), matrix_free(&x);
    grid_free(grid);
    return solution;
}

static void run_case(dice *d, const char *routine, const char *replay)
{
    (void)routine;
    element_type type = (element_type)roll(d, TYPE_S, TYPE_Z);
    int order = roll(d, 0, 3) ? roll(d, 60, roll(d, 0, 1) ? 200 : 600) : roll(d, 1000, 1300);
    sides = order < 200 ? 1100 : 24; /* so many take the CUDA back end's own kernel */
    double complex *l = ill_conditioned(d, type, order), rounded;
    double complex *b = malloc((size_t)order * (size_t)sides * sizeof *b),
                   *planted = malloc((size_t)order * sizeof *planted);
    /* A solution of moderate size is what exposes an inverse. */
    double size;
    for (int j = 0; j < sides; j++)
        for (int i = 0; i < order; i++) {
            planted[i] = noise(type, 2, i, j);
            element_set(type, &rounded, (double complex)row_times(l, order, i, planted, &size));
            b[i + j * order] = element_get(type, &rounded);
        }
    int64_t before = counts_of(type, "trsm").device_calls;
    double complex *x = solve(d, type, l, order, b);
    EXPECT(counts_of(type, "trsm").device_calls == before + 1, "%s: the engine did not run", replay);

    double worst = 0;
    for (int j = my_rank; j < sides; j += world_size)
        for (int i = 0; i < order; i++) {
            double error = (double)cabsl(row_times(l, order, i, x + (size_t)j * (size_t)order, &size) -
                                         b[i + j * order]) /
                           size;
            worst = error <= worst || isnan(worst) ? worst : error;
        }
    /* Substitution guarantees order * epsilon, and stays far below that. */
    EXPECT(worst <= 32 * epsilon_of(type),
           "%s: p%ctrsm of order %d has a componentwise backward error of %.1f epsilon", replay,
           letter_of(type), order, worst / epsilon_of(type));
    free(l), free(b), free(planted), free(x);
}

int main(int argc, char **argv)
{
    return run_sweep(argc, argv, run_case);
}
