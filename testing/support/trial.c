#include "trial.h"

#include "passing.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void (*trial_before_call)(test_matrix *operands), (*trial_after_call)(test_matrix *operands);

const char *const trial_routines[] = {"gemm", "symm",  "hemm",  "syrk", "herk",  "syr2k", "her2k",  "trsm",
                                      "trmm", "geadd", "tradd", "tran", "tranu", "tranc", "gemr2d", "trmr2d"};
const int trial_routine_count = COUNT_OF(trial_routines);

/* The arguments in order: s, u, t, T, d are side, uplo, transa, transb, diag; x and y are alpha and beta;
 * A, B and C are matrices, of which C is written; g is the covering context. */
static const struct {
    const char *types, *signature;
} interfaces[] = {
    {"sdcz", "tTmnkxAByC"}, {"sdcz", "sumnxAByC"}, {"cz", "sumnxAByC"},  {"sdcz", "utnkxAyC"},
    {"cz", "utnkxAyC"},     {"sdcz", "utnkxAByC"}, {"cz", "utnkxAByC"},  {"sdcz", "sutdmnxAC"},
    {"sdcz", "sutdmnxAC"},  {"sdcz", "tmnxAyC"},   {"sdcz", "utmnxAyC"}, {"sd", "mnxAyC"},
    {"cz", "mnxAyC"},       {"cz", "mnxAyC"},      {"sdczi", "mnACg"},   {"sdczi", "udmnACg"},
};

static int index_of(const char *routine)
{
    for (int i = 0; i < trial_routine_count; i++)
        if (strcmp(routine, trial_routines[i]) == 0)
            return i;
    fprintf(stderr, "unknown routine '%s'\n", routine);
    exit(EXIT_FAILURE);
}

static bool has(const trial *t, char argument)
{
    return strchr(interfaces[index_of(t->routine)].signature, argument);
}

static bool is(const trial *t, const char *routine)
{
    return strcmp(t->routine, routine) == 0;
}

static bool is_hermitian(const trial *t)
{
    return t->routine[0] == 'h';
}

static bool is_rank_update(const trial *t)
{
    return !has(t, 'm');
}

static bool is_triangular(const trial *t)
{
    return has(t, 's') && has(t, 'd');
}

bool is_redistribution(const trial *t)
{
    return has(t, 'g');
}

static int draw_size(dice *d)
{
    int kind = roll(d, 0, 29);
    return kind == 0 ? 0 : kind < 4 ? roll(d, 1, 4) : kind < 16 ? roll(d, 5, 70) : roll(d, 71, 260);
}

static double complex draw_factor(dice *d, bool may_be_complex, int zeros_in_ten)
{
    int kind = roll(d, 0, 9);
    double re = roll_real(d), im = roll_real(d);
    return kind < zeros_in_ten ? 0 : kind < 5 ? 1 : CMPLX(re, may_be_complex && kind > 5 ? im : 0);
}

trial trial_draw(dice *d, const char *routine)
{
    int any = (int)larger(0, roll(d, -3, trial_routine_count - 1)); /* gemm has the most cases */
    trial t = {.routine = routine ? routine : trial_routines[any]};
    t.type = (element_type)(strchr("sdczi", roll_letter(d, interfaces[index_of(t.routine)].types)) - "sdczi");
    bool complex_update = is_rank_update(&t) && is_complex(t.type);
    t.side = roll_letter(d, "LR");
    t.uplo = roll_letter(d, "UL");
    t.transa = roll_letter(d, !complex_update ? "NNTC" : is_hermitian(&t) ? "NC" : "NT");
    t.transb = roll_letter(d, "NNTC");
    t.diag = roll_letter(d, "NU");
    t.m = draw_size(d);
    t.n = draw_size(d);
    t.k = draw_size(d);
    if (roll(d, 0, 5) == 0) { /* one long dimension */
        int *longest = has(&t, 'k') && roll(d, 0, 1) ? &t.k : t.side == 'L' ? &t.n : &t.m;
        t.m = t.m % 40, t.n = t.n % 40, t.k = t.k % 40;
        *longest = is_rank_update(&t) && longest == &t.n ? 300 : roll(d, 1000, 4000);
        t.layouts_match = roll(d, 0, 2);
    }
    t.alpha = draw_factor(d, is_complex(t.type) && !is(&t, "herk"), roll(d, 0, 1));
    t.beta = draw_factor(d, is_complex(t.type) && !(is_rank_update(&t) && is_hermitian(&t)), 3);
    t.block = roll(d, 0, 5) ? 0 : roll(d, 1, 40);
    t.one_array = !is_redistribution(&t) && roll(d, 0, 5) == 0;
    t.b_is_a = is(&t, "gemm") && roll(d, 0, 2) == 0 && t.m <= 300;
    t.n = t.b_is_a ? t.m : t.n;
    t.k = t.b_is_a && (t.transa == 'N') == (t.transb == 'N') ? t.m : t.k;
    t.uses_c_form = roll(d, 0, 1);
    t.in_lower_case = roll(d, 0, 3) == 0;
    t.seed = (uint64_t)roll(d, 0, INT_MAX - 1);
    return t;
}

trial trial_plain(const char *routine, element_type type, int m, int n, int k)
{
    return (trial){routine, type, 'L', 'L', 'N', 'N', 'N', m, n, k, 0.75, -0.5, .block = 16, .seed = 1};
}

/* An operand's place in its matrix, and the elements with low <= i - j <= high that the routine may use. */
typedef struct {
    test_matrix *matrix;
    window part;
    int low, high;
    bool is_read, ignores_imaginary_diagonal;
} test_operand;

enum { A, B, C, OPERANDS };

static test_operand shaped(int m, int n, bool transposed, bool is_read)
{
    return (test_operand){NULL, {0, 0, transposed ? n : m, transposed ? m : n}, INT_MIN, INT_MAX, is_read};
}

static void keep_triangle(test_operand *x, char uplo, int offset)
{
    if (uplo == 'L')
        x->low = offset;
    else
        x->high = -offset;
}

static void shape_operands(const trial *t, test_operand x[OPERANDS])
{
    int m = is_rank_update(t) ? t->n : t->m, n = t->n, order = t->side == 'L' ? m : n, unit = t->diag == 'U';
    bool flips = has(t, 't') ? t->transa != 'N' : strncmp(t->routine, "tran", 4) == 0;
    bool reads = is_redistribution(t) || t->alpha != 0;
    x[A] = has(t, 's') ? shaped(order, order, false, reads) : shaped(m, has(t, 'k') ? t->k : n, flips, reads);
    x[B] = is(t, "gemm") ? shaped(t->k, n, t->transb != 'N', reads)
           : has(t, 's') ? shaped(m, n, false, reads)
                         : x[A];
    x[C] = shaped(m, n, false, is_triangular(t) ? reads : has(t, 'y') && t->beta != 0);
    if (!has(t, 'B'))
        x[B] = shaped(0, 0, false, false);
    if (has(t, 's'))
        keep_triangle(&x[A], t->uplo, is_triangular(t) && unit);
    else if (is(t, "trmr2d"))
        for (int i = A; i <= C; i++)
            keep_triangle(&x[i], t->uplo, unit - (int)larger(0, t->uplo == 'U' ? m - n : n - m));
    else if (has(t, 'u'))
        keep_triangle(&x[C], t->uplo, 0);
    if (is(t, "tradd"))
        keep_triangle(&x[A], (t->uplo == 'L') != flips ? 'L' : 'U', 0);
    x[is_rank_update(t) ? C : A].ignores_imaginary_diagonal = is_hermitian(t);
}

static test_axis draw_axis(dice *d, const trial *t, int length, int procs)
{
    if (t->block)
        return (test_axis){length, t->block, t->block, 0};
    int kind = roll(d, 0, 9), block = kind == 0 ? 1 : kind == 1 ? length / procs + 1 : roll(d, 2, 70);
    bool plain_only = is_redistribution(t);
    int first_block = !plain_only && roll(d, 0, 3) == 0 ? roll(d, 1, 90) : block;
    return (test_axis){length, first_block, block,
                       !plain_only && roll(d, 0, 19) == 0 ? -1 : roll(d, 0, procs - 1)};
}

static test_matrix draw_matrix(dice *d, const trial *t, test_grid grid, int m, int n)
{
    test_axis rows = draw_axis(d, t, m + (t->block ? 0 : roll(d, 0, 9)), grid.rows);
    test_axis cols = draw_axis(d, t, n + (t->block ? 0 : roll(d, 0, 9)), grid.cols);
    test_matrix a = matrix_create(t->type, grid, rows, cols, t->block ? 0 : roll(d, 0, 3));
    if (is_redistribution(t)) /* these routines check the leading dimension even where there are no columns */
        a.ld = a.descriptor[8] = (int)larger(a.ld, a.rows.local_count);
    if (grid.context < 0) /* outside its grid, only the context counts */
        for (int i = 2; i < 9; i++)
            a.descriptor[i] = -77;
    return a;
}

/* Returns how many matrices there are. */
static int place_operands(const trial *t, trial_grids grids, test_operand x[OPERANDS],
                          test_matrix arrays[OPERANDS])
{
    dice d = {t->seed};
    int bottom = 0, right = 0, count = 0;
    for (int i = A; i <= C; i++) {
        d = t->layouts_match ? (dice){t->seed} : d;
        bool shifts = (!t->block || t->one_array) && roll(&d, 0, 2);
        x[i].part.i = shifts ? roll(&d, 0, 37) : 0;
        x[i].part.j = (shifts ? roll(&d, 0, 37) : 0) + (t->one_array && !t->overlaps ? right : 0);
        bottom = (int)larger(t->one_array ? bottom : 1, x[i].part.i + x[i].part.m);
        right = (int)larger(t->overlaps ? larger(right, 1) : 1, x[i].part.j + x[i].part.n);
        x[i].matrix = &arrays[count];
        if (!t->one_array || i == C)
            arrays[count++] = draw_matrix(&d, t, i == A && is_redistribution(t) ? grids.source : grids.target,
                                          (int)larger(1, bottom), right);
    }
    if (t->b_is_a)
        x[B] = x[A];
    return count;
}

static bool covers(const test_operand *x, int row, int col)
{
    int i = x->matrix->rows.global[row] - x->part.i, j = x->matrix->cols.global[col] - x->part.j;
    return i >= 0 && i < x->part.m && j >= 0 && j < x->part.n && i - j >= x->low && i - j <= x->high;
}

static double complex value_for(const trial *t, const test_operand *x, int which, int i, int j)
{
    double complex value = noise(t->type, t->seed + (uint64_t)which, i, j);
    if (!x->is_read)
        return t->type == TYPE_I ? -1 : (i + j) % 2 ? CMPLX(NAN, NAN) : CMPLX(INFINITY, -INFINITY);
    if (is(t, "trsm") && which == A) /* well conditioned, so that results can be compared */
        return i == j ? 2 + value : value / (2 * x->part.m);
    return i == j && x->ignores_imaginary_diagonal
               ? CMPLX(creal(value), which == A && !t->overlaps ? NAN : 77)
               : value;
}

static void fill(const trial *t, const test_operand *x, int which)
{
    const test_matrix *a = x->matrix;
    for (int col = 0; col < a->cols.local_count; col++)
        for (int row = 0; row < a->rows.local_count; row++)
            if (covers(x, row, col) && (x->is_read || !t->overlaps))
                element_set(
                    t->type, matrix_element(a, row, col),
                    value_for(t, x, which, a->rows.global[row] - x->part.i, a->cols.global[col] - x->part.j));
}

/* `arrays` stands in for the matrices that start at `originals`. */
static void make_call(library which, trial t, const test_operand x[OPERANDS], const test_matrix *originals,
                      test_matrix *arrays, int context)
{
    char letters[] = {t.side, t.uplo, t.transa, t.transb, t.diag};
    for (int i = 0; t.in_lower_case && i < COUNT_OF(letters); i++)
        letters[i] = (char)tolower(letters[i]);
    double complex alpha, beta; /* as storage of the widest kind */
    element_set(t.type, &alpha, t.alpha);
    element_set(t.type, &beta, t.beta);
    static const char by_address[] = "sutTdxy", integers[] = "mnkg";
    void *addresses[] = {letters, letters + 1, letters + 2, letters + 3, letters + 4, &alpha, &beta};
    const int values[] = {t.m, t.n, t.k, context};
    /* Stock's Fortran form would come back to Scalift's C form. */
    argument_list list = {which, .is_c_form = is_redistribution(&t) && (t.uses_c_form || which == STOCK)};
    for (const char *name = interfaces[index_of(t.routine)].signature; *name; name++) {
        if (strchr(by_address, *name)) {
            pass_address(&list, addresses[strchr(by_address, *name) - by_address]);
        } else if (strchr(integers, *name)) {
            pass_integer(&list, values[strchr(integers, *name) - integers]);
        } else {
            const test_operand *own = &x[*name - 'A'];
            bool is_original = which == STOCK && t.reads_copies && *name != 'C';
            pass_submatrix(&list, is_original ? own->matrix : &arrays[own->matrix - originals], own->part.i,
                           own->part.j);
        }
    }
    call_with_list(&list, t.type, t.routine);
}

/* Summing t terms makes about sqrt(t) roundings' worth of error in the largest partial sum. That sum is near
 * sqrt(t) for random signs, and is the result itself on the diagonal of A A'. */
static double tolerance_for(const trial *t, double result)
{
    int terms = has(t, 'k') ? t->k : is(t, "trsm") ? 8 : !has(t, 's') ? 0 : t->side == 'L' ? t->m : t->n;
    double root = sqrt(terms + 4);
    return is_redistribution(t) ? 0 : 4 * root * fmax(root, result) * epsilon_of(t->type);
}

static bool agrees(const trial *t, const test_operand *output, const test_matrix *original,
                   const test_matrix *ours, const test_matrix *stock, trial_result *result)
{
    for (int col = 0; original->bytes && col < original->cols.local_count; col++)
        for (int row = 0; row < original->ld; row++) {
            bool is_output =
                output->matrix == original && row < original->rows.local_count && covers(output, row, col);
            const void *got = matrix_element(ours, row, col),
                       *wanted = matrix_element(is_output ? stock : original, row, col);
            double complex x = element_get(t->type, got), y = element_get(t->type, wanted);
            bool must_be_real =
                is_output && output->ignores_imaginary_diagonal && cimag(y) == 0 &&
                original->rows.global[row] - output->part.i == original->cols.global[col] - output->part.j;
            if (t->overlaps && memcmp(got, wanted, (size_t)element_size(t->type)) == 0)
                continue;
            if (is_output ? isfinite(cabs(y)) && cabs(x - y) <= tolerance_for(t, cabs(y)) &&
                                (!must_be_real || cimag(x) == 0)
                          : memcmp(got, wanted, (size_t)element_size(t->type)) == 0)
                continue;
            snprintf(result->mismatch, sizeof result->mismatch, "%s local (%d, %d) is %g%+gi, not %g%+gi",
                     is_output ? "output" : "untouchable", row, col, creal(x), cimag(x), creal(y), cimag(y));
            return false;
        }
    return true;
}

trial_result trial_run(const trial *t, trial_grids grids)
{
    int context = (is_redistribution(t) ? grids.cover : grids.target).context;
    trial_result result = {.took_part = context >= 0, .is_correct = true};
    if (!result.took_part)
        return result;
    test_operand x[OPERANDS];
    test_matrix originals[OPERANDS], ours[OPERANDS] = {0}, stock[OPERANDS];
    shape_operands(t, x);
    int count = place_operands(t, grids, x, originals);
    for (int i = A; i <= C; i++)
        fill(t, &x[i], i);
    if (t->overlaps) /* a triangle stays well conditioned */
        fill(t, &x[A], A);
    for (int i = 0; i < count; i++) {
        ours[i] = matrix_copy(&originals[i]);
        stock[i] = matrix_copy(&originals[i]);
    }
    make_call(STOCK, *t, x, originals, stock, context);
    call_counts before = counts_of(t->type, t->routine);
    if (trial_before_call)
        trial_before_call(ours);
    make_call(OURS, *t, x, originals, ours, context);
    if (trial_after_call)
        trial_after_call(ours);
    result.counted = counts_since(before, t->type, t->routine);
    for (int i = 0; i < count; i++) {
        result.is_correct =
            result.is_correct && agrees(t, &x[C], &originals[i], &ours[i], &stock[i], &result);
        matrix_free(&originals[i]);
        matrix_free(&ours[i]);
        matrix_free(&stock[i]);
    }
    return result;
}

static bool needs_device(const trial *t)
{
    return (has(t, 'k') || has(t, 's')) && t->alpha != 0 && t->n && (t->m || !has(t, 'm')) &&
           (t->k || !has(t, 'k'));
}

bool trial_expect(const trial *t, trial_grids grids, const char *context)
{
    trial_result r = trial_run(t, grids);
    bool engine_ran =
        r.counted.calls == 1 && r.counted.offloaded == 1 && r.counted.device_calls == needs_device(t);
    return EXPECT(!r.took_part || (r.is_correct && engine_ran),
                  "%s: p%c%s %c%c%c%c%c m=%d n=%d k=%d on %dx%d: %s", context, letter_of(t->type), t->routine,
                  t->side, t->uplo, t->transa, t->transb, t->diag, t->m, t->n, t->k, grids.target.rows,
                  grids.target.cols, r.is_correct ? "the engine did not run" : r.mismatch);
}
