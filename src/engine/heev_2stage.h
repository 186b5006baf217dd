/* The eigenpairs of a Hermitian matrix by way of a band and a tridiagonal matrix. The values come first, so
 * that they can decide which vectors are wanted. */
#ifndef SCALIFT_HEEV_2STAGE_H
#define SCALIFT_HEEV_2STAGE_H

#include "engine/he2hb.h"
#include "engine/stedc.h"

typedef struct {
    view a;
    panel_reflectors panels;
    tridiagonal_solution tridiagonal;
    view phases, z;
    int64_t most_vectors;
    int64_t room; /* before the tridiagonal problem's scratch */
} two_stages;

/* Collective. Destroys `a`, which lies as eigen_layout says and has both triangles and that `largest`
 * element. Every rank gets its eigenvalues, ascending. On several devices, `values` needs room for twice as
 * many. Returns false after a fault. */
bool two_stage_values(pipeline *p, view a, double largest, int64_t vectors, void *values, two_stages *s);

/* Returns the wanted vectors, which also go to that destination. */
view two_stage_vectors(pipeline *p, const two_stages *s, range wanted, vector_destination to);

#endif
