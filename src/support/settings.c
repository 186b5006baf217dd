#include "support/settings.h"

#include "support/arithmetic.h"
#include "support/log.h"
#include "support/misspelling.h"
#include "support/text.h"

#include <ctype.h>
#include <limits.h>
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define PREFIX "SCALIFT_"

static const char *const backend_names[] = {"cuda", "host", NULL};

static bool parse_word(const char *text, const char *const *words, int64_t *value)
{
    for (*value = 0; words[*value]; ++*value)
        if (strcasecmp(text, words[*value]) == 0)
            return true;
    return false;
}

static bool parse_offload(const char *text, int64_t *value)
{
    const char *word = strcasecmp(text, "repeatable") == 0 ? "auto" : text;
    return parse_word(word, (const char *const[]){"auto", "always", "never", NULL}, value);
}

static bool parse_backend(const char *text, int64_t *value)
{
    return parse_word(text, backend_names, value);
}

static bool parse_transport(const char *text, int64_t *value)
{
    return parse_word(text, (const char *const[]){"mpi", "auto", "nccl", NULL}, value);
}

static bool parse_math(const char *text, int64_t *value)
{
    return parse_word(text,
                      (const char *const[]){"native", "3m", "tf32", "emulated", "emulated-performant",
                                            "emulated-eager", NULL},
                      value);
}

static bool parse_eigensolver(const char *text, int64_t *value)
{
    return parse_word(text, (const char *const[]){"auto", "two-stage", "cusolver", NULL}, value);
}

static bool parse_cusolvermp(const char *text, int64_t *value)
{
    return parse_word(text, (const char *const[]){"never", "auto", "always", NULL}, value);
}

static bool parse_level(const char *text, int64_t *value)
{
    return parse_word(text, (const char *const[]){"0", "1", "2", "3", NULL}, value) ||
           parse_word(text, (const char *const[]){"off", "error", "path", "arguments", NULL}, value);
}

static bool parse_switch(const char *text, int64_t *value)
{
    static const char *const words[] = {"0", "1", "no", "yes", "off", "on", "false", "true", NULL};
    bool known = parse_word(text, words, value);
    *value %= 2;
    return known;
}

static bool parse_auto(const char *text, int64_t *value)
{
    *value = SETTING_AUTO;
    return strcasecmp(text, "auto") == 0;
}

static bool parse_count(const char *text, int64_t *value)
{
    if (parse_auto(text, value))
        return true;
    char *end;
    *value = strtoll(text, &end, 10);
    return *value >= 1 && !*end;
}

static bool parse_count_or_all(const char *text, int64_t *value)
{
    bool is_all = parse_word(text, (const char *const[]){"all", NULL}, value);
    *value = INT32_MAX;
    return is_all || parse_count(text, value);
}

/* Not strtod, which also takes signs, exponents and "nan". */
static const char *parse_decimal(const char *text, double *number)
{
    double digits = 0, scale = 1;
    for (; isdigit((unsigned char)*text); text++)
        digits = digits * 10 + (*text - '0');
    if (*text == '.')
        for (text++; isdigit((unsigned char)*text); text++) {
            digits = digits * 10 + (*text - '0');
            scale *= 10;
        }
    *number = digits / scale;
    return text;
}

static bool parse_size(const char *text, int64_t *value)
{
    if (parse_auto(text, value))
        return true;
    double bytes;
    const char *unit = parse_decimal(text, &bytes);
    if (strcspn(text, "0123456789") >= (size_t)(unit - text))
        return false;
    unit += strspn(unit, " \t");
    static const char prefixes[] = "KMGT";
    const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    if (prefix) {
        bytes *= (double)(KIB << 10 * (prefix - prefixes));
        unit += toupper((unsigned char)unit[1]) == 'I' ? 2 : 1;
    }
    if (!(bytes < 0x1p62) || (*unit && strcasecmp(unit, "B") != 0))
        return false;
    *value = (int64_t)bytes;
    return true;
}

typedef struct {
    const char *name, *preset;
    size_t field;
    bool (*parse)(const char *text, int64_t *value);
    const char *help;
    bool can_change; /* while the program runs */
} setting;

static const setting table[] = {
    {"OFFLOAD", "auto", offsetof(settings, offload), parse_offload, "auto, always, never or repeatable",
     true},
    {"BACKEND", "cuda", offsetof(settings, backend), parse_backend, "cuda or host"},
    {"DEVICE_MEMORY", "auto", offsetof(settings, device_memory), parse_size,
     "auto or a size such as 512M or 2GiB", true},
    {"RANKS_PER_DEVICE", "auto", offsetof(settings, ranks_per_device), parse_count,
     "auto or a whole number from 1"},
    {"TRANSPORT", "auto", offsetof(settings, transport), parse_transport, "auto, mpi or nccl", true},
    {"REPORT", "0", offsetof(settings, report), parse_switch, "0 or 1"},
    {"REPORT_FILE", "", offsetof(settings, report_file), NULL, "a path"},
    {"DEVICE_POINTERS", "0", offsetof(settings, device_pointers), parse_switch, "0 or 1"},
    {"MATH", "native", offsetof(settings, math), parse_math,
     "native, 3m, tf32, emulated, emulated-performant or emulated-eager"},
    {"EIGENSOLVER", "auto", offsetof(settings, eigensolver), parse_eigensolver, "auto, two-stage or cusolver",
     true},
    {"EIGENSOLVER_DEVICES", "auto", offsetof(settings, eigensolver_devices), parse_count_or_all,
     "auto, all or a whole number from 1", true},
    {"CUSOLVERMP", "auto", offsetof(settings, cusolvermp), parse_cusolvermp, "auto, always or never", true},
    {"LOG_LEVEL", "0", offsetof(settings, log_level), parse_level,
     "0 to 3, or off, error, path or arguments"},
    {"LOG_FILE", "", offsetof(settings, log_file), NULL, "a path"},
};

/* An empty value counts as unset. */
static bool assign(settings *all, const setting *row, const char *text)
{
    if (!row->parse) { /* a path, in which every character counts */
        text = *text ? text : NULL;
        memcpy((char *)all + row->field, &text, sizeof text);
        return true;
    }
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    if (!length)
        return true;
    char trimmed[64];
    int64_t value;
    snprintf(trimmed, sizeof trimmed, "%.*s", (int)length, text);
    if (length >= sizeof trimmed || !row->parse(trimmed, &value))
        return false;
    memcpy((char *)all + row->field, &value, sizeof value);
    return true;
}

static const setting *row_named(const char *name, size_t length)
{
    for (int i = 0; i < COUNT_OF(table); i++)
        if (strlen(table[i].name) == length && strncmp(name, table[i].name, length) == 0)
            return &table[i];
    return NULL;
}

/* Sites' modules set names of any kind with our prefix, so only those that resemble a setting count. */
static bool is_meant_as_setting(const char *name, size_t length)
{
    static const char *const of_sites[] = {"PATH", "REPO"}; /* close to MATH and REPORT */
    static const char *const telling_words[] = {"OFFLOAD", "BACKEND",     "DEVICE", "DEVICES",  "MEMORY",
                                                "RANKS",   "TRANSPORT",   "REPORT", "POINTERS", "MATH",
                                                "SOLVER",  "EIGENSOLVER", "LOG",    "LOGGING",  "VERBOSE",
                                                "DEBUG",   "ENABLE",      "DISABLE"};
    bool is_meant = false;
    for (int i = 0; i < COUNT_OF(table); i++)
        is_meant |= is_misspelling_of(table[i].name, name, length);
    for (int i = 0; i < COUNT_OF(of_sites); i++)
        is_meant &= !has_word(of_sites[i], name, length);
    for (int i = 0; i < COUNT_OF(telling_words); i++)
        is_meant |= has_word(telling_words[i], name, length);
    return is_meant;
}

static void warn_of_unknown(const char *name, size_t length)
{
    char known[400] = "";
    for (int i = 0; i < COUNT_OF(table); i++)
        snprintf(known + strlen(known), sizeof known - strlen(known), "%s" PREFIX "%s", i ? ", " : "",
                 table[i].name);
    log_once_per_node("warning: ignoring unknown setting " PREFIX "%.*s; the settings are %s",
                      (int)smaller((int64_t)length, 80), name, known);
}

settings settings_parse(char *const *environment, bool warn)
{
    locale_t programs = use_c_locale();
    settings all = {0};
    for (int i = 0; i < COUNT_OF(table); i++)
        assign(&all, &table[i], table[i].preset);
    for (; environment && *environment; environment++) {
        if (strncmp(*environment, PREFIX, strlen(PREFIX)) != 0)
            continue;
        const char *name = *environment + strlen(PREFIX);
        size_t length = strcspn(name, "=");
        const char *text = name[length] ? name + length + 1 : "";
        const setting *row = row_named(name, length);
        if (!row && warn && is_meant_as_setting(name, length))
            warn_of_unknown(name, length);
        if (row && !assign(&all, row, text) && warn)
            log_once_per_node("warning: " PREFIX "%s must be %s, not '%.80s'; using %s", row->name, row->help,
                              text, row->preset);
    }
    uselocale(programs);
    return all;
}

static settings current;

static char first_folder[PATH_MAX];

__attribute__((constructor)) static void note_first_folder(void)
{
    if (!getcwd(first_folder, sizeof first_folder))
        *first_folder = '\0';
}

/* A path keeps its meaning when the program changes its folder or its environment. */
static const char *anchored(const char *path)
{
    bool is_relative = path && *path != '/' && *first_folder;
    char *copy;
    return path && asprintf(&copy, "%s%s%s", is_relative ? first_folder : "", is_relative ? "/" : "", path) >=
                       0
               ? copy
               : path;
}

static void read_environment(void)
{
    current = settings_parse(environ, false);
    current.log_file = anchored(current.log_file);
    current.report_file = anchored(current.report_file);
}

const settings *settings_get(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_environment);
    return &current;
}

void settings_set_offload(int64_t offload)
{
    settings_get();
    current.offload = offload;
}

bool settings_change(const char *name, const char *value, fault *fault)
{
    locale_t programs = use_c_locale();
    const char *bare = name + (strncasecmp(name, PREFIX, strlen(PREFIX)) == 0 ? strlen(PREFIX) : 0);
    const setting *row = table;
    while (row < table + COUNT_OF(table) && !(row->can_change && strcasecmp(bare, row->name) == 0))
        row++;
    settings changed = *settings_get();
    if (row == table + COUNT_OF(table))
        fail(fault, STATUS_INVALID,
             "name is '%.40s', and must be OFFLOAD, DEVICE_MEMORY, TRANSPORT, EIGENSOLVER, "
             "EIGENSOLVER_DEVICES or CUSOLVERMP",
             name);
    else if (assign(&changed, row, row->preset) && assign(&changed, row, value))
        current = changed;
    else
        fail(fault, STATUS_INVALID, PREFIX "%s must be %s, not '%.80s'", row->name, row->help, value);
    uselocale(programs);
    return !failed(fault);
}

static void warn_of_environment(void)
{
    settings_parse(environ, true);
}

void settings_warn(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, warn_of_environment);
}

void settings_describe(FILE *file)
{
    locale_t programs = use_c_locale();
    for (const setting *row = table; row < table + COUNT_OF(table); row++) {
        char name[40], value[400];
        snprintf(name, sizeof name, PREFIX "%s", row->name);
        const char *given = getenv(name);
        bool is_set = given && given[strspn(given, " \t\r\n")],
             is_used = is_set && assign(&(settings){0}, row, given);
        snprintf(value, sizeof value, "%s", is_used ? given : *row->preset ? row->preset : "none");
        make_printable(value);
        fprintf(file, "  %-27s %-8s (%s; takes %s)\n", name, value,
                is_used  ? "set"
                : is_set ? "default, since its value is bad"
                         : "default",
                row->help);
    }
    uselocale(programs);
}

const char *backend_name(int64_t backend)
{
    return backend_names[backend];
}
