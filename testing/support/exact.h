/* Reference results in long double, for small matrices. The methods are slow, but keep the digits of small
 * values, and long double's range needs no scaling. */
#ifndef SCALIFT_TESTING_EXACT_H
#define SCALIFT_TESTING_EXACT_H

#include "support/complex.h"

typedef long double complex wide;

enum { LARGEST_EXACT = 96 };

typedef struct {
    int rows, cols;
    wide at[LARGEST_EXACT][LARGEST_EXACT];
} exact_matrix;

/* Of a x = value b x, ascending. `b` is NULL for the identity. */
void exact_eigenvalues(const exact_matrix *a, const exact_matrix *b, long double *values);

/* Descending. */
void exact_singular_values(const exact_matrix *a, long double *values);

/* `a` becomes its R, but for the phases of the rows, and `b` becomes Q' b. */
void exact_qr(exact_matrix *a, exact_matrix *b);

/* The first rows of `b` become the solution; for a tall `a`, that of least squares. */
void exact_solve(const exact_matrix *a, exact_matrix *b);

void exact_adjoint(const exact_matrix *a, exact_matrix *adjoint);

#endif
