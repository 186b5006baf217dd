/* Loads a back end's module from the folder that holds this library. */
#include "config.h"

#include "device/device.h"
#include "support/settings.h"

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

const backend *backend_load(int64_t which, fault *fault)
{
    if (which == BACKEND_CUDA && !HAVE_CUDA) {
        fail(fault, STATUS_NO_DEVICE, "Scalift was built without CUDA");
        return NULL;
    }
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/libscalift-%s.so", folder, backend_name(which));
    void *module = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    const backend *table = module ? dlsym(module, "scalift_backend") : NULL;
    if (!table)
        fail(fault, STATUS_NO_DEVICE, "%s", dlerror());
    return table;
}
