/* The contract of QR, least squares and singular values at its edges. Runs on 4 ranks. */
#include "../support/bridge.h"
#include "../support/placement.h"
#include "../support/qr_call.h"

#include <math.h>
#include <stdlib.h>

static void expect_from_engine(qr_case c, test_grid grid)
{
    qr_call x = qr_prepare(&c, grid);
    EXPECT(qr_run(OURS, &x).device_calls == 1, "%s of %d x %d did not run on the engine", c.routine, c.m,
           c.n);
    const char *error = qr_error(&x);
    EXPECT(!error, "%c%s of %d x %d, input %d: %s", letter_of(c.type), c.routine, c.m, c.n, c.input, error);
    qr_free(&x);
}

static qr_case tall_or_wide(const char *routine, element_type type, int longer, int shorter)
{
    bool is_wide = strstr(routine, "lq");
    return qr_plain(routine, type, is_wide ? shorter : longer, is_wide ? longer : shorter, shorter);
}

/* The matrix is more than twice the budget. Pivoting has no passes. */
static void passes(void)
{
    test_grid grid = grid_of_world();
    for (int i = 0; i < QR_ROUTINE_COUNT; i++) {
        test_settings.device_memory = (strcmp(qr_routines[i], "gesvd") == 0 ? 1200 : 700) * KIB;
        if (strcmp(qr_routines[i], "geqpf") != 0)
            expect_from_engine(tall_or_wide(qr_routines[i], TYPE_D, 1900, 100), grid);
    }
}

static void one_block(void)
{
    test_grid grid = grid_of_world();
    for (int i = 0; i < 2 * QR_ROUTINE_COUNT; i++) {
        qr_case c = tall_or_wide(qr_routines[i / 2], TYPE_C, i % 2 ? 90 : 1, i % 2 ? 40 : 1);
        c.row_block = c.col_block = 100;
        expect_from_engine(c, grid);
    }
}

/* No row or column is small, but what elimination leaves of them is. */
static void tiny_remainders(void)
{
    static const char *const routines[] = {"geqrf", "gelqf", "gesvd"};
    static const int shapes[][2] = {{20, 20}, {150, 150}, {80, 60}};
    test_grid grid = grid_of_world();
    for (element_type type = TYPE_S; type <= TYPE_Z; type++)
        for (int i = 0; i < 2 * COUNT_OF(routines) * COUNT_OF(shapes); i++) {
            const int *shape = shapes[i / 2 % COUNT_OF(shapes)];
            qr_case c = tall_or_wide(routines[i / 2 / COUNT_OF(shapes)], type, shape[0], shape[1]);
            c.input = i % 2 ? ALL_ONES : NEARLY_REDUCED;
            expect_from_engine(c, grid);
        }
}

/* Squares of these elements are far out of range. */
static void extreme_scales(void)
{
    static const char *const routines[] = {"geqrf", "gelqf", "gels", "gesvd"};
    static const double scales[] = {1e37, 1e307, 1e-35, 1e-305};
    test_grid grid = grid_of_world();
    for (int i = 0; i < COUNT_OF(routines) * COUNT_OF(scales); i++) {
        qr_case c = tall_or_wide(routines[i / COUNT_OF(scales)], i % 2 ? TYPE_D : TYPE_C, 50, 30);
        c.scale = scales[i % COUNT_OF(scales)];
        expect_from_engine(c, grid);
    }
}

static void expect_refused(qr_case c, test_grid grid, void (*spoil)(qr_call *x))
{
    qr_call ours = qr_prepare(&c, grid), stock = qr_prepare(&c, grid);
    spoil(&ours), spoil(&stock);
    EXPECT(qr_run(OURS, &ours).offloaded == 0, "%s was not forwarded", c.routine);
    qr_run(STOCK, &stock);
    EXPECT(ours.info < 0 && ours.info == stock.info, "%s: INFO is %d, and stock's %d", c.routine, ours.info,
           stock.info);
    qr_free(&ours), qr_free(&stock);
}

static void shorten_work(qr_call *x)
{
    x->lwork -= my_rank == 2;
}

static void conjugate_reals(qr_call *x)
{
    x->is.trans = 'C';
}

static void add_reflectors(qr_call *x)
{
    x->is.k = 1000;
}

static void shift_second_operand(qr_call *x)
{
    x->parts[QR_B].i++;
}

static void exchange_sizes(qr_call *x)
{
    x->is.m = x->is.n - (qr_stores_rows(&x->is) ? -1 : 1);
}

static void refusals(void)
{
    test_grid grid = grid_of_world();
    for (int i = 0; i < QR_ROUTINE_COUNT; i++) {
        qr_case c = tall_or_wide(qr_routines[i], TYPE_D, 50, 30);
        c.margin = 25;
        expect_refused(c, grid, shorten_work);
        if (qr_is(&c, "or"))
            expect_refused(c, grid, add_reflectors);
        if (qr_is(&c, "org"))
            expect_refused(c, grid, exchange_sizes);
        if (qr_is(&c, "orm") || qr_is(&c, "gels")) {
            expect_refused(c, grid, conjugate_reals);
            expect_refused(c, grid, shift_second_operand);
        }
    }
}

static void set_element(qr_call *x, int i, int j, double complex value)
{
    matrix_scatter(&x->operands[QR_A], (window){i, j, 1, 1}, &value);
}

static double complex element_of(const qr_call *x, int number, int i, int j)
{
    double complex *one = matrix_gather(&x->operands[number], (window){i, j, 1, 1}), value = *one;
    free(one);
    return value;
}

static void not_finite(void)
{
    test_grid grid = grid_of_world();
    for (int i = 0; i < 4; i++) {
        qr_case c = qr_plain(i % 2 ? "gels" : "geqrf", TYPE_Z, 50, 30, 4);
        qr_call x = qr_prepare(&c, grid);
        set_element(&x, 40, 20, i % 2 ? INFINITY : NAN);
        call_another_way = i < 2 ? NULL : call_natively;
        EXPECT(qr_run(OURS, &x).offloaded == 0 && x.info == 0, "%s was not forwarded", c.routine);
        EXPECT(i < 2 || isnan(creal(element_of(&x, i % 2 ? QR_B : QR_A, 29, 3))), "%s hides a NaN",
               c.routine);
        qr_free(&x);
    }
}

/* ScaLAPACK would iterate for ever. */
static void svd_not_finite(void)
{
    test_grid grid = grid_of_world();
    for (int i = 0; i < 8; i++) {
        qr_case c = qr_plain("gesvd", (element_type)(i % 4), 50, i % 3 ? 30 : 60, 4);
        c.jobu = c.jobvt = i == 5 ? 'N' : 'V';
        qr_call x = qr_prepare(&c, grid);
        set_element(&x, 40, 20, i < 4 ? INFINITY : NAN);
        test_settings.offload = i % 3 ? OFFLOAD_AUTO : OFFLOAD_ALWAYS;
        EXPECT(qr_run(OURS, &x).offloaded == 1 && x.info > 0 &&
                   isnan(creal(element_get(real_type(c.type), x.s))),
               "case %d gives INFO = %d", i, x.info);
        qr_free(&x);
    }
}

static void zero_column(void)
{
    qr_case c = qr_plain("gels", TYPE_S, 50, 30, 4);
    test_grid grid = grid_of_world();
    for (int is_native = 0; is_native < 2; is_native++) {
        qr_call x = qr_prepare(&c, grid);
        for (int i = 0; i < c.m; i++)
            set_element(&x, i, 20, 0);
        call_another_way = is_native ? call_natively : NULL;
        EXPECT(qr_run(OURS, &x).device_calls == !is_native && x.info == 21 * is_native, "INFO is %d", x.info);
        qr_free(&x);
    }
}

static void empty(void)
{
    test_grid grid = grid_of_world();
    for (int is_native = 0; is_native < 2; is_native++) {
        call_another_way = is_native ? call_natively : NULL;
        for (int i = 0; i < QR_ROUTINE_COUNT; i++) {
            qr_case c = tall_or_wide(qr_routines[i], TYPE_D, 50, 30);
            if (is_native && !qr_is(&c, "gels") && !qr_is(&c, "org")) /* see native_errors */
                continue;
            qr_call x = qr_prepare(&c, grid);
            *(qr_is(&c, "or") ? &x.is.k : &x.is.n) = 0;
            qr_run(OURS, &x);
            EXPECT(x.info == 0, "%s: INFO is %d", c.routine, x.info);
            if (qr_is(&c, "gels"))
                EXPECT(element_of(&x, QR_B, 49, 29) == 0, "B is not cleared");
            if (qr_is(&c, "org"))
                EXPECT(element_of(&x, QR_A, 29, 29) == 1 && element_of(&x, QR_A, 29, 3) == 0,
                       "Q is not the identity");
            qr_free(&x);
        }
    }
}

static void native_errors(void)
{
    scalift_grid *grid = NULL;
    scalift_matrix layout;
    double a[16] = {1}, s[8];
    MUST_SUCCEED(scalift_grid_create(test_handle(), MPI_COMM_WORLD, 2, 2, SCALIFT_ROW_MAJOR, &grid));
    MUST_SUCCEED(scalift_matrix_init(&layout, grid, SCALIFT_DOUBLE, 8, 8, 4, 4, 0, 0, 0));
#define A a, 1, 1, &layout
#define NONE NULL, 0, 0, NULL
    MUST_SUCCEED(scalift_gelqf(test_handle(), 0, 8, A, NULL));
    MUST_SUCCEED(scalift_ormqr(test_handle(), 'L', 'N', 8, 8, 0, A, NULL, A));
    MUST_SUCCEED(scalift_gesvd(test_handle(), 'N', 'N', 8, 0, A, NULL, NONE, NONE));
    EXPECT_INVALID("tau is null", scalift_geqrf(test_handle(), 8, 8, A, NULL));
    MUST_SUCCEED(scalift_geqpf(test_handle(), 0, 8, A, NULL, NULL));
    EXPECT_INVALID("ipiv is null", scalift_geqpf(test_handle(), 8, 8, A, NULL, s));
    EXPECT_INVALID("k is 7, and must be from 0 to 6", scalift_orgqr(test_handle(), 8, 6, 7, A, s));
    EXPECT_INVALID("m is 8, and must be at most n, which is 6", scalift_orglq(test_handle(), 8, 6, 2, A, s));
    EXPECT_INVALID("jobvt", scalift_gesvd(test_handle(), 'N', 'A', 8, 8, A, s, NONE, NONE));
    EXPECT_INVALID("descu is null", scalift_gesvd(test_handle(), 'v', 'n', 8, 8, A, s, NONE, NONE));
    MUST_SUCCEED(scalift_gesvd(test_handle(), 'n', 'n', 8, 8, A, s, NONE, NONE));
    EXPECT(fabs(s[0] - 2) < 1e-14 && s[1] < 1e-14, "the values are %g and %g", s[0], s[1]);
    a[5] = my_rank == 3 ? NAN : 0;
    EXPECT_INVALID("a is not finite", scalift_gesvd(test_handle(), 'N', 'N', 8, 8, A, s, NONE, NONE));
    MUST_SUCCEED(scalift_grid_destroy(grid));
}

/* Stock's integers overflow there. */
static void long_work_array(void)
{
    qr_case c = qr_plain("gesvd", TYPE_D, 50, 50, 0);
    qr_call x = qr_prepare(&c, grid_of_world());
    x.is.m = x.is.n = 70000;
    for (int i = 0; i < QR_OPERANDS; i++)
        x.operands[i].descriptor[2] = x.operands[i].descriptor[3] = x.operands[i].descriptor[8] = x.is.n;
    x.lwork = -1;
    qr_run(OURS, &x);
    EXPECT(x.info == 0 && element_get(c.type, x.work) == 1, "the query gives %g",
           creal(element_get(c.type, x.work)));
    qr_free(&x);
}

int main(int argc, char **argv)
{
    static const scenario all[] = {{"passes", passes},
                                   {"one-block", one_block},
                                   {"extreme-scales", extreme_scales},
                                   {"refusals", refusals},
                                   {"not-finite", not_finite},
                                   {"svd-not-finite", svd_not_finite},
                                   {"zero-column", zero_column},
                                   {"empty", empty},
                                   {"native-errors", native_errors},
                                   {"long-work-array", long_work_array},
                                   {"tiny-remainders", tiny_remainders}};
    return run_scenario(argc, argv, all, COUNT_OF(all), MPI_THREAD_SINGLE);
}
