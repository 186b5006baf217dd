/* Level 3 in the asynchronous mode: with factors in device memory, with a rank's own matrices, and on several
 * ranks. All sums are exact. */
#include "../support/specimen.h"
#include "../support/sweep.h"

typedef struct {
    habitat h;
    element_type type;
    double complex alpha, beta;
    number given_alpha, given_beta;
    bool is_asynchronous; /* on all ranks */
    bool stays_apart;     /* for certain; other layouts may happen to do so too */
    bool has_odd_rank;    /* whose factors are on the host, wherever the others have theirs */
} trial;

#define ALPHA t->given_alpha.cell.data
#define BETA t->given_beta.cell.data

static int draw_length(const trial *t)
{
    return roll(t->h.dice, 0, 19) ? roll(t->h.dice, 1, 70) : 0;
}

static void draw_factors(trial *t, element_type of_alpha, element_type of_beta)
{
    bool keeps_result = !roll(t->h.dice, 0, 15);
    t->alpha = keeps_result ? 0 : draw_factor(t->h.dice, of_alpha);
    t->beta = keeps_result ? 1 : draw_factor(t->h.dice, of_beta);
    t->given_alpha = number_draw(&t->h, of_alpha, t->alpha);
    t->given_beta = number_draw(&t->h, of_beta, t->beta);
    t->has_odd_rank = !roll(t->h.dice, 0, 7);
    if (t->has_odd_rank && t->h.grid && t->h.blacs.row + t->h.blacs.col == 1)
        bring_back(&t->given_alpha.cell, t->given_alpha.on_host),
            bring_back(&t->given_beta.cell, t->given_beta.on_host);
}

/* op(x) is m x n. What a zero alpha multiplies is NaN, and must not reach the result. */
static specimen draw_input(const trial *t, char op, int m, int n, bool is_replicated)
{
    return specimen_draw(&t->h, t->type, op == 'N' ? m : n, op == 'N' ? n : m,
                         t->alpha == 0 ? POISON : RANDOM, is_replicated);
}

static specimen draw_result(const trial *t, int m, int n)
{
    return specimen_draw(&t->h, t->type, m, n, t->beta == 0 ? POISON : RANDOM, false);
}

static bool is_stored(char uplo, int i, int j)
{
    return uplo == 'A' || (uplo == 'L' ? i >= j : i <= j);
}

static void expect_served(trial *t, scalift_status status)
{
    EXPECT(!status, "%s: %s", t->h.replay, scalift_last_error());
    bool is_alone = t->h.blacs.rows * t->h.blacs.cols == 1 || !t->h.grid;
    if (!t->is_asynchronous)
        EXPECT(!was_served("without waiting"), "%s: it did not wait", t->h.replay);
    else if (t->h.common == IN_DEVICE_MEMORY &&
             (is_alone || (t->stays_apart && t->h.is_plain && !t->has_odd_rank)))
        EXPECT(was_served("without waiting"), "%s: it waited", t->h.replay);
    EXPECT(number_free(&t->given_alpha) == t->alpha && number_free(&t->given_beta) == t->beta,
           "%s: a factor has changed", t->h.replay);
}

/* An input of NaN has no values to compare. */
static void check_input(const trial *t, specimen *x, const char *name)
{
    x->m = t->alpha == 0 ? 0 : x->m;
    specimen_check(&t->h, x, name);
}

static void run_gemm(trial *t)
{
    int m = draw_length(t), n = draw_length(t), k = draw_length(t);
    char transa = roll_letter(t->h.dice, "NTC"), transb = roll_letter(t->h.dice, "NNTC");
    bool replicates_a = roll(t->h.dice, 0, 1), replicates_b = !replicates_a;
    draw_factors(t, t->type, t->type);
    specimen a = draw_input(t, transa, m, k, replicates_a), b = draw_input(t, transb, k, n, replicates_b),
             c = draw_result(t, m, n);
    t->stays_apart =
        replicates_a ? t->h.blacs.rows == 1 && transb == 'N' : t->h.blacs.cols == 1 && transa == 'N';
    expect_served(
        t, scalift_gemm(test_handle(), transa, transb, m, n, k, ALPHA, PASS(a), PASS(b), BETA, PASS(c)));
    for (int e = 0; e < m * n; e++) {
        c.values[e] *= t->beta;
        for (int l = 0; l < k; l++)
            c.values[e] += t->alpha * value_at(&a, transa, e % m, l) * value_at(&b, transb, l, e / m);
    }
    check_input(t, &a, "a"), check_input(t, &b, "b");
    specimen_check(&t->h, &c, "gemm");
}

static double complex symmetric_at(const specimen *a, char uplo, char mirror, int i, int j)
{
    double complex x = is_stored(uplo, i, j) ? value_at(a, 'N', i, j) : value_at(a, mirror, i, j);
    return i == j && mirror == 'C' ? creal(x) : x;
}

static void run_symm(trial *t)
{
    int m = draw_length(t), n = draw_length(t);
    char side = roll_letter(t->h.dice, "LR"), uplo = roll_letter(t->h.dice, "LU"),
         mirror = roll_letter(t->h.dice, "TC");
    int k = side == 'L' ? m : n;
    draw_factors(t, t->type, t->type);
    specimen a = draw_input(t, 'N', k, k, true), b = draw_input(t, 'N', m, n, false),
             c = draw_result(t, m, n);
    t->stays_apart = (side == 'L' ? t->h.blacs.rows : t->h.blacs.cols) == 1;
    expect_served(t, (mirror == 'C' ? scalift_hemm : scalift_symm)(test_handle(), side, uplo, m, n, ALPHA,
                                                                   PASS(a), PASS(b), BETA, PASS(c)));
    for (int e = 0; e < m * n; e++) {
        int i = e % m, j = e / m;
        c.values[e] *= t->beta;
        for (int l = 0; l < k; l++)
            c.values[e] +=
                t->alpha * (side == 'L' ? symmetric_at(&a, uplo, mirror, i, l) * value_at(&b, 'N', l, j)
                                        : value_at(&b, 'N', i, l) * symmetric_at(&a, uplo, mirror, l, j));
    }
    check_input(t, &a, "a"), check_input(t, &b, "b");
    specimen_check(&t->h, &c, "symm");
}

static void run_rank_update(trial *t)
{
    int n = draw_length(t), k = roll(t->h.dice, 1, 40);
    bool is_hermitian = is_complex(t->type) && roll(t->h.dice, 0, 1), has_two_terms = roll(t->h.dice, 0, 1);
    char uplo = roll_letter(t->h.dice, "LU"), op = roll_letter(t->h.dice, is_hermitian ? "NC" : "NT");
    element_type of_beta = is_hermitian ? real_type(t->type) : t->type;
    draw_factors(t, has_two_terms ? t->type : of_beta, of_beta);
    specimen a = draw_input(t, op, n, k, false), b = draw_input(t, op, n, k, false),
             c = specimen_draw(&t->h, t->type, n, n, RANDOM, false);
    expect_served(t, has_two_terms
                         ? (is_hermitian ? scalift_her2k : scalift_syr2k)(
                               test_handle(), uplo, op, n, k, ALPHA, PASS(a), PASS(b), BETA, PASS(c))
                         : (is_hermitian ? scalift_herk : scalift_syrk)(test_handle(), uplo, op, n, k, ALPHA,
                                                                        PASS(a), BETA, PASS(c)));
    bool does_nothing = t->alpha == 0 && t->beta == 1;
    for (int e = 0; e < n * n && !does_nothing; e++) {
        int i = e % n, j = e / n;
        double complex sum = t->beta * c.values[e];
        for (int l = 0; l < k; l++) {
            double complex second = value_at(has_two_terms ? &b : &a, op, j, l),
                           swapped = t->alpha * value_at(&a, op, j, l);
            sum += t->alpha * value_at(&a, op, i, l) * (is_hermitian ? conj(second) : second);
            sum += has_two_terms ? value_at(&b, op, i, l) * (is_hermitian ? conj(swapped) : swapped) : 0;
        }
        if (is_stored(uplo, i, j))
            c.values[e] = is_hermitian && i == j ? creal(sum) : sum;
    }
    check_input(t, &a, "a"), check_input(t, &b, "b");
    specimen_check(&t->h, &c, "a rank update");
}

/* Element (i, j) of op(A), for a unit triangle, without its diagonal. */
static double complex off_diagonal(const specimen *a, char uplo, char op, int i, int j)
{
    return i != j && (op == 'N' ? is_stored(uplo, i, j) : is_stored(uplo, j, i)) ? value_at(a, op, i, j) : 0;
}

/* With A = I + N, the product is B + N B. The solution is the fixed point of X = B - N X, and stays exact
 * because the triangle is small. */
static void run_triangular(trial *t)
{
    enum { LARGEST_ORDER = 5, MOST_SIDES = 70 };
    char side = roll_letter(t->h.dice, "LR"), uplo = roll_letter(t->h.dice, "LU"),
         op = roll_letter(t->h.dice, "NTC");
    bool solves = roll(t->h.dice, 0, 1);
    int k = roll(t->h.dice, 1, LARGEST_ORDER), sides = roll(t->h.dice, 0, MOST_SIDES),
        m = side == 'L' ? k : sides, n = side == 'L' ? sides : k;
    draw_factors(t, t->type, t->type);
    specimen a = draw_input(t, 'N', k, k, true), b = draw_input(t, 'N', m, n, false);
    t->stays_apart = (side == 'L' ? t->h.blacs.rows : t->h.blacs.cols) == 1;
    expect_served(t, (solves ? scalift_trsm : scalift_trmm)(test_handle(), side, uplo, op, 'U', m, n, ALPHA,
                                                            PASS(a), PASS(b)));
    double complex given[LARGEST_ORDER * MOST_SIDES], x[LARGEST_ORDER * MOST_SIDES];
    for (int e = 0; e < m * n; e++)
        given[e] = b.values[e] *= t->alpha;
    for (int round = 0; round < (solves ? k : 1); round++) {
        memcpy(x, b.values, (size_t)(m * n) * sizeof *x);
        for (int e = 0; e < m * n; e++) {
            int i = e % m, j = e / m;
            b.values[e] = given[e];
            for (int l = 0; l < k; l++)
                b.values[e] +=
                    (solves ? -1 : 1) * (side == 'L' ? off_diagonal(&a, uplo, op, i, l) * x[l + j * m]
                                                     : x[i + l * m] * off_diagonal(&a, uplo, op, l, j));
        }
    }
    check_input(t, &a, "a");
    specimen_check(&t->h, &b, solves ? "trsm" : "trmm");
}

static void run_sum(trial *t)
{
    int m = draw_length(t), n = draw_length(t);
    char uplo = roll_letter(t->h.dice, "AALU"), op = roll_letter(t->h.dice, "NNTC");
    draw_factors(t, t->type, t->type);
    specimen a = draw_input(t, op, m, n, false),
             c = uplo == 'A' ? draw_result(t, m, n) : specimen_draw(&t->h, t->type, m, n, RANDOM, false);
    t->stays_apart = uplo == 'A' && op == 'N';
    expect_served(t, uplo == 'A'
                         ? scalift_geadd(test_handle(), op, m, n, ALPHA, PASS(a), BETA, PASS(c))
                         : scalift_tradd(test_handle(), uplo, op, m, n, ALPHA, PASS(a), BETA, PASS(c)));
    for (int e = 0; e < m * n; e++)
        if (is_stored(uplo, e % m, e / m))
            c.values[e] = t->alpha * value_at(&a, op, e % m, e / m) + t->beta * c.values[e];
    check_input(t, &a, "a");
    specimen_check(&t->h, &c, "a sum");
}

static void run_case(dice *d, const char *routine, const char *replay)
{
    (void)routine;
    static void (*const all[])(trial *) = {run_gemm,        run_gemm,       run_symm,
                                           run_rank_update, run_triangular, run_sum};
    trial t = {.type = (element_type)roll(d, TYPE_S, TYPE_Z)};
    if (habitat_draw(&t.h, d, replay)) {
        scalift_grid *grid = t.h.grid;
        int waiting_rank = roll(d, 0, 5) ? -1 : roll(d, 0, t.h.blacs.rows * t.h.blacs.cols - 1);
        bool waits = waiting_rank == t.h.blacs.row * t.h.blacs.cols + t.h.blacs.col;
        t.h.grid = roll(d, 0, 5) ? grid : NULL;
        t.h.common = roll(d, 0, 5) ? IN_DEVICE_MEMORY : t.h.common;
        t.h.is_exact = true;
        t.is_asynchronous = t.h.grid ? waiting_rank < 0 : !waits;
        test_settings.device_memory = SETTING_AUTO; /* A call that lacks room would wait. */
        MUST_SUCCEED(scalift_set_asynchronous(test_handle(), !waits));
        watch_paths();
        /* A connection is dear, so it serves many calls. */
        for (int i = 0; i < (t.h.is_connected ? 8 : 1); i++)
            all[roll(d, 0, COUNT_OF(all) - 1)](&t);
        t.h.grid = grid;
    }
    habitat_free(&t.h);
}

int main(int argc, char **argv)
{
    return run_sweep(argc, argv, run_case);
}
