#include "support/logger.h"

#include "support/log.h"
#include "support/settings.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum { FROM_ENVIRONMENT = -1 };

static atomic_int chosen_mask = FROM_ENVIRONMENT;
static atomic_bool is_disabled;
static logger_callback *_Atomic chosen_callback;

static pthread_mutex_t file_lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    FILE *stream;
    bool is_chosen, is_owned;
} file;

bool logger_wants(int level)
{
    int mask = atomic_load(&chosen_mask);
    return !is_disabled &&
           (mask == FROM_ENVIRONMENT ? level <= settings_get()->log_level : mask >> (level - 1) & 1);
}

static bool put_line(FILE *stream, const char *routine, const char *message)
{
    return fprintf(stream, "scalift[%d] %s: %s\n", (int)getpid(), routine, message) >= 0 &&
           fflush(stream) == 0;
}

/* False if the end of a file of our own is lost. */
static bool drop_file(void)
{
    bool is_whole = !file.is_owned || fclose(file.stream) == 0;
    file.stream = NULL;
    file.is_owned = false;
    return is_whole;
}

/* Appending, and one write for each line, let all ranks share a file. */
static void write_line(const char *routine, const char *message)
{
    pthread_mutex_lock(&file_lock);
    const char *path = file.is_chosen ? NULL : settings_get()->log_file;
    if (path && !(file.is_owned = (file.stream = fopen(path, "ae"))))
        log_once_per_node("warning: logging to stderr, because SCALIFT_LOG_FILE '%s' cannot be opened: %s",
                          path, strerror(errno));
    file.is_chosen = true;
    if (file.stream && !put_line(file.stream, routine, message)) {
        log_once_per_node("warning: the log goes on in stderr, because its file cannot be written: %s",
                          strerror(errno));
        drop_file();
    }
    if (!file.stream)
        put_line(stderr, routine, message);
    pthread_mutex_unlock(&file_lock);
}

void logger_write(int level, const char *routine, const char *format, ...)
{
    if (!logger_wants(level))
        return;
    char message[1000];
    va_list arguments;
    va_start(arguments, format);
    format_line(message, sizeof message, format, arguments);
    va_end(arguments);
    logger_callback *callback = atomic_load(&chosen_callback);
    if (callback)
        callback(level, routine, message);
    else
        write_line(routine, message);
}

void logger_set_mask(int mask)
{
    chosen_mask = mask;
}

void logger_set_file(FILE *stream, bool is_owned)
{
    pthread_mutex_lock(&file_lock);
    if (!drop_file())
        log_once_per_node("warning: the end of the log is lost, because its file cannot be written: %s",
                          strerror(errno));
    file.stream = stream;
    file.is_owned = is_owned;
    file.is_chosen = true;
    pthread_mutex_unlock(&file_lock);
}

void logger_set_callback(logger_callback *callback)
{
    chosen_callback = callback;
}

void logger_disable_for_good(void)
{
    is_disabled = true;
}
