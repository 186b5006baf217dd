#include "shim/descriptor.h"

#include "support/arithmetic.h"

#include <string.h>

descriptor descriptor_read(const int *entries, bool is_type_2)
{
    const int *rest = entries + (is_type_2 ? 6 : 4);
    return (descriptor){.rows = {entries[2], entries[4], rest[0], rest[2]},
                        .cols = {entries[3], entries[5], rest[1], rest[3]},
                        .ld = rest[4]};
}

static bool axis_is_well_formed(descriptor_axis d, int start, int length, int procs)
{
    return length >= 0 && start >= 1 && d.length >= 0 && d.first_block >= 1 && d.block >= 1 &&
           d.source >= -1 && d.source < procs;
}

bool descriptor_axis_is_valid(descriptor_axis d, int start, int length, int procs)
{
    return axis_is_well_formed(d, start, length, procs) && (int64_t)start - 1 + length <= d.length;
}

static dimension dimension_of(descriptor_axis d, int start, int length, int procs, int coordinate)
{
    return (dimension){axis_cyclic(d.first_block, d.block, d.source, procs), coordinate, {start - 1, length}};
}

view descriptor_view(element_type type, descriptor d, void *data, int i, int j, int m, int n,
                     blacs_place place)
{
    view v = view_dense(type, IN_HOST, data, m, n, d.ld);
    v.rows = dimension_of(d.rows, i, m, place.rows, place.row);
    v.cols = dimension_of(d.cols, j, n, place.cols, place.col);
    return v;
}

int64_t local_extent(const dimension *d, int length)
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
    c->sole_owner = c->operands == 0 || c->sole_owner == owner ? owner : -1;
}

static view stored_operand(call *c, operand x, int m, int n)
{
    int type = x.descriptor[DESCRIPTOR_TYPE];
    descriptor d = type == 1 || type == 2 ? descriptor_read(x.descriptor, type == 2) : (descriptor){0};
    const int global[] = {m,
                          n,
                          x.i,
                          x.j,
                          d.rows.first_block,
                          d.rows.block,
                          d.rows.source,
                          d.cols.first_block,
                          d.cols.block,
                          d.cols.source};
    for (int i = 0; i < COUNT_OF(global); i++)
        call_note(c, global[i]);
    /* An empty submatrix may lie beyond the end of its matrix. */
    bool is_empty = m == 0 || n == 0;
    bool (*is_valid)(descriptor_axis, int, int, int) =
        is_empty ? axis_is_well_formed : descriptor_axis_is_valid;
    if (!is_valid(d.rows, x.i, m, c->place.rows) || !is_valid(d.cols, x.j, n, c->place.cols)) {
        c->is_invalid = true;
        return view_dense(c->routine->type, IN_HOST, NULL, 0, 0, 1);
    }
    view v = descriptor_view(c->routine->type, d, x.data, x.i, x.j, m, n, c->place);
    bool holds_columns = !is_empty && local_extent(&v.cols, d.cols.length) > 0;
    /* These two can be wrong on some ranks only. */
    if (d.ld < 1 || (holds_columns && d.ld < local_extent(&v.rows, d.rows.length)))
        fail(&c->fault, STATUS_DECLINED, "a leading dimension is too small");
    if (x.descriptor[DESCRIPTOR_CONTEXT] != c->context)
        fail(&c->fault, STATUS_DECLINED, "the operands' contexts differ");
    note_owner(c, &v);
    v.array = c->operands++;
    c->views[v.array] = v;
    return v;
}

view call_operand(call *c, operand x, char op, int m, int n)
{
    return view_with_op(op == 'N' ? stored_operand(c, x, m, n) : stored_operand(c, x, n, m), op);
}

bool views_share_array(const view *a, const view *b)
{
    return a->data == b->data && a->ld == b->ld &&
           memcmp(&a->rows.layout, &b->rows.layout, sizeof(axis)) == 0 &&
           memcmp(&a->cols.layout, &b->cols.layout, sizeof(axis)) == 0;
}
