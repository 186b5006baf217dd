/* A call's arguments, and whether it seems worth serving. Nothing here communicates. */
#include "call/call.h"

#include "call/cost.h"
#include "call/journal.h"
#include "support/hash.h"
#include "support/settings.h"
#include "support/text.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool call_start_at(call *c, tally *routine, element_type type, blacs_place place, MPI_Comm parent)
{
    const settings *chosen = settings_get();
    *c = (call){.type = type,
                .tally = routine,
                .parent = parent,
                .place = place,
                .terms = {routine->name, chosen->math, .insists = chosen->offload == OFFLOAD_ALWAYS},
                .is_forced = chosen->offload == OFFLOAD_ALWAYS,
                .reason = "this rank is not in the grid"};
    journal_begin(c, place.row == 0 && place.col == 0);
    return place.row >= 0;
}

bool call_start(call *c, tally *routine, element_type type, const void *caller, int context)
{
    bool is_in_grid = call_start_at(c, routine, type, blacs_place_in(caller, context), MPI_COMM_NULL);
    c->caller = caller;
    c->context = context;
    c->is_collective = c->may_be_on_device = settings_get()->device_pointers;
    return is_in_grid;
}

/* Device arrays are served at any size, and only the grid can tell whether there are any. */
bool call_may_gain(call *c, workload work)
{
    c->work = work;
    c->reason = "it is part of a call that was left to the CPU";
    if (journal_is_inside_cpu_call())
        return false;
    c->is_worthwhile = c->is_forced || !cost_is_negligible(c->type, work, ranks_in(c->place));
    c->reason = "it is too small to gain";
    return c->is_worthwhile || c->may_be_on_device;
}

bool call_suits_mover(call *c, const view *from, const view *to)
{
    c->reason = "ScaLAPACK is as fast on these layouts";
    return c->is_forced || cost_favours_blocks(from, to);
}

bool call_require(call *c, bool condition, const char *format, ...)
{
    if (condition)
        return true;
    char reason[sizeof c->fault.detail];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    c->is_invalid = true;
    return fail(&c->fault, STATUS_DECLINED, "%s", reason);
}

bool call_is_sound(const call *c)
{
    return !failed(&c->fault);
}

void call_note(call *c, int64_t value)
{
    c->terms.digest = (c->terms.digest ^ (uint32_t)(value ^ value >> 32)) * 0x01000193U;
}

char call_option(call *c, const char *name, char letter, const char *allowed)
{
    char upper = ascii_upper(letter);
    call_require(c, upper && strchr(allowed, upper), "%s must be one of the letters %s, not '%c'", name,
                 allowed, letter >= ' ' && letter <= '~' ? letter : '?');
    call_note(c, upper);
    c->variant = hash_number(c->variant, upper);
    return upper;
}

user_array *call_array(call *c, const char *name, void *data, usage usage)
{
    assert(c->terms.array_count < MAX_OPERANDS);
    user_array *array = &c->terms.arrays[c->terms.array_count++];
    *array = (user_array){.usage = usage, .name = name, .where = find_whereabouts(data, c->may_be_on_device)};
    return array;
}
