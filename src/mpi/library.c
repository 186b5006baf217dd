#include "mpi/library.h"

#include "support/loaded.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

/* dlsym does not see an MPI that is linked statically into the program, but the linker does, where the
 * program takes the static archive. These references are weak, so that they bring in no MPI. */
#define DECLARE_LINKED(symbol, ...) extern char linked_##symbol[] __asm__(#symbol) __attribute__((weak));
#define DECLARE_LINKED_OBJECT(name, symbol, in_mpich) DECLARE_LINKED(symbol, )
EACH_MPI_FUNCTION(DECLARE_LINKED, DECLARE_LINKED, DECLARE_LINKED)
EACH_MPI_OBJECT(DECLARE_LINKED_OBJECT)
DECLARE_LINKED(MPI_Initialized, )
DECLARE_LINKED(MPI_Finalized, )
DECLARE_LINKED(MPI_Comm_f2c, )
DECLARE_LINKED(PMPI_Initialized, )
DECLARE_LINKED(MPIR_Err_create_code, )

#define SYMBOL(symbol) #symbol, linked_##symbol

/* The scope is RTLD_DEFAULT, or the handle of a library that was loaded privately. */
static void *find(void *scope, const char *name, void *linked)
{
    return scope == RTLD_DEFAULT && linked ? linked : dlsym(scope, name);
}

static void *require(mpi_library *mpi, void *scope, const char *name, void *linked)
{
    void *address = find(scope, name, linked);
    if (!address && !*mpi->mismatch)
        snprintf(mpi->mismatch, sizeof mpi->mismatch, "the program's MPI lacks %s, or is linked statically",
                 name);
    return address;
}

/* A process may hold both families, so the one that defines the profiling interface is asked for a name that
 * only its family has. A static MPICH need not have brought in the one from its header. */
static void find_family(mpi_library *mpi, void *scope)
{
    void *start = find(scope, SYMBOL(PMPI_Initialized));
    const loaded_object *object = object_at(start ? start : *(void **)&mpi->MPI_Initialized);
    bool is_static = object && !*object->path;
    if (object && (dlsym(object->handle, "MPIR_Dup_fn") || (is_static && linked_MPIR_Err_create_code)))
        mpi->family = MPICH_FAMILY;
    else if (object &&
             (dlsym(object->handle, "ompi_mpi_comm_world") || (is_static && linked_ompi_mpi_comm_world)))
        mpi->family = OPEN_MPI_FAMILY;
    else
        snprintf(mpi->mismatch, sizeof mpi->mismatch,
                 "the program's MPI is neither of Open MPI's family nor of MPICH's (%s)",
                 object && !is_static ? object->path : "it is linked statically");
}

static void describe(mpi_library *mpi, void *scope)
{
    find_family(mpi, scope);
    bool is_mpich = mpi->family == MPICH_FAMILY;
    intptr_t *constant = mpi->constants;
#define TAKE_FUNCTION(name, ...) *(void **)&mpi->name = require(mpi, scope, SYMBOL(name));
#define TAKE_OBJECT(name, symbol, in_mpich) \
    *constant++ = is_mpich ? in_mpich : (intptr_t)require(mpi, scope, SYMBOL(symbol));
#define TAKE_NUMBER(name, in_open_mpi, in_mpich) *constant++ = (intptr_t[]){in_open_mpi, in_mpich}[is_mpich];
    EACH_MPI_FUNCTION(TAKE_FUNCTION, TAKE_FUNCTION, TAKE_FUNCTION)
    EACH_MPI_OBJECT(TAKE_OBJECT)
    EACH_MPI_NUMBER(TAKE_NUMBER)
    TAKE_FUNCTION(MPI_Finalized, )
    /* MPI 5's standard interface has other constants, and lacks this function. */
    if (!is_mpich)
        TAKE_FUNCTION(MPI_Comm_f2c, )
}

/* They take no lock, since a thread that holds the loader's may come here. */
static const mpi_library *_Atomic loaded, *_Atomic started;

/* Adds the scope's MPI to those that are loaded, and says whether it has one. */
static bool consider(void *scope)
{
    mpi_library found = {0};
    *(void **)&found.MPI_Initialized = find(scope, SYMBOL(MPI_Initialized));
    if (!found.MPI_Initialized)
        return false;
    for (const mpi_library *known = loaded; known; known = known->next)
        if (known->MPI_Initialized == found.MPI_Initialized)
            return true;
    describe(&found, scope);
    mpi_library *kept = malloc(sizeof *kept);
    if (kept)
        *kept = found;
    while (kept && !atomic_compare_exchange_weak(&loaded, &kept->next, kept))
        continue;
    return true;
}

/* Python loads its MPI late and privately. An MPI that the whole program sees hides any such. */
static void consider_new_objects(void)
{
    static _Atomic uint64_t considered;
    uint64_t count = objects_ever_loaded();
    if (count == considered)
        return;
    const loaded_object *object;
    if (!consider(RTLD_DEFAULT))
        for (int number = 0; (object = object_named("libmpi", number)); number++)
            consider(object->handle);
    considered = count;
}

/* Every MPI understands this question, at any time and on any thread. */
static const mpi_library *started_mpi(void)
{
    if (!started)
        consider_new_objects();
    int has_started;
    for (const mpi_library *mpi = loaded; mpi && !started; mpi = mpi->next)
        if (mpi->MPI_Initialized(&has_started) == MPI_SUCCESS && has_started)
            atomic_compare_exchange_strong(&started, &(const mpi_library *){NULL}, mpi);
    return started;
}

const mpi_library *usable_mpi(void)
{
    const mpi_library *mpi = started_mpi();
    return mpi && !*mpi->mismatch ? mpi : NULL;
}

/* A face asks before it needs MPI, so here it pays to look into every object, whatever its name. */
const char *mpi_mismatch(void)
{
    static _Atomic uint64_t searched;
    uint64_t count;
    if (!started_mpi() && (count = objects_ever_loaded()) != searched) {
        const loaded_object *object = object_at(search_loaded_objects("MPI_Initialized"));
        if (object)
            consider(object->handle);
        searched = count;
    }
    const mpi_library *mpi = started_mpi();
    return mpi && *mpi->mismatch ? mpi->mismatch : NULL;
}
