/* TASK_PIVOTED_PANEL. */
#include "config.h"

#include "device/host/host.h"

#include <stddef.h>

typedef void gemv_routine(const char *trans, const blas_int *m, const blas_int *n, const void *alpha,
                          const void *a, const blas_int *lda, const void *x, const blas_int *incx,
                          const void *beta, void *y, const blas_int *incy, size_t);

DECLARE_TYPED(gemv_routine, gemv, GEMV);

/* y = alpha op(a) x + beta y, for the first `cols` columns of the matrix from row `step` down. */
static void multiply(const pivoting_call *p, const char *op, int step, blas_int cols, scalar alpha,
                     const void *x, blas_int x_step, scalar beta, void *y)
{
    element_type type = p->matrix.type;
    blas_int rows = p->rows - step, ld = p->matrix.col_step, one = 1;
    scalar stored_alpha, stored_beta;
    scalar_store(type, alpha, &stored_alpha);
    scalar_store(type, beta, &stored_beta);
    TYPED(type, gemv, GEMV, op, &rows, &cols, &stored_alpha, strided_element(&p->matrix, step, 0), &ld, x,
          &x_step, &stored_beta, y, &one, 1);
}

static double *norm_of(const pivoting_call *p, int col, int which)
{
    return (double *)strided_element(&p->norms, col, which);
}

static void apply_pending(const pivoting_call *p, int step, int col)
{
    multiply(p, "N", step, step, MINUS_ONE, strided_element(&p->weights, col, 0), p->weights.col_step, ONE,
             strided_element(&p->matrix, step, col));
    for (int earlier = 0; earlier < step; earlier++)
        host_store(&p->weights, col, earlier, ZERO);
}

static square_sums squares_from(const pivoting_call *p, int row, int col)
{
    square_sums sum = {0};
    for (; row < p->rows; row++)
        sum = plus_square(sum, host_load(&p->matrix, row, col));
    return sum;
}

static int choose_pivot(const pivoting_call *p, int step)
{
    int pivot = step;
    for (int col = step; col < p->cols; col++) {
        double *norm = norm_of(p, col, CURRENT_NORM);
        if (*norm == STALE_NORM) {
            apply_pending(p, step, col);
            *norm = *norm_of(p, col, MEASURED_NORM) = norm_of_squares(squares_from(p, step, col));
        }
        pivot = *norm > *norm_of(p, pivot, CURRENT_NORM) ? col : pivot;
    }
    return pivot;
}

static void bring_pivot(const pivoting_call *p, int step, int pivot)
{
    apply_pending(p, step, pivot);
    for (int row = -p->rows_above; row < p->rows; row++) {
        scalar displaced = host_load(&p->matrix, row, step);
        host_store(&p->matrix, row, step, host_load(&p->matrix, row, pivot));
        host_store(&p->matrix, row, pivot, displaced);
    }
    for (int earlier = 0; earlier < step; earlier++)
        host_store(&p->weights, pivot, earlier, host_load(&p->weights, step, earlier));
    for (int which = 0; which < NORM_COLUMNS; which++)
        *norm_of(p, pivot, which) = *norm_of(p, step, which);
    p->pivots[step] = pivot;
}

static scalar minus_product(scalar from, scalar a, scalar b)
{
    return scalar_sum(from, scalar_product(MINUS_ONE, scalar_product(a, b)));
}

/* The reflector stands in its column, with its leading 1. */
static void finish_row(const pivoting_call *p, int step, scalar tau)
{
    const strided conjugates = {p->matrix.type, true, p->scratch, 1};
    multiply(p, "C", step, p->cols, ONE, strided_element(&p->matrix, step, step), 1, ZERO, p->scratch);
    for (int col = step + 1; col < p->cols; col++) {
        scalar product = host_load(&conjugates, col, 0), value = host_load(&p->matrix, step, col);
        for (int earlier = 0; earlier < step; earlier++)
            product = minus_product(product, host_load(&conjugates, earlier, 0),
                                    host_load(&p->weights, col, earlier));
        host_store(&p->weights, col, step, scalar_product(scalar_conjugate(tau), product));
        for (int taken = 0; taken <= step; taken++)
            value =
                minus_product(value, host_load(&p->matrix, step, taken), host_load(&p->weights, col, taken));
        host_store(&p->matrix, step, col, value);
        double *norm = norm_of(p, col, CURRENT_NORM);
        *norm = downdated_norm(p->matrix.type, *norm, *norm_of(p, col, MEASURED_NORM), value);
    }
}

void host_pivoted_panel(const task *work)
{
    const pivoting_call p = task_as_pivoting(work);
    const strided taus = {p.matrix.type, false, p.taus, 1};
    for (int step = 0; step < p.steps; step++) {
        bring_pivot(&p, step, choose_pivot(&p, step));
        const strided column = strided_from(p.matrix, step, step);
        scalar tau = host_householder(&column, &column, &column, p.rows - step),
               beta = host_load(&column, 0, 0);
        host_store(&taus, step, 0, tau);
        host_store(&column, 0, 0, ONE);
        finish_row(&p, step, tau);
        host_store(&column, 0, 0, beta);
    }
}
