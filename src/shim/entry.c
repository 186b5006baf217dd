#include "shim/entry.h"

#include "runtime/device_context.h"
#include "support/logger.h"

#include <string.h>

_Thread_local const tally *forwarded_routine;

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Only inputs are read. */
static void print_argument(FILE *text, const char *routine, element_type type, const char *declaration,
                           const char *name, const void *address)
{
    bool is_alpha = starts_with(name, "alpha"), is_factor = is_alpha || starts_with(name, "beta");
    const int *integers = address;
    if (address && is_factor) {
        bool is_real = strstr(routine, "herk") || (strstr(routine, "her2k") && !is_alpha);
        scalar value = scalar_load(is_real ? real_type(type) : type, address);
        fprintf(text, "%g", value.re);
        if (value.im != 0)
            fprintf(text, "%+gi", value.im);
    } else if (address && starts_with(name, "desc")) {
        int count = integers[DESCRIPTOR_TYPE] == 2 && !strstr(routine, "mr2d") ? 11 : 9;
        for (int i = 0; i < count; i++)
            fprintf(text, "%c%d%s", i ? ',' : '[', integers[i], i + 1 < count ? "" : "]");
    } else if (address && starts_with(declaration, "const char")) {
        fputc(*(const char *)address ? *(const char *)address : '?', text);
    } else if (address && starts_with(declaration, "const int")) {
        fprintf(text, "%d", *integers);
    } else {
        fprintf(text, "%p", address);
    }
}

void entry_log_arguments(const tally *routine, element_type type, const char *parameters,
                         const void *const *arguments)
{
    if (!logger_wants(LOG_ARGUMENTS))
        return;
    char line[900] = "";
    locale_t programs = use_c_locale();
    FILE *text = fmemopen(line, sizeof line - 1, "w");
    for (const char *at = parameters; text && *at; at += strspn(at, ", ")) {
        const char *name = strchr(at, '*') + 1;
        name += strspn(name, " ");
        int length = (int)strcspn(name, ", ");
        fprintf(text, "%s%.*s=", at == parameters ? "" : " ", length, name);
        print_argument(text, routine->name, type, at, name, *arguments++);
        at = name + length;
    }
    if (text)
        fclose(text);
    uselocale(programs);
    logger_write(LOG_ARGUMENTS, routine->name, "%s", line);
}

bool entry_settle(call *c, bool is_served)
{
    if (is_served) {
        journal_served(c);
        return true;
    }
    journal_forwarding(c);
    if (!c->terms.cannot_forward) {
        give_back_idle_memory(c->outcome.status);
        return false;
    }
    char why[sizeof c->fault.detail];
    call_explain(c, why, sizeof why);
    call_end_job(
        c, "%s, and cannot be served on rank %d: %s",
        c->terms.has_device_array
            ? "has an array in device memory"
            : "needs a longer work array than ScaLAPACK's 32-bit integers can count (use more ranks)",
        world_rank(), why);
}
