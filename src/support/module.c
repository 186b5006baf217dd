#include "support/module.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char folder[PATH_MAX];

/* At load time, because a relative LD_PRELOAD path stops working when the program changes directory. */
__attribute__((constructor)) static void find_folder(void)
{
    Dl_info self;
    if (dladdr(folder, &self) && realpath(self.dli_fname, folder))
        *strrchr(folder, '/') = '\0';
}

void *module_symbol(const char *name, const char *symbol)
{
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/libscalift-%s.so", folder, name);
    void *module = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    return module ? dlsym(module, symbol) : NULL;
}
