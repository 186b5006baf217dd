/* The earlier report is copied, and not renamed, so that the path keeps its links and permissions. */
#include "support/report_file.h"

#include "support/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static struct timespec start;

/* By the clock that stamps files. */
__attribute__((constructor)) static void note_start(void)
{
    clock_gettime(CLOCK_REALTIME_COARSE, &start);
}

static bool is_after_start(struct timespec time)
{
    return time.tv_sec != start.tv_sec ? time.tv_sec > start.tv_sec : time.tv_nsec > start.tv_nsec;
}

/* PATH~1, PATH~2 and so on, which a search for the ranks' PATH.* does not find. */
static FILE *create_spare(const char *path, mode_t mode, char name[LONGEST_REPORT_PATH])
{
    char resolved[PATH_MAX];
    if (!realpath(path, resolved))
        return NULL;
    for (int number = 1;; number++) {
        snprintf(name, LONGEST_REPORT_PATH, "%s~%d", resolved, number);
        int file = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode & ACCESSPERMS);
        if (file >= 0 || errno != EEXIST)
            return file < 0 ? NULL : fdopen(file, "w");
    }
}

static bool is_signed(FILE *report, const char *signature)
{
    char *line = NULL;
    bool has_signature = getline(&line, &(size_t){0}, report) > 0 && strstr(line, signature);
    free(line);
    return has_signature;
}

static bool copy_whole(FILE *from, FILE *to, const struct stat *original)
{
    char bytes[BUFSIZ];
    if (fseek(from, 0, SEEK_SET))
        return false;
    for (size_t count; (count = fread(bytes, 1, sizeof bytes, from));)
        fwrite(bytes, 1, count, to);
    if (fflush(to) || ferror(to) || ferror(from))
        return false;
    (void)futimens(fileno(to), (struct timespec[]){original->st_atim, original->st_mtim}); /* only a help */
    return true;
}

static void close_keeping_errno(FILE *file)
{
    int cause = errno;
    if (file)
        fclose(file);
    errno = cause;
}

/* Closes the spare, and removes it unless it holds all of the report. */
static bool keep_in(FILE *spare, const char *name, FILE *report, const struct stat *original)
{
    bool is_copied = copy_whole(report, spare, original);
    if (fclose(spare) == 0 && is_copied)
        return true;
    int cause = errno;
    unlink(name);
    errno = cause;
    return false;
}

/* Returns the file to write: the path's own, a spare one, or NULL. Running a program again is no news. */
static FILE *make_room(FILE *file, const char *path, const struct stat *held, const char *signature,
                       bool is_helper, char earlier[LONGEST_REPORT_PATH])
{
    FILE *report = fopen(path, "re"), *spare = report ? create_spare(path, held->st_mode, earlier) : NULL;
    bool is_own = spare && is_signed(report, signature);
    if (spare && is_helper && !is_own) {
        log_line("note: this report is in '%.300s', because '%.300s' holds another program's", earlier, path);
        *earlier = '\0';
        file = spare;
    } else if (!spare || !keep_in(spare, earlier, report, held) || ftruncate(fileno(file), 0)) {
        file = NULL;
    } else if (!is_own || is_after_start(held->st_mtim)) {
        log_line("note: '%.300s' held the report of %s, which is now in '%.300s'", path,
                 is_own ? "a job that ran at the same time" : "another program", earlier);
    }
    close_keeping_errno(report);
    return file;
}

FILE *report_file_open(const char *path, const char *signature, bool is_helper,
                       char earlier[LONGEST_REPORT_PATH])
{
    *earlier = '\0';
    FILE *file = fopen(path, "ae");
    if (!file)
        return NULL;
    (void)flock(fileno(file), LOCK_EX); /* some file systems have no locks */
    struct stat held;
    FILE *chosen = fstat(fileno(file), &held) ? NULL
                   : S_ISREG(held.st_mode) && held.st_size
                       ? make_room(file, path, &held, signature, is_helper, earlier)
                       : file;
    if (chosen != file)
        close_keeping_errno(file);
    return chosen;
}
