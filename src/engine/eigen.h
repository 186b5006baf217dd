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

/* Fills in all of the real `values` in ascending order, and returns the indices of the wanted ones. Declines
 * a problem that does not converge, or whose b is not positive definite. */
range engine_eigen(pipeline *p, const eigenproblem *x, void *values);

#endif
