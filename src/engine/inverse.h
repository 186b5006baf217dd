/* Inverses in place. Triangles are lower ones without a zero on the diagonal. */
#ifndef SCALIFT_INVERSE_H
#define SCALIFT_INVERSE_H

#include "mover/pipeline.h"

/* l = inv(l) */
void engine_invert_triangle(pipeline *p, view l);

/* l = the lower triangle of inv(l l') */
void engine_invert_from_cholesky(pipeline *p, view l);

int64_t inverse_wanted_bytes(view l);

#endif
