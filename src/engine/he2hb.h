/* A Hermitian matrix to band form, A = Q B Q'. Each team holds whole columns. */
#ifndef SCALIFT_HE2HB_H
#define SCALIFT_HE2HB_H

#include "engine/way_back.h"
#include "matrix/matrix.h"

/* For a matrix of that order on the first so many teams. Each gets a tile if there are as many as panels. */
device_layout eigen_layout(int64_t n, int teams);

/* `a` is general, with both triangles. It gets B, and below it the reflectors of Q. The rest is free
 * afterwards. */
panel_reflectors reduce_to_band(pipeline *p, view a, bool wants_vectors);

#endif
