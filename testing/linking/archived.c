/* Stands in for a static ScaLAPACK, of which Debian has none. It says when its pdgemm runs, and leaves the
 * work to the shared one. */
#include <dlfcn.h>
#include <stdio.h>

#define ARGUMENTS(apply)                                                                                \
    apply(a), apply(b), apply(c), apply(d), apply(e), apply(f), apply(g), apply(h), apply(i), apply(j), \
        apply(k), apply(l), apply(m), apply(n), apply(o), apply(p), apply(q), apply(r), apply(s)
#define DECLARED(name) void *name
#define PASSED(name) name

const char *const blacs_message = "BLACS ERROR '%s'";

void pdgemm_(ARGUMENTS(DECLARED));

void pdgemm_(ARGUMENTS(DECLARED))
{
    void (*shared)(ARGUMENTS(DECLARED));
    *(void **)&shared = dlsym(RTLD_NEXT, "pdgemm_");
    fputs("the archive's pdgemm\n", stdout); /* in one write */
    shared(ARGUMENTS(PASSED));
}
