/* scalift-run: starts one rank of a program with Scalift preloaded. It is no script, because a shell would
 * change the program's environment, and read options by its locale. */
#include "config.h"

#include "support/arithmetic.h"
#include "support/launcher.h"
#include "support/log.h"
#include "support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

static const char usage[] =
    "usage: mpirun -np N scalift-run [OPTION]... PROGRAM [ARGUMENT]...\n"
    "Runs an unmodified ScaLAPACK, ELPA, LAPACK or BLAS program with Scalift preloaded.\n\n"
    "  --report               print what was offloaded, and why not, at the end\n"
    "  --report-file PATH     write that as JSON\n"
    "  --offload WHEN         auto, repeatable, always or never\n"
    "  --device-memory SIZE   the most GPU memory to use, such as 8G\n"
    "  --device-pointers      accept arrays in device memory\n"
    "  --math MODE            native, 3m, tf32, emulated, emulated-performant or emulated-eager\n"
    "  --transport WAY        between GPUs: auto, mpi or nccl\n"
    "  --log-level LEVEL      off, error, path or arguments\n"
    "  --log-file PATH        append the log there; needs a level\n"
    "  --no-blas              leave the program's own BLAS and LAPACK calls alone\n"
    "  --help, --version\n\n"
    "Each other option sets the SCALIFT_ variable of its name; scalift-info lists them all.\n";

/* Under a launcher, only the first rank speaks. */
static bool is_first(void)
{
    return launcher_rank() <= 0;
}

/* Ends the program unless `status` is 0. */
__attribute__((format(printf, 2, 3))) static void say(int status, const char *format, ...)
{
    char line[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    format_line(line, sizeof line, format, arguments);
    va_end(arguments);
    if (is_first())
        fprintf(stderr, "scalift-run: %s\n", line);
    else if (status)
        sleep(2); /* or the launcher would stop the first rank before it has spoken */
    if (status)
        exit(status);
}

/* Joins two parts of a list, of which either may be missing. */
static void set_variable(const char *name, const char *first, const char *second)
{
    char *value;
    bool has_both = first && *first && second && *second;
    if (asprintf(&value, "%s%s%s", first ? first : "", has_both ? ":" : "", second ? second : "") < 0 ||
        setenv(name, value, true))
        say(EXIT_CANNOT_RUN, "cannot set %s: %s", name, strerror(errno));
    else
        free(value);
}

/* Returns how many words it has taken. */
static int take_option(char **words)
{
    enum { SWITCHES = 2 };
    static const char *const options[] = {"--report",    "--device-pointers", "--report-file",
                                          "--offload",   "--device-memory",   "--math",
                                          "--transport", "--log-level",       "--log-file"};
    size_t length = strcspn(*words, "=");
    for (int i = 0; i < COUNT_OF(options); i++) {
        if (strlen(options[i]) != length || strncmp(*words, options[i], length) != 0)
            continue;
        bool takes_next = !words[0][length] && i >= SWITCHES;
        if (takes_next && (!words[1] || strncmp(words[1], "--", 2) == 0))
            say(EXIT_USAGE, "%s needs a value; try --help", *words);
        char name[40];
        snprintf(name, sizeof name, "SCALIFT_%s", options[i] + 2);
        for (char *letter = name; *letter; letter++)
            *letter = ascii_upper((char)(*letter == '-' ? '_' : *letter));
        set_variable(name, takes_next ? words[1] : words[0][length] ? *words + length + 1 : "1", NULL);
        return 1 + takes_next;
    }
    bool asks_version = strcmp(*words, "--version") == 0;
    if (!asks_version && strcmp(*words, "--help") != 0 && strcmp(*words, "-h") != 0)
        say(EXIT_USAGE, "unknown option '%s'; try --help", *words);
    if (is_first())
        fputs(asks_version ? PACKAGE_STRING "\n" : usage, stdout);
    exit(EXIT_SUCCESS);
}

static bool is_executable(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

/* As execvp would. */
static bool find_program(const char *name, char path[PATH_MAX])
{
    const char *given = getenv("PATH"), *folders = strchr(name, '/') ? "" : given ? given : "/bin:/usr/bin";
    for (int length;; folders += length + 1) {
        length = (int)strcspn(folders, ":");
        snprintf(path, PATH_MAX, "%.*s%s%s", length, folders, length ? "/" : "", name);
        if (is_executable(path) || !folders[length])
            return is_executable(path);
    }
}

/* BLACS's own message survives stripping. */
static bool has_static_scalapack(const char *path)
{
    static const char of_blacs[] = "BLACS ERROR", of_scalift[] = "SCALIFT_REPORT_FILE";
    int file = open(path, O_RDONLY | O_CLOEXEC);
    size_t bytes = file < 0 ? 0 : (size_t)lseek(file, 0, SEEK_END);
    const char *text = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, file, 0);
    return text != MAP_FAILED && memmem(text, bytes, of_blacs, strlen(of_blacs)) &&
           !memmem(text, bytes, of_scalift, strlen(of_scalift));
}

static void find_library(const char *name, char library[2 * PATH_MAX])
{
    char own[PATH_MAX] = "/", folder[PATH_MAX];
    if (realpath("/proc/self/exe", own))
        *strrchr(own, '/') = '\0';
    snprintf(library, 2 * (size_t)PATH_MAX, "%s/" BIN_TO_LIB, own);
    if (realpath(library, folder))
        snprintf(library, 2 * (size_t)PATH_MAX, "%s/%s", folder, name);
    if (access(library, R_OK))
        say(EXIT_USAGE, "%s is missing; scalift-run must stay where 'make install' put it beside the library",
            library);
}

/* Last, since sanitizers must be loaded first. LD_PRELOAD splits at spaces, and the search path does not. */
static void preload(char *library)
{
    if (strchr(library, ':'))
        say(EXIT_USAGE, "the loader cannot take the colon in %s; move the installation", library);
    if (strchr(library, ' ')) {
        char *slash = strrchr(library, '/');
        *slash = '\0';
        set_variable("LD_LIBRARY_PATH", library, getenv("LD_LIBRARY_PATH"));
        library = slash + 1;
    }
    set_variable("LD_PRELOAD", getenv("LD_PRELOAD"), library);
}

int main(int argc, char **argv)
{
    char **words = argv + (argc > 0), program[PATH_MAX], library[2 * PATH_MAX];
    bool takes_blas = true;
    while (*words && **words == '-' && strcmp(*words, "--") != 0) {
        bool declines_blas = strcmp(*words, "--no-blas") == 0;
        takes_blas &= !declines_blas;
        words += declines_blas ? 1 : take_option(words);
    }
    words += *words && strcmp(*words, "--") == 0;
    if (!*words) {
        say(EXIT_USAGE, "no program was given; try --help");
        return EXIT_USAGE;
    }
    if (!find_program(*words, program))
        say(EXIT_NOT_FOUND, "'%s' was not found, or is not executable", *words);
    find_library("libscalift.so", library);
    if (is_first() && has_static_scalapack(program))
        say(0,
            "warning: %s has ScaLAPACK linked statically, so preloading cannot reach its calls. Relink it "
            "with "
            "'pkg-config --libs scalift-wrap' ahead of ScaLAPACK, or with a shared ScaLAPACK.",
            *words);
    preload(library);
    if (takes_blas) {
        find_library("libscalift-blas.so", library);
        preload(library);
    }
    execvp(*words, words);
    say(EXIT_CANNOT_RUN, "cannot run '%s': %s", *words, strerror(errno));
}
