/* Whether the rows of a matrix differ so much in size that errors relative to its norm would swamp
 * eigenvalues or singular values which its elements determine well. */
#ifndef SCALIFT_GRADING_H
#define SCALIFT_GRADING_H

#include "matrix/scaling.h"

typedef struct {
    double largest; /* as tile_largest */
    double norm;    /* of the largest row */
    double spread;  /* that over the scale of the smallest row; 1 for a matrix of zeros */
    double squares; /* the sum of those of all elements, over the largest one's */
} grading;

/* Collective. For a general matrix on the devices, with both triangles. `scratch` is host memory for twice
 * its order. The largest element is not finite after a fault. */
grading hermitian_grading(pipeline *p, view a, double *scratch);

/* Takes the same. Whether some row has at most three elements that are not zero, as a chain's has. */
bool has_chain_row(pipeline *p, view a, double *scratch);

/* Takes the same, but only a tile. Returns the least magnitude on its diagonal. */
double least_on_diagonal(pipeline *p, view a, double *scratch);

/* Collective. Of the magnitudes in a general matrix on the devices. `scratch` is host memory for its rows.
 * NaN after a fault. */
double sum_of_squares(pipeline *p, view a, double *scratch);

/* Collective. For a tile or a matrix on the host that is not wide, and has those sizes. It may have any
 * number of small rows, as long as there is a large one for each column. */
bool is_graded_for_svd(pipeline *p, view a, extent sizes);

#endif
