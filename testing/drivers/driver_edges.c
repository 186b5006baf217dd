/* The drivers' contract: INFO, IPIV, work arrays, and what goes to ScaLAPACK. Runs on 4 ranks. */
#include "../support/driver_check.h"
#include "../support/placement.h"

#include "shim/work_arrays.h"

#include <fenv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void expect_from_engine(driver_case c, test_grid grid)
{
    driver_call x = driver_prepare(&c, grid);
    EXPECT(driver_run(OURS, &x).device_calls == 1, "%s of order %d did not run on the engine", x.name, c.n);
    const char *error = driver_error(&x);
    EXPECT(!error, "%s of order %d: %s", x.name, c.n, error);
    driver_free(&x);
}

/* Above 1024 a resident matrix is halved on the device. */
static void several_leaves(void)
{
    static const char *const routines[] = {"posv", "potri", "trtri", "sygst", "syngst", "gesv", "getri"};
    test_grid grid = grid_of_world();
    for (int i = 0; i < 2 * COUNT_OF(routines); i++) {
        driver_case c = driver_plain(routines[i / 2], i % 2 ? TYPE_C : TYPE_D, i % 2 ? 1033 : 2100);
        c.uplo = "LUUL"[i % 4];
        c.diag = i == 5 ? 'U' : 'N';
        c.ibtype = i / 2 == 4 ? 2 : 1;
        c.block = 64;
        expect_from_engine(c, grid);
    }
}

static void order_one(void)
{
    test_grid grid = grid_of_world();
    for (int i = 0; i < driver_routine_count; i++) {
        driver_case c = driver_plain(driver_routines[i], TYPE_Z, 1);
        c.margin = 1;
        expect_from_engine(c, grid);
    }
}

/* As in a program that was compiled with -ffpe-trap=invalid,zero,overflow. */
static void floating_point_traps(void)
{
    const int faults = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
    test_grid grid = grid_of_world();
    for (int i = 0; i < driver_routine_count; i++) {
        driver_case c = driver_plain(driver_routines[i], TYPE_D, 40);
        driver_call x = driver_prepare(&c, grid);
        feclearexcept(faults);
        bool has_traps = feenableexcept(faults) >= 0;
        int64_t calls = driver_run(OURS, &x).device_calls;
        EXPECT(!has_traps || fedisableexcept(faults) == faults, "%s left the traps off", x.name);
        EXPECT(calls == 1 && !fetestexcept(faults), "%s left a flag, or did not run on the engine", x.name);
        driver_free(&x);
    }
}

static bool are_identical(const test_matrix *a, const test_matrix *b)
{
    return !a->bytes || memcmp(a->data, b->data, a->bytes) == 0;
}

/* Returns INFO, after the same change to the inputs of Scalift and of stock. */
static int expect_forwarded(driver_case c, test_grid grid, void (*spoil)(driver_call *x))
{
    driver_call ours = driver_prepare(&c, grid), stock = driver_prepare(&c, grid);
    spoil(&ours), spoil(&stock);
    call_counts counted = driver_run(OURS, &ours);
    driver_run(STOCK, &stock);
    EXPECT(counted.calls == 1 && counted.offloaded == 0, "%s was not forwarded", ours.name);
    EXPECT(ours.info == stock.info, "%s: INFO is %d, and stock's %d", ours.name, ours.info, stock.info);
    /* Stock's inner calls ran on the engine, so only what it leaves alone is the same to the bit. */
    EXPECT(!ours.info || !driver_takes(&ours, 'k') || are_identical(&ours.b, &stock.b), "%s changed B",
           ours.name);
    int info = ours.info;
    driver_free(&ours), driver_free(&stock);
    return info;
}

enum { BAD = 170 };

static void negate_a_pivot(driver_call *x)
{
    driver_set(x, driver_takes(x, 'w') ? 'B' : 'A', BAD, BAD, -1);
}

static void zero_a_column(driver_call *x)
{
    for (int i = driver_takes(x, 'u') ? BAD : 0; i < x->is.n; i++)
        driver_set(x, 'A', i, BAD, 0);
}

static void singular(void)
{
    static const char *const routines[] = {"potrf", "posv", "potri", "trtri", "getrf", "gesv", "getri"};
    test_grid grid = grid_of_world();
    for (int i = 0; i < 2 * COUNT_OF(routines); i++) {
        driver_case c = driver_plain(routines[i / 2], i % 2 ? TYPE_C : TYPE_D, 200);
        c.offset = i % 2;
        EXPECT(expect_forwarded(c, grid, i < 4 ? negate_a_pivot : zero_a_column) == BAD + 1, "%s: wrong INFO",
               c.routine);
    }
    /* Stock's trtrs sees a zero only at the start of a block. */
    driver_case c = driver_plain("trtrs", TYPE_D, 200);
    c.block = 10;
    EXPECT(expect_forwarded(c, grid, zero_a_column) == BAD + 1, "trtrs: wrong INFO");
    EXPECT(expect_forwarded(driver_plain("sygvx", TYPE_D, 200), grid, negate_a_pivot) == 16,
           "sygvx: wrong INFO");
}

/* The diagonal is positive, and only the last step of the elimination fails. */
static void spoil_the_last_pivot(driver_call *x)
{
    int last = x->is.n - 1;
    for (int col = 0; col < x->a.cols.local_count; col++)
        for (int row = 0; row < x->a.rows.local_count; row++) {
            int i = x->a.rows.global[row], j = x->a.cols.global[col];
            element_set(x->is.type, matrix_element(&x->a, row, col),
                        i == j                  ? 1
                        : i + j != 2 * last - 1 ? 0
                        : driver_takes(x, 'u')  ? 2
                                                : 1);
        }
}

/* cuSOLVER has kernels for each range of orders, and one of them overlooks this. */
static void last_pivot(void)
{
    static const int orders[] = {2, 16, 32, 33, 64, 128, 129, 256};
    test_grid grid = grid_of_world();
    for (int i = 0; i < COUNT_OF(orders); i++)
        for (element_type type = TYPE_S; type <= TYPE_Z; type++)
            for (int is_lu = 0; is_lu < 2; is_lu++) {
                driver_case c = driver_plain(is_lu ? "getrf" : "potrf", type, orders[i]);
                EXPECT(expect_forwarded(c, grid, spoil_the_last_pivot) == c.n, "%s of order %d: wrong INFO",
                       c.routine, c.n);
            }
}

/* Beyond the budget, the failure comes after the first writes, so the engine answers. */
static void late_failure(void)
{
    test_settings.device_memory = 256 * KIB;
    test_settings.ranks_per_device = 3;
    test_grid grid = grid_of_world();
    for (int i = 0; i < 4; i++) {
        driver_case c = driver_plain(i < 2 ? "potrf" : "posv", TYPE_Z, 300);
        c.uplo = "LU"[i % 2];
        driver_call ours = driver_prepare(&c, grid), stock = driver_prepare(&c, grid);
        negate_a_pivot(&ours), negate_a_pivot(&stock);
        EXPECT(driver_run(OURS, &ours).device_calls == 1 && ours.info == BAD + 1, "INFO is %d", ours.info);
        driver_run(STOCK, &stock);
        EXPECT(are_identical(&ours.b, &stock.b), "B has changed");
        double complex *mine = matrix_gather(&ours.a, (window){0, 0, BAD, BAD}),
                       *theirs = matrix_gather(&stock.a, (window){0, 0, BAD, BAD});
        bool agree = true;
        for (int e = 0; e < BAD * BAD; e++)
            agree &= isnan(creal(theirs[e])) ? isnan(creal(mine[e])) : cabs(mine[e] - theirs[e]) < 1e-13;
        EXPECT(agree, "the factor of the last good minor is wrong");
        free(mine), free(theirs);
        driver_free(&ours), driver_free(&stock);
    }
}

/* Stock's eigensolvers are left out, because some never return from such input. */
static void not_finite(void)
{
    test_grid grid = grid_of_world();
    for (int i = 0; strcmp(driver_routines[i / 4], "syev") != 0; i++) {
        driver_case c = driver_plain(driver_routines[i / 4], i % 2 ? TYPE_C : TYPE_D, 200);
        driver_call ours = driver_prepare(&c, grid), stock = driver_prepare(&c, grid);
        double poison = i % 4 < 2 ? NAN : INFINITY;
        driver_set(&ours, 'A', BAD, BAD - 20, poison), driver_set(&stock, 'A', BAD, BAD - 20, poison);
        driver_run(OURS, &ours), driver_run(STOCK, &stock);
        EXPECT(ours.info == stock.info, "%s with %f: INFO is %d, and stock's %d", ours.name, poison,
               ours.info, stock.info);
        driver_free(&ours), driver_free(&stock);
    }
}

static bool shows_poison(const test_matrix *x, window part, bool is_triangle)
{
    double complex *whole = matrix_gather(x, part);
    bool shows = false;
    for (int e = 0; e < part.m * part.n; e++)
        shows |= (!is_triangle || e % part.m >= e / part.m) && !isfinite(cabs(whole[e]));
    free(whole);
    return shows;
}

/* Also with device arrays, where ScaLAPACK cannot be asked. */
static void nan_shows(void)
{
    static const char *const routines[] = {"getrf", "gesv", "potrf", "posv", "potri", "trtri"};
    test_grid grid = grid_of_world();
    dice d = {3};
    for (int i = 0; i < 192; i++) {
        driver_case c =
            driver_plain(routines[i % 6], (element_type)roll(&d, TYPE_S, TYPE_Z), i / 6 % 2 ? 3 : 200);
        driver_call x = driver_prepare(&c, grid), moved = x;
        bool is_triangle = driver_takes(&x, 'u'), is_on_device = i / 12 % 2;
        int row = roll(&d, 0, c.n - 1), col = roll(&d, 0, is_triangle ? row : c.n - 1);
        driver_set(&x, 'A', row, col, NAN);
        char *on_host = move_to(&moved.a, is_on_device ? IN_DEVICE_MEMORY : IN_MALLOC);
        test_settings.device_pointers = is_on_device;
        test_settings.device_memory = i / 24 % 2 ? 256 * KIB : SETTING_AUTO;
        driver_run(OURS, &moved);
        test_settings.device_pointers = false;
        bring_back(&moved.a, on_host);
        bool shows = shows_poison(&x.a, x.a_part, is_triangle) &&
                     (!driver_takes(&x, 'k') || shows_poison(&x.b, x.b_part, false));
        EXPECT(moved.info > 0 || shows, "case %d: %s of order %d hides a NaN at (%d, %d)", i, x.name, c.n,
               row, col);
        driver_free(&x);
    }
}

/* Most eigenvalues of a sparse correlation matrix repeat, and rounding in the solver then shuffles them. */
static void repeated_eigenvalues(void)
{
    driver_case c = driver_plain("syevd", TYPE_S, 1400);
    driver_call x = driver_prepare(&c, grid_of_world());
    for (int col = 0; col < x.a.cols.local_count; col++)
        for (int row = 0; row < x.a.rows.local_count; row++) {
            int i = x.a.rows.global[row], j = x.a.cols.global[col];
            double value = creal(noise(TYPE_S, 5, i, j));
            element_set(TYPE_S, matrix_element(&x.a, row, col),
                        i == j                 ? 1
                        : fabs(value) > 0.9996 ? value / 3
                                               : 0);
        }
    EXPECT(driver_run(OURS, &x).device_calls == 1, "the engine did not run");
    for (const float *w = x.w; w < (float *)x.w + c.n - 1; w++)
        EXPECT(w[0] <= w[1], "%.9g comes before %.9g", w[0], w[1]);
    driver_free(&x);
}

/* ScaLAPACK would hang or crash in most of these. */
static void eigenproblem_not_finite(void)
{
    static const char *const routines[] = {"syev", "syevd", "syevx", "syevr", "sygvx", "sygvx"};
    test_grid grid = grid_of_world();
    for (int i = 0; i < 2 * COUNT_OF(routines); i++) {
        driver_case c = driver_plain(routines[i / 2], i % 3 ? TYPE_D : TYPE_Z, 40);
        driver_call x = driver_prepare(&c, grid);
        driver_set(&x, i / 2 == 5 ? 'B' : 'A', 5, 3, i % 2 ? NAN : INFINITY);
        *(double *)x.w = 0;
        test_settings.offload = i % 4 < 2 ? OFFLOAD_AUTO : OFFLOAD_ALWAYS;
        EXPECT(driver_run(OURS, &x).offloaded == 1 && x.info > 0 && isnan(*(double *)x.w),
               "%s gives INFO = %d", c.routine, x.info);
        driver_free(&x);
    }
}

static void shorten_one_ld(driver_call *x)
{
    x->a.descriptor[8] -= my_rank == 2;
}

static void disagree_on_order(driver_call *x)
{
    x->is.n -= my_rank == 1;
}

static void empty_on_one_rank(driver_call *x)
{
    x->is.n = my_rank == 1 && !driver_takes(x, 'w')
                  ? 0
                  : x->is.n - (my_rank == 1); /* stock's syevd would not check */
}

static void misalign(driver_call *x)
{
    x->a_part.i++;
}

static void use_oblong_blocks(driver_call *x)
{
    x->a.descriptor[5]++;
}

static void invalid_arguments(void)
{
    static void (*const mistakes[])(driver_call *) = {shorten_one_ld, disagree_on_order, misalign,
                                                      use_oblong_blocks, empty_on_one_rank};
    static const char *const routines[] = {"potrf", "posv",  "trtri", "getrf",
                                           "getrs", "getri", "sygst", "syevd"};
    test_grid grid = grid_of_world();
    for (int i = 0; i < COUNT_OF(routines) * COUNT_OF(mistakes); i++) {
        driver_case c = driver_plain(routines[i / COUNT_OF(mistakes)], TYPE_D, 50);
        c.margin = 2;
        if (strcmp(c.routine, "syevd") == 0 && i % COUNT_OF(mistakes) == 0)
            continue; /* stock's own answer depends on an unset variable */
        EXPECT(expect_forwarded(c, grid, mistakes[i % COUNT_OF(mistakes)]) < 0, "%s took mistake %d",
               c.routine, i % COUNT_OF(mistakes));
    }
}

static void query_on_one_rank(driver_call *x)
{
    x->lwork = my_rank == 1 ? -1 : x->lwork;
}

static void partial_query(void)
{
    test_grid grid = grid_of_world();
    EXPECT(expect_forwarded(driver_plain("syev", TYPE_D, 50), grid, query_on_one_rank) < 0, "syev took it");
}

static void values_without_z(void)
{
    driver_case c = driver_plain("syev", TYPE_D, 50);
    c.jobz = 'N';
    driver_call x = driver_prepare(&c, grid_of_world());
    call_routine(OURS, TYPE_D, "syev",
                 (void *[MAX_ARGUMENTS]){"N", "L", &c.n, x.a.data, &(int){1}, &(int){1}, x.a.descriptor, x.w,
                                         NULL, NULL, NULL, NULL, x.work, &x.lwork, &x.info});
    EXPECT(!driver_error(&x) && counts_of(TYPE_D, "syev").device_calls == 1, "wrong, or not on the engine");
    driver_free(&x);
}

static void change_nothing(driver_call *x)
{
    (void)x;
}

static void beyond_one_device(void)
{
    test_settings.device_memory = 256 * KIB;
    test_grid grid = grid_of_world();
    static const char *const routines[] = {"syevd", "sygvx"};
    for (int i = 0; i < COUNT_OF(routines); i++) {
        driver_case c = driver_plain(routines[i], TYPE_D, 200);
        EXPECT(expect_forwarded(c, grid, change_nothing) == 0, "%s failed", c.routine);
    }
}

/* One library factors and the other solves, on a matrix where the choice of pivots matters. */
static void mixed_lu(void)
{
    test_grid grid = grid_in_order("C", 2, 2);
    for (int i = 0; i < 24; i++) {
        library factors = i % 2 ? OURS : STOCK, solves = i % 2 ? STOCK : OURS;
        driver_case c = driver_plain("getrs", (element_type)(i / 6), 150);
        c.is_rough = true, c.offset = 1, c.row_source = 1, c.trans = "NTC"[i / 2 % 3];
        driver_call solve = driver_prepare(&c, grid), factor = solve;
        factor.signature = "mnAp";
        memcpy(factor.name, "getrf", sizeof "getrf");
        int64_t on_device = driver_run(factors, &factor).device_calls;
        on_device += driver_run(solves, &solve).device_calls;
        EXPECT(on_device == 1 && !factor.info && !solve.info && !solution_error(&solve, &solve.b), "case %d",
               i);
        driver_free(&solve);
    }
}

static void stock_inverts_our_lu(void)
{
    enum { N = 90, LENGTH = 10000 };
    driver_case c = driver_plain("getrf", TYPE_D, N);
    c.is_rough = true;
    driver_call x = driver_prepare(&c, grid_of_world());
    EXPECT(driver_run(OURS, &x).device_calls == 1, "getrf did not run on the engine");
    static double work[LENGTH];
    static int iwork[LENGTH];
    int one = 1, length = LENGTH;
    call_routine(STOCK, TYPE_D, "getri",
                 (void *[MAX_ARGUMENTS]){&c.n, x.a.data, &one, &one, x.a.descriptor, x.ipiv, work, &length,
                                         iwork, &length, &x.info});
    double complex *inverse = matrix_gather(&x.a, x.a_part);
    for (int j = 0; j < N; j++)
        for (int i = 0; i < N; i++) {
            double complex sum = 0;
            for (int k = 0; k < N; k++)
                sum += inverse[k * N + i] * driver_input(&x, 'A', k, j);
            EXPECT(cabs(sum - (i == j)) < 1e-10, "element (%d, %d) of inv(A) A", i, j);
        }
    free(inverse);
    driver_free(&x);
}

static work_lengths lengths_of(const driver_call *x, int routine)
{
    const driver_case *c = &x->is;
    if (!driver_takes(x, 'w'))
        return (work_lengths){
            reduction_work_length((blacs_place){x->grid.rows, x->grid.cols}, c->n, c->block, false)};
    return eigen_work_lengths(&(eigen_shape){(eigen_driver)routine,
                                             is_complex(c->type),
                                             c->jobz == 'V',
                                             c->range == 'V',
                                             c->uplo == 'U',
                                             {x->grid.rows, x->grid.cols, x->grid.row, x->grid.col},
                                             c->n,
                                             c->block,
                                             c->range == 'I' ? c->iu - c->il + 1 : c->n,
                                             x->grid.row,
                                             x->grid.col});
}

/* `shortened` is 1, 2 or 3 for the array that is one element too short on one rank. */
static call_counts run_with_least(library which, driver_call *x, work_lengths least, int shortened)
{
    x->lwork = (int)least.work.least - (shortened == 1 && my_rank == 3);
    x->lrwork = (int)least.real_work.least - (shortened == 2 && my_rank == 3);
    x->liwork = (int)least.integer_work - (shortened == 3 && my_rank == 3);
    return driver_run(which, x);
}

static bool first_elements_agree(const driver_call *a, const driver_call *b)
{
    element_type type = a->is.type;
    return memcmp(a->work, b->work, (size_t)element_size(type)) == 0 &&
           (!a->liwork || a->iwork[0] == b->iwork[0]) &&
           (!is_complex(type) || !a->lrwork ||
            memcmp(a->rwork, b->rwork, (size_t)element_size(type) / 2) == 0);
}

/* Scalift serves every length that stock accepts, and reports what stock reports. */
static void work_arrays(void)
{
    static const char *const routines[] = {
        [DRIVER_EV] = "syev",   [DRIVER_EVD] = "syevd", [DRIVER_EVX] = "syevx",
        [DRIVER_EVR] = "syevr", [DRIVER_GVX] = "sygvx", "syngst"};
    test_grid grids[] = {grid_of_world(), grid_in_order("R", 1, 4), grid_in_order("R", 4, 1)};
    dice d = {5};
    for (int i = 0; i < 240; i++) {
        int routine = i % COUNT_OF(routines);
        driver_case c = driver_draw(&d, routines[routine]);
        c.margin = c.offset = c.row_source = c.col_source = 0;
        driver_call ours = driver_prepare(&c, grids[i / 6 % 3]), stock = driver_prepare(&c, ours.grid);
        work_lengths least = lengths_of(&ours, routine);
        for (int shortened = 1; shortened <= 3; shortened++)
            if (driver_takes(&ours, " WRJ"[shortened]) && (shortened != 2 || is_complex(c.type)) &&
                !(shortened == 3 && routine == DRIVER_EVD &&
                  is_complex(c.type))) /* stock does not check it */
                EXPECT(!run_with_least(OURS, &ours, least, shortened).offloaded && ours.info < 0,
                       "case %d: %s took a short array %d", i, ours.name, shortened);
        /* An error leaves the lengths in place, where some of stock's real calls overwrite them. */
        run_with_least(STOCK, &stock, least, 1);
        EXPECT(run_with_least(OURS, &ours, least, 0).device_calls == 1 && first_elements_agree(&ours, &stock),
               "case %d: %s refused the least lengths, or reports others than stock", i, ours.name);
        driver_free(&ours), driver_free(&stock);
    }
}

static void getri_work_arrays(void)
{
    test_grid grids[] = {grid_of_world(), grid_in_order("R", 1, 4), grid_in_order("R", 4, 1)};
    dice d = {6};
    for (int i = 0; i < 60; i++) {
        driver_case c = driver_draw(&d, "getri");
        driver_call x = driver_prepare(&c, grids[i % 3]);
        work_lengths least =
            lu_inverse_work_lengths((blacs_place){x.grid.rows, x.grid.cols, x.grid.row, x.grid.col}, c.n,
                                    x.a_part.i + 1, x.a.descriptor);
        EXPECT(least.work.least == x.lwork && least.integer_work == x.liwork,
               "case %d: stock asks for %d and %d", i, x.lwork, x.liwork);
        x.liwork -= my_rank == 3;
        EXPECT(!driver_run(OURS, &x).offloaded && x.info == -10, "case %d took a short array", i);
        driver_free(&x);
    }
}

/* Stock lets the rank that holds the one block call alone. The order is too large to be negligible. */
static void lone_lauum(void)
{
    test_settings.offload = OFFLOAD_AUTO;
    driver_case c = driver_plain("lauum", TYPE_D, 1200);
    c.block = c.n;
    driver_call x = driver_prepare(&c, grid_of_world());
    if (!my_rank)
        EXPECT(!driver_run(OURS, &x).offloaded && !driver_error(&x), "it was not left to stock");
    driver_free(&x);
}

static void twist_the_diagonal(driver_call *x)
{
    driver_set(x, 'A', BAD, BAD, 1 + I);
}

static void lauum_with_complex_diagonal(void)
{
    expect_forwarded(driver_plain("lauum", TYPE_Z, 200), grid_of_world(), twist_the_diagonal);
}

int main(int argc, char **argv)
{
    static const scenario all[] = {{"several-leaves", several_leaves},
                                   {"order-one", order_one},
                                   {"floating-point-traps", floating_point_traps},
                                   {"singular", singular},
                                   {"last-pivot", last_pivot},
                                   {"late-failure", late_failure},
                                   {"not-finite", not_finite},
                                   {"nan-shows", nan_shows},
                                   {"repeated-eigenvalues", repeated_eigenvalues},
                                   {"eigenproblem-not-finite", eigenproblem_not_finite},
                                   {"invalid-arguments", invalid_arguments},
                                   {"beyond-one-device", beyond_one_device},
                                   {"partial-query", partial_query},
                                   {"values-without-z", values_without_z},
                                   {"mixed-lu", mixed_lu},
                                   {"stock-inverts-our-lu", stock_inverts_our_lu},
                                   {"getri-work-arrays", getri_work_arrays},
                                   {"lone-lauum", lone_lauum},
                                   {"lauum-complex-diagonal", lauum_with_complex_diagonal},
                                   {"work-arrays", work_arrays}};
    return run_scenario(argc, argv, all, COUNT_OF(all), MPI_THREAD_SINGLE);
}
