/* A square tile to BAND diagonals above the main one, A = Q B P'. It gets B, with the reflectors of Q below
 * it, and those of P to its right. */
#ifndef SCALIFT_GE2GB_H
#define SCALIFT_GE2GB_H

#include "engine/way_back.h"

typedef enum { LEFT_SIDE, RIGHT_SIDE, SIDES } matrix_side;

void reduce_to_upper_band(pipeline *p, view a, const bool wants_vectors[SIDES], panel_reflectors made[SIDES]);

#endif
