#include "device/host_map.h"

scalar host_load(const strided *s, int64_t i, int64_t j)
{
    if (s->data && s->type == TYPE_E2M1)
        return (scalar){fp4_value((unsigned char)*strided_element(s, i / 2, j), i % 2), 0};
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
        range cols = kept_range(x, false, i);
        for (int64_t j = cols.start; j < range_end(cols); j++)
            all = folded(x->how, all, fold_term(x, host_load(&x->a, i, j), host_load(&x->b, i, j)));
        host_store(&x->c, i, 0, all);
    }
}

static void finish(const map_call *x)
{
    for (int64_t j = 0; j < x->cols; j++)
        for (int64_t i = 0; i < x->rows; i++) {
            scalar value = finished_value(x, host_load(&x->a, i, j), host_load(&x->b, i, j));
            if (x->largest)
                *x->largest = folded(FOLD_LARGEST, (scalar){*x->largest, 0}, value).re;
            host_store(&x->c, i, j, scalar_product(x->alpha, value));
        }
}

static void map(const map_call *x)
{
    strided tiled = {x->c.type, .data = x->c.data, .row_step = 1};
    for (int64_t j = 0; j < x->cols; j++) {
        range rows = kept_range(x, true, j);
        for (int64_t i = rows.start; i < range_end(rows); i++) {
            scalar a = host_load(&x->a, i, j), b = host_load(&x->b, i >> x->b_shift, j);
            scalar value = map_value(
                x, a, b, x->how == MAP_PRODUCT && !scalar_is(x->beta, 0) ? host_load(&x->c, i, j) : b);
            if (x->tiled_cols)
                host_store(&tiled, tiled_offset(i, j, x->tiled_cols), 0, value);
            else
                host_store(&x->c, i, j, value);
        }
    }
}

void host_map(const task *work)
{
    map_call x = task_as_map(work);
    (work->kind == TASK_FINISH ? finish : x.how >= FOLD_SUM ? fold : map)(&x);
}
