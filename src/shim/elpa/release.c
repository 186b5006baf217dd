#include "shim/elpa/release.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

bool is_shared_elpa(const loaded_object *object)
{
    const char *name = strrchr(object->path, '/');
    return name && strncmp(name, "/libelpa", strlen("/libelpa")) == 0;
}

/* The file's name carries Libtool's version: 15.0.1 is 2020.05, 17.0 is 2021.11, 17.1 is 2022.05, and 19.0 to
 * 19.5 are 2022.11 to 2026.02. The second number grows with each change of the interface. A copy may keep
 * only the first, which stands for a binary interface. */
static release_kind release_by_name(const loaded_object *object)
{
    char *path = is_shared_elpa(object) ? realpath(object->path, NULL) : NULL, *rest = NULL;
    const char *version = path ? strstr(strrchr(path, '/'), ".so.") : NULL;
    long major = version ? strtol(version + strlen(".so."), &rest, 10) : 0;
    long minor = rest && *rest == '.' ? strtol(rest + 1, NULL, 10) : 0;
    free(path);
    return major < 17 ? RELEASE_IS_UNTESTED
           : minor <= (major == 17   ? 1
                       : major == 19 ? 5
                                     : -1)
               ? RELEASE_IS_KNOWN
               : RELEASE_IS_UNKNOWN;
}

static void leave_at_once(void)
{
    _exit(0);
}

/* elpa_init takes any version up to its own. Its complaint about a later one must reach no file, and may end
 * the process where the Fortran runtime has not started yet. */
static _Noreturn void try_versions(int (*start)(int), volatile release_kind *answer)
{
    enum { PATIENCE_SECONDS = 10 };
    close(STDOUT_FILENO), close(STDERR_FILENO);
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){0}) || setrlimit(RLIMIT_CORE, &(struct rlimit){0}) ||
        atexit(leave_at_once))
        _exit(0);
    /* None of the program's handlers may run here, and only the alarm ends a wait for a lock. */
    sigset_t others;
    if (sigfillset(&others) || sigdelset(&others, SIGALRM) || signal(SIGALRM, SIG_DFL) == SIG_ERR ||
        sigprocmask(SIG_SETMASK, &others, NULL))
        _exit(0);
    alarm(PATIENCE_SECONDS);
    *answer = RELEASE_IS_UNKNOWN;
    if (start(OLDEST_API) == 0) {
        *answer = RELEASE_IS_KNOWN;
        if (start(NEWEST_API + 1) == 0)
            *answer = RELEASE_IS_UNKNOWN;
    }
    _exit(0);
}

/* In a child, so that the program's ELPA stays unstarted and silent. Unlike fork, a bare clone sends no
 * SIGCHLD and runs no fork handlers. OpenBLAS's would hang while another thread is in a call. */
static release_kind release_by_trial(int (*start)(int))
{
    release_kind *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return RELEASE_IS_UNTESTED;
    *shared = RELEASE_IS_UNTESTED;
    pid_t child = (pid_t)syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L);
    if (!child)
        try_versions(start, shared);
    int ending = 0;
    while (child > 0 && waitpid(child, &ending, __WALL) < 0 && errno == EINTR)
        continue;
    release_kind answer = WIFSIGNALED(ending) && *shared != RELEASE_IS_KNOWN ? RELEASE_IS_UNTESTED : *shared;
    munmap(shared, sizeof *shared);
    return answer;
}

release_kind elpa_release(const image *x)
{
    release_kind named = release_by_name(x->object);
    int (*start)(int);
    *(void **)&start = image_symbol(x, "elpa_init").address;
    return named != RELEASE_IS_UNTESTED ? named : start ? release_by_trial(start) : RELEASE_IS_UNKNOWN;
}
