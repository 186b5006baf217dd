/* The versions of NVIDIA's libraries that this process gets. */
#include "device/cuda/cuda_device.h"

#include <cublasLt.h>
#include <dlfcn.h>

static void *function_in(const char *file, const char *name, fault *fault)
{
    void *library = dlopen(file, BIND_AT_ONCE), *function = library ? dlsym(library, name) : NULL;
    if (!function)
        fail(fault, STATUS_UNSUPPORTED, "%s", dlerror());
    return function;
}

static bool read_part(library_id library, libraryPropertyType part, int *value, fault *fault)
{
    if (library == LIBRARY_CUBLAS)
        return cublas_ok(cublasGetProperty(part, value), "cublasGetProperty", fault);
    if (library == LIBRARY_CUBLASLT)
        return cublas_ok(cublasLtGetProperty(part, value), "cublasLtGetProperty", fault);
    __typeof__(cusolverGetProperty) *get;
    *(void **)&get = function_in(CUSOLVER_LIBRARY, "cusolverGetProperty", fault);
    return get && cusolver_ok(get(part, value), "cusolverGetProperty", fault);
}

/* Since 2.9, NCCL's number is 10000 major + 100 minor + patch. */
static bool read_nccl(library_version *found, fault *fault)
{
    int number, (*get)(int *);
    *(void **)&get = function_in(NCCL_LIBRARY, "ncclGetVersion", fault);
    if (!get || get(&number))
        return fail(fault, STATUS_DEVICE_ERROR, "ncclGetVersion has failed");
    int unit = number < 10000 ? 1000 : 10000;
    *found = (library_version){number / unit, number % unit / 100, number % 100};
    return true;
}

bool cuda_version_of(library_id library, library_version *found, fault *fault)
{
    if (library == LIBRARY_NCCL)
        return read_nccl(found, fault);
    if (library != LIBRARY_DRIVER && library != LIBRARY_RUNTIME)
        return read_part(library, MAJOR_VERSION, &found->major, fault) &&
               read_part(library, MINOR_VERSION, &found->minor, fault) &&
               read_part(library, PATCH_LEVEL, &found->patch, fault);
    int number;
    if (!(library == LIBRARY_DRIVER ? CUDA(cudaDriverGetVersion, &number)
                                    : CUDA(cudaRuntimeGetVersion, &number)))
        return false;
    *found = (library_version){number / 1000, number % 1000 / 10, 0};
    return true;
}
