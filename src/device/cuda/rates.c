/* What a GPU's attributes promise of its arithmetic and its bus. */
#include "device/cuda/cuda_device.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* The share of the peak that cuBLAS's gemm reaches, and that a copy gets of the wires' rate. */
#define GEMM_EFFICIENCY 0.8
#define BUS_EFFICIENCY 0.7

/* The number that starts a file in the device's folder of sysfs, or infinity where there is none. */
static double pci_attribute(const struct cudaDeviceProp *device, const char *name)
{
    char path[96], text[32] = "";
    snprintf(path, sizeof path, "/sys/bus/pci/devices/%04x:%02x:%02x.0/%s", device->pciDomainID,
             device->pciBusID, device->pciDeviceID, name);
    FILE *file = fopen(path, "re");
    long number = file && fgets(text, sizeof text, file) ? strtol(text, NULL, 10) : 0;
    if (file)
        fclose(file);
    return number > 0 ? (double)number : INFINITY;
}

/* The lesser of what the GPU's generation and its slot can carry. The link's present state does not count,
 * since it drops while the GPU is idle. */
static double bus_rate(const struct cudaDeviceProp *device)
{
    double gigatransfers = fmin(device->major >= 9   ? 32
                                : device->major == 8 ? 16
                                                     : 8,
                                pci_attribute(device, "../max_link_speed")),
           lanes = fmin(16, pci_attribute(device, "../max_link_width"));
    /* A GPU that shares atomic operations with the CPU hangs on NVLink, and not on its slot. */
    return device->hostNativeAtomicSupported ? 150e9 : BUS_EFFICIENCY * gigatransfers * 1e9 * lanes / 8;
}

bool cuda_read_traits(int ordinal, const struct cudaDeviceProp *device, device_traits *traits, fault *fault)
{
    int kilohertz, double_handicap;
    if (!CUDA(cudaDeviceGetAttribute, &kilohertz, cudaDevAttrClockRate, ordinal) ||
        !CUDA(cudaDeviceGetAttribute, &double_handicap, cudaDevAttrSingleToDoublePrecisionPerfRatio, ordinal))
        return false;
    int lanes = 10 * device->major + device->minor <= 80 ? 64 : 128;
    double single_flops = GEMM_EFFICIENCY * 2e3 * kilohertz * lanes * device->multiProcessorCount;
    bool has_double_tensor_cores = device->major >= 8 && double_handicap <= 2;
    /* On Ampere and Hopper they are twice as fast as the plain units, and on Blackwell no faster. */
    int tensor_gain = has_double_tensor_cores && device->major <= 9 ? 2 : 1;
    *traits = (device_traits){(int64_t)device->totalGlobalMem,
                              has_double_tensor_cores,
                              device->major >= 10 && CUBLAS_VERSION >= 120900,
                              {single_flops, single_flops * tensor_gain / double_handicap, bus_rate(device)}};
    return true;
}
