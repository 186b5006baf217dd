/* How much a call computes and moves. */
#ifndef SCALIFT_WORKLOAD_H
#define SCALIFT_WORKLOAD_H

#include "support/element.h"

/* What limits the arithmetic. Factorizations wait for each column, on the CPU as on a device. */
typedef enum {
    LIKE_GEMM,
    LIKE_TRIANGLE, /* trsm and trmm */
    LIKE_SOLVES,
    LIKE_CHOLESKY,
    LIKE_LU,
    LIKE_EIGENSOLVER,
    LIKE_BISECTION, /* an eigenproblem without all of its vectors */
    LIKE_QR,
    LIKE_PIVOTED_QR, /* which reads the rest of the matrix for each column */
    LIKE_REFLECTION,
    LIKE_SVD,
    LIKE_SINGULAR_VALUES, /* without vectors */
    LIKE_COPY
} work_kind;

typedef struct {
    double multiply_adds;
    double elements_moved; /* up and down */
    work_kind kind;
    double columns;          /* that a factorization eliminates one after the other */
    double elements_updated; /* of the results, to which the host adds as they arrive */
} workload;

static inline workload work_of_copy(double elements)
{
    return (workload){0, elements, LIKE_COPY};
}

/* With both triangles of a factorization, which moves so many `stored` elements. */
static inline workload work_of_solves(int64_t n, int64_t sides, double stored)
{
    double elements = (double)n * (double)sides;
    return (workload){elements * (double)n, stored + 2 * elements, LIKE_SOLVES, (double)n};
}

/* A call's multiply-adds to the power 2/3, counted in doubles. Panels and messages grow with that. */
static inline double surface_of(element_type type, workload work)
{
    return pow(work.multiply_adds, 2.0 / 3) * (double)element_size(type) / sizeof(double);
}

static inline double flops_of(element_type type, workload work)
{
    return work.multiply_adds * (is_complex(type) ? 8 : 2);
}

#endif
