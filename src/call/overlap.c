/* Operands that share memory. What ScaLAPACK makes of them depends on its order of work, so only it can give
 * its answer. The native interface reads every input as it was before the call. */
#include "call/descriptor.h"

void call_allow_in_place(call *c, view from, view to)
{
    from.array = to.array;
    if (from.operand && c->terms.cannot_forward && from.type == to.type && from.transposed == to.transposed &&
        from.is_row_major == to.is_row_major && views_share_array(&from, &to) && views_coincide(&from, &to))
        c->terms.arrays[from.operand - 1].may_overlap = true;
}

bool call_find_overlaps(call *c)
{
    bool has_any = false;
    user_array *first = c->terms.arrays, *end = first + c->terms.array_count;
    for (const user_array *output = first; output < end && call_is_sound(c) && !call_only_measures(c);
         output++)
        for (user_array *other = first; output->usage != READ && other < end; other++) {
            if (other == output || other->may_overlap || output->may_overlap ||
                !parts_share_memory(&other->window, &output->window))
                continue;
            if (other->usage != READ)
                fail(&c->fault, STATUS_INVALID, "the outputs %s and %s overlap in memory", output->name,
                     other->name);
            has_any = other->is_overwritten = true;
        }
    return has_any;
}

void call_decline_overlaps(call *c)
{
    if (call_find_overlaps(c) && !c->terms.cannot_forward)
        fail(&c->fault, STATUS_DECLINED, "an input overlaps an output in memory");
}
