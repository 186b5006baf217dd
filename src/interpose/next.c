#include "interpose/next.h"

#include "support/arithmetic.h"
#include "support/log.h"
#include "support/text.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct binding {
    const loaded_object *caller;
    any_function *function;
    const binding *next;
};

enum { SPELLINGS = 4, LONGEST_NAME = 64 };

/* The usual spelling comes first. MKL's others lead back to that one, and so to this library. */
static const char *spelled(char symbol[LONGEST_NAME], const char *name, int spelling)
{
    static const char *const endings[SPELLINGS] = {"_", "", "__", ""};
    snprintf(symbol, LONGEST_NAME, "%s%s", name, endings[spelling]);
    for (char *letter = symbol; spelling == SPELLINGS - 1 && *letter; letter++)
        *letter = ascii_upper(*letter);
    return symbol;
}

bool is_scalapack(const loaded_object *object)
{
    char symbol[LONGEST_NAME];
    for (int spelling = 0; object && spelling < SPELLINGS; spelling++)
        if (object_symbol(object, spelled(symbol, "numroc", spelling)))
            return true;
    return object && object_symbol(object, "Cblacs_gridinfo");
}

/* A name that only this library defines. */
#ifndef OWN_NAME
#define OWN_NAME "scalift_version"
#endif

typedef void *lookup(const char *name, const loaded_object *caller);

/* RTLD_NEXT would also search the plug-in that loaded this library, if one did. */
static void *in_global_scope(const char *name, const loaded_object *caller)
{
    (void)caller;
    void *program = dlopen(NULL, RTLD_LAZY), *own = dlsym(program, OWN_NAME);
    void *address = dlsym(own && !is_foreign(own) ? RTLD_NEXT : program, name);
    dlclose(program);
    return is_foreign(address) ? address : NULL;
}

/* A relinked plug-in finds this library first. A name that is not intercepted then shows the way. */
static void *in_callers_scope(const char *name, const loaded_object *caller)
{
    void *address = dlsym(caller->handle, name);
    if (!address || is_foreign(address))
        return address;
    static const char *const signposts[] = {"numroc_", "Cblacs_gridinfo", "elpa_allocate",
                                            "ilaver_", "isamax_",         "cblas_isamax"};
    address = NULL;
    for (int i = 0; !address && i < COUNT_OF(signposts); i++) {
        const loaded_object *library = object_at(dlsym(caller->handle, signposts[i]));
        address = library ? object_symbol(library, name) : NULL;
    }
    return address;
}

static void *anywhere(const char *name, const loaded_object *caller)
{
    (void)caller;
    return search_loaded_objects(name);
}

static any_function *find(const next_symbol *symbol, lookup *look_up, const loaded_object *caller)
{
    if (!symbol->is_fortran)
        return function_at(look_up(symbol->name, caller));
    for (int spelling = 0; spelling < SPELLINGS; spelling++) {
        char name[LONGEST_NAME];
        void *address = look_up(spelled(name, symbol->name, spelling), caller);
        if (address && (!spelling || is_scalapack(object_at(address))))
            return function_at(address);
    }
    return NULL;
}

static any_function *bind_locally(next_symbol *symbol, const loaded_object *caller, any_function *function)
{
    binding *made = malloc(sizeof *made);
    if (made)
        *made = (binding){caller, function, symbol->locals};
    while (made && !atomic_compare_exchange_weak(&symbol->locals, &made->next, made))
        continue;
    return function;
}

static any_function *resolve(next_symbol *symbol, const void *address, bool takes_any)
{
    any_function *function = symbol->linked ? symbol->linked : atomic_load(&symbol->global);
    if (function)
        return function;
    const loaded_object *caller = object_at(address);
    for (const binding *known = symbol->locals; known; known = known->next)
        if (known->caller == caller)
            return known->function;
    function = find(symbol, in_global_scope, NULL);
    if (function) {
        symbol->global = function;
        return function;
    }
    function = caller ? find(symbol, in_callers_scope, caller) : NULL;
    function = function || !takes_any ? function : find(symbol, anywhere, NULL);
    return function || !takes_any ? bind_locally(symbol, caller, function) : NULL;
}

any_function *next_for_caller(next_symbol *symbol, const void *caller)
{
    return resolve(symbol, caller, false);
}

any_function *next_if_any(next_symbol *symbol, const void *caller)
{
    return resolve(symbol, caller, true);
}

any_function *next_function(next_symbol *symbol, const void *caller)
{
    any_function *function = next_if_any(symbol, caller);
    if (function)
        return function;
    if (symbol->stand_in) {
        function = next_if_any(symbol->stand_in, caller);
        if (function)
            return bind_locally(symbol, object_at(caller), function);
        symbol = symbol->stand_in;
    }
    if (strchr(symbol->name, '_') && !strstr(symbol->name, "blacs"))
        log_line("error: no library provides %s in this program. Link it after Scalift, with --no-as-needed",
                 symbol->name);
    else
        log_line(
            "error: no ScaLAPACK provides %s in this program. Link with `pkg-config --libs scalift`, which "
            "keeps a shared ScaLAPACK with --no-as-needed, or with scalift-wrap for a static one",
            symbol->name);
    abort();
}

/* The linker marks the ends of the section. The static archive has none. */
extern next_symbol first_symbol[] __asm__("__start_scalift_next") __attribute__((weak, visibility("hidden")));
extern next_symbol end_of_symbols[] __asm__("__stop_scalift_next")
    __attribute__((weak, visibility("hidden")));

void next_find_all(void)
{
    static atomic_bool has_looked;
    if (atomic_exchange(&has_looked, true))
        return;
    for (next_symbol *symbol = first_symbol; symbol < end_of_symbols; symbol++)
        if (!symbol->global)
            symbol->global = find(symbol, in_global_scope, NULL);
}

#define EIGHT(x) x, x, x, x, x, x, x, x
#define EIGHT_FROM(a, i) \
    a[i], a[(i) + 1], a[(i) + 2], a[(i) + 3], a[(i) + 4], a[(i) + 5], a[(i) + 6], a[(i) + 7]
typedef void any_routine(EIGHT(uintptr_t), EIGHT(uintptr_t), EIGHT(uintptr_t), EIGHT(uintptr_t),
                         EIGHT(uintptr_t), double, double);

/* A function ignores arguments that it does not take. */
void call_with_words(any_function *function, int count, const uintptr_t *words, const double reals[2])
{
    uintptr_t all[MOST_WORDS];
    for (int i = 0; i < MOST_WORDS; i++)
        all[i] = i < count ? words[i] : 1;
    ((any_routine *)function)(EIGHT_FROM(all, 0), EIGHT_FROM(all, 8), EIGHT_FROM(all, 16),
                              EIGHT_FROM(all, 24), EIGHT_FROM(all, 32), reals[0], reals[1]);
}
