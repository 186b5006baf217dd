/* The Hermitian eigenproblem, standard or generalized, on one device. */
#ifndef SCALIFT_EIGEN_H
#define SCALIFT_EIGEN_H

#include "mover/pipeline.h"

/* The last three have LAPACK's numbers. */
typedef enum { EIGEN_STANDARD, EIGEN_A_B, EIGEN_AB, EIGEN_BA } eigen_form;

typedef struct {
    eigen_form form;
    view a, b; /* Hermitian lower triangles with finite elements; b becomes its Cholesky factor */
    view z;    /* the wanted vectors go to its first columns; empty for none */
    range indices;
    bool is_by_value; /* wants those in (above, up_to] instead */
    double above, up_to;
} eigenproblem;

int64_t eigen_bytes(const eigenproblem *x);
task eigen_solver(const eigenproblem *x);

typedef struct {
    range wanted;      /* their indices */
    int64_t bad_minor; /* of b, if that is not positive definite and the call cannot be declined */
} eigen_result;

/* Fills in all of the real `values` in ascending order. Refuses a problem that does not converge. */
eigen_result engine_eigen(pipeline *p, const eigenproblem *x, void *values);

#endif
