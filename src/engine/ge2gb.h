/* A tile to upper band form, A = Q B P'. It gets B, with the reflectors of Q below it, and those of P to its
 * right. */
#ifndef SCALIFT_GE2GB_H
#define SCALIFT_GE2GB_H

#include "engine/reflectors.h"
#include "engine/way_back.h"

typedef enum { LEFT_SIDE, RIGHT_SIDE, SIDES } matrix_side;

/* A square one, to BAND diagonals above the main one. */
void reduce_to_upper_band(pipeline *p, view a, const bool wants_vectors[SIDES], panel_reflectors made[SIDES]);

/* One that is not wide, to a real bidiagonal matrix, with the reflectors that LAPACK's gebrd makes. The
 * elements may have any size. The reflectors of P leave out the first row. Unless it `gathers` the changes of
 * several, each is made at once, which takes three times as long. */
void reduce_to_bidiagonal(pipeline *p, view a, bool gathers, reflectors made[SIDES]);

#endif
