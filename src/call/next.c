#include "call/next.h"

#include "support/arithmetic.h"
#include "support/log.h"
#include "support/text.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_foreign(const void *address)
{
    static const char inside = 0;
    Dl_info self, other;
    return address &&
           !(dladdr(&inside, &self) && dladdr(address, &other) && self.dli_fbase == other.dli_fbase);
}

typedef struct {
    int objects_to_skip;
    char path[PATH_MAX];
} object_search;

static int copy_path(struct dl_phdr_info *object, size_t size, void *state)
{
    (void)size;
    object_search *search = state;
    if (search->objects_to_skip-- > 0)
        return 0;
    snprintf(search->path, sizeof search->path, "%s", object->dlpi_name);
    return 1;
}

/* Python loads its modules, and their ScaLAPACK, out of RTLD_NEXT's sight. Opening an object while
 * iterating could deadlock in the loader, so each iteration only fetches one path. */
static void *search_loaded_objects(const char *symbol)
{
    for (int index = 0;; index++) {
        object_search search = {.objects_to_skip = index};
        if (!dl_iterate_phdr(copy_path, &search))
            return NULL;
        void *object = dlopen(*search.path ? search.path : NULL, RTLD_LAZY | RTLD_NOLOAD);
        void *address = object ? dlsym(object, symbol) : NULL;
        if (is_foreign(address))
            return address; /* the object stays open, so that the address stays valid */
        if (object)
            dlclose(object);
    }
}

static void *find_symbol(const char *symbol)
{
    void *address = dlsym(RTLD_NEXT, symbol);
    return is_foreign(address) ? address : search_loaded_objects(symbol);
}

/* The usual spelling comes first. MKL's others lead back to that one, and so to this library. */
static void *find_spelling(const char *name)
{
    static const char *const endings[] = {"_", "", "__"};
    char symbol[32];
    void *address = *name == 'C' ? find_symbol(name) : NULL;
    for (int i = 0; !address && i < COUNT_OF(endings); i++) {
        snprintf(symbol, sizeof symbol, "%s%s", name, endings[i]);
        address = find_symbol(symbol);
    }
    snprintf(symbol, sizeof symbol, "%s", name);
    for (char *letter = symbol; *letter; letter++)
        *letter = ascii_upper(*letter);
    return address ? address : find_symbol(symbol);
}

any_function *next_if_any(any_function *_Atomic *cache, const char *name)
{
    any_function *function = *cache;
    if (!function) {
        *(void **)&function = find_spelling(name);
        *cache = function;
    }
    return function;
}

any_function *next_function(any_function *_Atomic *cache, const char *name)
{
    any_function *function = next_if_any(cache, name);
    if (function)
        return function;
    log_line("error: no ScaLAPACK provides %s in this program. Link with `pkg-config --libs scalift`, which "
             "keeps a shared ScaLAPACK with --no-as-needed, or with scalift-wrap for a static one",
             name);
    abort();
}
