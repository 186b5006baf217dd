/* Element-wise tasks, and those on vectors. */
#include "device/host/host.h"

scalar host_load(const strided *s, int64_t i, int64_t j)
{
    scalar value = s->data ? scalar_load(s->type, strided_element(s, i, j)) : ONE;
    return s->is_conjugated ? scalar_conjugate(value) : value;
}

void host_store(const strided *s, int64_t i, int64_t j, scalar value)
{
    scalar_store(s->type, s->is_conjugated ? scalar_conjugate(value) : value, strided_element(s, i, j));
}

static void fold(const map_call *x)
{
    for (int64_t i = 0; i < x->rows; i++) {
        scalar all = scalar_is(x->beta, 0) ? ZERO : scalar_product(x->beta, host_load(&x->c, i, 0));
        for (int64_t j = 0; j < x->cols; j++)
            all = folded(x->how, all, host_load(&x->a, i, j));
        host_store(&x->c, i, 0, all);
    }
}

void host_map(const task *work)
{
    map_call x = task_as_map(work);
    if (x.how >= FOLD_SUM) {
        fold(&x);
        return;
    }
    for (int64_t j = 0; j < x.cols; j++)
        for (int64_t i = 0; i < x.rows; i++) {
            scalar a = host_load(&x.a, x.a_is_coarse ? i / SCALE_BLOCK : i, j), b = host_load(&x.b, i, j);
            host_store(&x.c, i, j, map_value(&x, a, b, x.how == MAP_PRODUCT ? host_load(&x.c, i, j) : b));
        }
}

void host_vector(const task *work)
{
    if (work->kind == TASK_AXPY) {
        task sum = map_task(MAP_SUM, work->alpha, work->a, ONE, work->c, work->c);
        host_map(&sum);
        return;
    }
    strided x = strided_of(&work->a), y = work->kind == TASK_DOT ? strided_of(&work->b) : x;
    scalar result = ZERO;
    int64_t position = 1;
    for (int64_t i = 0; i < view_rows(work->a); i++) {
        scalar value = host_load(&x, i, 0);
        double size = fabs(value.re) + fabs(value.im);
        if (work->kind == TASK_DOT)
            result = scalar_sum(result, scalar_product(value, host_load(&y, i, 0)));
        else if (work->kind == TASK_NRM2)
            result.re = hypot(result.re, hypot(value.re, value.im));
        else if (work->kind == TASK_ASUM)
            result.re += size;
        else if (size > result.re)
            result.re = size, position = i + 1;
    }
    if (work->kind == TASK_IAMAX)
        memcpy(work->c.data, &position, sizeof position);
    else
        scalar_store(work->c.type, result, work->c.data);
}
