/* A tile that is not wide to a real upper bidiagonal matrix, with the reflectors that LAPACK's gebrd makes.
 */
#ifndef SCALIFT_GEBRD_H
#define SCALIFT_GEBRD_H

#include "engine/reflectors.h"

typedef struct {
    reflectors left, right; /* the right ones leave out the first row */
} bidiagonal_reflectors;

/* The elements may have any size. Without panels each reflector is applied at once, which is much slower. */
bidiagonal_reflectors reduce_to_bidiagonal(pipeline *p, view a, bool takes_panels);

#endif
