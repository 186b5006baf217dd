#include "call/journal.h"

#include "grid/teams.h"
#include "support/logger.h"
#include "support/settings.h"

void call_explain(const call *c, char *text, size_t size)
{
    if (failed(&c->fault))
        snprintf(text, size, "%s", c->fault.detail);
    else if (c->outcome.status != STATUS_OK)
        snprintf(text, size, "%s on rank %d of the grid", status_text(c->outcome.status), c->outcome.rank);
    else
        snprintf(text, size, "%s", c->reason);
}

void call_log_path(const call *c, bool is_served)
{
    const char *name = c->tally->name;
    bool is_error = !is_served && (c->terms.cannot_forward || c->outcome.status > STATUS_DECLINED);
    if (!logger_wants(is_error ? LOG_ERROR : LOG_PATH))
        return;
    char why[sizeof c->fault.detail];
    call_explain(c, why, sizeof why);
    const char *motive = c->is_native                ? "the call is native"
                         : c->terms.has_device_array ? "an array is on the device"
                         : c->is_forced              ? "SCALIFT_OFFLOAD is always"
                                                     : "that should be faster";
    if (!is_served)
        logger_write(is_error ? LOG_ERROR : LOG_PATH, name, "%s: %s",
                     c->terms.cannot_forward ? "failed" : "forwarded", why);
    else if (c->pipeline || c->bench.teams)
        logger_write(LOG_PATH, name, "served by %s on %d device(s): %s",
                     backend_name(c->grid->teams->backend), c->grid->teams->count, motive);
    else
        logger_write(LOG_PATH, name, "served on the host: %s", motive);
}
