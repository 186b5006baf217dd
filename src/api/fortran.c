/* Fortran's actual arguments on their way into a call and out of it. A section with gaps is copied here and
 * not by the compiler, which would read device memory on the host. */
#include "api/fortran.h"

#include "api/objects.h"
#include "support/arithmetic.h"
#include "support/memory.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(actual) <= sizeof((dummy_argument){0}.room), "the module leaves room for a note");

/* A scalar may be an array's element, which stands for the rest of that array. */
static int64_t length_of(const fortran_object *x)
{
    int64_t length = 1;
    for (int i = 0; i < x->rank - x->is_assumed_size; i++)
        length *= larger(x->extents[i], 0);
    return length && (!x->rank || x->is_assumed_size || !x->element_bytes) ? UNKNOWN_LENGTH : length;
}

static bool has_gaps(const actual *x)
{
    int64_t bytes = x->given.element_bytes;
    for (int i = 0; x->data && x->length > 0 && i < x->given.rank; bytes *= x->given.extents[i++])
        if (x->given.extents[i] > 1 && x->given.byte_strides[i] != bytes)
            return true;
    return false;
}

static bool is_widened(const actual *x)
{
    return x->role == AS_PIVOTS && x->given.element_bytes == sizeof(int32_t);
}

/* Of a list, only what the call needs, since its length may be unknown. */
static int64_t copied_count(const actual *x)
{
    return x->role < AS_LIST ? x->length : clamped(x->needed, 0, x->length < 0 ? INT64_MAX : x->length);
}

static char *element_at(const fortran_object *x, int64_t index)
{
    char *address = x->data;
    for (int i = 0; i < x->rank - 1; index /= x->extents[i++])
        address += index % x->extents[i] * x->byte_strides[i];
    return address + index * x->byte_strides[x->rank - 1];
}

static void copy_elements(const actual *x, bool is_inward)
{
    int64_t bytes = x->given.element_bytes, count = copied_count(x), *wide = x->data;
    for (int64_t i = 0; i < count; i++) {
        void *given = element_at(&x->given, i), *own = (char *)x->data + i * bytes;
        if (!is_widened(x))
            memcpy(is_inward ? own : given, is_inward ? given : own, (size_t)bytes);
        else if (is_inward)
            wide[i] = *(int32_t *)given;
        else
            *(int32_t *)given = (int32_t)wide[i];
    }
}

static void make_copy(actual *x)
{
    if (find_whereabouts(x->data, true).is_on_device) {
        fail(&x->fault, STATUS_INVALID,
             is_widened(x) ? "%s must be in host memory" : "%s is in device memory, and is not contiguous",
             x->name);
        return;
    }
    int64_t bytes = is_widened(x) ? (int64_t)sizeof(int64_t) : x->given.element_bytes;
    void *copy = allocate(larger(copied_count(x), 1), bytes, &x->fault);
    if (copy) {
        x->data = copy;
        copy_elements(x, true);
    }
}

static int64_t needed_elements(const actual *x, int64_t asked)
{
    if (x->role == AS_DESCRIPTOR)
        return x->data && x->length && ((const int *)x->data)[DESCRIPTOR_TYPE] == 2 ? 11 : 9;
    return x->role == AS_BYTES
               ? divided_up(clamped(asked, 0, LARGEST_SIZE), larger(x->given.element_bytes, 1))
               : asked;
}

/* A workspace query looks at no operand or result, so the program may pass anything for them. */
static bool is_read_through(const actual *x, const scalift_handle *handle)
{
    return !handle || !handle->is_querying || x->role == AS_LIST || x->role == AS_BYTES;
}

void *scalift_note_actual_f(dummy_argument *dummy, const fortran_object *given)
{
    actual *x = &dummy->note;
    *x = (actual){.role = (actual_role)dummy->role,
                  .is_written = dummy->is_written,
                  .given = *given,
                  .length = length_of(given),
                  .data = given->data};
    actuals_push(x);
    for (int i = 0; i < COUNT_OF(x->name) - 1 && dummy->name[i] != ' '; i++)
        x->name[i] = dummy->name[i];
    x->needed = needed_elements(x, dummy->needed);
    if (given->rank && x->role == AS_SCALAR)
        fail(&x->fault, STATUS_INVALID, "%s is an array, and must be a scalar", x->name);
    else if (!given->rank && (x->role == AS_WHOLE_LIST || x->role == AS_PIVOTS))
        fail(&x->fault, STATUS_INVALID, "%s is a scalar, and must be an array", x->name);
    else if (has_gaps(x) && x->role == AS_MATRIX)
        fail(&x->fault, STATUS_INVALID, "%s is a Fortran array that is not contiguous", x->name);
    else if (x->data && is_read_through(x, dummy->handle) && (has_gaps(x) || is_widened(x)))
        make_copy(x);
    return x->data;
}

scalift_status scalift_check_actuals_f(const char *function)
{
    call c = {0};
    require_actual_lists(&c);
    return outcome_of(function, &c.fault);
}

void scalift_forget_actuals_f(int count)
{
    for (int i = 0; i < count; i++) {
        const actual *x = actuals_pop();
        if (x->data == x->given.data)
            continue;
        if (x->is_written)
            copy_elements(x, false);
        free(x->data);
    }
}

void require_actual_batch(call *c, const scalift_batch *batch)
{
    static const char *const names[] = {"a", "b", "c", "d"};
    const int64_t strides[] = {batch->stride_a, batch->stride_b, batch->stride_c, batch->stride_d};
    for (const user_array *a = c->terms.arrays; a < c->terms.arrays + c->terms.array_count; a++)
        for (int i = 0; i < COUNT_OF(names) && batch->count > 1; i++)
            if (strcmp(a->name, names[i]) == 0)
                require_actual_array(c, a->name, &a->window, strides[i] / values_per_element(a->window.type),
                                     batch->count);
}
