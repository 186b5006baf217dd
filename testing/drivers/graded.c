/* The drivers on matrices whose rows and columns differ widely in size. A residual against the norm would not
 * show a lost digit there. So each eigenvalue, singular value and column of a result is compared with a
 * reference in higher precision, and may err only a few times as much as stock's. */
#include "../support/bridge.h"
#include "../support/driver_call.h"
#include "../support/exact.h"
#include "../support/qr_call.h"
#include "../support/sweep.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define SMALL_FACTOR 16

/* One of stock's errors may be small by luck. So it runs several times, in other blocks and on copies whose
 * elements have moved by one rounding, and its largest error counts. Run 0 is ours. */
enum { RUNS = 6 };

static const int blocks[RUNS] = {7, 7, 3, 8, 16, 32};

static library library_of(int run)
{
    return run ? STOCK : OURS;
}

typedef enum { FALLING, RISING, SHUFFLED, TWO_LEVELS, PADDED, PENALIZED, OVERLAPPING, PATTERNS } pattern;
static const char *const pattern_names[] = {"falling", "rising",    "shuffled",   "two levels",
                                            "padded",  "penalized", "overlapping"};

typedef struct {
    const char *routine;
    element_type type;
    int m, n, width; /* the last of the band that is not zero */
    pattern pattern;
    double decades; /* from the largest scale of a row or column to the least */
    bool is_hermitian, is_definite, is_native;
    double row_scales[LARGEST_EXACT], col_scales[LARGEST_EXACT];
    bool is_singled_out[LARGEST_EXACT];
    uint64_t seed;
    test_grid grid;
    const char *replay;
} graded_case;

static bool is(const graded_case *c, const char *start)
{
    return strncmp(c->routine, start, strlen(start)) == 0;
}

static void draw_scales(dice *d, graded_case *c, double *scales, int count, bool is_graded)
{
    int style = roll(d, 0, 2), share = roll(d, 1, count - 1);
    for (int i = 0; i < count; i++) {
        c->is_singled_out[i] = style == 0 ? i < share : style == 1 ? i >= share : !roll(d, 0, 3);
        double place = c->pattern == FALLING      ? 1 - i / (count - 1.0)
                       : c->pattern == RISING     ? i / (count - 1.0)
                       : c->pattern == SHUFFLED   ? fabs(roll_real(d))
                       : c->pattern == TWO_LEVELS ? c->is_singled_out[i]
                                                  : 0.5;
        scales[i] = is_graded ? pow(10, c->decades * (place - 0.5)) : 1;
    }
}

static graded_case draw(dice *d, const char *routine, const char *replay)
{
    static const char *const routines[] = {"syev",  "syevd", "syevx", "syevx", "syevr", "sygvx",
                                           "sygvx", "gesvd", "gesvd", "geqrf", "gelqf", "gels",
                                           "gesv",  "posv",  "getri", "potri"};
    graded_case c = {routine ? routine : routines[roll(d, 0, COUNT_OF(routines) - 1)],
                     (element_type)roll(d, TYPE_S, TYPE_Z), .seed = (uint64_t)roll(d, 0, 1 << 30),
                     .replay = replay};
    c.m = c.n = forces_distribution() ? least_distributed_order() + roll(d, 0, 8)
                                      : roll(d, 8, roll(d, 0, 3) ? 36 : 70);
    if (is(&c, "gesvd") || is(&c, "geq") || is(&c, "gel"))
        *(is(&c, "gelq") || (is(&c, "gesvd") && roll(d, 0, 1)) ? &c.n : &c.m) +=
            roll(d, 0, 1) * roll(d, 1, 20);
    c.is_hermitian = is(&c, "sy") || is(&c, "po");
    c.is_definite = is(&c, "po") || roll(d, 0, 1);
    c.is_native = has_native_form(c.routine) && !roll(d, 0, 2);
    c.width = roll(d, 0, 1) ? LARGEST_EXACT : roll(d, 0, 2) ? 1 : 5;
    c.pattern = (pattern)roll(d, 0, is(&c, "sygvx") ? OVERLAPPING : PENALIZED);
    double most = real_type(c.type) == TYPE_S ? 14 : roll(d, 0, 3) ? 14 : 120;
    c.decades = (c.pattern < PADDED && (is(&c, "geq") || is(&c, "gel")) ? 2.3 : 1) * most *
                pow(fabs(roll_real(d)), 1.5);
    int sides = roll(d, 1, 3);
    draw_scales(d, &c, c.row_scales, c.m, c.is_hermitian || sides & 1);
    if (c.is_hermitian)
        memcpy(c.col_scales, c.row_scales, sizeof c.col_scales);
    else
        draw_scales(d, &c, c.col_scales, c.n, sides & 2);
    c.grid = whole_world_at_random(d);
    return c;
}

/* A harmonic oscillator in Gaussians, whose overlap has a condition of up to a thousandth of 1 / epsilon. */
static double complex in_gaussians(const graded_case *c, bool is_overlap, int i, int j)
{
    double condition = pow(1e-3 / epsilon_of(c->type), 0.5 + fmod(c->decades, 0.5)),
           step = M_PI / sqrt(8 * log(2 * condition)), gap = (i - j) * step,
           centre = (i + j - c->n + 1) * step / 2;
    return exp(-2 * gap * gap) * (is_complex(c->type) ? cexp(0.7 * (i - j) * I) : 1) *
           (is_overlap ? 1 : 2 - 8 * gap * gap + centre * centre / 2 + 1.0 / 32);
}

/* Well conditioned, but for the scales. */
static double complex element(const graded_case *c, char operand, int i, int j)
{
    if (c->is_hermitian && i < j)
        return conj(element(c, operand, j, i));
    if (c->pattern == OVERLAPPING)
        return in_gaussians(c, operand == 'B', i, j);
    double complex value = abs(i - j) <= c->width ? noise(c->type, c->seed + (uint64_t)operand, i, j) : 0;
    value = i != j ? value * 0.3 / sqrt(fmin(c->width, c->n))
                   : (c->is_definite || operand == 'B' || creal(value) > 0 ? 1.5 : -1.5) + creal(value) / 4;
    if (operand == 'B')
        return c->seed % 2 ? value / sqrt(c->row_scales[i] * c->row_scales[j]) : value;
    bool is_out = (i < c->n && c->is_singled_out[i]) || (j < c->n && c->is_singled_out[j]);
    if (is_out && i == j && (c->pattern == PADDED || c->pattern == PENALIZED))
        return value * pow(100, c->decades);
    return is_out && c->pattern == PADDED && i != j ? 0 : value * c->row_scales[i] * c->col_scales[j];
}

static wide rounded(element_type type, double complex value)
{
    double complex stored;
    element_set(type, &stored, value);
    return element_get(type, &stored);
}

static void make_input(const graded_case *c, char operand, exact_matrix *x)
{
    x->rows = c->m, x->cols = c->n;
    for (int i = 0; i < c->m; i++)
        for (int j = 0; j < c->n; j++)
            x->at[i][j] = rounded(c->type, element(c, operand, i, j));
}

/* Their scales are far apart too, where the solution's range allows. */
static void make_sides(const graded_case *c, int count, exact_matrix *b)
{
    b->rows = c->m, b->cols = count;
    for (int i = 0; i < c->m; i++)
        for (int j = 0; j < count; j++)
            b->at[i][j] = rounded(c->type, noise(c->type, c->seed, i, j) * c->row_scales[i] *
                                               pow(real_type(c->type) == TYPE_S ? 1e9 : 1e100, j % 3 - 1));
}

static void put(const exact_matrix *x, int run, test_matrix *to)
{
    for (int col = 0; col < to->cols.local_count; col++)
        for (int row = 0; row < to->rows.local_count; row++) {
            int i = to->rows.global[row], j = to->cols.global[col];
            double nudge =
                run < 2 ? 0 : epsilon_of(to->type) * creal(noise(TYPE_D, (uint64_t)run, i + j, abs(i - j)));
            element_set(to->type, matrix_element(to, row, col),
                        (double complex)(x->at[i][j] * (1.0L + nudge)));
        }
}

static void get(const test_matrix *from, exact_matrix *x)
{
    x->rows = from->rows.length, x->cols = from->cols.length;
    double complex *whole = matrix_gather(from, (window){0, 0, x->rows, x->cols});
    for (int i = 0; i < x->rows; i++)
        for (int j = 0; j < x->cols; j++)
            x->at[i][j] = whole[i + j * x->rows];
    free(whole);
}

/* Relative ones, for each value or column. */
typedef struct {
    int count;
    double of[RUNS][LARGEST_EXACT];
    long double our_values[LARGEST_EXACT];
} errors;

static double worst_ratio;

static double stock_error(const graded_case *c, const errors *e, int i)
{
    double largest = epsilon_of(c->type);
    for (int run = 1; run < RUNS; run++)
        largest = fmax(largest, isnan(e->of[run][i]) ? INFINITY : e->of[run][i]);
    return largest;
}

/* Where stock has hardly a digit left, there is none to keep. */
static bool is_lost(double error)
{
    return error > 1e-3;
}

static void judge(const graded_case *c, const errors *e, const char *what)
{
    for (int i = 0; i < e->count; i++) {
        double allowed = stock_error(c, e, i);
        if (is_lost(allowed))
            continue;
        worst_ratio = fmax(worst_ratio, e->of[0][i] / allowed);
        if (!EXPECT(
                my_rank || e->of[0][i] <= SMALL_FACTOR * allowed,
                "%s: %s%c%s, %d x %d, width %d, %s by %.1f decades: %s %d errs by %.2g, and stock's by %.2g",
                c->replay, c->is_native ? "native " : "p", letter_of(c->type), c->routine, c->m, c->n,
                c->width, pattern_names[c->pattern], c->decades, what, i, e->of[0][i], allowed))
            return;
    }
}

static void compare_values(const graded_case *c, int run, const void *found, const long double *exact,
                           errors *e)
{
    element_type real = real_type(c->type);
    for (int i = 0; i < e->count; i++) {
        long double value = creal(element_get(real, (const char *)found + i * element_size(real)));
        e->of[run][i] = (double)fabsl(value / exact[i] - 1);
        if (!run)
            e->our_values[i] = value;
    }
}

/* A lost value may land anywhere among the sorted ones, and then moves those that it passes by one place. */
static void judge_values(const graded_case *c, errors *e, const long double *exact, const char *what)
{
    int lost = 0;
    for (int i = 0; i < e->count; i++)
        lost += is_lost(stock_error(c, e, i));
    for (int i = 0; i < e->count; i++)
        for (int64_t j = larger(i - lost, 0); j < smaller(i + lost + 1, e->count); j++)
            e->of[0][i] = fmin(e->of[0][i], (double)fabsl(e->our_values[j] / exact[i] - 1));
    judge(c, e, what);
}

/* Each row counts by the scale of its unknown. */
static void compare_columns(const graded_case *c, int run, const exact_matrix *found,
                            const exact_matrix *exact, errors *e)
{
    e->count = exact->cols;
    for (int j = 0; j < exact->cols; j++) {
        long double error = 0, size = 0;
        for (int i = 0; i < c->n; i++) {
            error = hypotl(error, cabsl(found->at[i][j] - exact->at[i][j]) * c->col_scales[i]);
            size = hypotl(size, cabsl(exact->at[i][j]) * c->col_scales[i]);
        }
        e->of[run][j] = (double)(error / size);
    }
}

static void begin_call(const graded_case *c, int run)
{
    call_another_way = !run && c->is_native ? call_natively : NULL;
}

static void end_call(const graded_case *c, int run, call_counts counted, int info)
{
    call_another_way = NULL;
    /* Without pivoting, graded rows can cancel to a singular triangle, which only the native gels reports. */
    EXPECT(run || ((counted.device_calls == 1 || c->is_native) && (!info || is(c, "gels"))),
           "%s: the engine did not answer, or INFO is %d", c->replay, info);
}

static void run_driver(const graded_case *c, int run, driver_call *x)
{
    begin_call(c, run);
    call_counts counted = driver_run(library_of(run), x);
    end_call(c, run, counted, x->info);
}

static driver_call prepare_driver(const graded_case *c, int run, const char *routine)
{
    driver_case plain = driver_plain(routine, c->type, c->n);
    plain.uplo = "LU"[c->seed / 2 % 2], plain.block = blocks[run], plain.nrhs = 6;
    plain.jobz = "VN"[c->seed / 8 % 2 && !is(c, "syevd")];
    driver_call x = driver_prepare(&plain, c->grid);
    if (is(c, "sy"))
        driver_query(OURS, &x); /* stock asks for too little where a block holds most of the matrix */
    element_set(real_type(c->type), &x.abstol, c->seed / 16 % 3 ? 2 * least_normal_of(c->type) : 0);
    return x;
}

static exact_matrix a, b, found;

/* A z = B z W and z' B z = I, against the sizes of the terms. */
static void check_vectors(const graded_case *c, const driver_call *x)
{
    get(&x->z, &found);
    long double norm = 0, worst = 0;
    for (int i = 0; i < c->n; i++)
        norm = fmaxl(norm, fabs(creal(element_get(real_type(c->type),
                                                  (char *)x->w + i * element_size(real_type(c->type))))));
    for (int k = 0; k < c->n; k++)
        for (int l = 0; l <= k; l++) {
            wide in_a = 0, in_b = 0;
            for (int i = 0; i < c->n; i++) {
                wide sum = 0;
                for (int j = 0; j < c->n && l >= k - 1; j++)
                    sum += a.at[i][j] * found.at[j][k];
                in_a += conjl(found.at[i][l]) * sum;
                in_b += conjl(found.at[i][l]) * found.at[i][k];
            }
            double value =
                creal(element_get(real_type(c->type), (char *)x->w + k * element_size(real_type(c->type))));
            worst = fmaxl(worst, fmaxl(cabsl(in_a - (k == l) * value) / norm, cabsl(in_b - (k == l))));
        }
    EXPECT(worst <= 4 * c->n * epsilon_of(c->type), "%s: the vectors are off by %.2Lg", c->replay, worst);
}

static void check_eigenvalues(const graded_case *c)
{
    bool is_generalized = is(c, "sygvx");
    long double exact[LARGEST_EXACT];
    errors e = {c->n};
    make_input(c, 'B', &b);
    exact_eigenvalues(&a, is_generalized ? &b : NULL, exact);
    test_settings.eigensolver = c->seed / 48 % 2 ? EIGENSOLVER_TWO_STAGE : EIGENSOLVER_CUSOLVER;
    for (int run = 0; run < RUNS; run++) {
        driver_call x = prepare_driver(c, run, c->routine);
        put(&a, run, &x.a);
        if (is_generalized)
            put(&b, run, &x.b);
        run_driver(c, run, &x);
        compare_values(c, run, x.w, exact, &e);
        if (!run && x.is.jobz == 'V' && !is_generalized)
            check_vectors(c, &x);
        driver_free(&x);
    }
    judge_values(c, &e, exact, "eigenvalue");
}

static qr_call run_qr(const graded_case *c, int run)
{
    qr_case plain = qr_plain(c->routine, c->type, c->m, c->n, b.cols);
    plain.row_block = plain.col_block = blocks[run];
    plain.jobu = plain.jobvt = "VVN"[c->seed / 2 % 3];
    qr_call x = qr_prepare(&plain, c->grid);
    put(&a, run, &x.operands[QR_A]);
    if (is(c, "gels"))
        put(&b, run, &x.operands[QR_B]);
    begin_call(c, run);
    call_counts counted = qr_run(library_of(run), &x);
    end_call(c, run, counted, x.info);
    return x;
}

static void check_singular_values(const graded_case *c)
{
    long double exact[LARGEST_EXACT];
    errors e = {(int)smaller(c->m, c->n)};
    exact_singular_values(&a, exact);
    for (int run = 0; run < RUNS; run++) {
        qr_call x = run_qr(c, run);
        compare_values(c, run, x.s, exact, &e);
        qr_free(&x);
    }
    judge_values(c, &e, exact, "singular value");
}

/* Each column against its own norm, and each element of the diagonal against itself. */
static void check_triangle(const graded_case *c)
{
    static exact_matrix r, stored;
    bool is_lq = is(c, "gelqf");
    r = a;
    if (is_lq)
        exact_adjoint(&a, &r);
    exact_qr(&r, NULL);
    errors columns = {r.cols}, diagonal = {r.cols};
    for (int run = 0; run < RUNS; run++) {
        qr_call x = run_qr(c, run);
        get(&x.operands[QR_A], is_lq ? &stored : &found);
        if (is_lq)
            exact_adjoint(&stored, &found);
        for (int j = 0; j < r.cols; j++) {
            long double error = 0, size = 0;
            for (int i = 0; i <= j; i++) {
                error = hypotl(error, cabsl(found.at[i][j]) - cabsl(r.at[i][j]));
                size = hypotl(size, cabsl(r.at[i][j]));
            }
            columns.of[run][j] = (double)(error / size);
            diagonal.of[run][j] = (double)fabsl(cabsl(found.at[j][j] / r.at[j][j]) - 1);
        }
        qr_free(&x);
    }
    judge(c, &columns, "column");
    judge(c, &diagonal, "diagonal element");
}

static void find_solution(const graded_case *c, int run)
{
    if (is(c, "gels")) {
        qr_call x = run_qr(c, run);
        get(&x.operands[QR_B], &found);
        qr_free(&x);
        return;
    }
    bool inverts = c->routine[4] == 'i';
    driver_call x = prepare_driver(c, run, !inverts ? c->routine : is(c, "po") ? "potrf" : "getrf");
    put(&a, run, &x.a);
    if (!inverts)
        put(&b, run, &x.b);
    run_driver(c, run, &x);
    get(inverts ? &x.a : &x.b, &found);
    if (inverts) {
        driver_call inverse = prepare_driver(c, run, c->routine);
        put(&found, 0, &inverse.a);
        memcpy(inverse.ipiv, x.ipiv, (size_t)x.a.rows.local_count * sizeof *x.ipiv);
        run_driver(c, run, &inverse);
        get(&inverse.a, &found);
        for (int i = 0; c->is_hermitian && i < c->n; i++)
            for (int j = 0; j < c->n; j++)
                found.at[i][j] = (i < j) == (x.is.uplo == 'L') ? conjl(found.at[j][i]) : found.at[i][j];
        driver_free(&inverse);
    }
    driver_free(&x);
}

static void check_solution(const graded_case *c)
{
    static exact_matrix exact;
    errors e;
    make_sides(c, 6, &b);
    exact = b;
    if (c->routine[4] == 'i') {
        exact.cols = c->n;
        for (int i = 0; i < c->n; i++)
            for (int j = 0; j < c->n; j++)
                exact.at[i][j] = i == j;
    }
    exact_solve(&a, &exact);
    for (int run = 0; run < RUNS; run++) {
        find_solution(c, run);
        compare_columns(c, run, &found, &exact, &e);
    }
    judge(c, &e, "column");
}

static void run_case(dice *d, const char *routine, const char *replay)
{
    graded_case c = draw(d, routine, replay);
    if (is(&c, "sy") || is(&c, "gesvd") || is(&c, "gels"))
        test_settings.device_memory = larger(test_settings.device_memory, 8 * MIB);
    make_input(&c, 'A', &a);
    (is(&c, "sy")                      ? check_eigenvalues
     : is(&c, "gesvd")                 ? check_singular_values
     : is(&c, "geq") || is(&c, "gelq") ? check_triangle
                                       : check_solution)(&c);
    grid_free(c.grid);
}

int main(int argc, char **argv)
{
    int status = run_sweep(argc, argv, run_case);
    if (!my_rank)
        printf("at most %.1f times stock's error\n", worst_ratio);
    return status;
}
