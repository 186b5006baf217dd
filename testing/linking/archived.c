/* Stands in for a static ScaLAPACK, of which Debian has none. It says when its pdgemm runs, and leaves the
 * work to the shared one. */
#include "every_argument.h"

#include <dlfcn.h>
#include <stdio.h>

const char *const blacs_message = "BLACS ERROR '%s'";

void pdgemm_(ARGUMENTS(DECLARED));

void pdgemm_(ARGUMENTS(DECLARED))
{
    void (*shared)(ARGUMENTS(DECLARED));
    *(void **)&shared = dlsym(RTLD_NEXT, "pdgemm_");
    fputs("the archive's pdgemm\n", stdout); /* in one write */
    shared(ARGUMENTS(PASSED));
}
