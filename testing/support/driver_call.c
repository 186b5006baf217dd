#include "driver_call.h"

#include "passing.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* t ibtype, j jobz, r range, u uplo, o trans, d diag, m n k sizes, p ipiv, s scale, v the four bounds, e
 * abstol, 0 a zero orfac, c the two counts, w values, W work, R rwork if complex, J iwork, F ifail, iclustr
 * and gap.
 */
static const char *const signatures[] = {"unA",
                                         "unkAB",
                                         "unkAB",
                                         "unA",
                                         "udnA",
                                         "mnAp",
                                         "onkApB",
                                         "nkApB",
                                         "nApWJ",
                                         "unA",
                                         "tunABs",
                                         "tunABsW",
                                         "junAwZWR",
                                         "junAwZWRJ",
                                         "jrunAvecw0ZWRJF",
                                         "jrunAvcwZWRJ",
                                         "tjrunABvecw0ZWRJF",
                                         "uodnkAB"};
const char *const driver_routines[] = {"potrf", "potrs", "posv",  "potri", "trtri", "getrf",
                                       "getrs", "gesv",  "getri", "lauum", "sygst", "syngst",
                                       "syev",  "syevd", "syevx", "syevr", "sygvx", "trtrs"};
const int driver_routine_count = COUNT_OF(driver_routines);

static const char *signature_of(const char *routine)
{
    for (int i = 0; i < driver_routine_count; i++)
        if (strcmp(driver_routines[i], routine) == 0)
            return signatures[i];
    printf("no driver is called %s\n", routine);
    exit(EXIT_FAILURE);
}

driver_case driver_plain(const char *routine, element_type type, int n)
{
    return (driver_case){routine, type, 'L', 'N', 'N', 'V', 'A', 1, n, n, 20, .block = 16, .seed = 1};
}

driver_case driver_draw(dice *d, const char *routine)
{
    routine = routine ? routine : driver_routines[roll(d, 0, driver_routine_count - 1)];
    const char *signature = signature_of(routine);
    bool is_eigen = strchr(signature, 'w');
    element_type type = (element_type)roll(d, TYPE_S, TYPE_Z);
    driver_case c = driver_plain(routine, type, roll(d, 2, roll(d, 0, 1) ? 30 : is_eigen ? 120 : 300));
    c.uplo = roll_letter(d, "LU");
    c.trans = roll_letter(d, "NTC");
    c.diag = (char)(strchr(signature, 'd') ? roll_letter(d, "NU") : 'N');
    c.jobz = roll_letter(d, strcmp(routine, "syevd") == 0 ? "V" : "VVN");
    c.range = roll_letter(d, strchr(signature, 'r') ? "AIV" : "A");
    c.ibtype = roll(d, 1, 3);
    c.m = strchr(signature, 'm') && roll(d, 0, 1) ? roll(d, 2, 300) : c.n;
    c.nrhs = roll(d, 1, roll(d, 0, 3) ? 40 : 600);
    c.il = roll(d, 1, c.n);
    c.iu = roll(d, c.il, c.n);
    c.block = roll(d, c.n > 60 ? 4 : 1, 40);
    c.offset = is_eigen ? 0 : roll(d, 0, 2);
    c.row_source = roll(d, 0, 15);
    c.col_source = roll(d, 0, 15);
    c.margin = roll(d, 0, 3);
    c.seed = (uint64_t)roll(d, 0, 1 << 30);
    return c;
}

bool driver_takes(const driver_call *x, char letter)
{
    return strchr(x->signature, letter);
}

static bool is_hermitian(const driver_call *x, char operand)
{
    const char *routine = x->is.routine;
    if (operand == 'B')
        return driver_takes(x, 'w');
    return routine[0] == 's' || strcmp(routine, "potrf") == 0 || strcmp(routine, "posv") == 0;
}

static bool is_triangle(const driver_call *x, char operand)
{
    return driver_takes(x, 'u') && !(operand == 'B' && driver_takes(x, 'k'));
}

static bool reads_pivots(const driver_call *x)
{
    return driver_takes(x, 'p') && (driver_takes(x, 'o') || driver_takes(x, 'W'));
}

/* The large element of each column lies in a row of its own, so the pivots are beyond doubt. */
static int dominant_row(const driver_call *x, int j)
{
    bool is_factored = driver_takes(x, 'p') && !reads_pivots(x);
    return !is_factored ? j : j < x->is.m ? (int)((j * 10007L + 3) % x->is.m) : -1;
}

double complex driver_input(const driver_call *x, char operand, int i, int j)
{
    const driver_case *c = &x->is;
    if (is_hermitian(x, operand) && i < j)
        return conj(driver_input(x, operand, j, i));
    double complex value = noise(c->type, c->seed + (uint64_t)operand, i, j), stored;
    bool is_inverted = operand == 'A' ? c->routine[0] != 's' : driver_takes(x, 't');
    if (is_inverted && !c->is_rough)
        value = i == dominant_row(x, j) ? 2 + value / 2 : value / (double)larger(c->m, c->n);
    if (i == j && is_triangle(x, operand) && !driver_takes(x, 'd'))
        value = creal(value);
    element_set(c->type, &stored, value);
    return element_get(c->type, &stored);
}

static test_matrix create_operand(const driver_call *x, char operand, window part, int col_block)
{
    const driver_case *c = &x->is;
    test_matrix a = matrix_create(
        c->type, x->grid,
        (test_axis){part.i + part.m + c->margin, c->block, c->block, c->row_source % x->grid.rows},
        (test_axis){part.j + part.n + c->margin, col_block, col_block, c->col_source % x->grid.cols}, 0);
    for (int col = 0; operand != 'Z' && col < a.cols.local_count; col++)
        for (int row = 0; row < a.rows.local_count; row++) {
            int i = a.rows.global[row] - part.i, j = a.cols.global[col] - part.j;
            bool is_read =
                !is_triangle(x, operand) || (i == j ? c->diag == 'N' : (i > j) == (c->uplo == 'L'));
            if (is_read && i >= 0 && i < part.m && j >= 0 && j < part.n)
                element_set(c->type, matrix_element(&a, row, col), driver_input(x, operand, i, j));
        }
    /* Stock's drivers touch the first element of an empty array. */
    a.data = a.data ? a.data : calloc((size_t)a.ld + (size_t)a.cols.local_count, sizeof(double complex));
    return a;
}

void driver_set(driver_call *x, char operand, int i, int j, double complex value)
{
    window part = operand == 'A' ? x->a_part : x->b_part;
    matrix_scatter(operand == 'A' ? &x->a : &x->b, (window){part.i + i, part.j + j, 1, 1}, &value);
}

static void *filled(int64_t count, int64_t size)
{
    size_t bytes = (size_t)(larger(count, 3) * size); /* stock's queries use three elements */
    return memset(malloc(bytes), 0xFF, bytes);
}

static void allocate_work_arrays(driver_call *x)
{
    free(x->work), free(x->rwork), free(x->iwork);
    x->work = filled(x->lwork, element_size(x->is.type));
    x->rwork = filled(x->lrwork, sizeof(double));
    x->iwork = filled(x->liwork, sizeof(int));
}

void driver_query(library which, driver_call *x)
{
    x->lwork = x->lrwork = x->liwork = -1;
    allocate_work_arrays(x);
    driver_run(which, x);
    EXPECT(x->info == 0, "%s refuses the query with %d", x->name, x->info);
    x->lwork = (int)creal(element_get(x->is.type, x->work));
    x->lrwork = driver_takes(x, 'R') && is_complex(x->is.type)
                    ? (int)creal(element_get(real_type(x->is.type), x->rwork))
                    : 0;
    x->liwork = driver_takes(x, 'J') ? x->iwork[0] : 0;
    allocate_work_arrays(x);
}

/* MKL 2026.1 answers its eigensolvers' queries badly: pdsyevx leaves LIWORK undefined, and pdsyevd and
 * pzheevd fail on some grids from blacs_gridmap. */
static void allocate_ample_work_arrays(driver_call *x)
{
    int side = x->is.n + x->is.block + x->grid.rows * x->grid.cols;
    x->lwork = x->lrwork = (3 * side + 40) * side;
    x->liwork = 20 * side;
    allocate_work_arrays(x);
}

driver_call driver_prepare(const driver_case *c, test_grid grid)
{
    int corner = c->offset * c->block, ranks = grid.rows * grid.cols;
    driver_call x = {*c, grid, signature_of(c->routine), .a_part = {corner, corner, c->m, c->n}};
    bool is_renamed = is_complex(c->type) && c->routine[0] == 's', has_sides = driver_takes(&x, 'k');
    snprintf(x.name, sizeof x.name, "%s%s", is_renamed ? "he" : "", c->routine + (is_renamed ? 2 : 0));
    x.b_part = has_sides ? (window){corner, c->margin, c->n, c->nrhs} : x.a_part;
    x.a = create_operand(&x, 'A', x.a_part, c->block);
    if (driver_takes(&x, 'B'))
        x.b = create_operand(&x, 'B', x.b_part, c->block + has_sides * c->margin);
    if (driver_takes(&x, 'Z'))
        x.z = create_operand(&x, 'Z', x.a_part, c->block);
    x.ipiv = filled(x.a.rows.local_count + c->block, sizeof(int));
    for (int row = 0; reads_pivots(&x) && row < x.a.rows.local_count; row++) {
        int i = x.a.rows.global[row] - corner;
        if (i >= 0 && i < c->n)
            x.ipiv[row] = corner + 1 + roll(&(dice){c->seed + (uint64_t)i}, i, c->n - 1);
    }
    element_set(real_type(c->type), &x.vl, -0.7);
    element_set(real_type(c->type), &x.vu, 1.1);
    x.w = filled(c->n, sizeof(double));
    x.gap = filled(ranks, sizeof(double));
    x.ifail = filled(c->n, sizeof(int));
    x.iclustr = filled(ranks, 2 * sizeof(int));
    if (stock_is_mkl && driver_takes(&x, 'w'))
        allocate_ample_work_arrays(&x);
    else if (driver_takes(&x, 'W'))
        driver_query(STOCK, &x);
    x.found = x.vectors = x.info = -99;
    return x;
}

void driver_free(driver_call *x)
{
    matrix_free(&x->a), matrix_free(&x->b), matrix_free(&x->z);
    void *arrays[] = {x->ipiv, x->w, x->work, x->rwork, x->gap, x->iwork, x->ifail, x->iclustr};
    for (int i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
}

static void pass_group(argument_list *list, driver_call *x, char letter)
{
    static double zero;
    driver_case *c = &x->is;
    static const char by_address[] = "jruodse0w", integers[] = "tmnk";
    void *addresses[] = {&c->jobz,  &c->range,  &c->uplo, &c->trans, &c->diag,
                         &x->scale, &x->abstol, &zero,    x->w};
    const int values[] = {c->ibtype, c->m, c->n, c->nrhs};
    if (strchr(by_address, letter)) {
        pass_address(list, addresses[strchr(by_address, letter) - by_address]);
    } else if (strchr(integers, letter)) {
        pass_integer(list, values[strchr(integers, letter) - integers]);
    } else if (strchr("ABZ", letter)) {
        pass_submatrix(list,
                       letter == 'A'   ? &x->a
                       : letter == 'B' ? &x->b
                                       : &x->z,
                       x->a_part.i, letter == 'B' ? x->b_part.j : x->a_part.i);
    } else if (letter == 'p') {
        pass_integers(list, x->ipiv, x->a.rows.local_count + c->block);
    } else if (letter == 'c') {
        pass_integers(list, &x->found, 1), pass_integers(list, &x->vectors, 1);
    } else if (letter == 'v') {
        pass_address(list, &x->vl), pass_address(list, &x->vu), pass_integer(list, c->il),
            pass_integer(list, c->iu);
    } else if (letter == 'W') {
        pass_address(list, x->work), pass_integer(list, x->lwork);
    } else if (letter == 'R' && is_complex(c->type)) {
        pass_address(list, x->rwork), pass_integer(list, x->lrwork);
    } else if (letter == 'J') {
        pass_integers(list, x->iwork, larger(x->liwork, 1)), pass_integer(list, x->liwork);
    } else if (letter == 'F') {
        pass_integers(list, x->ifail, larger(c->n, 3));
        pass_integers(list, x->iclustr, INT64_C(2) * x->grid.rows * x->grid.cols), pass_address(list, x->gap);
    }
}

static void call_with_arguments(library which, driver_call *x)
{
    argument_list list = {which};
    for (const char *letter = x->signature; *letter; letter++)
        pass_group(&list, x, *letter);
    pass_integers(&list, &x->info, 1);
    call_with_list(&list, x->is.type, x->name);
}

call_counts driver_run(library which, driver_call *x)
{
    int64_t offload = test_settings.offload;
    call_counts before = counts_of(x->is.type, x->name);
    test_settings.offload = which == STOCK ? OFFLOAD_NEVER : offload;
    call_with_arguments(which, x);
    test_settings.offload = offload;
    return counts_since(before, x->is.type, x->name);
}
