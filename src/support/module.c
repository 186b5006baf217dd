#include "support/module.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* With its last slash. It stays empty in a program that links the static archive, whose run path then
 * applies. */
static char folder[PATH_MAX];

#ifndef SCALIFT_WRAP
/* At load time, because a relative LD_PRELOAD path stops working when the program changes directory. */
__attribute__((constructor)) static void find_folder(void)
{
    Dl_info self;
    if (dladdr(folder, &self) && realpath(self.dli_fname, folder))
        strrchr(folder, '/')[1] = '\0';
}
#endif

/* A module that lacks a symbol of the program's cuBLAS must fail here, and not in the middle of a call. */
static void *open_beside(const char *stem, const char *name, const char *ending, int flags)
{
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s%s%s%s", folder, stem, name, ending);
    return dlopen(path, RTLD_NOW | RTLD_LOCAL | flags);
}

static void *open_module(const char *name, int flags)
{
    return open_beside("libscalift-", name, ".so", flags);
}

void *module_symbol(const char *name, const char *symbol)
{
    void *module = open_module(name, 0);
    return module ? dlsym(module, symbol) : NULL;
}

void *main_library_symbol(const char *symbol)
{
    void *library = open_beside("libscalift", "", ".so.0", 0);
    return library ? dlsym(library, symbol) : NULL;
}

void module_unload(const char *name)
{
    void *module = open_module(name, RTLD_NOLOAD);
    if (module && dlclose(module) == 0)
        dlclose(module);
}
