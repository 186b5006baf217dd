#include "call/journal.h"

#include "grid/teams.h"
#include "policy/cost.h"
#include "sharing/sharing.h"
#include "support/clock.h"
#include "support/launcher.h"
#include "support/logger.h"
#include "support/settings.h"

/* The outermost call that ScaLAPACK is serving though a device would have gained. Its inner calls are part of
 * it. */
static _Thread_local const call *forgone;
static _Thread_local int forwarded_depth, chosen_depth;

void journal_begin(call *c, bool is_first_in_grid)
{
    report_call(c->tally);
    settings_warn();
    int grid_size = c->origin.is_serial ? 0 : ranks_in(c->place);
    if (is_first_in_grid && report_wants_author(grid_size))
        report_set_author(call_rank(c), grid_size);
    c->began = report_is_wanted() ? clock_seconds() : 0;
}

void journal_claim_report(void)
{
    if (launcher_rank() <= 0)
        report_set_author(0, 0);
}

void call_explain(const call *c, char *text, size_t size)
{
    if (c->origin.purpose == TO_QUERY_WORK_ARRAYS)
        snprintf(text, size, "it is a workspace query");
    else if (failed(&c->fault))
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
    const char *motive = c->origin.is_native                ? "the call is native"
                         : c->terms.has_device_array        ? "an array is on the device"
                         : c->choice.prospect == MUST_SERVE ? "SCALIFT_OFFLOAD is always"
                                                            : "that should be faster";
    if (!is_served)
        logger_write(is_error ? LOG_ERROR : LOG_PATH, name, "%s: %s",
                     c->terms.cannot_forward ? "failed" : "forwarded", why);
    else if (call_is_on_devices(c))
        logger_write(LOG_PATH, name, "served by %s on %d %s%s%s: %s", backend_name(c->grid->teams->backend),
                     c->terms.busy_teams ? c->terms.busy_teams : c->grid->teams->count,
                     c->origin.ranks_compute ? "rank(s)" : "device(s)", c->terms.method ? " " : "",
                     c->terms.method ? c->terms.method : "", motive);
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
    bool is_query = c->origin.purpose == TO_QUERY_WORK_ARRAYS;
    bool has_run = !c->review.is_invalid && !is_query && !(reason && c->terms.cannot_forward);
    if (report_is_wanted())
        report_record(c->tally,
                      (call_record){c->began, clock_seconds() - c->began,
                                    has_run ? flops_of(c->type, c->work) : 0, is_query ? NULL : reason,
                                    is_query, c->grid && c->grid->lacks_device, forwarded_depth > 0, saving});
}

void journal_count(const call *c, const traffic *moved)
{
    report_offloaded(c->tally, moved ? backend_name(c->grid->teams->backend) : NULL,
                     c->origin.ranks_compute ? NULL : moved);
}

/* A job's first rank may only hand out work, so a GPU's owner reports too. */
void journal_served(const call *c)
{
    if (c->origin.is_serial && report_wants_author(0) && sharing_is_owner())
        report_set_author(call_rank(c), 0);
    log_path(c, true);
    record(c, NULL, 0);
}

void journal_refused(const call *c)
{
    record(c, reason_for_report(c), 0);
}

void journal_forwarding(call *c)
{
    forwarded_depth++;
    chosen_depth += c->choice.stays_on_cpu;
    if (!forgone && c->misses_device && !c->review.is_invalid && report_is_wanted()) {
        forgone = c;
        c->began = clock_seconds();
    }
    log_path(c, false);
}

bool journal_is_inside_cpu_call(void)
{
    return chosen_depth;
}

bool journal_is_inside_forwarded_call(void)
{
    return forwarded_depth;
}

void journal_returned(const call *c)
{
    double saving = 0;
    forwarded_depth--;
    chosen_depth -= c->choice.stays_on_cpu;
    if (forgone == c) {
        machine nominal = nominal_machine(ranks_in(c->place));
        double seconds = clock_seconds() - c->began;
        saving = fmax(0, seconds - cost_served(c->type, c->work, &nominal));
        forgone = NULL;
    }
    record(c, reason_for_report(c), saving);
}
