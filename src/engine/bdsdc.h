/* The singular value decomposition of an upper bidiagonal matrix, on one device. */
#ifndef SCALIFT_BDSDC_H
#define SCALIFT_BDSDC_H

#include "engine/ge2gb.h"

typedef struct {
    view elements; /* the two diagonals, as columns of doubles. They are scaled to about 1 */
    double scale;  /* that has taken them there */
    view phases;   /* in turn that of a row of the right vectors, and of the left */
    view z;        /* for the vectors of either side */
} bidiagonal_problem;

/* For a matrix of that order, whose vectors would be like `like`. */
bidiagonal_problem new_bidiagonal_problem(pipeline *p, view like, int64_t order, bool wants_vectors);

/* Takes the real diagonals of a tile. */
void read_bidiagonal(pipeline *p, const bidiagonal_problem *x, view tile);

/* Once the elements are there. They came from a matrix with that `largest` element. */
void scale_bidiagonal(pipeline *p, bidiagonal_problem *x, double largest);

/* Collective. Gives every rank the values, which descend. Their errors may be relative to the norm, unless
 * `keeps_digits`. Returns false after a fault. */
bool fetch_singular_values(pipeline *p, const bidiagonal_problem *x, bool keeps_digits, void *values);

/* Leaves them in z. */
void form_bidiagonal_vectors(pipeline *p, const bidiagonal_problem *x, matrix_side side);

#endif
