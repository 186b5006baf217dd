#include "qr_call.h"

#include "passing.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

const char *const qr_routines[] = {"geqrf", "gelqf", "ormqr", "ormlq", "orgqr",
                                   "orglq", "gels",  "gesvd", "geqpf"};

bool qr_stores_rows(const qr_case *c)
{
    return strstr(c->routine, "lq") || (qr_is(c, "gels") && c->m < c->n);
}

qr_case qr_plain(const char *routine, element_type type, int m, int n, int k)
{
    return (qr_case){routine, type, 'L', 'N', 'V', 'V', m, n, k, 16, 16, .scale = 1, .seed = 1};
}

/* Often next to a multiple of the block. */
static int draw_size(dice *d, int block, int most)
{
    return roll(d, 0, 3) ? roll(d, 1, roll(d, 0, 1) ? 30 : most)
                         : (int)larger(1, roll(d, 1, 2) * block + roll(d, -1, 1));
}

qr_case qr_draw(dice *d, const char *routine)
{
    routine = routine ? routine : qr_routines[roll(d, 0, QR_ROUTINE_COUNT - 1)];
    qr_case c = qr_plain(routine, (element_type)roll(d, TYPE_S, TYPE_Z), 0, 0, 0);
    bool is_svd = qr_is(&c, "gesvd");
    c.row_block = roll(d, 1, 40);
    c.col_block = is_svd || roll(d, 0, 1) ? c.row_block : roll(d, 1, 40);
    int longer = draw_size(d, c.row_block, 300), shorter = draw_size(d, c.col_block, is_svd ? 70 : 170);
    shorter = (int)smaller(shorter, longer);
    bool is_wide = qr_is(&c, "org") ? qr_stores_rows(&c) : roll(d, 0, 1);
    c.m = is_wide ? shorter : longer, c.n = is_wide ? longer : shorter;
    c.side = roll_letter(d, "LR");
    c.trans = roll_letter(d, is_complex(c.type) ? "NC" : "NT");
    c.jobu = roll_letter(d, "VVN"), c.jobvt = roll_letter(d, "VVN");
    int most = qr_is(&c, "gels")   ? (roll(d, 0, 3) ? 10 : 200)
               : !qr_is(&c, "orm") ? shorter
               : c.side == 'L'     ? c.m
                                   : c.n;
    c.k = roll(d, 0, 1) ? most : roll(d, 1, most);
    c.margin = roll(d, 0, 3);
    if (!is_svd) { /* stock's mistakes offsets and sources */
        c.row_offset = roll(d, 0, 1) * roll(d, 0, 50), c.col_offset = roll(d, 0, 1) * roll(d, 0, 50);
        c.row_source = roll(d, 0, 15), c.col_source = roll(d, 0, 15);
    }
    c.input = roll(d, 0, 1) ? WELL_CONDITIONED
                            : (conditioning)roll(d, GRADED, roll(d, 0, 2) ? RANK_DEFICIENT : ALL_ZERO);
    if (qr_is(&c, "ge") && !roll(d, 0, 2))
        c.scale = pow(10, (real_type(c.type) == TYPE_S ? 20 : 200) * (roll(d, 0, 1) ? 1 : -1));
    c.seed = (uint64_t)roll(d, 0, 1 << 30);
    return c;
}

/* All columns tie at each step, unless they shrink by `decay`. */
static double kahan(int i, int j, double decay)
{
    const double cosine = 0.3;
    return (i == j ? 1 : i < j ? -cosine : 0) * pow(1 - cosine * cosine, i / 2.0) * pow(1 - decay, j);
}

static double complex of_low_rank(const qr_case *c, int i, int j)
{
    double complex sum = 0;
    for (int l = 0; l < c->k; l++)
        sum += noise(c->type, c->seed, i, l) * noise(c->type, c->seed + 1, l, j);
    return sum;
}

/* Graded columns are mixed with the first, so that scaling them would not help. */
static double complex input(const qr_case *c, window part, int i, int j)
{
    int count = (int)smaller(part.m, part.n), along = part.m < part.n ? j : i, across = i + j - along;
    double least = real_type(c->type) == TYPE_S ? 1e-5 : 1e-13;
    double tiny = real_type(c->type) == TYPE_S ? 1e-28 : 1e-280;
    switch (c->input) {
    case WELL_CONDITIONED:
        return noise(c->type, c->seed, i, j) / sqrt((double)larger(part.m, part.n)) + 4 * (i == j);
    case GRADED:
        return noise(c->type, c->seed, along, 0) +
               noise(c->type, c->seed + 1, along, across) * pow(least, (double)across / count);
    case RANK_DEFICIENT: /* to working precision, since exact zeros have no least-squares solution */
        return noise(c->type, c->seed, along, across % (count / 3 + 1)) * (1 + across / 7.0) +
               noise(c->type, c->seed + 1, i, j) * 8 * epsilon_of(c->type) * (1 + across / 7.0);
    case NEARLY_REDUCED: /* the squares of what is left of every third column are subnormal */
        return noise(c->type, c->seed, along, across) *
               (along < across || across >= count / 2 || (along == across && across % 3 != 1) ? 1
                : real_type(c->type) == TYPE_S                                                ? 1e-22
                                                                                              : 1e-161);
    case KAHAN:
    case TIED_KAHAN:
        return kahan(i, j, c->input == KAHAN ? 10 * sqrt(epsilon_of(c->type)) : 0);
    case LOW_RANK:
        return of_low_rank(c, i, j);
    case TINY_ROWS:
        return noise(c->type, c->seed, i, j) * pow(tiny, (double)i / part.m);
    case TINY_COLUMNS: /* in no order */
        return noise(c->type, c->seed, i, j) * pow(tiny, cabs(noise(TYPE_D, c->seed + 1, 0, j)));
    default:
        return c->input == ALL_ONES;
    }
}

typedef struct {
    int offset, length, block, source;
} side;

static void create(qr_call *x, int number, side rows, side cols)
{
    int margin = x->is.margin;
    test_matrix *a = &x->operands[number];
    x->parts[number] = (window){rows.offset, cols.offset, rows.length, cols.length};
    *a = matrix_create(
        x->is.type, x->grid,
        (test_axis){rows.offset + rows.length + margin, rows.block, rows.block, rows.source % x->grid.rows},
        (test_axis){cols.offset + cols.length + margin, cols.block, cols.block, cols.source % x->grid.cols},
        0);
    /* Stock touches the first element of an empty array. */
    a->data = a->data ? a->data : calloc((size_t)a->ld + (size_t)a->cols.local_count, sizeof(double complex));
}

static void fill(qr_call *x, int number, int rows)
{
    window part = x->parts[number];
    part.m = rows;
    double complex *whole = malloc(((size_t)part.m * (size_t)part.n + 1) * sizeof *whole);
    for (int j = 0; j < part.n; j++)
        for (int i = 0; i < part.m; i++)
            whole[i + j * part.m] = x->is.scale * (number == QR_A ? input(&x->is, part, i, j)
                                                                  : noise(x->is.type, x->is.seed + 2, i, j));
    matrix_scatter(&x->operands[number], part, whole);
    free(whole);
}

static void create_operands(qr_call *x)
{
    const qr_case *c = &x->is;
    side rows = {c->row_offset, c->m, c->row_block, c->row_source},
         cols = {c->col_offset, c->n, c->col_block, c->col_source},
         other = {c->margin, c->k, c->row_block + c->margin, c->margin};
    side *along = qr_stores_rows(c) ? &cols : &rows, *across = qr_stores_rows(c) ? &rows : &cols;
    if (qr_is(c, "orm")) {
        bool is_left = c->side == 'L';
        along->length = is_left ? c->m : c->n, other.length = is_left ? c->n : c->m, across->length = c->k;
        create(x, QR_B, is_left ? *along : other, is_left ? other : *along);
        fill(x, QR_B, c->m);
    } else if (qr_is(c, "gels")) {
        /* Stock's work array is long enough only where each matrix's offsets are equal. */
        other.offset = across->offset = along->offset;
        create(x, QR_B, *along, other);
        fill(x, QR_B, c->trans == 'N' ? c->m : c->n);
    } else if (qr_is(c, "gesvd")) {
        other = (side){0, (int)smaller(c->m, c->n), c->row_block, 0};
        create(x, QR_B, rows, other);
        create(x, QR_VT, other, cols);
    }
    create(x, QR_A, rows, cols);
    fill(x, QR_A, rows.length);
}

static char *filled(int64_t count)
{
    size_t bytes = (size_t)(count + 1) * sizeof(double complex);
    return memset(malloc(bytes), 0xFF, bytes);
}

void qr_query_work(qr_call *x)
{
    x->lwork = x->lrwork = -1;
    qr_run(STOCK, x);
    EXPECT(x->info == 0, "stock's %s refuses the query with %d", x->is.routine, x->info);
    x->lwork = (int)creal(element_get(x->is.type, x->work));
    if (qr_is(&x->is, "geqpf") && is_complex(x->is.type))
        x->lrwork = (int)creal(element_get(real_type(x->is.type), x->rwork));
    free(x->work);
    /* Stock's inner steps can overrun the length that it asks for. */
    x->work = filled(2 * x->lwork + 4096);
}

static void factor_with_stock(qr_call *x)
{
    qr_case given = x->is;
    bool in_rows = qr_stores_rows(&given);
    x->is.routine = in_rows ? "gelqf" : "geqrf";
    x->is.m = in_rows ? given.k : x->parts[QR_A].m, x->is.n = in_rows ? x->parts[QR_A].n : given.k;
    qr_query_work(x);
    qr_run(STOCK, x);
    x->is = given;
    test_matrix *a = &x->operands[QR_A];
    for (int col = 0; col < a->cols.local_count; col++)
        for (int row = 0; row < a->rows.local_count; row++) {
            int i = a->rows.global[row] - x->parts[QR_A].i, j = a->cols.global[col] - x->parts[QR_A].j;
            if (in_rows ? j <= i || i >= given.k : i <= j || j >= given.k)
                memset(matrix_element(a, row, col), 0xFF, (size_t)element_size(a->type));
        }
}

qr_call qr_prepare(const qr_case *c, test_grid grid)
{
    qr_call x = {*c, grid, .s = filled(c->n), .work = filled(0),
                 .rwork = filled(6 * larger(c->m, c->n) + 4 * smaller(c->m, c->n) + c->col_offset)};
    create_operands(&x);
    x.tau = filled(larger(x.operands[QR_A].rows.length, x.operands[QR_A].cols.length));
    x.ipiv = (int *)filled(x.operands[QR_A].cols.local_count);
    if (qr_is(c, "or"))
        factor_with_stock(&x);
    qr_query_work(&x);
    x.info = -99;
    return x;
}

void qr_free(qr_call *x)
{
    for (int i = 0; i < QR_OPERANDS; i++)
        matrix_free(&x->operands[i]);
    free(x->tau), free(x->s), free(x->work), free(x->rwork), free(x->ipiv);
}

/* The native interface has all taus on every rank. */
static void exchange_taus(qr_call *x, char *all, bool is_input)
{
    bool in_rows = qr_stores_rows(&x->is);
    const test_axis *across = in_rows ? &x->operands[QR_A].rows : &x->operands[QR_A].cols;
    int first = in_rows ? x->parts[QR_A].i : x->parts[QR_A].j,
        count = is_input ? x->is.k : (int)smaller(x->is.m, x->is.n);
    size_t size = (size_t)element_size(x->is.type);
    for (int local = 0; local < across->local_count; local++) {
        int index = across->global[local] - first;
        char *own = x->tau + (size_t)local * size;
        if (index >= 0 && index < count)
            memcpy(is_input ? all + (size_t)index * size : own, is_input ? own : all + (size_t)index * size,
                   size);
    }
    if (is_input)
        MPI_Allreduce(MPI_IN_PLACE, all, count * (int)size, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
}

static void keep_own_pivots(qr_call *x, const int64_t *all)
{
    const test_axis *cols = &x->operands[QR_A].cols;
    int first = x->parts[QR_A].j;
    for (int local = 0; local < cols->local_count; local++)
        if (cols->global[local] >= first && cols->global[local] < first + x->is.n)
            x->ipiv[local] = (int)all[cols->global[local] - first] + first;
}

int *qr_pivots(const qr_call *x)
{
    const test_axis *cols = &x->operands[QR_A].cols;
    int n = x->is.n, first = x->parts[QR_A].j, *all = calloc(2 * (size_t)n, sizeof *all), *uses = all + n;
    for (int local = 0; local < cols->local_count; local++)
        if (cols->global[local] >= first && cols->global[local] < first + n)
            all[cols->global[local] - first] = x->ipiv[local] - 1 - first;
    MPI_Allreduce(MPI_IN_PLACE, all, n, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    bool is_well = x->ipiv[cols->local_count] == -1;
    for (int local = 0; local < cols->local_count; local++) {
        int j = cols->global[local] - first;
        is_well &= x->ipiv[local] == (j >= 0 && j < n ? all[j] + 1 + first : -1);
    }
    for (int j = 0; j < n; j++)
        is_well &= all[j] < n && !uses[all[j]]++;
    if (on_all_ranks(is_well))
        return all;
    free(all);
    return NULL;
}

/* Only a native call has `all_pivots`. */
static void call_with_arguments(library which, qr_call *x, const char *name, void *tau, int64_t *all_pivots)
{
    qr_case *c = &x->is;
    const char *signature = qr_is(c, "orm")     ? "StmnkATB"
                            : qr_is(c, "org")   ? "mnkAT"
                            : qr_is(c, "gels")  ? "tmnkAB"
                            : qr_is(c, "gesvd") ? "uvmnAsBC"
                            : qr_is(c, "geqpf") ? "mnApT"
                                                : "mnAT";
    static const char by_address[] = "StuvTs";
    void *addresses[] = {&c->side, &c->trans, &c->jobu, &c->jobvt, tau, x->s};
    argument_list list = {which};
    for (const char *letter = signature; *letter; letter++) {
        int number = *letter - 'A';
        if (number < QR_OPERANDS)
            pass_submatrix(&list, &x->operands[number], x->parts[number].i, x->parts[number].j);
        else if (*letter == 'p' && all_pivots)
            pass_address(&list, all_pivots);
        else if (*letter == 'p')
            pass_integers(&list, x->ipiv, x->operands[QR_A].cols.local_count + 1);
        else if (strchr(by_address, *letter))
            pass_address(&list, addresses[strchr(by_address, *letter) - by_address]);
        else
            pass_integer(&list, *letter == 'm' ? c->m : *letter == 'n' ? c->n : c->k);
    }
    pass_address(&list, x->work);
    pass_integer(&list, x->lwork);
    if ((qr_is(c, "gesvd") || qr_is(c, "geqpf")) && is_complex(c->type))
        pass_address(&list, x->rwork);
    if (qr_is(c, "geqpf") && is_complex(c->type))
        pass_integer(&list, x->lrwork);
    pass_integers(&list, &x->info, 1);
    call_with_list(&list, c->type, name);
}

call_counts qr_run(library which, qr_call *x)
{
    char name[8];
    bool is_renamed = is_complex(x->is.type) && qr_is(&x->is, "or"),
         is_native = which == OURS && call_another_way;
    snprintf(name, sizeof name, "%s%s", is_renamed ? "un" : "", x->is.routine + (is_renamed ? 2 : 0));
    char *all = calloc((size_t)larger(x->is.m, x->is.n) + 1, (size_t)element_size(x->is.type));
    if (is_native && qr_is(&x->is, "or"))
        exchange_taus(x, all, true);
    int64_t *all_pivots =
        is_native && qr_is(&x->is, "geqpf") ? calloc((size_t)x->is.n + 1, sizeof(int64_t)) : NULL;
    int64_t offload = test_settings.offload;
    call_counts before = counts_of(x->is.type, name);
    test_settings.offload = which == STOCK ? OFFLOAD_NEVER : offload;
    call_with_arguments(which, x, name, is_native ? all : x->tau, all_pivots);
    test_settings.offload = offload;
    if (is_native && (qr_is(&x->is, "geq") || qr_is(&x->is, "gelqf")))
        exchange_taus(x, all, false);
    if (all_pivots)
        keep_own_pivots(x, all_pivots);
    free(all), free(all_pivots);
    return counts_since(before, x->is.type, name);
}
