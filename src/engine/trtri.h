/* Inverses in place. Triangles are lower ones without a zero on the diagonal. */
#ifndef SCALIFT_TRTRI_H
#define SCALIFT_TRTRI_H

#include "pipeline/pipeline.h"

/* l = inv(l). As in LAPACK, the inverse times the triangle is near the identity. That is the other product
 * for l if it `is_flipped`, and so stands for an upper triangle. */
void engine_trtri(pipeline *p, view l, bool is_flipped);

/* l = the lower triangle of l' l. Its diagonal may have zeros. */
void engine_lauum(pipeline *p, view l);

/* l = the lower triangle of inv(l l') */
void engine_potri(pipeline *p, view l, bool is_flipped);

#endif
