#include "call/journal.h"

#include "grid/teams.h"
#include "support/logger.h"
#include "support/settings.h"

#include <time.h>

/* The outermost call that ScaLAPACK is serving though a device would have gained. Its inner calls are part of
 * it. */
static _Thread_local const call *forgone;

/* Not MPI's, which a rank outside every grid need not have started. */
static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

void journal_begin(call *c, bool is_first_in_grid)
{
    report_call(c->tally);
    if (is_first_in_grid && !report_has_author()) {
        report_set_author(world_rank());
        settings_warn();
    }
    c->began = report_is_wanted() ? now() : 0;
}

void call_explain(const call *c, char *text, size_t size)
{
    if (failed(&c->fault))
        snprintf(text, size, "%s", c->fault.detail);
    else if (c->outcome.status != STATUS_OK)
        snprintf(text, size, "%s on rank %d of the grid", status_text(c->outcome.status), c->outcome.rank);
    else
        snprintf(text, size, "%s", c->reason);
}

static void log_path(const call *c, bool is_served)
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

/* The same whichever rank had the fault, so that equal causes are counted together. */
static const char *reason_for_report(const call *c)
{
    if (c->outcome.status > STATUS_DECLINED)
        return status_text(c->outcome.status);
    return failed(&c->fault) ? c->fault.detail : c->outcome.status ? "another rank declined it" : c->reason;
}

static void record(const call *c, const char *reason, double saving)
{
    bool has_run = !c->is_invalid && !(reason && c->terms.cannot_forward);
    if (report_is_wanted())
        report_record(c->tally, (call_record){now() - c->began, has_run ? cost_flops(c->type, c->work) : 0,
                                              reason, c->grid && c->grid->lacks_device, saving});
}

void journal_served(const call *c)
{
    log_path(c, true);
    record(c, NULL, 0);
}

void journal_refused(const call *c)
{
    record(c, reason_for_report(c), 0);
}

/* Whether only the lack of a running device keeps it on the CPU. */
static bool misses_device(const call *c)
{
    return c->awaits_start || (c->has_joined && c->work.multiply_adds > 0 && !c->is_invalid &&
                               (c->grid->lacks_device || settings_get()->offload == OFFLOAD_NEVER));
}

void journal_forwarding(call *c)
{
    log_path(c, false);
    if (!forgone && misses_device(c)) {
        forgone = c;
        c->began = now();
    }
}

void journal_returned(const call *c)
{
    double saving = 0;
    if (forgone == c) {
        int ranks = ranks_in(c->place), devices = likely_devices(ranks);
        double seconds = now() - c->began;
        if (c->awaits_start)
            cost_add_forgone(seconds, cost_saving(c->type, c->work, ranks, devices));
        saving = fmax(0, seconds - cost_on_devices(c->type, c->work, ranks, devices));
        forgone = NULL;
    }
    record(c, reason_for_report(c), saving);
}
