/* Filling, shifting and measuring a matrix, and the arithmetic of its indices. */
#include "../support/specimen.h"
#include "../support/sweep.h"

#include <float.h>
#include <math.h>

static element_type type, wide; /* of the matrix, and of the scalars and results */

#define EXPECT_SUCCESS(call) EXPECT(!(call), "%s: %s", h->replay, scalift_last_error())

static int draw_length(const habitat *h)
{
    return roll(h->dice, 0, 15) ? roll(h->dice, 1, 140) : 0;
}

static void run_laset(const habitat *h)
{
    int m = draw_length(h), n = draw_length(h);
    char uplo = roll_letter(h->dice, "ULA");
    double complex alpha = draw_factor(h->dice, wide), beta = draw_factor(h->dice, wide), stored[2];
    encode(wide, alpha, &stored[0]), encode(wide, beta, &stored[1]);
    specimen a = specimen_draw(h, type, m, n, uplo == 'A' ? POISON : RANDOM, false);
    EXPECT_SUCCESS(scalift_laset(test_handle(), uplo, m, n, &stored[0], &stored[1], PASS(a)));
    for (int e = 0; e < m * n; e++) {
        int i = e % m, j = e / m;
        a.values[e] = i == j ? beta : uplo == 'A' || (uplo == 'U') == (i < j) ? alpha : a.values[e];
    }
    specimen_check(h, &a, "laset");
}

static void run_shift(const habitat *h)
{
    int n = draw_length(h);
    double complex alpha = draw_factor(h->dice, wide), stored;
    encode(wide, alpha, &stored);
    specimen a = specimen_draw(h, type, n, n, RANDOM, false);
    EXPECT_SUCCESS(scalift_shift(test_handle(), n, &stored, PASS(a)));
    for (int i = 0; i < n; i++)
        a.values[i + i * n] += alpha;
    specimen_check(h, &a, "shift");
}

static void run_trace(const habitat *h)
{
    int n = draw_length(h);
    double complex sum = 0, stored = NAN;
    specimen a = specimen_draw(h, type, n, n, RANDOM, false);
    EXPECT_SUCCESS(scalift_trace(test_handle(), n, PASS(a), &stored));
    for (int i = 0; i < n; i++)
        sum += a.values[i + i * n];
    EXPECT(is_rounding_of(wide, decode(wide, &stored), sum, h->is_exact ? 0 : 4 * n * DBL_EPSILON),
           "%s: trace", h->replay);
    specimen_check(h, &a, "a");
}

/* `form` is G, S or H. */
static double size_at(const specimen *a, char form, char uplo, int i, int j)
{
    double complex x = value_at(a, form == 'G' || (uplo == 'U') == (i <= j) ? 'N' : 'T', i, j);
    return form == 'H' && i == j ? fabs(creal(x)) : cabs(x);
}

static double norm_of(const specimen *a, char form, char uplo, char norm)
{
    double largest = 0, squares = 0;
    for (int line = 0; line < (norm == 'I' ? a->m : a->n); line++) {
        double sum = 0;
        for (int e = 0; e < (norm == 'I' ? a->n : a->m); e++) {
            double size = norm == 'I' ? size_at(a, form, uplo, line, e) : size_at(a, form, uplo, e, line);
            sum = norm == 'M' ? fmax(sum, size) : sum + size;
            squares += size * size;
        }
        largest = fmax(largest, sum);
    }
    return norm == 'F' || norm == 'E' ? sqrt(squares) : largest;
}

static scalift_status measure(const habitat *h, const specimen *a, char form, char uplo, char norm,
                              double *result)
{
    number stored = number_draw(h, real_type(wide), -1);
    scalift_status status =
        form == 'G' ? scalift_lange(test_handle(), norm, a->m, a->n, PASS(*a), stored.cell.data)
                    : (form == 'S' ? scalift_lansy : scalift_lanhe)(test_handle(), norm, uplo, a->n, PASS(*a),
                                                                    stored.cell.data);
    *result = creal(number_free(&stored));
    return status;
}

static void run_norm(const habitat *h)
{
    char form = roll_letter(h->dice, "GGSH"), uplo = roll_letter(h->dice, "UL"),
         norm = roll_letter(h->dice, "M1OIFE");
    int m = draw_length(h), n = form == 'G' ? draw_length(h) : m;
    specimen a = specimen_draw(h, type, m, n, RANDOM, false);
    double got, wanted = norm_of(&a, form, uplo, norm);
    EXPECT_SUCCESS(measure(h, &a, form, uplo, norm, &got));
    EXPECT(fabs(got - wanted) <= (epsilon_of(wide) + (m + n) * DBL_EPSILON) * wanted,
           "%s: norm %c of form %c is %.17g, not %.17g", h->replay, norm, form, got, wanted);
    specimen_check(h, &a, "a");
}

/* One element that is not finite decides the norm, and squares beyond the type's range do no harm. */
static void run_extreme_norm(const habitat *h)
{
    int n = roll(h->dice, 1, 60), place = roll(h->dice, 0, n - 1),
        exponent = type == TYPE_HALF           ? 14
                   : real_type(wide) == TYPE_S ? 110
                                               : 1000;
    char form = roll_letter(h->dice, "GSH"), norm = roll_letter(h->dice, "M1IF");
    double size = ldexp(1, roll(h->dice, 0, 1) ? exponent : -exponent),
           odd = (double[]){size, NAN, INFINITY}[roll(h->dice, 0, 2)], got,
           wanted = isfinite(odd) ? size * (norm == 'M' ? 1 : n) : odd;
    double complex stored[2];
    encode(wide, size, &stored[0]), encode(wide, odd, &stored[1]);
    specimen a = specimen_draw(h, type, n, n, POISON, false);
    EXPECT_SUCCESS(scalift_laset(test_handle(), 'A', n, n, stored, stored, PASS(a)));
    EXPECT_SUCCESS(scalift_laset(test_handle(), 'A', 1, 1, stored, &stored[1], a.local.data, a.i + place, a.j,
                                 &a.layout));
    EXPECT_SUCCESS(measure(h, &a, form, 'L', norm, &got));
    EXPECT(isnan(odd) ? isnan(got) : got == wanted || fabs(got / wanted - 1) <= 4 * epsilon_of(wide),
           "%s: norm %c is %g, not %g", h->replay, norm, got, wanted);
    EXPECT_SUCCESS(scalift_laset(test_handle(), 'A', n, n, stored, stored, PASS(a)));
    for (int e = 0; e < n * n; e++)
        a.values[e] = size;
    specimen_check(h, &a, "a");
}

static void run_indices(const habitat *h)
{
    habitat any = *h;
    any.may_be_row_major = true;
    int m = draw_length(h), n = draw_length(h), row = -1, col = -1;
    specimen a = specimen_draw(&any, type, m, n, RANDOM, false);
    int64_t rows = -1, cols = -1, i = 0, j = 0, back[2] = {0};
    size_t bytes = 1;
    void *memory = NULL;
    EXPECT_SUCCESS(scalift_matrix_local_size(&a.layout, &rows, &cols, &bytes));
    EXPECT(rows == a.local.rows.local_count && cols == a.local.cols.local_count &&
               bytes == (rows && cols ? a.local.bytes : 0),
           "%s: local size", h->replay);
    EXPECT_SUCCESS(scalift_matrix_malloc(test_handle(), SCALIFT_MEMORY_HOST, &a.layout, &memory));
    if (bytes)
        memset(memory, 0, bytes);
    EXPECT_SUCCESS(scalift_free(memory));
    bool is_right = true;
    for (int64_t e = 0; e < rows * cols; e++)
        is_right &= !scalift_local_to_global(&a.layout, e % rows + 1, e / rows + 1, &i, &j) &&
                    i == a.local.rows.global[e % rows] + 1 && j == a.local.cols.global[e / rows] + 1 &&
                    !scalift_global_to_local(&a.layout, i, j, &back[0], &back[1], &row, &col) &&
                    back[0] == e % rows + 1 && back[1] == e / rows + 1 && row == h->blacs.row &&
                    col == h->blacs.col;
    EXPECT(is_right, "%s: indices", h->replay);
    EXPECT_INVALID(rows && cols ? "local_i is" : "holds no element",
                   scalift_local_to_global(&a.layout, rows + 1, 1, &i, &j));
    EXPECT_INVALID("i is 0, and must be from 1",
                   scalift_global_to_local(&a.layout, 0, 1, &i, &j, NULL, NULL));
    specimen_check(h, &a, "a");
}

static void run_case(dice *d, const char *routine, const char *replay)
{
    (void)routine;
    static void (*const all[])(const habitat *) = {run_laset, run_shift,        run_trace,  run_norm,
                                                   run_norm,  run_extreme_norm, run_indices};
    habitat h;
    if (habitat_draw(&h, d, replay)) {
        type = (element_type[]){TYPE_S, TYPE_D, TYPE_C, TYPE_Z, TYPE_HALF, TYPE_BFLOAT}[roll(d, 0, 5)];
        wide = type == TYPE_HALF || type == TYPE_BFLOAT ? TYPE_S : type;
        all[roll(d, 0, COUNT_OF(all) - 1)](&h);
    }
    habitat_free(&h);
}

int main(int argc, char **argv)
{
    return run_sweep(argc, argv, run_case);
}
