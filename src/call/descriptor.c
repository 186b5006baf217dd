#include "call/descriptor.h"

#include "call/actuals.h"
#include "matrix/tiling.h"
#include "support/arithmetic.h"

#include <inttypes.h>
#include <string.h>

/* A longer leading dimension is that of a single column, where it means nothing. */
descriptor descriptor_given(operand x, bool is_type_2)
{
    int rest = is_type_2 ? 6 : 4;
    return (descriptor){
        .rows = {entry_of(x, 2), entry_of(x, 4), entry_of(x, rest), narrowed(entry_of(x, rest + 2))},
        .cols = {entry_of(x, 3), entry_of(x, 5), entry_of(x, rest + 1), narrowed(entry_of(x, rest + 3))},
        .ld = smaller(entry_of(x, rest + 4), (int64_t)LARGEST_AREA)};
}

descriptor descriptor_read(const int *entries, bool is_type_2)
{
    return descriptor_given((operand){.descriptor = entries}, is_type_2);
}

static bool is_within(int64_t value, int64_t least)
{
    return value >= least && value <= LARGEST_SIZE;
}

/* The rules of ScaLAPACK's face multiply such sizes. They are the same on all ranks, unlike the leading
 * dimension, which may be longer. */
static bool suits_face(const call *c, descriptor_axis d)
{
    return !c->origin.has_wide_integers || c->origin.is_serial ||
           larger(d.length, larger(d.first_block, d.block)) <= INT_MAX;
}

/* An empty submatrix may lie beyond the end of its matrix. */
static bool check_axis(call *c, const char *name, const char *side, descriptor_axis d, int64_t start,
                       int64_t length, int procs, bool is_empty)
{
    return call_require(c, suits_face(c, d), "%s's number of %ss or block size does not fit 32 bits", name,
                        side) &&
           call_require(c, is_within(length, 0), "%s cannot have %" PRId64 " %ss, only 0 to 2^40", name,
                        length, side) &&
           call_require(c, is_within(d.length, 0),
                        "%s's descriptor cannot have %" PRId64 " %ss, only 0 to 2^40", name, d.length,
                        side) &&
           call_require(c, is_within(d.first_block, 1) && is_within(d.block, 1),
                        "%s's %s block size is %" PRId64 ", and must be from 1 to 2^40", name, side,
                        is_within(d.block, 1) ? d.first_block : d.block) &&
           call_require(c, d.source >= -1 && d.source < procs,
                        "%s's source %s is %d, and must be from -1 to %d", name, side, d.source, procs - 1) &&
           call_require(c, is_within(start, 1), "%s's first %s is %" PRId64 "; they count from 1", name, side,
                        start) &&
           call_require(c, is_empty || start - 1 + length <= d.length,
                        "%s needs %ss %" PRId64 " to %" PRId64 ", and has %" PRId64, name, side, start,
                        start - 1 + length, d.length);
}

static dimension dimension_of(descriptor_axis d, int64_t start, int64_t length, int procs, int coordinate)
{
    return (dimension){axis_cyclic(d.first_block, d.block, d.source, procs), coordinate, {start - 1, length}};
}

static bool halve_even(call *c, const char *name, const char *what, int64_t *value)
{
    bool is_even = call_require(c, *value % 2 == 0, "%s's %s is %" PRId64 ", and must be even for FP4", name,
                                what, *value);
    *value /= 2;
    return is_even;
}

/* The engine sees pairs of values, which lie along the leading dimension. */
static bool pair_up(call *c, operand *x, descriptor *d, blacs_place place, int64_t *m, int64_t *n)
{
    descriptor_axis *along = d->is_row_major ? &d->cols : &d->rows;
    int64_t *start = d->is_row_major ? &x->j : &x->i, skipped = *start - 1;
    bool is_dealt = along->source >= 0 && (d->is_row_major ? place.cols : place.rows) > 1,
         is_even = halve_even(c, x->name, "offset", &skipped) &&
                   halve_even(c, x->name, "length", d->is_row_major ? n : m) &&
                   halve_even(c, x->name, "whole length", &along->length) &&
                   (!is_dealt || (halve_even(c, x->name, "block size", &along->block) &&
                                  halve_even(c, x->name, "first block size", &along->first_block)));
    if (d->ld > 1 && d->ld < INT64_MAX && place.row >= 0)
        halve_even(c, x->name, "leading dimension", &d->ld);
    *start = skipped + 1;
    return is_even;
}

view checked_view(call *c, operand x, descriptor d, blacs_place place, int64_t m, int64_t n)
{
    bool is_empty = m == 0 || n == 0;
    element_type type = x.type ? *x.type : c->type;
    if (!check_axis(c, x.name, "row", d.rows, x.i, m, place.rows, is_empty) ||
        !check_axis(c, x.name, "column", d.cols, x.j, n, place.cols, is_empty) ||
        !call_require(c, (double)m * (double)n <= LARGEST_AREA,
                      "%s is %" PRId64 " x %" PRId64 ", which is over 2^56 elements", x.name, m, n) ||
        (type == TYPE_E2M1 && !pair_up(c, &x, &d, place, &m, &n)))
        return view_dense(type, IN_HOST, NULL, 0, 0, 1);
    view v = view_dense(type, IN_HOST, x.data, m, n, d.ld);
    v.rows = dimension_of(d.rows, x.i, m, place.rows, place.row);
    v.cols = dimension_of(d.cols, x.j, n, place.cols, place.col);
    if (d.is_row_major) {
        v = (view){type,
                   IN_HOST,
                   .data = x.data,
                   .ld = d.ld,
                   .rows = v.cols,
                   .cols = v.rows,
                   .stored = WHOLE_BAND,
                   .transposed = true,
                   .is_row_major = true};
        d = (descriptor){d.cols, d.rows, d.ld};
    }
    if (place.row < 0)
        return v;
    /* These can be wrong on some ranks only. */
    int64_t least_ld = !is_empty && local_extent(&v.cols, d.cols.length)
                           ? larger(1, local_extent(&v.rows, d.rows.length))
                           : 1;
    if (d.ld < least_ld)
        fail(&c->fault, STATUS_INVALID,
             "%s's leading dimension is %" PRId64 ", and must be at least %" PRId64, x.name, d.ld, least_ld);
    if (c->origin.is_native && !call_only_measures(c) && !x.data && local_bytes(&v))
        fail(&c->fault, STATUS_INVALID, "%s is null on a rank that holds part of it", x.name);
    require_actual_array(c, x.name, &v, 0, 1);
    return v;
}

int64_t local_extent(const dimension *d, int64_t length)
{
    return axis_count(d->layout, length, axis_place(d->layout, d->coordinate));
}

/* The coordinate of the one process that holds the whole window, or -1. */
static int sole_holder(const dimension *d, int procs)
{
    axis own = axis_from(d->layout, d->window.start);
    return own.procs == procs && d->window.length <= own.first ? own.source : -1;
}

static void note_owner(call *c, const view *v)
{
    int row = sole_holder(&v->rows, c->place.rows), col = sole_holder(&v->cols, c->place.cols);
    int owner = row < 0 || col < 0 ? -1 : row * c->place.cols + col;
    c->review.sole_owner = c->terms.array_count == 1 || c->review.sole_owner == owner ? owner : -1;
}

view call_attach(call *c, user_array *array, view window)
{
    window.array = (int)(array - c->terms.arrays);
    window.operand = window.array + 1;
    return array->window = window;
}

void call_narrow(call *c, view part)
{
    if (!part.operand)
        return;
    view *window = &c->terms.arrays[part.operand - 1].window;
    window->rows = part.rows;
    window->cols = part.cols;
}

void call_limit_result(call *c, view part)
{
    if (part.operand)
        c->terms.arrays[part.operand - 1].result =
            part.form == FORM_UNIT_DIAGONAL ? view_lower(part, 1) : part;
}

static descriptor_axis whole_axis(int64_t length)
{
    return (descriptor_axis){length, larger(length, 1), larger(length, 1)};
}

static descriptor descriptor_of(call *c, operand x, int64_t m, int64_t n)
{
    if (c->origin.is_serial)
        return (descriptor){whole_axis(m), whole_axis(n), x.ld};
    if (x.native)
        return *x.native;
    if (c->origin.is_native) {
        descriptor d;
        c->origin.read_layout(c, x.name, x.matrix, &d);
        return d;
    }
    int type = narrowed(entry_of(x, DESCRIPTOR_TYPE));
    if (entry_of(x, DESCRIPTOR_CONTEXT) != c->origin.context)
        fail(&c->fault, STATUS_INVALID, "%s's context is not a's", x.name);
    return call_require(c, type == 1 || type == 2, "%s's descriptor has type %d, not 1 or 2", x.name, type)
               ? descriptor_given(x, type == 2)
               : (descriptor){0};
}

view call_operand(call *c, operand x, usage usage, char op, int64_t m, int64_t n)
{
    descriptor d = descriptor_of(c, x, op == 'N' ? m : n, op == 'N' ? n : m);
    static const char *const parts[] = {"'s number of rows",  "'s number of columns", "'s type",
                                        "'s is_row_major",    "'s first row",         "'s first column",
                                        "'s first_row_block", "'s row_block",         "'s row_source",
                                        "'s first_col_block", "'s col_block",         "'s col_source"};
    const int64_t global[] = {op == 'N' ? m : n,
                              op == 'N' ? n : m,
                              x.type ? *x.type : c->type,
                              d.is_row_major,
                              x.i,
                              x.j,
                              d.rows.first_block,
                              d.rows.block,
                              d.rows.source,
                              d.cols.first_block,
                              d.cols.block,
                              d.cols.source};
    for (int i = 0; i < COUNT_OF(global); i++)
        call_note_part(c, x.name, parts[i], global[i]);
    view v = call_attach(c, call_array(c, x.name, x.data, usage),
                         checked_view(c, x, d, c->place, op == 'N' ? m : n, op == 'N' ? n : m));
    note_owner(c, &v);
    return view_with_op(v, op);
}

view call_matrix(call *c, operand x, usage usage, int64_t m, int64_t n)
{
    bool fits = call_require(c, m <= LONGEST_SIDE && n <= LONGEST_SIDE,
                             "%s is %" PRId64 " x %" PRId64 ", and may have at most 2^24 rows and columns",
                             x.name, m, n);
    return call_operand(c, x, usage, 'N', fits ? m : 0, fits ? n : 0);
}

view call_lower_triangle(call *c, operand x, usage usage, char uplo, int64_t n, matrix_form form)
{
    view square = call_matrix(c, x, usage, n, n);
    return view_as_lower(square, call_option(c, "uplo", uplo, "UL"), form);
}

bool views_share_array(const view *a, const view *b)
{
    return a->data == b->data && a->ld == b->ld &&
           memcmp(&a->rows.layout, &b->rows.layout, sizeof(axis)) == 0 &&
           memcmp(&a->cols.layout, &b->cols.layout, sizeof(axis)) == 0;
}
