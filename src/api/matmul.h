#ifndef SCALIFT_API_MATMUL_H
#define SCALIFT_API_MATMUL_H

#include "api/operation.h"

/* With the default attributes, and D the same as C. */
bool serve_gemm_as_matmul(call *c, const arguments *x);

#endif
