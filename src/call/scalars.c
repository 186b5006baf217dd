#include "call/scalars.h"

#include "call/actuals.h"
#include "call/notes.h"

static const char *const factor_names[FACTOR_COUNT] = {"alpha", "beta"};

void copy_bytes(call *c, void *to, const void *from, int64_t bytes)
{
    whereabouts where = find_whereabouts(to, true);
    where = where.is_on_device ? where : find_whereabouts(from, true);
    rectangle_copy copy = contiguous_copy(to, from, bytes);
    c->terms.has_waited |= where.is_on_device;
    if (!where.is_on_device || where.segment.token)
        copy_on_host(&copy);
    else if (device_memory_operations()->wait(where.device, c->origin.stream, &c->fault))
        device_memory_operations()->copy(where.device, &copy, &c->fault);
}

scalar call_scalar(call *c, const char *name, element_type type, const void *address)
{
    if (!c->origin.is_native)
        return scalar_load(type, address);
    scalar stored = ZERO;
    if (call_require(c, address, "%s is null", name) && require_actual_scalar(c, name, type, address))
        copy_bytes(c, &stored, address, element_size(type));
    scalar value = scalar_load(type, &stored);
    call_note_scalar(c, name, value);
    return value;
}

scalar call_factor(call *c, factor_id which, element_type type, const void *address)
{
    const char *name = factor_names[which];
    if (c->terms.asynchronous) {
        whereabouts where = find_whereabouts(address, true);
        if (is_on_this_device(&where, c->grid->teams->backend, c->grid->teams->device)) {
            if (require_actual_scalar(c, name, type, address) &&
                call_require_within(c, name, &where, (range){0, element_size(type)}))
                c->unread_factors[which] = (unread_factor){address, type};
            return ONE;
        }
    }
    return call_scalar(c, name, type, address);
}

void call_settle_factors(call *c, scalar *alpha, scalar *beta)
{
    scalar *values[FACTOR_COUNT] = {alpha, beta};
    for (factor_id which = FACTOR_ALPHA; which < FACTOR_COUNT; which++) {
        unread_factor *x = &c->unread_factors[which];
        if (x->address && values[which] && c->grid->size == 1 && !call_enqueues(c)) {
            *values[which] = call_scalar(c, factor_names[which], x->type, x->address);
            x->address = NULL;
        }
    }
}

static view element_of(unread_factor x)
{
    return x.address ? view_dense(x.type, IN_DEVICE, (void *)x.address, 1, 1, 1) : NO_VIEW;
}

device_factors call_device_factors(const call *c)
{
    return (device_factors){element_of(c->unread_factors[FACTOR_ALPHA]),
                            element_of(c->unread_factors[FACTOR_BETA])};
}
