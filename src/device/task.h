/* The work that a device does. A task reads `a` and `b`, and writes `c`. */
#ifndef SCALIFT_TASK_H
#define SCALIFT_TASK_H

#include "device/transform_call.h"

typedef enum {
    TASK_COPY_IN,   /* c = a, an undivided matrix in host memory */
    TASK_COPY_OUT,  /* c = a, to an undivided matrix in host memory */
    TASK_TRANSFORM, /* c = alpha a where a is stored; a Hermitian diagonal becomes real */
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

typedef struct {
    task_kind kind;
    scalar alpha, beta;
    view a, b, c;
    workspace workspace;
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
