#include "shim/elpa/library.h"

#include "shim/elpa/options.h"
#include "support/arithmetic.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ELPA cannot be asked for its version, but its file's name carries Libtool's: 17.0 is 2021.11, 17.1 is
 * 2022.05, and 19.0 to 19.5 are 2022.11 to 2026.02. The second number grows with each change of the
 * interface. A copy may keep only the first, which stands for a binary interface. */
static bool has_known_version(const loaded_object *object)
{
    char *path = realpath(object->path, NULL);
    const char *name = path ? strrchr(path, '/') : "", *version = strstr(name, ".so.");
    char *rest = NULL;
    long major = version && strncmp(name, "/libelpa", strlen("/libelpa")) == 0
                     ? strtol(version + strlen(".so."), &rest, 10)
                     : 0;
    long minor = rest && *rest == '.' ? strtol(rest + 1, NULL, 10) : 0;
    free(path);
    return minor <= (major == 17 ? 1 : major == 19 ? 5 : -1);
}

static elpa_library examine(const loaded_object *object)
{
    elpa_library elpa = {object,
                         .table = object_symbol(object, "__elpa_impl_MOD___vtab_elpa_impl_Elpa_impl_t")};
    *(void **)&elpa.get_integer = object_symbol(object, "elpa_get_integer");
    *(void **)&elpa.is_set = object_symbol(object, PROCEDURE_PREFIX "is_set");
    *(void **)&elpa.requested_api = object_symbol(object, "__elpa_api_MOD_elpa_get_api_version");
    const ElfW(Sym) *symbol = NULL;
    if (elpa.table && dladdr1((void *)elpa.table, &(Dl_info){0}, (void **)&symbol, RTLD_DL_SYMENT) && symbol)
        elpa.table_length = (int)(symbol->st_size / sizeof(void *));
    elpa.has_single =
        object_symbol(object, "__elpa1_impl_MOD_elpa_solve_evp_real_1stage_a_h_a_single_impl") ||
        object_symbol(object, "__elpa1_impl_MOD_elpa_solve_evp_real_1stage_all_host_arrays_single_impl");
    if (!has_known_version(object))
        elpa.objection = "this ELPA is not a shared library of a version from 2021.11 to 2026.02";
    else if (!elpa.table || !elpa.get_integer || !elpa.is_set || !elpa.requested_api)
        elpa.objection = "this ELPA was not built by gfortran";
    else if (!dlsym(object->handle, "PMPI_Comm_rank"))
        elpa.objection = "this ELPA was built without MPI";
    else
        elpa_list_unknown_options(&elpa);
    return elpa;
}

const elpa_library *elpa_library_at(const void *address)
{
    static const elpa_library *_Atomic known;
    for (const elpa_library *elpa = known; elpa; elpa = elpa->next)
        if (object_holds(elpa->object, address))
            return elpa;
    const loaded_object *object = object_at(address);
    elpa_library *elpa = object ? malloc(sizeof *elpa) : NULL;
    if (!elpa)
        return NULL;
    *elpa = examine(object);
    elpa->next = known;
    while (!atomic_compare_exchange_weak(&known, &elpa->next, elpa))
        continue;
    return elpa;
}

const char *elpa_objection(const elpa_library *elpa)
{
    enum { NEWEST_API = 20260202 };
    return elpa->objection || elpa->requested_api() <= NEWEST_API
               ? elpa->objection
               : "the program asked for an interface of ELPA that is newer than 2026.02";
}

/* Each release has a routine under just one of these names. */
any_function *elpa_procedure(const elpa_library *elpa, const char *routine, const char *suffix)
{
    static const char *const infixes[] = {"_a_h_a", "_all_host_arrays", ""};
    void *address = NULL;
    for (int i = 0; !address && i < COUNT_OF(infixes); i++) {
        char name[100];
        snprintf(name, sizeof name, PROCEDURE_PREFIX "%s%s%s", routine, infixes[i], suffix);
        address = object_symbol(elpa->object, name);
    }
    return function_at(address);
}

/* A slot is known only by what it holds, since the order differs between releases. One that cannot be written
 * keeps its calls with ELPA. */
void elpa_redirect(const elpa_library *elpa, any_function *own, any_function *ours)
{
    for (int i = 0; own && i < elpa->table_length; i++)
        if (elpa->table[i] == address_of(own))
            object_patch(elpa->object, &elpa->table[i], address_of(ours));
}

int elpa_option(const elpa_library *elpa, void *handle, const char *name, int absent)
{
    int value, error = ELPA_ERROR;
    elpa->get_integer(handle, name, &value, &error);
    return error == ELPA_OK ? value : absent;
}

bool elpa_has_set(const elpa_library *elpa, void *handle, const char *name)
{
    return elpa->is_set(&(fortran_handle){handle, (void *)elpa->table}, name, strlen(name)) == 1;
}
