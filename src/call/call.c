/* A call's arguments. Nothing here communicates. */
#include "call/call.h"

#include "call/journal.h"
#include "call/notes.h"
#include "call/roll_call.h"
#include "support/launcher.h"
#include "support/settings.h"
#include "support/text.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void call_clear(call *c, tally *routine, element_type type, blacs_place place)
{
    const settings *chosen = settings_get();
    *c = (call){.type = type,
                .tally = routine,
                .origin.parent = MPI_COMM_NULL,
                .place = place,
                .terms = {routine->name, chosen->math, .insists = chosen->offload == OFFLOAD_ALWAYS,
                          .may_share_device = true},
                .choice.prospect = chosen->offload == OFFLOAD_ALWAYS ? MUST_SERVE : CANNOT_GAIN,
                .reason = "this rank is not in the grid"};
}

int call_rank(const call *c)
{
    return c->origin.is_serial ? (int)larger(launcher_rank(), 0) : world_rank();
}

bool call_start_at(call *c, tally *routine, element_type type, blacs_place place, MPI_Comm parent)
{
    call_clear(c, routine, type, place);
    c->origin.parent = parent;
    journal_begin(c, place.row == 0 && place.col == 0);
    return place.row >= 0;
}

bool call_start(call *c, tally *routine, element_type type, const void *caller, int context)
{
    bool is_in_grid = call_start_at(c, routine, type, blacs_place_in(caller, context), MPI_COMM_NULL);
    c->origin.caller = caller;
    c->origin.context = context;
    c->origin.is_collective = c->origin.may_be_on_device = settings_get()->device_pointers;
    return is_in_grid && roll_call_apply(c);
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
    c->review.is_invalid = true;
    return fail(&c->fault, STATUS_INVALID, "%s", reason);
}

bool call_is_sound(const call *c)
{
    return !failed(&c->fault);
}

char call_option(call *c, const char *name, char letter, const char *allowed)
{
    char upper = ascii_upper(letter);
    call_require(c, upper && strchr(allowed, upper), "%s must be one of the letters %s, not '%c'", name,
                 allowed, letter >= ' ' && letter <= '~' ? letter : '?');
    call_note_letter(c, name, upper);
    return upper;
}

user_array *call_array(call *c, const char *name, void *data, usage usage)
{
    assert(c->terms.array_count < MAX_OPERANDS);
    user_array *array = &c->terms.arrays[c->terms.array_count++];
    *array = (user_array){
        .usage = usage, .name = name, .where = find_whereabouts(data, c->origin.may_be_on_device)};
    return array;
}
