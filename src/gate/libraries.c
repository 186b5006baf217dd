/* What kind of library stands behind a name. */
#include "gate/gate.h"

#include "support/integer_width.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct known_library {
    const loaded_object *object;
    const naming *names;
    library_kind kind;
    const struct known_library *next;
} known_library;

/* A LAPACK, or a wrapper such as a profiler's, has the BLAS among its dependencies or in the program. */
static any_function *find_probe(const loaded_object *object, const naming *names)
{
    if (names->is_bare)
        return function_at(object_symbol(object, names->probe));
    void *address = dlsym(object->handle, names->probe);
    return function_at(address ? address : dlsym(RTLD_DEFAULT, names->probe));
}

static library_kind ask_probe(any_function *isamax, bool is_cblas)
{
    bool is_wide = is_cblas ? cblas_is_wide((c_isamax *)isamax) : blas_is_wide((fortran_isamax *)isamax);
    return is_wide ? WIDE_INTEGERS : NARROW_INTEGERS;
}

library_kind kind_of_library(any_function *function, const naming *names)
{
    static const known_library *_Atomic known;
    const loaded_object *object = object_at(address_of(function));
    if (!object)
        return NOT_A_BLAS;
    for (const known_library *library = known; library; library = library->next)
        if (library->object == object && library->names == names)
            return library->kind;
    any_function *isamax = find_probe(object, names);
    library_kind kind = isamax ? ask_probe(isamax, names->is_cblas) : NOT_A_BLAS;
    known_library *made = malloc(sizeof *made);
    if (made)
        *made = (known_library){object, names, kind, known};
    while (made && !atomic_compare_exchange_weak(&known, &made->next, made))
        continue;
    return kind;
}
