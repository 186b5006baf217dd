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
    LIKE_REFLECTION,
    LIKE_SVD,
    LIKE_COPY
} work_kind;

typedef struct {
    double multiply_adds;
    double elements_moved; /* up and down */
    work_kind kind;
    double columns; /* that a factorization eliminates one after the other */
} workload;

/* `sides` counts the right-hand sides that are solved for. */
workload work_of_solves(int64_t n, int64_t sides, bool has_two_triangles);
workload work_of_cholesky(int64_t n, int64_t sides);
workload work_of_lu(int64_t m, int64_t n, int64_t sides);
workload work_of_lu_inverse(int64_t n);
workload work_of_inverse(int64_t n, bool is_from_cholesky);
workload work_of_reduction(int64_t n);
workload work_of_eigenproblem(int64_t n, bool is_generalized, bool wants_all_vectors);
workload work_of_qr(int64_t m, int64_t n, int64_t sides);

/* `count` reflectors of that length, applied to so many vectors, or to the identity's first. */
workload work_of_reflection(int64_t length, int64_t vectors, int64_t count);
workload work_of_q(int64_t length, int64_t vectors, int64_t count);
workload work_of_svd(int64_t m, int64_t n, bool wants_vectors);
workload work_of_copy(double elements);

double flops_of(element_type type, workload work);

#endif
