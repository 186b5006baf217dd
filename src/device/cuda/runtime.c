/* Errors, devices and contexts. The module links its own copy of the CUDA runtime, so its errors never appear
 * in the program's cudaGetLastError. */
#include "device/cuda/cuda_device.h"

#include "support/log.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

bool cuda_ok_as(status cause, cudaError_t result, const char *call, fault *fault)
{
    if (result == cudaSuccess)
        return true;
    (void)cudaGetLastError(); /* so that the next kernel launch is not blamed */
    return fail(fault, cause, "%s: %s", call, cudaGetErrorString(result));
}

static status status_of(cudaError_t result)
{
    switch (result) {
    case cudaErrorMemoryAllocation:
        return STATUS_NO_DEVICE_MEMORY;
    case cudaErrorDevicesUnavailable: /* in exclusive-process mode, another process has it */
        return STATUS_DEVICE_BUSY;
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorUnsupportedPtxVersion:
    case cudaErrorJitCompilerNotFound:
    case cudaErrorJitCompilationDisabled:
        return STATUS_NO_DEVICE;
    default:
        return STATUS_DEVICE_ERROR;
    }
}

bool cuda_ok(cudaError_t result, const char *call, fault *fault)
{
    return cuda_ok_as(status_of(result), result, call, fault);
}

void cuda_tolerate(cudaError_t result)
{
    if (result != cudaSuccess)
        (void)cudaGetLastError();
}

static cuda_driver driver;

static void load_driver(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return;
    *(void **)&driver.get_device = dlsym(library, "cuDeviceGet");
    *(void **)&driver.get_uuid = dlsym(library, "cuDeviceGetUuid_v2");
    *(void **)&driver.get_context = dlsym(library, "cuCtxGetCurrent");
    *(void **)&driver.set_context = dlsym(library, "cuCtxSetCurrent");
    *(void **)&driver.get_context_id = dlsym(library, "cuCtxGetId");
    *(void **)&driver.get_pointer_attributes = dlsym(library, "cuPointerGetAttributes");
}

const cuda_driver *cuda_find_driver(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_driver);
    return driver.get_context_id ? &driver : NULL; /* the newest of them */
}

static device_list devices;
static fault why_none;

static void count_devices(void)
{
    fault *fault = &why_none;
    int count = 0;
    if (!cuda_find_driver()) {
        fail(fault, STATUS_NO_DEVICE, "the NVIDIA driver is older than CUDA 12.0");
        return;
    }
    if (cuda_ok_as(STATUS_NO_DEVICE, cudaGetDeviceCount(&count), "cudaGetDeviceCount", fault) && !count)
        fail(fault, STATUS_NO_DEVICE, "CUDA sees no device");
    struct cudaDeviceProp properties;
    while (devices.count < count && devices.count < MAX_DEVICES &&
           CUDA(cudaGetDeviceProperties, &properties, devices.count) &&
           cuda_read_traits(devices.count, &properties, &devices.traits[devices.count], fault)) {
        snprintf(devices.names[devices.count], sizeof *devices.names, "%.38s, sm_%d%d, %zu MiB",
                 properties.name, properties.major % 100, properties.minor % 10,
                 properties.totalGlobalMem >> 20 & 0xFFFFFF);
        CUdevice handle;
        CUresult result = driver.get_device(&handle, devices.count);
        result = result ? result : driver.get_uuid((CUuuid *)&devices.ids[devices.count], handle);
        if (result) {
            fail(fault, STATUS_NO_DEVICE, "cuDeviceGetUuid: error %d", result);
            return;
        }
        devices.count++;
    }
}

const device_list *cuda_devices(fault *fault)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, count_devices);
    return !failed(&why_none) || fail(fault, why_none.status, "%s", why_none.detail) ? &devices : NULL;
}

bool cuda_find_door(device_id id, cuda_door *door, fault *fault)
{
    const device_list *visible = cuda_devices(fault);
    *door = (cuda_door){0};
    for (door->ordinal = 0; visible && door->ordinal < visible->count; door->ordinal++)
        if (same_device(visible->ids[door->ordinal], id))
            return true;
    return fail(fault, STATUS_NO_DEVICE, "this rank cannot see its team's GPU");
}

/* The runtime's cudaSetDevice cannot restore "no context": it would create one. */
void cuda_leave(const cuda_door *door)
{
    CUresult result = driver.set_context(door->callers_context);
    if (result != CUDA_SUCCESS)
        log_line("warning: could not restore the program's CUDA context (error %d)", result);
}

/* After a reset the context's handle is the same, and the runtime makes it anew only when it is used. */
static bool is_same_context(cuda_door *door, fault *fault)
{
    unsigned long long id;
    CUresult result = driver.get_context_id(NULL, &id);
    if (result != CUDA_SUCCESS && CUDA(cudaFree, NULL))
        result = driver.get_context_id(NULL, &id);
    if (result != CUDA_SUCCESS)
        return fail(fault, STATUS_DEVICE_ERROR, "cuCtxGetId: error %d", result);
    door->context_id = door->has_entered ? door->context_id : id;
    door->has_entered = true;
    door->was_reset = id != door->context_id;
    return !door->was_reset || fail(fault, STATUS_DEVICE_ERROR, "the program has reset the device");
}

bool cuda_enter(cuda_door *door, fault *fault)
{
    CUresult result = driver.get_context(&door->callers_context);
    if (result != CUDA_SUCCESS)
        return fail(fault, STATUS_DEVICE_ERROR, "cuCtxGetCurrent: error %d", result);
    if (CUDA(cudaSetDevice, door->ordinal) && is_same_context(door, fault))
        return true;
    cuda_leave(door);
    return false;
}
