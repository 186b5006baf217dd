/* All eigenpairs of a Hermitian tile, with each value about as accurate as the elements determine it, however
 * small it is beside the norm. */
#ifndef SCALIFT_HEEV_GRADED_H
#define SCALIFT_HEEV_GRADED_H

#include "pipeline/pipeline.h"

/* Collective. `a` has both triangles and that `largest` element, and is destroyed. Returns the vectors, or an
 * empty view if the solver fails. Every rank gets the `values`, in the real type and nearly in ascending
 * order. `scratch` is host memory for twice as many doubles. */
view diagonalize_graded(pipeline *p, view a, double largest, void *values, double *scratch);

#endif
