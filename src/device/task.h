/* The work that a device does. A task reads `a` and `b`, and writes `c`. */
#ifndef SCALIFT_TASK_H
#define SCALIFT_TASK_H

#include "device/transform_call.h"

typedef enum {
    TASK_COPY_IN,   /* just the copies, towards the device */
    TASK_COPY_OUT,  /* just the copies, away from it */
    TASK_TRANSFORM, /* c = alpha a + beta c where a is stored, after the copies; a Hermitian diagonal becomes
                       real */
    TASK_GEMM,      /* c = alpha a b + beta c */
    TASK_TRSM,      /* c = alpha inv(a) c, for triangular a */
    TASK_TRMM,      /* c = alpha a c, for triangular a */
    TASK_PERMUTE,   /* row i of c = row b(i) of a, counted from 0 */

    /* The solvers work in place, as in LAPACK. `c` is not transposed, and its triangle is the lower one. */
    TASK_POTRF,
    TASK_TRTRI,
    TASK_GETRF,        /* also writes 64-bit pivots, counted from 1, to b */
    TASK_EIGENVALUES,  /* writes them to b in ascending order */
    TASK_EIGENVECTORS, /* likewise, and the vectors to all of c */
} task_kind;

/* Device memory for a solver. */
typedef struct {
    int *info; /* as in LAPACK */
    char *data;
    int64_t bytes;
} workspace;

/* Column-major. The height and the pitches count bytes. */
typedef struct {
    void *to;
    const void *from;
    int64_t to_pitch, from_pitch, height, width;
} rectangle_copy;

static inline rectangle_copy contiguous_copy(void *to, const void *from, int64_t bytes)
{
    return (rectangle_copy){to, from, bytes, bytes, bytes, 1};
}

void copy_on_host(const rectangle_copy *copy);

typedef struct {
    task_kind kind;
    scalar alpha, beta;
    view a, b, c;
    workspace workspace;
    const rectangle_copy *copies; /* they last until the task has finished */
    int copy_count;
} task;

static inline bool is_solver(const task *work)
{
    return work->kind >= TASK_POTRF;
}

typedef struct {
    void *data;
    int ld;
    char op; /* N, T or C */
} blas_operand;

/* A gemm, trsm or trmm task with its view flags turned back into BLAS arguments. */
typedef struct {
    char side, uplo, diag;
    int m, n, k;
    _Alignas(16) char alpha[16], beta[16];
    blas_operand a, b, c;
} blas_call;

blas_call task_as_blas(const task *work);

transform_call task_as_transform(const task *work);

#endif
