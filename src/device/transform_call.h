/* A transform task in terms of storage. Shared with the CUDA kernels. */
#ifndef SCALIFT_TRANSFORM_CALL_H
#define SCALIFT_TRANSFORM_CALL_H

#include "layout/view.h"

/* Element (i, j) of the source's window goes to (i, j) of the target's, or to (j, i). */
typedef struct {
    band kept;
    bool transpose, conjugate, real_diagonal;
    int64_t diagonal; /* i - j on it */
    scalar alpha, beta;
    const scalar *factors; /* in device memory, in place of those two; or NULL */
} transform_call;

/* As in BLAS, factors of 0 and 1 leave even the imaginary parts of a Hermitian diagonal. */
SHARED_FUNCTION bool changes_nothing(const transform_call *call)
{
    const scalar *f = call->factors;
    return f && f[0].re == 0 && f[0].im == 0 && f[1].re == 1 && f[1].im == 0;
}

#endif
