/* The work that a device does. Every task reads `a` and `b`, and writes `c`. */
#ifndef SCALIFT_TASK_H
#define SCALIFT_TASK_H

#include "device/transform_call.h"

typedef enum {
    TASK_COPY_IN,   /* c = a, a contiguous column in pinned memory */
    TASK_COPY_OUT,  /* c = a, to a contiguous column in pinned memory */
    TASK_TRANSFORM, /* c = alpha a where a is stored; a Hermitian diagonal becomes real */
    TASK_GEMM,      /* c = alpha a b + beta c */
    TASK_TRSM,      /* c = alpha inv(a) c, for triangular a */
    TASK_TRMM,      /* c = alpha a c, for triangular a */
} task_kind;

typedef struct {
    task_kind kind;
    scalar alpha, beta;
    view a, b, c;
} task;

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

static inline int64_t task_copy_bytes(const task *work)
{
    return view_rows(work->a) * element_size(work->a.type);
}

#endif
