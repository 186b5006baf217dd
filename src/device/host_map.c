#include "device/host_map.h"

#include "support/arithmetic.h"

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
            scalar a = host_load(&x->a, i, j), b = b_for_row(x, host_load(&x->b, i >> x->b_shift, j), i);
            scalar value = map_value(
                x, a, b, x->how == MAP_PRODUCT && !scalar_is(x->beta, 0) ? host_load(&x->c, i, j) : b);
            if (x->tiled_cols)
                host_store(&tiled, tiled_offset(i, j, x->tiled_cols), 0, value);
            else
                host_store(&x->c, i, j, value);
        }
    }
}

static double packed_value(const pack_call *x, int64_t i, int64_t j)
{
    return x->alpha * host_load(&x->a, i, j).re;
}

static void mask_run(const pack_call *x, range rows, int64_t j)
{
    unsigned bits = 0;
    for (int64_t i = 0; i < rows.length; i++)
        bits |= (unsigned)(packed_value(x, rows.start + i, j) >= 0) << i;
    *strided_element(&x->c, rows.start / MASK_RUN, j) = (char)bits;
}

static void quantize_run(const pack_call *x, range rows, int64_t j)
{
    scalar largest = ZERO;
    for (int64_t i = rows.start; i < range_end(rows); i++)
        largest = folded(FOLD_LARGEST, largest, (scalar){packed_value(x, i, j), 0});
    host_store(&x->scales, rows.start / x->run, j, (scalar){exact_scale(x->c.type, largest.re), 0});
    double scale = host_load(&x->scales, rows.start / x->run, j).re;
    for (int64_t i = rows.start; i < range_end(rows); i += values_per_element(x->c.type)) {
        double value = unscaled(packed_value(x, i, j), scale);
        if (x->c.type == TYPE_E2M1)
            *strided_element(&x->c, i / 2, j) =
                (char)(fp4_code(value) | fp4_code(unscaled(packed_value(x, i + 1, j), scale)) << 4);
        else
            host_store(&x->c, i, j, (scalar){value, 0});
    }
}

static void pack(pack_call x)
{
    for (int64_t j = 0; j < x.cols; j++)
        for (int64_t i = 0; i < x.rows; i += x.run)
            (x.c.type == TYPE_I8 ? mask_run : quantize_run)(&x, (range){i, smaller(x.run, x.rows - i)}, j);
}

void host_map(const task *work)
{
    if (work->kind == TASK_PACK) {
        pack(task_as_pack(work));
        return;
    }
    map_call x = task_as_map(work);
    (work->kind == TASK_FINISH ? finish : x.how >= FOLD_SUM ? fold : map)(&x);
}
