#ifndef SCALIFT_HOST_H
#define SCALIFT_HOST_H

#include "device/device.h"
#include "device/host_map.h"

/* Calls the Fortran routine for an element type, e.g. TYPED(type, gemm, GEMM, ...). */
#define TYPED(type, name, NAME, ...)                \
    ((type) == TYPE_S   ? FC_FUNC(s##name, S##NAME) \
     : (type) == TYPE_D ? FC_FUNC(d##name, D##NAME) \
     : (type) == TYPE_C ? FC_FUNC(c##name, C##NAME) \
                        : FC_FUNC(z##name, Z##NAME))(__VA_ARGS__)

#define DECLARE_TYPED(signature, name, NAME)                                                   \
    signature FC_FUNC(s##name, S##NAME), FC_FUNC(d##name, D##NAME), FC_FUNC(c##name, C##NAME), \
        FC_FUNC(z##name, Z##NAME)

void host_transform(const task *work);
void host_permute(const task *work);
void host_vector(const task *work);
void host_products(const task *work);
void host_blas(const task *work);
bool host_measure_workspace(const task *work, int64_t *bytes, fault *fault);
void host_eigen_stage(const task *work);
void host_solve(const task *work);

extern const algorithm_operations host_algorithms;
extern const device_comm_operations host_device_comm;
extern const cusolvermp_operations host_cusolvermp;

#endif
