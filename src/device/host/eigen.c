/* Plain versions of the kernels of the eigensolver and the SVD. */
#include "device/host/host.h"

#include "device/bisection.h"
#include "device/chase.h"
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

/* The real part of a tile's element, in the scratch. Any imaginary part follows it. */
static double *tile_element(const eigen_call *x, int tile, int i, int j)
{
    return (double *)x->scratch + (((int64_t)tile * BAND + j) * BAND + i) * (is_complex(x->a.type) ? 2 : 1);
}

static scalar from_tile(const eigen_call *x, int tile, int i, int j)
{
    const double *parts = tile_element(x, tile, i, j);
    return (scalar){parts[0], is_complex(x->a.type) ? parts[1] : 0};
}

static scalar from_band(const eigen_call *x, int tile, int i, int j)
{
    band_place place = place_in_band(x, tile, i, j);
    strided band = x->a;
    band.is_conjugated = place.is_conjugated;
    return place.is_in_band ? host_load(&band, place.row, place.col) : ZERO;
}

/* As the sweep before has left it. */
static scalar from_first_row(const eigen_call *x, int tile, int sweep, int j)
{
    return tile_top(tile, sweep - 1) < x->rows ? from_tile(x, tile, 0, j) : ZERO;
}

static scalar after_sliding(const eigen_call *x, int tile, int sweep, int i, int j)
{
    enum { LAST = BAND - 1 };
    if (i < LAST)
        return j < LAST ? from_tile(x, tile, i + 1, j + 1)
                        : scalar_conjugate(from_first_row(x, tile + 1, sweep, i + 1));
    if (j < LAST)
        return is_hermitian_tile(x, tile) ? from_first_row(x, tile + 1, sweep, j + 1) : ZERO;
    scalar corner = from_first_row(x, tile + 2, sweep, 0);
    return (scalar){corner.re, is_hermitian_tile(x, tile) ? 0 : corner.im};
}

typedef struct {
    scalar v[BAND];
    double tau;
} tile_reflector;

/* Of a row or a column. */
static void reflect_line(scalar *line, int64_t step, const tile_reflector *h, bool is_row)
{
    scalar sum = ZERO;
    for (int i = 0; i < BAND; i++)
        sum = scalar_sum(sum, scalar_product(is_row ? h->v[i] : scalar_conjugate(h->v[i]), line[i * step]));
    sum = scaled(-h->tau, sum);
    for (int i = 0; i < BAND; i++)
        line[i * step] =
            scalar_sum(line[i * step], scalar_product(sum, is_row ? scalar_conjugate(h->v[i]) : h->v[i]));
}

/* Returns what is left of the column. */
static scalar make_tile_reflector(const eigen_call *x, int tile, int sweep, const scalar *column,
                                  tile_reflector *h)
{
    memcpy(h->v, column, sizeof h->v);
    reflector made = reflect_column(&(strided){TYPE_Z, false, (char *)h->v, 1}, (range){0, BAND}, 0, TYPE_D);
    h->tau = made.tau;
    for (int i = 0; i < BAND && kept_element(x, tile, sweep, i); i++)
        scalar_store(x->b.type, h->v[i], kept_element(x, tile, sweep, i));
    return made.beta;
}

/* `h` comes from the tile before, and goes on to the next. */
static void chase_step(const eigen_call *x, int tile, int sweep, tile_reflector *h)
{
    scalar elements[BAND][BAND], beta = ZERO;
    for (int j = 0; j < BAND; j++)
        for (int i = 0; i < BAND; i++)
            elements[j][i] = sweep == 1 ? from_band(x, tile, i, j) : after_sliding(x, tile, sweep, i, j);
    for (int i = 0; tile && i < BAND; i++)
        reflect_line((scalar *)elements + i, BAND, h, true);
    if (!is_hermitian_tile(x, tile))
        beta = make_tile_reflector(x, tile, sweep, elements[tile ? 0 : BAND - 1], h);
    for (int j = 0; tile && j < BAND; j++)
        reflect_line(elements[j], 1, h, false);
    if (!is_hermitian_tile(x, tile))
        elements[0][0] = beta;
    for (int j = 0; j < BAND; j++)
        for (int i = 0; i < BAND; i++) {
            double *parts = tile_element(x, tile, i, j);
            parts[is_complex(x->a.type)] = elements[j][i].im;
            parts[0] = elements[j][i].re;
        }
    if (tile < 2)
        keep_final_element(x, tile, sweep, elements[0][0]);
}

static void chase(const eigen_call *x)
{
    tile_reflector h = {0};
    for (int sweep = 1; sweep < x->rows; sweep++)
        for (int tile = 0; tile_top(tile, sweep) < x->rows; tile++)
            chase_step(x, tile, sweep, &h);
    finish_chase(x, scalar_load(x->a.type, x->a.data));
}

static void apply_bulges(const task *work, const eigen_call *x)
{
    int n = x->rows;
    view product = view_dense(x->c.type, IN_DEVICE, x->scratch, 1, x->cols, 1);
    for (int sweep = (int)smaller(x->first + x->groups * SWEEP_GROUP, n) - 1; sweep >= larger(x->first, 1);
         sweep--)
        for (int top = sweep; top < n; top += BAND) {
            view rows = view_row_panel(work->c, (range){top, BAND});
            scalar copy[BAND];
            view v = view_dense(x->a.type, IN_DEVICE, copy, view_rows(rows), 1, BAND);
            strided elements = strided_of(&v);
            for (int i = 0; i < view_rows(v); i++)
                host_store(&elements, i, 0, host_load(&x->a, top - sweep + i, applied_column(x, sweep)));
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
        deflate(&m, i, 0);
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

static void bisect(const eigen_call *x)
{
    for (int i = 0; i < x->rows; i++)
        host_store(&x->c, i, 0, (scalar){singular_value(x, i, 1), 0});
}

void host_eigen_stage(const task *work)
{
    eigen_call x = task_as_eigen(work);
    if (work->kind == TASK_PANEL_QR)
        factor_panel(&x);
    else if (work->kind == TASK_REFLECTOR)
        host_reflector(&x);
    else if (work->kind == TASK_BIDIAGONAL_PANEL)
        host_bidiagonal_panel(&x);
    else if (work->kind == TASK_SYMMETRIC_PRODUCT)
        multiply_symmetric(work);
    else if (work->kind == TASK_CHASE)
        chase(&x);
    else if (work->kind == TASK_APPLY_BULGES)
        apply_bulges(work, &x);
    else if (work->kind == TASK_BISECT)
        bisect(&x);
    else if (work->kind == TASK_MERGE)
        merge(&x);
    else if (work->kind == TASK_MERGE_VECTORS)
        form_merged_vectors(&x);
    else
        multiply_halves(work);
}
