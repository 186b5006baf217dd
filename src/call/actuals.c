#include "call/actuals.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static _Thread_local actual *latest;

void actuals_push(actual *x)
{
    x->earlier = latest;
    latest = x;
}

actual *actuals_pop(void)
{
    actual *x = latest;
    latest = x->earlier;
    return x;
}

static const actual *find_actual(const char *name, const void *address)
{
    const actual *x = latest;
    while (x && (x->data != address || strcmp(x->name, name) != 0))
        x = x->earlier;
    return x;
}

/* These faults can be one rank's alone, so they go to the vote. */
static bool is_usable(call *c, const actual *x)
{
    return !failed(&x->fault) || fail(&c->fault, x->fault.status, "%s", x->fault.detail);
}

static type_category category_of(element_type type)
{
    return !is_standard(type) ? CATEGORY_INTEGER : is_complex(type) ? CATEGORY_COMPLEX : CATEGORY_REAL;
}

/* Of a complex number, those of one part. */
static int64_t kind_of(type_category category, int64_t element_bytes)
{
    return category == CATEGORY_COMPLEX ? element_bytes / 2 : element_bytes;
}

static bool can_hold(const actual *x, element_type type)
{
    type_category given = x->given.category, wanted = category_of(type);
    int64_t bytes = x->given.element_bytes;
    bool is_array = x->role != AS_SCALAR, has_its_size = bytes == element_size(type);
    switch (given) {
    case CATEGORY_UNKNOWN:
        return is_array || has_its_size;
    case CATEGORY_INTEGER:
        return (is_array && bytes == 1) || (given == wanted && has_its_size);
    case CATEGORY_REAL:
    case CATEGORY_COMPLEX:
        if (type == TYPE_HALF)
            return given == CATEGORY_REAL && has_its_size;
        return is_standard(type) && (given == wanted || x->role == AS_VECTOR_OPERAND) &&
               kind_of(given, bytes) == kind_of(wanted, element_size(type));
    case CATEGORY_BFLOAT:
        return type == TYPE_BFLOAT;
    default:
        return false;
    }
}

typedef struct {
    char text[40];
} spelling;

static spelling spelled(type_category category, int64_t bytes)
{
    static const char *const names[] = {[CATEGORY_INTEGER] = "integer",
                                        [CATEGORY_LOGICAL] = "logical",
                                        [CATEGORY_REAL] = "real",
                                        [CATEGORY_COMPLEX] = "complex",
                                        [CATEGORY_BFLOAT] = "real"};
    spelling s;
    if (category == CATEGORY_UNKNOWN)
        snprintf(s.text, sizeof s.text, "a type of %" PRId64 " bytes", bytes);
    else if (category == CATEGORY_POINTER)
        snprintf(s.text, sizeof s.text, "type(c_ptr)");
    else
        snprintf(s.text, sizeof s.text, "%s(%" PRId64 ")", names[category],
                 category == CATEGORY_BFLOAT ? 3 : kind_of(category, bytes));
    return s;
}

static bool require_type(call *c, const actual *x, element_type type)
{
    if (can_hold(x, type))
        return true;
    spelling given = spelled(x->given.category, x->given.element_bytes),
             wanted = spelled(category_of(type), element_size(type));
    return fail(&c->fault, STATUS_INVALID, "%s is %s, and must be %s for %s", x->name, given.text,
                wanted.text, type_name(type));
}

/* A double holds what absurd strides and leading dimensions come to. */
static bool require_length(call *c, const actual *x, double needed)
{
    return x->length == UNKNOWN_LENGTH || (double)x->length >= needed ||
           fail(&c->fault, STATUS_INVALID,
                "%s is too short: its size is %" PRId64 ", and must be at least %.0f", x->name, x->length,
                needed);
}

bool require_actual_scalar(call *c, const char *name, element_type type, const void *address)
{
    const actual *x = find_actual(name, address);
    return !x || (is_usable(c, x) && require_type(c, x, type));
}

void require_actual_lists(call *c)
{
    for (actual *x = latest; x; x = x->earlier) {
        bool is_used = !call_only_measures(c) || x->role == AS_LIST;
        if (x->role >= AS_LIST && !x->is_checked && is_used && is_usable(c, x))
            require_length(c, x, (double)x->needed);
        x->is_checked = true;
    }
}

/* How many elements of this rank's array there are up to the window's last. */
static double reach_of(const view *v)
{
    range rows = local_range(&v->rows, v->rows.coordinate), cols = local_range(&v->cols, v->cols.coordinate);
    return rows.length && cols.length
               ? (double)(range_end(cols) - 1) * (double)v->ld + (double)range_end(rows)
               : 0;
}

void require_actual_array(call *c, const char *name, const view *first, int64_t stride, int64_t count)
{
    const actual *x = find_actual(name, first->data);
    if (!x || !call_is_sound(c) || !is_usable(c, x))
        return;
    /* An empty array's type does not matter, unless it chose the type of the scalars and results. */
    if ((x->length || x->role == AS_MATRIX) && !require_type(c, x, first->type))
        return;
    double reach = reach_of(first), shift = (double)stride * (double)(count - 1);
    if (!reach || x->length == UNKNOWN_LENGTH || call_only_measures(c))
        return;
    if (shift < 0)
        fail(&c->fault, STATUS_INVALID,
             "stride_%s is negative, and leads out of the array %s; pass the first matrix's first element",
             name, name);
    require_length(
        c, x, ceil((reach + shift) * (double)element_size(first->type) / (double)x->given.element_bytes));
}
