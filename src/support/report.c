#include "support/report.h"

#include "support/log.h"
#include "support/settings.h"

#include <inttypes.h>
#include <pthread.h>
#include <unistd.h>

static tally *_Atomic tallies;
static _Atomic pid_t reporter; /* a forked child inherits the counts, but must not print them */

static void enlist(tally *routine)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static tally *_Atomic *end = &tallies;
    pthread_mutex_lock(&lock);
    *end = routine;
    end = &routine->next;
    pthread_mutex_unlock(&lock);
}

void report_call(tally *routine, bool first_in_grid)
{
    if (routine->calls++ == 0)
        enlist(routine);
    if (first_in_grid && !reporter)
        reporter = getpid();
}

void report_offloaded(tally *routine, const traffic *moved)
{
    routine->offloaded++;
    if (!moved)
        return;
    routine->device_calls++;
    routine->bus_bytes += moved->bus_bytes;
    routine->peer_bytes += moved->peer_bytes;
}

const tally *report_tallies(void)
{
    return tallies;
}

__attribute__((destructor)) static void print_report(void)
{
    if (reporter != getpid() || !settings_get()->report)
        return;
    for (const tally *routine = tallies; routine; routine = routine->next)
        log_line("%s calls=%" PRId64 " offloaded=%" PRId64 " backend=%s device_calls=%" PRId64
                 " bus_bytes=%" PRId64 " peer_bytes=%" PRId64,
                 routine->name, (int64_t)routine->calls, (int64_t)routine->offloaded,
                 routine->device_calls ? backend_name(settings_get()->backend) : "none",
                 (int64_t)routine->device_calls, (int64_t)routine->bus_bytes, (int64_t)routine->peer_bytes);
}
