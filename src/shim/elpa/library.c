#include "shim/elpa/library.h"

#include "shim/elpa/options.h"
#include "shim/elpa/release.h"
#include "support/arithmetic.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define GFORTRAN_TABLE "__elpa_impl_MOD___vtab_elpa_impl_Elpa_impl_t"

/* LLVM's flang has changed the dots in the names that it makes up. */
static const fortran_compiler compilers[] = {
    {"__%s_MOD_%s", GFORTRAN_TABLE, GFORTRAN_TABLE, 1},
    {"_QM%sP%s", "_QMelpa_implE.v.elpa_impl_t", "_QMelpa_implE.dt.elpa_impl_t", 3},
    {"_QM%sP%s", "_QMelpa_implEXvXelpa_impl_t", "_QMelpa_implEXdtXelpa_impl_t", 3}};

const fortran_compiler *const gfortran = &compilers[0];

static elpa_library *_Atomic known;

/* C's function if there is no module. */
static symbol find_function(const elpa_library *elpa, const char *module, const char *name)
{
    char mangled[160];
    if (module && elpa->compiler)
        snprintf(mangled, sizeof mangled, elpa->compiler->procedure, module, name);
    return module && !elpa->compiler ? (symbol){0} : image_symbol(&elpa->image, module ? mangled : name);
}

static void find_compiler(elpa_library *elpa)
{
    for (const fortran_compiler *x = compilers; !elpa->compiler && x < compilers + COUNT_OF(compilers); x++) {
        elpa->table = image_symbol(&elpa->image, x->table);
        elpa->type = image_symbol(&elpa->image, x->type).address;
        elpa->compiler = elpa->table.address && elpa->type ? x : NULL;
    }
}

static void find_getters(elpa_library *elpa)
{
    static const char *const names[OPTION_TYPES] = {"elpa_get_integer", "elpa_get_float", "elpa_get_double"};
    for (int is_for_c = 0; is_for_c < 2; is_for_c++)
        for (int type = 0; type < OPTION_TYPES; type++)
            *(void **)&elpa->getters[is_for_c][type] =
                find_function(elpa, is_for_c ? NULL : "elpa_abstract_impl", names[type]).address;
}

bool elpa_has_names(const elpa_library *elpa)
{
    return elpa->getters[false][OPTION_INTEGER] || elpa->getters[true][OPTION_INTEGER];
}

/* What a build has left out shows in its messages and its timers' names, whatever compiled it. */
static const char *examine_build(elpa_library *elpa)
{
    if (!elpa_has_names(elpa))
        return "this ELPA does not have its usual names";
    release_kind release = elpa_release(&elpa->image);
    if (release == RELEASE_IS_UNKNOWN)
        return "this ELPA is not of a version from 2020.05 to 2026.02";
    if (!image_text(&elpa->image, "Provide mpi_comm_parent", NULL))
        return "this ELPA was built without MPI";
    elpa->is_untested = release == RELEASE_IS_UNTESTED;
    elpa->has_single = image_text(&elpa->image, "elpa_solve_evp_real_1stage_single", NULL);
    return elpa_list_unknown_options(elpa);
}

elpa_library *elpa_library_at(const void *address)
{
    for (elpa_library *elpa = known; elpa; elpa = elpa->next)
        if (object_holds(elpa->image.object, address))
            return elpa;
    const loaded_object *object = object_at(address);
    elpa_library *elpa = object ? calloc(1, sizeof *elpa) : NULL;
    if (!elpa)
        return NULL;
    elpa->image = image_of(object);
    if (!is_shared_elpa(object))
        image_read_symbols(&elpa->image, "elpa_");
    find_compiler(elpa);
    find_getters(elpa);
    elpa->objection = examine_build(elpa);
    elpa->next = known;
    while (!atomic_compare_exchange_weak(&known, &elpa->next, elpa))
        continue;
    return elpa;
}

/* gfortran's handles are the shortest, and are asked first. They can also come by way of our own exported
 * names, from an ELPA that is not known yet. */
const elpa_library *elpa_library_of(void *const *handle)
{
    for (const fortran_compiler *x = compilers; x < compilers + COUNT_OF(compilers); x++)
        for (const elpa_library *elpa = known; elpa; elpa = elpa->next)
            if (elpa->compiler == x && handle[x->type_word] == elpa->type)
                return elpa;
    return elpa_library_at(handle[gfortran->type_word]);
}

/* Each release has a routine under just one of these names. */
symbol elpa_procedure(const elpa_library *elpa, const char *routine, const char *suffix, bool is_for_c)
{
    static const char *const infixes[] = {"_a_h_a", "_all_host_arrays", ""};
    symbol found = {0};
    for (int i = 0; !found.address && i < COUNT_OF(infixes); i++) {
        char name[100];
        snprintf(name, sizeof name, "elpa_%s%s%s", routine, infixes[i], suffix);
        found = find_function(elpa, is_for_c ? NULL : "elpa_impl", name);
    }
    return found;
}

/* A slot is known only by what it holds, since the order differs between releases. */
bool elpa_redirect(const elpa_library *elpa, symbol own, any_function *ours)
{
    void **slots = elpa->table.address, **found = NULL;
    int count = 0;
    for (size_t i = 0; own.address && i < elpa->table.bytes / sizeof *slots; i++)
        if (slots[i] == own.address)
            found = &slots[i], count++;
    return count != 1 ? !count : object_patch(elpa->image.object, found, address_of(ours));
}

static bool get_option(elpa_handle handle, const char *name, option_type type, void *value)
{
    int error = ELPA_ERROR;
    option_getter *get = handle.library->getters[handle.is_from_c][type];
    if (get)
        get(handle.word, name, value, &error, strlen(name));
    return error == ELPA_OK;
}

int elpa_option(elpa_handle handle, const char *name, int absent)
{
    int value;
    return get_option(handle, name, OPTION_INTEGER, &value) ? value : absent;
}

double elpa_real_option(elpa_handle handle, const char *name, option_type type, double absent)
{
    union {
        float narrow;
        double wide;
    } value;
    return !get_option(handle, name, type, &value) ? absent
           : type == OPTION_FLOAT                  ? value.narrow
                                                   : value.wide;
}
