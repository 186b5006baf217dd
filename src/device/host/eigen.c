/* Plain versions of the eigensolver's kernels. */
#include "device/host/host.h"

#include "device/merge.h"
#include "support/arithmetic.h"

static scalar scaled(double factor, scalar x)
{
    return (scalar){factor * x.re, factor * x.im};
}

/* Puts v in the place of those rows of a column. */
static reflector reflect_column(const strided *a, range rows, int col, element_type precision)
{
    double tail = 0;
    for (int64_t i = rows.start + 1; i < range_end(rows); i++)
        tail += squared_size(host_load(a, i, col));
    reflector h = make_reflector(host_load(a, rows.start, col), tail, negligible_square(precision));
    host_store(a, rows.start, col, ONE);
    for (int64_t i = rows.start + 1; i < range_end(rows); i++)
        host_store(a, i, col, scalar_product(h.scale, host_load(a, i, col)));
    return h;
}

static scalar dot(const strided *a, range rows, int first, int second)
{
    scalar sum = ZERO;
    for (int64_t i = rows.start; i < range_end(rows); i++)
        sum = scalar_sum(sum,
                         scalar_product(scalar_conjugate(host_load(a, i, first)), host_load(a, i, second)));
    return sum;
}

static void add_column(const strided *a, range rows, scalar factor, int from, int to)
{
    for (int64_t i = rows.start; i < range_end(rows); i++)
        host_store(a, i, to, scalar_sum(host_load(a, i, to), scalar_product(factor, host_load(a, i, from))));
}

static void factor_panel(const eigen_call *x)
{
    range all = {0, x->rows};
    for (int j = 0; j < BAND; j++) {
        for (int i = 0; i < x->rows; i++) {
            host_store(&x->b, i, j, ZERO);
            host_store(&x->b, i, BAND + j, ZERO);
        }
        if (j >= x->rows)
            continue;
        range rows = {j, x->rows - j};
        reflector h = reflect_column(&x->c, rows, j, x->c.type);
        for (int col = j + 1; col < BAND; col++)
            add_column(&x->c, rows, scaled(-h.tau, dot(&x->c, rows, j, col)), j, col);
        for (int i = j; i < x->rows; i++)
            host_store(&x->b, i, BAND + j, host_load(&x->c, i, j));
        host_store(&x->c, j, j, h.beta);
        scalar_store(x->c.type, (scalar){1 / h.tau, 0}, (char *)x->d + j * element_size(x->c.type));
        add_column(&x->b, all, (scalar){h.tau, 0}, BAND + j, j);
        for (int k = 0; k < j; k++)
            add_column(&x->b, all, scaled(-h.tau, dot(&x->b, all, BAND + k, BAND + j)), k, j);
    }
}

/* Each column gives its own row of c, and adds to the rows below. */
static void multiply_symmetric(const task *work)
{
    for (int64_t j = view_rows(work->c) - 1; j >= 0; j--) {
        range own = {j, 1}, rest = from_index(j), below = from_index(j + 1);
        view column = view_general(view_col_panel(work->a, own));
        host_blas(&(task){TASK_GEMM, ONE, ZERO, view_transposed(view_row_panel(column, rest)),
                          view_row_panel(work->b, rest), view_row_panel(work->c, own)});
        host_blas(&(task){TASK_GEMM, ONE, ONE, view_row_panel(column, below), view_row_panel(work->b, own),
                          view_row_panel(work->c, below)});
    }
}

/* line = line - tau (line . conj(u)) u, for `count` elements of a row or a column. */
static void reflect_line(scalar *line, int step, const scalar *u, int count, double tau)
{
    scalar sum = ZERO;
    for (int64_t i = 0; i < count; i++)
        sum = scalar_sum(sum, scalar_product(scalar_conjugate(u[i]), line[i * step]));
    for (int64_t i = 0; i < count; i++)
        line[i * step] = scalar_sum(line[i * step], scalar_product(scaled(-tau, sum), u[i]));
}

/* One step of a sweep: clears column `left` below row `top`, and applies that reflector from both sides. */
static void chase_step(const eigen_call *x, const strided *band, int sweep, int top, int left)
{
    enum { SIDE = 3 * BAND };
    int count = (int)smaller(BAND, x->rows - top), end = (int)smaller(top + 2 * BAND, x->rows),
        kept = kept_column(x, sweep);
    reflector h = reflect_column(band, (range){top, count}, left, TYPE_D);
    scalar v[BAND], conjugated[BAND];
    for (int i = 0; i < count; i++) {
        v[i] = host_load(band, top + i, left);
        conjugated[i] = scalar_conjugate(v[i]);
        host_store(band, top + i, left, i ? ZERO : h.beta);
        if (kept >= 0)
            host_store(&x->b, top + i - sweep, kept, v[i]);
    }
    /* The reflector's columns, as far as they are not zero. The rows to its left appear above it. */
    scalar strip[SIDE][BAND];
    for (int i = left + 1; i < end; i++)
        for (int j = top; j < top + count; j++) {
            scalar value = i < j ? scalar_conjugate(host_load(band, j, i)) : host_load(band, i, j);
            strip[i - left][j - top] = (scalar){value.re, i == j ? 0 : value.im};
        }
    for (int i = left + 1; i < end; i++)
        reflect_line(strip[i - left], 1, conjugated, count, h.tau);
    for (int j = 0; j < count; j++)
        reflect_line((scalar *)strip + (top - left) * (int64_t)BAND + j, BAND, v, count, h.tau);
    for (int i = left + 1; i < end; i++)
        for (int j = top; j < top + count; j++)
            if (i < top)
                host_store(band, j, i, scalar_conjugate(strip[i - left][j - top]));
            else if (i >= j)
                host_store(band, i, j, strip[i - left][j - top]);
}

static void chase(const eigen_call *x)
{
    int n = x->rows;
    strided band = {is_complex(x->a.type) ? TYPE_Z : TYPE_D, false, x->scratch, 1, BAND_ROWS - 1};
    for (int j = 0; j < n; j++)
        for (int i = j; i < j + BAND_ROWS; i++)
            host_store(&band, i, j, i < n && i - j <= BAND ? host_load(&x->a, i, j) : ZERO);
    for (int sweep = 1; sweep < n; sweep++)
        for (int top = sweep; top < n; top += BAND)
            chase_step(x, &band, sweep, top, top == sweep ? top - 1 : top - BAND);
    scalar *phases = x->d;
    for (int i = 0; i < n; i++) {
        host_store(&x->c, i, DIAGONAL, host_load(&band, i, i));
        phases[(i + 1) % n] = polar_form(host_load(&band, i + 1, i), negligible_square(TYPE_D),
                                         (double *)strided_element(&x->c, i, SUBDIAGONAL));
    }
    accumulate_phases(phases, n);
}

static void apply_bulges(const task *work, const eigen_call *x)
{
    int n = x->rows;
    view product = view_dense(x->c.type, IN_DEVICE, x->scratch, 1, x->cols, 1);
    for (int sweep = (int)smaller(x->first + x->groups * SWEEP_GROUP, n) - 1; sweep >= larger(x->first, 1);
         sweep--)
        for (int top = sweep; top < n; top += BAND) {
            view rows = view_row_panel(work->c, (range){top, BAND});
            view v = view_dense(x->a.type, IN_DEVICE,
                                strided_element(&x->a, top - sweep, applied_column(x, sweep)),
                                view_rows(rows), 1, BAND);
            strided elements = strided_of(&v);
            scalar negated_tau = {-2 / dot(&elements, all_rows(v), 0, 0).re, 0};
            host_blas(&(task){TASK_GEMM, ONE, ZERO, view_adjoint(v), rows, product});
            host_blas(&(task){TASK_GEMM, negated_tau, ONE, v, product, rows});
        }
}

static void merge(const eigen_call *x)
{
    merge_state m = merge_state_of(x, &x->c);
    if (x->depth == leaf_depth(m.n)) {
        for (int i = 0; i < m.n; i++)
            make_leaf(&m, i);
        return;
    }
    for (int i = 0; i < m.n; i++)
        sort_row(&m, i, 0);
    for (int i = 0; i < m.n; i++)
        deflate(&m, i);
    for (int i = 0; i < m.n; i++)
        find_root(&m, i, 0);
    for (int i = 0; i < m.n; i++)
        correct_pole(&m, i, 0);
    for (int i = 0; i < m.n; i++)
        finish_column(&m, i, 0);
}

static void form_merged_vectors(const eigen_call *x)
{
    merge_state m = merge_state_of(x, NULL);
    for (int i = 0; i < x->rows; i++) {
        merge_block b = block_around(x->rows, x->depth, i);
        for (int j = 0; j < x->cols; j++)
            host_store(&x->c, i, j, (scalar){merged_vector(&m, b, i, x->first + j), 0});
    }
}

static void multiply_halves(const task *work)
{
    int64_t n = view_rows(work->c);
    for (int64_t half = 0; half < INT64_C(2) << work->depth; half++) {
        int start = block_start(n, work->depth + 1, half);
        range rows = {start, block_start(n, work->depth + 1, half + 1) - start};
        if (rows.length)
            host_blas(&(task){TASK_GEMM, ONE, ZERO, view_block(work->a, rows, (range){0, rows.length}),
                              view_row_panel(work->b, rows), view_row_panel(work->c, rows)});
    }
}

void host_eigen_stage(const task *work)
{
    eigen_call x = task_as_eigen(work);
    if (work->kind == TASK_PANEL_QR)
        factor_panel(&x);
    else if (work->kind == TASK_SYMMETRIC_PRODUCT)
        multiply_symmetric(work);
    else if (work->kind == TASK_CHASE)
        chase(&x);
    else if (work->kind == TASK_APPLY_BULGES)
        apply_bulges(work, &x);
    else if (work->kind == TASK_MERGE)
        merge(&x);
    else if (work->kind == TASK_MERGE_VECTORS)
        form_merged_vectors(&x);
    else
        multiply_halves(work);
}
