/* Finds the process's ELPAs: before main, and when one that was loaded later is started. Where calls pass
 * Scalift by all the same, the report learns of it. */
#include "shim/elpa/entries.h"
#include "shim/elpa/release.h"

#include "support/arithmetic.h"
#include "support/bypass.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Any ELPA with MPI calls this, which only a program with MPI's Fortran library has. */
#define TELLING_IMPORT "mpi_comm_split_"

#define BECAUSE "ELPA has solved eigenproblems without Scalift, because "

/* NULL if only those calls pass by that Scalift leaves to ELPA anyway, such as the ones with device arrays.
 */
static const char *note_on(const elpa_library *elpa)
{
    if (!elpa_has_names(elpa))
        return BECAUSE "it is linked into a program or library that has been stripped. Use one that has its "
                       "symbol table, or link it with -rdynamic.";
    if (elpa->objection)
        return BECAUSE
            "it is not a build with MPI of a version from 2020.05 to 2026.02. Link one that is, or "
            "choose ScaLAPACK's eigensolver in the program's input.";
    if (is_shared_elpa(elpa->image.object) && !elpa->was_started_here)
        return BECAUSE
            "it comes ahead of Scalift in the program. Link Scalift ahead of ELPA, or use scalift-run.";
    if (!elpa->compiler)
        return BECAUSE "neither gfortran nor flang built it, so that only calls from C to a shared ELPA are "
                       "served. Choose ScaLAPACK's eigensolver in the program's input.";
    return elpa->keeps_calls ? BECAUSE "its calls could not be redirected. Link a shared ELPA." : NULL;
}

/* Both of ELPA's solvers read this option as they reduce a matrix, and nothing else does. */
static char *watch_environment(const char *name)
{
    const elpa_library *elpa = strcmp(name, FORCE_PREFIX "min_tile_size") == 0 && !elpa_is_forwarding()
                                   ? elpa_library_at(CALLER)
                                   : NULL;
    if (elpa)
        bypass_note_elpa(note_on(elpa));
    return getenv(name);
}

/* The settings must not be read before main, which may still change them. */
static bool may_report(void)
{
    return getenv("SCALIFT_REPORT") || getenv("SCALIFT_REPORT_FILE");
}

static void adopt(elpa_library *elpa)
{
    if (!elpa || atomic_exchange(&elpa->is_adopted, true))
        return;
    elpa->keeps_calls = elpa->objection || !elpa_take_calls(elpa);
    if (may_report() && image_text(&elpa->image, FORCE_PREFIX, NULL))
        image_replace_import(&elpa->image, "getenv", address_of((any_function *)watch_environment));
}

/* A process without MPI's Fortran library, such as a shell, pays for one lookup. */
__attribute__((constructor)) static void find_every_elpa(void)
{
    const void *places[64];
    int count = dlsym(RTLD_DEFAULT, TELLING_IMPORT)
                    ? find_objects_naming(TELLING_IMPORT, places, COUNT_OF(places))
                    : 0;
    for (int i = 0; i < count; i++)
        adopt(elpa_library_at(places[i]));
    (void)dlerror(); /* the program must not find our failed lookups there */
}

int elpa_init(int version);

/* The linker does see this name, so that --as-needed keeps Scalift. It drops ELPA's own only if no other part
 * of ELPA in the program needs it, and then there is nothing to start. */
int elpa_init(int version)
{
    NEXT_SYMBOL(own, elpa_init, "elpa_init", false);
    any_function *next = next_if_any(&own, CALLER);
    if (!next)
        return ELPA_OK;
    int error = ((int (*)(int))next)(version);
    elpa_library *elpa = elpa_library_at(address_of(next));
    if (elpa)
        elpa->was_started_here = true;
    if (elpa && error == ELPA_OK && version > NEWEST_API)
        elpa->objection = "the program asked for an interface of ELPA that is newer than 2026.02";
    adopt(elpa);
    return error;
}
