#include "layout/view.h"

#include "support/arithmetic.h"

#include <stddef.h>

view view_dense(element_type type, memory_space space, void *data, int64_t rows, int64_t cols, int64_t ld)
{
    return (view){.type = type,
                  .space = space,
                  .data = data,
                  .ld = ld,
                  .rows = {.layout = axis_undivided(), .window = {0, rows}},
                  .cols = {.layout = axis_undivided(), .window = {0, cols}},
                  .stored = WHOLE_BAND};
}

static range narrowed(range window, range part)
{
    return (range){window.start + part.start, clamped(window.length - part.start, 0, part.length)};
}

view view_block(view v, range rows, range cols)
{
    v.rows.window = narrowed(v.rows.window, v.transposed ? cols : rows);
    v.cols.window = narrowed(v.cols.window, v.transposed ? rows : cols);
    return v;
}

view view_row_panel(view v, range rows)
{
    return view_block(v, rows, all_cols(v));
}

view view_col_panel(view v, range cols)
{
    return view_block(v, all_rows(v), cols);
}

view view_transposed(view v)
{
    v.transposed = !v.transposed;
    return v;
}

view view_conjugated(view v)
{
    v.conjugated = is_complex(v.type) && !v.conjugated;
    return v;
}

view view_adjoint(view v)
{
    return view_conjugated(view_transposed(v));
}

static int64_t corner_diagonal(const view *v)
{
    return v->rows.window.start - v->cols.window.start;
}

view view_lower(view v, int64_t offset)
{
    if (v.transposed)
        v.stored.high = smaller(v.stored.high, corner_diagonal(&v) - offset);
    else
        v.stored.low = larger(v.stored.low, corner_diagonal(&v) + offset);
    return v;
}

view view_upper(view v, int64_t offset)
{
    return view_transposed(view_lower(view_transposed(v), offset));
}

view view_with_form(view v, matrix_form form)
{
    v.form = form;
    return v;
}

view view_general(view v)
{
    v.stored = WHOLE_BAND;
    return view_with_form(v, FORM_PLAIN);
}

band view_window_band(view v)
{
    return (band){v.stored.low - corner_diagonal(&v), v.stored.high - corner_diagonal(&v)};
}

/* The window's band in the orientation in which the view is read. */
static band band_as_read(view v)
{
    band b = view_window_band(v);
    return v.transposed ? (band){-b.high, -b.low} : b;
}

bool view_is_lower(view v)
{
    return v.transposed ? v.stored.high != AXIS_UNBOUNDED : v.stored.low != -AXIS_UNBOUNDED;
}

bool view_is_upper(view v)
{
    return view_is_lower(view_transposed(v));
}

view view_shaped_like(view v, view model)
{
    v = view_general(v);
    if (view_is_lower(model))
        v = view_lower(v, band_as_read(model).low);
    if (view_is_upper(model))
        v = view_upper(v, -band_as_read(model).high);
    return view_with_form(v, model.form);
}

view view_mirrored(view v)
{
    return v.form == FORM_HERMITIAN ? view_adjoint(v) : view_transposed(v);
}

range view_stored_rows(view v)
{
    band b = band_as_read(v);
    int64_t start = clamped(b.low, 0, view_rows(v)),
            end = clamped(b.high + view_cols(v), start, view_rows(v));
    return (range){start, view_cols(v) ? end - start : 0};
}

range view_stored_cols(view v)
{
    return view_stored_rows(view_transposed(v));
}

bool view_is_empty(view v)
{
    return view_stored_rows(v).length == 0;
}

static bool windows_equal(const dimension *a, const dimension *b)
{
    return a->window.start == b->window.start && a->window.length == b->window.length &&
           a->members == b->members && a->group == b->group;
}

bool views_coincide(const view *a, const view *b)
{
    return a->array == b->array && windows_equal(&a->rows, &b->rows) && windows_equal(&a->cols, &b->cols);
}

range local_range(const dimension *d, int coordinate)
{
    int place = axis_place(d->layout, coordinate);
    int64_t start = axis_count(d->layout, d->window.start, place);
    return (range){start, axis_count(d->layout, range_end(d->window), place) - start};
}

static range own_range(const dimension *d)
{
    return d->coordinate < 0 ? (range){0, 0} : local_range(d, d->coordinate);
}

view view_own_part(view v)
{
    range rows = own_range(&v.rows), cols = own_range(&v.cols);
    view part = rows.length && cols.length
                    ? view_dense(v.type, v.space, v.data ? local_element(&v, rows.start, cols.start) : NULL,
                                 rows.length, cols.length, v.ld)
                    : view_dense(v.type, v.space, NULL, 0, 0, 1);
    part.operand = v.operand;
    part.transposed = v.transposed;
    part.conjugated = v.conjugated;
    return part;
}

view view_stored_at(view v, char *data)
{
    range rows = own_range(&v.rows), cols = own_range(&v.cols);
    v.ld = larger(1, rows.length);
    v.data = data ? data - (rows.start + cols.start * v.ld) * element_size(v.type) : NULL;
    return v;
}

bool dimensions_are_aligned(const dimension *a, const dimension *b)
{
    axis x = axis_from(a->layout, a->window.start), y = axis_from(b->layout, b->window.start);
    int64_t length = a->window.length;
    if (x.procs != y.procs || x.source != y.source || smaller(x.first, length) != smaller(y.first, length))
        return false;
    return x.block == y.block || length <= x.first + smaller(x.block, y.block);
}
