#include "shim/driver.h"

#include <math.h>

bool driver_start(call *c, workload work)
{
    c->origin.is_collective = true;
    return call_may_gain(c, work);
}

bool driver_start_screened(call *c, workload work)
{
    c->origin.is_collective = true;
    return call_may_gain_or_hang(c, work);
}

void driver_store_nans(const call *c, int64_t count, void *values)
{
    element_type type = real_type(c->type);
    for (int64_t i = 0; i < count; i++)
        scalar_store(type, (scalar){NAN, 0}, (char *)values + i * element_size(type));
}

void driver_check_descriptor(call *c, operand x)
{
    const int *d = x.descriptor;
    call_require(c, d[DESCRIPTOR_TYPE] == 1 && d[DESCRIPTOR_RSRC] >= 0 && d[DESCRIPTOR_CSRC] >= 0,
                 "%s is replicated, or its descriptor is not of type 1", x.name);
    call_note_consequence(c, d[DESCRIPTOR_M]);
    call_note_consequence(c, d[DESCRIPTOR_N]);
}

span row_span(const call *c, operand x, int64_t length)
{
    return span_of(x.i, length, x.descriptor[DESCRIPTOR_MB], x.descriptor[DESCRIPTOR_RSRC], c->place.rows,
                   c->place.row);
}

span column_span(const call *c, operand x, int64_t length)
{
    return span_of(x.j, length, x.descriptor[DESCRIPTOR_NB], x.descriptor[DESCRIPTOR_CSRC], c->place.cols,
                   c->place.col);
}

void driver_require_aligned(call *c, span along, span reflected, bool are_parallel)
{
    call_require(c,
                 along.block == reflected.block && along.offset == reflected.offset &&
                     (!are_parallel || along.place == reflected.place),
                 "a matrix is not laid out as the reflectors that are applied to it");
}

static view checked(call *c, operand x, usage usage, int m, int n)
{
    driver_check_descriptor(c, x);
    view v = call_operand(c, x, usage, 'N', m, n);
    call_require(c, call_is_sound(c) && (x.i - 1) % x.descriptor[DESCRIPTOR_MB] == 0,
                 "%s's first row does not start a block", x.name);
    return v;
}

view driver_matrix(call *c, operand a, usage usage, int m, int n)
{
    view v = checked(c, a, usage, m, n);
    const int *d = a.descriptor;
    call_require(
        c, call_is_sound(c) && d[DESCRIPTOR_MB] == d[DESCRIPTOR_NB] && (a.j - 1) % d[DESCRIPTOR_NB] == 0,
        "%s's blocks are not square, or its first column does not start one", a.name);
    return v;
}

static int64_t first_process_row(const call *c, operand x)
{
    return (x.descriptor[DESCRIPTOR_RSRC] + (x.i - 1) / x.descriptor[DESCRIPTOR_MB]) % c->place.rows;
}

view driver_sides(call *c, operand b, int n, int count, operand a)
{
    view v = checked(c, b, WRITTEN, n, count);
    call_require(c,
                 call_is_sound(c) && b.descriptor[DESCRIPTOR_MB] == a.descriptor[DESCRIPTOR_NB] &&
                     first_process_row(c, b) == first_process_row(c, a),
                 "b's rows are not laid out as a's");
    return v;
}

/* ScaLAPACK mixes up the offsets of such pairs, so only equal ones have a defined result. */
view driver_partner(call *c, operand b, usage usage, int n, operand a)
{
    call_require(c, a.i == a.j && b.i == a.i && b.j == a.i, "the offsets of a and %s are not all equal",
                 b.name);
    for (int entry = DESCRIPTOR_MB; entry <= DESCRIPTOR_CSRC; entry++)
        call_require(c, b.descriptor[entry] == a.descriptor[entry], "%s's blocks or sources are not a's",
                     b.name);
    return driver_matrix(c, b, usage, n, n);
}

bool driver_leave_unread(call *c)
{
    call_require(c, false, "it is a workspace query, or the problem is empty");
    call_join_grid(c);
    c->terms.cannot_forward = false;
    return false;
}

void driver_amend_query(const call *c, void *work, int info)
{
    if (c->origin.purpose == TO_QUERY_WORK_ARRAYS && !info)
        store_work_length(c->type, load_work_length(c->type, work), work);
}

bool driver_answer(bool is_served, const int64_t *result, int *info)
{
    if (is_served)
        *info = (int)*result;
    return is_served;
}
