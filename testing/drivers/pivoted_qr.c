/* QR with column pivoting on the matrices that test its pivots. Runs on 4 ranks. */
#include "../support/bridge.h"
#include "../support/qr_call.h"

#include <math.h>
#include <stdlib.h>

static qr_case pivoted(element_type type, int m, int n, conditioning input)
{
    qr_case c = qr_plain("geqpf", type, m, n, 0);
    c.input = input;
    return c;
}

static qr_call run_on_engine(qr_case c, test_grid grid)
{
    qr_call x = qr_prepare(&c, grid);
    EXPECT(qr_run(OURS, &x).device_calls == 1, "%d x %d did not run on the engine", c.m, c.n);
    return x;
}

/* No columns tie in the first `clear_steps`, so pivots and diagonal must be stock's there. */
static void expect_like_stock(qr_case c, test_grid grid, int clear_steps)
{
    qr_call ours = run_on_engine(c, grid), stock = qr_prepare(&c, grid);
    const char *error = qr_error(&ours);
    qr_run(STOCK, &stock);
    int *pivots = qr_pivots(&ours), *stocks = qr_pivots(&stock);
    window square = {0, 0, clear_steps, clear_steps};
    double complex *r = matrix_gather(&ours.operands[QR_A], square),
                   *stocks_r = matrix_gather(&stock.operands[QR_A], square);
    for (int j = 0, at = 0; j < clear_steps && !error; j++, at += clear_steps + 1)
        error = pivots[j] != stocks[j] ? "a pivot is not stock's"
                : fabs(cabs(r[at]) / cabs(stocks_r[at]) - 1) <= 1000 * epsilon_of(c.type)
                    ? NULL
                    : "the diagonal is not stock's";
    EXPECT(!error, "p%cgeqpf of %d x %d, input %d: %s", letter_of(c.type), c.m, c.n, c.input, error);
    free(pivots), free(stocks), free(r), free(stocks_r);
    qr_free(&ours), qr_free(&stock);
}

static void hard_matrices(void)
{
    test_grid grid = grid_of_world();
    for (element_type type = TYPE_S; type <= TYPE_Z; type++) {
        bool is_double = real_type(type) == TYPE_D;
        expect_like_stock(pivoted(type, 100, 100, KAHAN), grid, 100);
        expect_like_stock(pivoted(type, 100, 100, TIED_KAHAN), grid, 0);
        expect_like_stock(pivoted(type, 90, 70, TINY_COLUMNS), grid, 70);
        expect_like_stock(pivoted(type, 70, 90, TINY_ROWS), grid, 70);
        expect_like_stock(pivoted(type, 70, 70, ALL_ONES), grid, 0);
        expect_like_stock(pivoted(type, 80, 60, NEARLY_REDUCED), grid, 0);
        for (int rank = 1; rank < 64; rank += 31) { /* the last ones end a panel, or nearly */
            qr_case c = pivoted(type, 110, 90, LOW_RANK);
            c.k = rank;
            expect_like_stock(c, grid, is_double ? rank : 1);
        }
        for (int is_huge = 0; is_huge < 2; is_huge++) {
            qr_case c = pivoted(type, 50, 40, WELL_CONDITIONED);
            c.scale = is_huge ? (is_double ? 1e307 : 1e37) : (is_double ? 1e-305 : 1e-35);
            expect_like_stock(c, grid, 0);
        }
    }
}

/* These have several slabs of rows, or more columns than a GPU has threads. */
static void shapes(void)
{
    test_grid grid = grid_of_world();
    expect_like_stock(pivoted(TYPE_D, 40000, 5, WELL_CONDITIONED), grid, 5);
    expect_like_stock(pivoted(TYPE_Z, 3, 80000, WELL_CONDITIONED), grid, 3);
    qr_case c = pivoted(TYPE_Z, 1100, 40, LOW_RANK);
    c.k = 7;
    expect_like_stock(c, grid, c.k);
}

/* Each step takes the first of the columns that tie, where the swaps have left them. */
static void ties(void)
{
    enum { ORDER = 70 };
    test_grid grid = grid_of_world();
    double complex *diagonal = calloc((size_t)ORDER * ORDER, sizeof *diagonal);
    int expected[ORDER];
    for (int j = 0; j < ORDER; j++)
        diagonal[j * ORDER + j] = j % 3, expected[j] = j;
    for (int step = 0; step < ORDER; step++) {
        int best = step, displaced = expected[step];
        for (int j = step; j < ORDER; j++)
            best = expected[j] % 3 > expected[best] % 3 ? j : best;
        expected[step] = expected[best], expected[best] = displaced;
    }
    for (element_type type = TYPE_S; type <= TYPE_Z; type++) {
        qr_case c = pivoted(type, ORDER, ORDER, ALL_ZERO);
        qr_call x = qr_prepare(&c, grid);
        matrix_scatter(&x.operands[QR_A], x.parts[QR_A], diagonal);
        EXPECT(qr_run(OURS, &x).device_calls == 1, "the engine did not run");
        int *pivots = qr_pivots(&x);
        EXPECT(pivots && !memcmp(pivots, expected, sizeof expected), "a tie went to a later column");
        free(pivots);
        qr_free(&x);
    }
    free(diagonal);
}

static bool have_equal_bits(const qr_call *x, const qr_call *y)
{
    const test_matrix *a = &x->operands[QR_A], *b = &y->operands[QR_A];
    size_t cols = (size_t)a->cols.local_count;
    return !memcmp(a->data, b->data, a->bytes) && !memcmp(x->ipiv, y->ipiv, cols * sizeof(int)) &&
           !memcmp(x->tau, y->tau, cols * (size_t)element_size(a->type));
}

/* Rounding errors choose most of these pivots. */
static void repeats(void)
{
    test_grid grid = grid_of_world();
    for (element_type type = TYPE_S; type <= TYPE_Z; type++) {
        qr_case c = pivoted(type, 600, 100, RANK_DEFICIENT);
        qr_call first = run_on_engine(c, grid), second = run_on_engine(c, grid);
        EXPECT(have_equal_bits(&first, &second), "p%cgeqpf does not repeat", letter_of(type));
        qr_free(&first), qr_free(&second);
    }
}

/* Stock's ormqr takes the matrix to R, with its columns in their old places. */
static void with_ormqr(void)
{
    test_grid grid = grid_of_world();
    for (element_type type = TYPE_S; type <= TYPE_Z; type++) {
        qr_case c = pivoted(type, 70, 50, WELL_CONDITIONED);
        qr_call x = run_on_engine(c, grid), original = qr_prepare(&c, grid),
                applied = qr_prepare((qr_case[]){qr_plain("ormqr", type, c.m, c.n, c.n)}, grid),
                mixed = applied;
        mixed.is.trans = is_complex(type) ? 'C' : 'T';
        mixed.operands[QR_A] = x.operands[QR_A], mixed.operands[QR_B] = original.operands[QR_A];
        mixed.tau = x.tau;
        qr_run(STOCK, &mixed);
        double complex *r = matrix_gather(&x.operands[QR_A], x.parts[QR_A]),
                       *product = matrix_gather(&mixed.operands[QR_B], x.parts[QR_A]);
        int *pivots = qr_pivots(&x);
        bool is_close = pivots && !mixed.info;
        for (int j = 0; j < c.n && is_close; j++)
            for (int i = 0; i < c.m; i++)
                is_close &= cabs(product[i + pivots[j] * c.m] - (i <= j ? r[i + j * c.m] : 0)) <=
                            32 * epsilon_of(type) * cabs(r[0]);
        EXPECT(is_close, "ormqr does not give the R of p%cgeqpf", letter_of(type));
        free(r), free(product), free(pivots);
        qr_free(&x), qr_free(&original), qr_free(&applied);
    }
}

static void expect_forwarded(qr_call *x, int info, const char *why)
{
    EXPECT(qr_run(OURS, x).offloaded == 0 && x->info == info, "%s: INFO is %d", why, x->info);
    qr_free(x);
}

static void not_finite(test_grid grid, double complex value)
{
    qr_case c = pivoted(TYPE_C, 50, 40, WELL_CONDITIONED);
    qr_call x = qr_prepare(&c, grid), native = qr_prepare(&c, grid);
    matrix_scatter(&x.operands[QR_A], (window){40, 20, 1, 1}, &value);
    matrix_scatter(&native.operands[QR_A], (window){40, 20, 1, 1}, &value);
    expect_forwarded(&x, 0, "not finite");
    call_another_way = call_natively;
    qr_run(OURS, &native);
    call_another_way = NULL;
    int *pivots = qr_pivots(&native);
    double complex *corner = matrix_gather(&native.operands[QR_A], (window){0, 0, 1, 1});
    EXPECT(pivots && isnan(creal(*corner)), "a native call hides a NaN, or has bad pivots");
    free(pivots), free(corner);
    qr_free(&native);
}

static void unserved(void)
{
    test_grid grid = grid_of_world();
    not_finite(grid, NAN), not_finite(grid, INFINITY);
    qr_case c = pivoted(TYPE_Z, 900, 50, WELL_CONDITIONED);
    qr_call x = qr_prepare(&c, grid);
    x.lrwork -= my_rank == 2;
    expect_forwarded(&x, -12, "a short real work array");
    test_settings.device_memory = 400 * KIB;
    x = qr_prepare(&c, grid);
    EXPECT(qr_run(OURS, &x).offloaded == 0 && !qr_error(&x), "a matrix that does not fit was not forwarded");
    qr_free(&x);
}

int main(int argc, char **argv)
{
    static const scenario all[] = {
        {"hard-matrices", hard_matrices}, {"shapes", shapes},    {"ties", ties}, {"repeats", repeats},
        {"with-ormqr", with_ormqr},       {"unserved", unserved}};
    return run_scenario(argc, argv, all, COUNT_OF(all), MPI_THREAD_SINGLE);
}
