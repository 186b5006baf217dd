#include "support/report.h"

#include "support/arithmetic.h"
#include "support/bypass.h"
#include "support/clock.h"
#include "support/json.h"
#include "support/launcher.h"
#include "support/log.h"
#include "support/report_file.h"
#include "support/settings.h"
#include "support/text.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static tally *_Atomic tallies;
static pid_t loader;         /* a forked child inherits the counts, but must not print them */
static _Atomic pid_t author; /* likewise */
static atomic_int authors_rank;
static atomic_int largest_grid = -1; /* of those in which it was first */
static bool has_lacked_device;
static _Atomic double start;
/* Of the program's own calls, without inner ones. Where threads' calls overlap, the time counts once. */
static double served_seconds, forwarded_seconds, counted_until;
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

bool report_wants_author(int grid_size)
{
    return grid_size > largest_grid;
}

void report_set_author(int world_rank, int grid_size)
{
    authors_rank = world_rank;
    largest_grid = (int)larger(largest_grid, grid_size);
    author = getpid();
}

void report_note_start(double time)
{
    if (time < start)
        start = time;
}

void report_offloaded(tally *routine, const char *backend, const traffic *moved)
{
    routine->offloaded++;
    if (!moved) {
        atomic_compare_exchange_strong(&routine->backend, &(const char *){NULL}, backend);
        return;
    }
    routine->backend = backend;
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
    routine->queries += record.is_query;
    has_lacked_device |= record.lacked_device;
    double end = record.began + record.seconds;
    if (!record.is_inner && !record.is_query && end > counted_until) {
        *(record.reason ? &forwarded_seconds : &served_seconds) += end - fmax(record.began, counted_until);
        counted_until = end;
    }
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
    return routine->backend ? routine->backend : "none";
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
             " bus_bytes=%" PRId64 " peer_bytes=%" PRId64 " seconds=%.3g TFLOP/s=%.3g queries=%" PRId64
             " rank=%d%s",
             routine->name, (int64_t)routine->calls, (int64_t)routine->offloaded, backend_of(routine),
             (int64_t)routine->device_calls, (int64_t)routine->bus_bytes, (int64_t)routine->peer_bytes,
             routine->seconds, teraflops_of(routine), routine->queries, atomic_load(&authors_rank), reasons);
}

typedef struct {
    const char *texts[1 + MOST_BYPASSES];
    int count;
} remarks;

/* They hold for the whole job, so only its first rank has any. */
static remarks gather_remarks(void)
{
    remarks notes = {0};
    if (!tallies)
        notes.texts[notes.count++] =
            "no call was intercepted. The likely causes: with this input or so few ranks the program solves "
            "serially or with a solver of its own; it calls only routines that Scalift does not serve; or "
            "its ScaLAPACK is static, or is linked ahead of Scalift.";
    if (authors_rank == 0 && !program_embeds_scalift())
        notes.count += find_bypasses(notes.texts + notes.count);
    return notes;
}

/* In words, so that a script which adds up the routines' fields does not count it. */
static void print_total(void)
{
    int64_t calls = 0, offloaded = 0, device_calls = 0;
    for (const tally *routine = tallies; routine; routine = routine->next) {
        calls += routine->calls - routine->queries;
        offloaded += routine->offloaded;
        device_calls += routine->device_calls;
    }
    double whole = clock_seconds() - start, elsewhere = whole - served_seconds - forwarded_seconds;
    log_line("total on rank %d: %" PRId64 " of %" PRId64 " calls served, %" PRId64
             " on a device; %.3g s in served calls (%.0f%%), %.3g s in forwarded ones (%.0f%%), %.3g s "
             "elsewhere (%.0f%%)",
             atomic_load(&authors_rank), offloaded, calls, device_calls, served_seconds,
             100 * served_seconds / whole, forwarded_seconds, 100 * forwarded_seconds / whole, elsewhere,
             100 * elsewhere / whole);
}

/* So a job prints at most about twice this many reports, however many grids it has. */
enum { MOST_PRINTERS = 4 };

static bool is_in_small_grids_only(void)
{
    return (int64_t)largest_grid * MOST_PRINTERS < launcher_size();
}

static void print_remarks(const remarks *notes)
{
    for (int i = 0; i < notes->count; i++)
        log_line("note from rank %d: %s", atomic_load(&authors_rank), notes->texts[i]);
}

static void print_report(const remarks *notes)
{
    for (const tally *routine = tallies; routine; routine = routine->next)
        print_routine(routine);
    print_remarks(notes);
    if (authors_rank == 0 && largest_grid > 0 && is_in_small_grids_only())
        log_line("note: from rank %d on, ranks with small grids print no report. Each grid writes "
                 "SCALIFT_REPORT_FILE.",
                 MOST_PRINTERS);
    if (estimated_saving() >= 0)
        log_line("estimate: no call of rank %d used a GPU. One for every 16 ranks might save %.3g s, after "
                 "%.1f s to "
                 "start it. This is an estimate from a cost model, not a measurement.",
                 atomic_load(&authors_rank), estimated_saving(), START_SECONDS);
    print_total();
}

static void write_routine(FILE *file, const tally *routine)
{
    fprintf(file,
            "  {\"name\": \"%s\", \"calls\": %" PRId64 ", \"offloaded\": %" PRId64
            ", \"backend\": \"%s\", \"device_calls\": %" PRId64 ", \"bus_bytes\": %" PRId64
            ", \"peer_bytes\": %" PRId64 ", \"seconds\": %.6g, \"tflops\": %.6g, \"queries\": %" PRId64
            ", \"not_served\": {",
            routine->name, (int64_t)routine->calls, (int64_t)routine->offloaded, backend_of(routine),
            (int64_t)routine->device_calls, (int64_t)routine->bus_bytes, (int64_t)routine->peer_bytes,
            routine->seconds, teraflops_of(routine), routine->queries);
    for (int i = 0; i < MOST_REASONS && routine->reasons[i].text; i++) {
        fputs(i ? ", " : "", file);
        json_write_string(file, routine->reasons[i].text);
        fprintf(file, ": %" PRId64, routine->reasons[i].count);
    }
    fputs(routine->next ? "}},\n" : "}}\n", file);
}

static bool is_own_tool(void)
{
    return strstr(program_invocation_short_name, "scalift-info") ||
           strstr(program_invocation_short_name, "scalift-bench");
}

/* The JSON member that names the program, for free(); or NULL. */
static char *make_signature(void)
{
    char *text = NULL, program[PATH_MAX];
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return NULL;
    fputs("\"program\": ", stream);
    json_write_string(stream, realpath("/proc/self/exe", program) ? program : program_invocation_name);
    if (fclose(stream) == 0)
        return text;
    free(text);
    return NULL;
}

static bool write_report(const char *path, const char *signature, const remarks *notes)
{
    char earlier[LONGEST_REPORT_PATH];
    FILE *file = report_file_open(path, signature, !tallies || is_own_tool(), earlier);
    if (!file)
        return false;
    fprintf(file, "{\"format\": 1, \"rank\": %d, \"estimated_saving_seconds\": ", atomic_load(&authors_rank));
    fprintf(file, estimated_saving() < 0 ? "null" : "%.6g", estimated_saving());
    fprintf(file, ", \"wall_seconds\": %.6g, \"served_seconds\": %.6g, \"forwarded_seconds\": %.6g",
            clock_seconds() - start, served_seconds, forwarded_seconds);
    fprintf(file, ", %s, \"earlier_report\": ", signature);
    if (*earlier)
        json_write_string(file, earlier);
    else
        fputs("null", file);
    fputs(", \"routines\": [\n", file);
    for (const tally *routine = tallies; routine; routine = routine->next)
        write_routine(file, routine);
    fputs("], \"notes\": [", file);
    for (int i = 0; i < notes->count; i++) {
        fputs(i ? ",\n  " : "\n  ", file);
        json_write_string(file, notes->texts[i]);
    }
    fputs("]}\n", file);
    bool is_whole = !ferror(file);
    return fclose(file) == 0 && is_whole;
}

/* Says whether the report needs no other outlet. */
static bool save_report(const char *given, const remarks *notes)
{
    char path[LONGEST_REPORT_PATH], *signature = make_signature();
    snprintf(path, sizeof path, authors_rank ? "%s.%d" : "%s", given, atomic_load(&authors_rank));
    bool is_saved = signature && write_report(path, signature, notes);
    if (!is_saved)
        log_line(
            "warning: the report follows here, because SCALIFT_REPORT_FILE '%.200s' cannot be written: %s",
            path, strerror(errno));
    free(signature);
    return is_saved;
}

__attribute__((constructor)) static void note_loader(void)
{
    loader = getpid();
    start = clock_seconds();
}

static atomic_bool is_silence_explained;

void report_omit_silence(void)
{
    atomic_store(&is_silence_explained, true);
}

/* A preloaded library also lands in shells and launchers, which never start MPI. */
static bool is_first_rank(void)
{
    int has_started;
    return !atomic_load(&is_silence_explained) && loader == getpid() && launcher_rank() <= 0 &&
           MPI_Initialized(&has_started) == MPI_SUCCESS && has_started && !program_embeds_scalift();
}

/* A job's first rank reports even if it made no call. If it was first in none of its grids, it has only the
 * notes to give. */
__attribute__((destructor)) static void finish_report(void)
{
    bool is_author = author == getpid();
    if (!report_is_wanted() || !(is_author || (is_first_rank() && !is_own_tool())))
        return;
    const settings *chosen = settings_get();
    remarks notes = gather_remarks();
    locale_t programs = use_c_locale();
    if (!is_author && tallies)
        print_remarks(&notes);
    else if ((chosen->report_file && !save_report(chosen->report_file, &notes)) ||
             (chosen->report && (authors_rank < MOST_PRINTERS || !is_in_small_grids_only())))
        print_report(&notes);
    uselocale(programs);
}
