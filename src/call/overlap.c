/* Operands that leave their arrays, or share memory. What ScaLAPACK makes of the latter depends on its order
 * of work, so only it can give its answer. The native interface reads every input as it was before the call.
 */
#include "call/descriptor.h"

#include "support/log.h"

#include <inttypes.h>
#include <stdlib.h>

/* ScaLAPACK would overwrite other memory, so under its names the job ends, as for any bad argument of the
 * PBLAS. */
bool call_require_within(call *c, const char *name, const whereabouts *where, range bytes)
{
    range known = where->allocation;
    if (!known.length || !bytes.length ||
        (bytes.start >= known.start && range_end(bytes) <= range_end(known)))
        return true;
    fail(&c->fault, STATUS_INVALID,
         "%s needs bytes %" PRId64 " to %" PRId64 " of an allocation that has %" PRId64, name,
         bytes.start - known.start, range_end(bytes) - known.start, known.length);
    if (c->origin.is_native)
        return false;
    log_line("error: %s on rank %d: %s. Ending the job.", c->tally->name, call_rank(c), c->fault.detail);
    if (c->origin.is_serial)
        abort();
    abort_job();
}

bool call_check_lengths(call *c)
{
    for (const user_array *a = c->terms.arrays;
         a < c->terms.arrays + c->terms.array_count && call_is_sound(c) && !call_only_measures(c); a++) {
        byte_footprint x = a->where.allocation.length ? footprint_of_part(&a->window) : (byte_footprint){0};
        call_require_within(c, a->name, &a->where,
                            (range){x.start - (intptr_t)a->window.data, footprint_span(x)});
    }
    return call_is_sound(c);
}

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
