/* A tile that is not wide to upper bidiagonal form, A = Q B P', one reflector at a time. That is slow, but it
 * is ScaLAPACK's way, which keeps small values of a graded matrix that a first step of QR would lose. */
#ifndef SCALIFT_GEBRD_H
#define SCALIFT_GEBRD_H

#include "engine/reflectors.h"

typedef struct {
    view b;
    reflectors q, p; /* the second acts from index 1 on */
} bidiagonal_form;

/* Collective. In place. */
bidiagonal_form reduce_to_bidiagonal(pipeline *p, view a);

#endif
