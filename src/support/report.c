#include "support/report.h"

#include "support/log.h"
#include "support/settings.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static tally *_Atomic tallies;
static _Atomic pid_t author; /* a forked child inherits the counts, but must not print them */
static atomic_int authors_rank;
static bool has_lacked_device;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void report_call(tally *routine)
{
    static tally *_Atomic *end = &tallies;
    if (routine->calls++)
        return;
    pthread_mutex_lock(&lock);
    *end = routine;
    end = &routine->next;
    pthread_mutex_unlock(&lock);
}

bool report_has_author(void)
{
    return atomic_load(&author);
}

void report_set_author(int world_rank)
{
    authors_rank = world_rank;
    author = getpid();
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

bool report_is_wanted(void)
{
    return settings_get()->report || settings_get()->report_file;
}

static void count_reason(tally *routine, const char *reason)
{
    int i = 0;
    while (i < MOST_REASONS - 1 && routine->reasons[i].text && strcmp(routine->reasons[i].text, reason) != 0)
        i++;
    if (!routine->reasons[i].text)
        routine->reasons[i].text = strdup(i < MOST_REASONS - 1 ? reason : "other reasons");
    routine->reasons[i].count++;
}

void report_record(tally *routine, call_record record)
{
    pthread_mutex_lock(&lock);
    routine->seconds += record.seconds;
    routine->flops += record.flops;
    routine->saving += record.saving;
    has_lacked_device |= record.lacked_device;
    if (record.reason)
        count_reason(routine, record.reason);
    pthread_mutex_unlock(&lock);
}

const tally *report_tallies(void)
{
    return tallies;
}

static const char *backend_of(const tally *routine)
{
    return routine->device_calls ? backend_name(settings_get()->backend) : "none";
}

static double teraflops_of(const tally *routine)
{
    return routine->seconds > 0 ? routine->flops / routine->seconds / 1e12 : 0;
}

/* Negative where there is nothing to estimate, since a device ran or none was missed. */
static double estimated_saving(void)
{
    double saving = 0;
    for (const tally *routine = tallies; routine; routine = routine->next) {
        if (routine->device_calls)
            return -1;
        saving += routine->saving;
    }
    return saving > START_SECONDS ? saving - START_SECONDS : saving > 0 || has_lacked_device ? 0 : -1;
}

static void print_routine(const tally *routine)
{
    char reasons[400] = "";
    for (int i = 0; i < MOST_REASONS && routine->reasons[i].text; i++)
        snprintf(reasons + strlen(reasons), sizeof reasons - strlen(reasons), " [%" PRId64 " not served: %s]",
                 routine->reasons[i].count, routine->reasons[i].text);
    log_line("%s calls=%" PRId64 " offloaded=%" PRId64 " backend=%s device_calls=%" PRId64
             " bus_bytes=%" PRId64 " peer_bytes=%" PRId64 " seconds=%.3g TFLOP/s=%.3g%s",
             routine->name, (int64_t)routine->calls, (int64_t)routine->offloaded, backend_of(routine),
             (int64_t)routine->device_calls, (int64_t)routine->bus_bytes, (int64_t)routine->peer_bytes,
             routine->seconds, teraflops_of(routine), reasons);
}

static void print_report(void)
{
    for (const tally *routine = tallies; routine; routine = routine->next)
        print_routine(routine);
    if (estimated_saving() >= 0)
        log_line("estimate: no call used a GPU. One for every 16 ranks might save %.3g s, after %.1f s to "
                 "start it. This is an estimate from a cost model, not a measurement.",
                 estimated_saving(), START_SECONDS);
}

static void write_string(FILE *file, const char *text)
{
    fputc('"', file);
    for (; *text; text++)
        fprintf(file, *text >= ' ' && *text <= '~' && !strchr("\"\\", *text) ? "%c" : "\\u%04x",
                (unsigned char)*text);
    fputc('"', file);
}

static void write_routine(FILE *file, const tally *routine)
{
    fprintf(file,
            "  {\"name\": \"%s\", \"calls\": %" PRId64 ", \"offloaded\": %" PRId64
            ", \"backend\": \"%s\", \"device_calls\": %" PRId64 ", \"bus_bytes\": %" PRId64
            ", \"peer_bytes\": %" PRId64 ", \"seconds\": %.6g, \"tflops\": %.6g, \"not_served\": {",
            routine->name, (int64_t)routine->calls, (int64_t)routine->offloaded, backend_of(routine),
            (int64_t)routine->device_calls, (int64_t)routine->bus_bytes, (int64_t)routine->peer_bytes,
            routine->seconds, teraflops_of(routine));
    for (int i = 0; i < MOST_REASONS && routine->reasons[i].text; i++) {
        fputs(i ? ", " : "", file);
        write_string(file, routine->reasons[i].text);
        fprintf(file, ": %" PRId64, routine->reasons[i].count);
    }
    fputs(routine->next ? "}},\n" : "}}\n", file);
}

static bool write_report(const char *path)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return false;
    fprintf(file, "{\"format\": 1, \"rank\": %d, \"estimated_saving_seconds\": ", atomic_load(&authors_rank));
    fprintf(file, estimated_saving() < 0 ? "null" : "%.6g", estimated_saving());
    fputs(", \"routines\": [\n", file);
    for (const tally *routine = tallies; routine; routine = routine->next)
        write_routine(file, routine);
    fputs("]}\n", file);
    bool is_whole = !ferror(file);
    return fclose(file) == 0 && is_whole;
}

/* Says whether the report needs no other outlet. */
static bool save_report(const char *given)
{
    char path[PATH_MAX + 16];
    snprintf(path, sizeof path, authors_rank ? "%s.%d" : "%s", given, atomic_load(&authors_rank));
    if (write_report(path))
        return true;
    log_line("warning: the report follows here, because SCALIFT_REPORT_FILE '%.200s' cannot be written: %s",
             path, strerror(errno));
    return false;
}

__attribute__((destructor)) static void finish_report(void)
{
    if (author != getpid() || !report_is_wanted())
        return;
    const settings *chosen = settings_get();
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0),
             programs = uselocale(plain); /* for decimal points */
    if ((chosen->report_file && !save_report(chosen->report_file)) || chosen->report)
        print_report();
    uselocale(programs);
    freelocale(plain);
}
