/* A solver that runs on the devices of all of a grid's leaders: cuSOLVERMp, or the host's stand-in for it. */
#ifndef SCALIFT_DEVICE_DISTRIBUTED_H
#define SCALIFT_DEVICE_DISTRIBUTED_H

#include "device/task.h"
#include "support/status.h"

#include <mpi.h>

/* Square tiles, dealt out from the first device. Leader t is in row t mod rows. */
typedef struct {
    int rows, cols;
    int64_t side;
} device_layout;

/* cuSOLVERMp hangs on some matrices with about one tile for each device. With fewer than these, in either
 * direction, the last devices to finish would also keep the others waiting long. */
enum { LEAST_TILES_PER_DEVICE = 4 };

typedef struct {
    task_kind kind; /* TASK_GETRF or TASK_GEQRF */
    element_type type;
    int64_t rows, cols;
    device_layout layout;
    int64_t ld; /* of each device's part */
} cusolvermp_problem;

/* LU and QR work in place. The first row of devices gets a 64-bit pivot for each of its columns, and a
 * singular matrix may come out as NaN with an INFO of 0. Taus lie likewise, but a device that has no part of
 * their panel gets zeros.  */
typedef struct {
    void *a, *numbers;
    workspace workspace;
} cusolvermp_operands;

typedef struct device device;
typedef struct cusolvermp_solver cusolvermp_solver;

/* All but the first are collective over the leaders, and say only whether this one's part has worked. */
typedef struct {
    bool (*load)(fault *fault);
    /* For one problem. Whatever it returns must be closed, even after a fault. */
    cusolvermp_solver *(*open)(device *device, MPI_Comm leaders, const cusolvermp_problem *problem,
                               int64_t *workspace_bytes, fault *fault);
    /* Returns when the result is there. If it fails on some leaders only, the others may never return. */
    bool (*run)(cusolvermp_solver *solver, const cusolvermp_operands *operands, fault *fault);
    void (*close)(cusolvermp_solver *solver);
} cusolvermp_operations;

#endif
