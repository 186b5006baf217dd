/* A call's arguments, and whether it seems worth serving. Nothing here communicates. */
#include "call/call.h"

#include "call/journal.h"
#include "support/settings.h"
#include "support/text.h"

#include <assert.h>
#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool call_start(call *c, tally *routine, element_type type, int context)
{
    const settings *chosen = settings_get();
    *c = (call){.type = type,
                .tally = routine,
                .context = context,
                .place = blacs_place_in(context),
                .terms = {routine->name, chosen->math, .insists = chosen->offload == OFFLOAD_ALWAYS},
                .is_forced = chosen->offload == OFFLOAD_ALWAYS,
                .is_collective = chosen->device_pointers,
                .may_be_on_device = chosen->device_pointers,
                .reason = "this rank is not in the grid"};
    journal_begin(c, c->place.row == 0 && c->place.col == 0);
    return c->place.row >= 0;
}

/* Device arrays are served at any size, and only the grid can tell whether there are any. */
static bool judge(call *c, bool gains)
{
    c->is_worthwhile = c->is_forced || gains;
    c->reason = "it is too small to gain";
    return c->is_worthwhile || c->may_be_on_device;
}

bool call_is_worth_a_device(call *c, workload work)
{
    int ranks = ranks_in(c->place);
    c->work = work;
    return judge(c, cost_saving(c->type, work, ranks, likely_devices(ranks)) > 0);
}

bool call_is_worth_moving(call *c, int64_t m, int64_t n)
{
    return judge(c, cost_favours_mover(c->type, m, n, ranks_in(c->place)));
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
                 allowed, isprint((unsigned char)letter) ? letter : '?');
    call_note(c, upper);
    return upper;
}

user_array *call_array(call *c, void *data, usage usage)
{
    assert(c->terms.array_count < MAX_OPERANDS);
    user_array *array = &c->terms.arrays[c->terms.array_count++];
    *array = (user_array){.usage = usage, .where = find_whereabouts(data, c->may_be_on_device)};
    return array;
}
