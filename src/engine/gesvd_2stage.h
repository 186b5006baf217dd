/* A square tile to bidiagonal form by way of a band, and its singular vectors back. */
#ifndef SCALIFT_GESVD_2STAGE_H
#define SCALIFT_GESVD_2STAGE_H

#include "engine/bdsdc.h"

typedef struct {
    panel_reflectors panels[SIDES];
    view bulges; /* their reflectors, for one side in each triangle */
    bidiagonal_problem bidiagonal;
} bidiagonal_stages;

/* Destroys `a`, which comes from a matrix with that `largest` element. */
bidiagonal_stages reduce_in_two_stages(pipeline *p, view a, double largest, const bool wants_vectors[SIDES]);

/* Leaves them in the bidiagonal problem's z, and also gives them to that destination. */
void form_singular_vectors(pipeline *p, const bidiagonal_stages *s, matrix_side side, vector_destination to);

#endif
