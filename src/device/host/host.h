#ifndef SCALIFT_HOST_H
#define SCALIFT_HOST_H

#include "device/device.h"
#include "device/host_map.h"

/* The program's BLAS and LAPACK hide this module's own, and their integers may have 64 bits. These processors
 * are little-endian, so a single one of that width suits both kinds. */
typedef int64_t blas_int;

bool host_lapack_is_wide(void);

/* Calls the Fortran routine for an element type, e.g. TYPED(type, gemm, GEMM, ...). */
#define TYPED(type, name, NAME, ...)                \
    ((type) == TYPE_S   ? FC_FUNC(s##name, S##NAME) \
     : (type) == TYPE_D ? FC_FUNC(d##name, D##NAME) \
     : (type) == TYPE_C ? FC_FUNC(c##name, C##NAME) \
                        : FC_FUNC(z##name, Z##NAME))(__VA_ARGS__)

#define DECLARE_TYPED(signature, name, NAME)                                                   \
    signature FC_FUNC(s##name, S##NAME), FC_FUNC(d##name, D##NAME), FC_FUNC(c##name, C##NAME), \
        FC_FUNC(z##name, Z##NAME)

typedef void host_kernel(const task *work);
host_kernel host_transform, host_permute, host_vector, host_blas, host_pivoted_panel, host_eigen_stage,
    host_solve;

/* Makes the reflector of the column `from`, and returns its tau. `v` gets it with its leading 1, and `to`
 * with beta in that place. The three may be one column, which then holds beta. */
scalar host_householder(const strided *from, const strided *to, const strided *v, int length);

void host_reflector(const eigen_call *x);
void host_bidiagonal_panel(const eigen_call *x);

/* Runs the kernel on private copies of the operands. Fails if it writes anything that the task does not
 * declare as written. If it reads anything that is not declared, it gets NaN. */
bool run_confined(host_kernel *kernel, task work, fault *fault);

bool host_products(const task *work, fault *fault);
bool host_measure_workspace(const task *work, int64_t *bytes, fault *fault);

extern const algorithm_operations host_algorithms;
extern const device_comm_operations host_device_comm;
extern const cusolvermp_operations host_cusolvermp;

#endif
