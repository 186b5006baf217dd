/* Hermitian matrices of the kinds that have broken eigensolvers, and LAPACK's test types. */
#ifndef SCALIFT_TESTING_HARD_MATRICES_H
#define SCALIFT_TESTING_HARD_MATRICES_H

#include "matrix.h"

typedef double complex number;

typedef enum { NOTHING, EQUAL, EVEN, GEOMETRIC, ONE_LARGE, ONE_SMALL, CLUSTERS } spectrum;
typedef enum {
    DIAGONAL_ONLY,
    ROTATED,
    RANDOM,
    BANDED,
    RANK_ONE,
    ONES,
    TWIN_BLOCKS,
    WEAKLY_COUPLED,
    WILKINSON,
    TOEPLITZ,
    STEEPLY_GRADED
} shape;

typedef struct {
    const char *name;
    shape shape;
    int parameter; /* a spectrum, a width, or a direction */
    int extreme;   /* 1 for huge, -1 for tiny */
} kind;

extern const kind hard_kinds[];

/* The matrix is kept without its extreme factor, which is a power of two. */
typedef struct {
    element_type type;
    int n;
    double factor;
    number *a;
} problem;

/* `a` is for free(). */
problem make_problem(const kind *k, element_type type, int n);

/* These put the extreme factor in, and take it out. The values are for free(). */
void put_problem(const problem *p, test_matrix *to);
double *unscaled_values(const problem *p, int count, const void *values);

/* A right - left values, and vectors' vectors - I. Both are for the average vector, in units of epsilon. */
double residual_of(const problem *p, int count, const number *left, const double *values,
                   const number *right);
double loss_of_orthogonality(const problem *p, int count, const number *vectors);

bool are_identical(const void *a, const void *b, int64_t count, size_t size);

typedef void hard_check(const kind *k, element_type type, int n, test_grid grid);

/* Starts the harness. An argument is an order, perhaps with precisions and one kind: 450, 450dz or
 * 450d:random. */
void check_hard_matrices(int argc, char **argv, hard_check *check);

#endif
