#include "config.h"

#include "device/device.h"
#include "support/module.h"
#include "support/settings.h"

#include <dlfcn.h>

const backend *backend_load(int64_t which, fault *fault)
{
    if (which == BACKEND_CUDA && !HAVE_CUDA) {
        fail(fault, STATUS_NO_DEVICE, "Scalift was built without CUDA");
        return NULL;
    }
    /* The module maps most of a gigabyte, which a machine without a driver is spared. */
    if (which == BACKEND_CUDA && !dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL)) {
        fail(fault, STATUS_NO_DEVICE, "there is no NVIDIA driver: %s", dlerror());
        return NULL;
    }
    const backend *table = module_symbol(backend_name(which), "scalift_backend");
    if (!table)
        fail(fault, STATUS_NO_DEVICE, "%s", dlerror());
    return table;
}

void backend_unload(int64_t which)
{
    module_unload(backend_name(which));
}
