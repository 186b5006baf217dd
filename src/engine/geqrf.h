/* Householder QR, and least squares. For LQ, pass the adjoint: the taus are the same. */
#ifndef SCALIFT_GEQRF_H
#define SCALIFT_GEQRF_H

#include "engine/reflectors.h"
#include "matrix/scaling.h"

typedef struct {
    reflectors q;
    view taus, diagonal; /* for pipeline_fetch. The second is R's */
} qr_factors;

/* In place, on a tile or the host. A tile's finished columns also go to `home`, unless that is empty. Where
 * squares are in danger it `goes_by_column`, each when its turn comes, which is several times slower. */
qr_factors factor_qr(pipeline *p, view a, bool goes_by_column, view home);

/* Every rank has room in `numbers` for the taus and then R's diagonal. Unless the problem `fits` the first
 * device, these two use cuSOLVERMp if the pipeline has it, and else work in passes. */
void engine_geqrf(pipeline *p, view a, bool fits, void *numbers);

/* `a` is not wide, and becomes its factors. b has as many rows, of which a solution or a right-hand side
 * takes the first. Finds the x that minimizes |a x - b|, or else the least one with a' x = b. Returns the
 * position of the first zero on R's diagonal, or 0. */
int64_t engine_gels(pipeline *p, view a, bool is_adjoint, view b, bool fits, void *numbers);

/* The slow way is for a matrix that no one factor makes safe, and for rows so small that they keep their
 * digits only in LAPACK's own order of operations. */
bool qr_needs_single_columns(element_type type, extent x);

#endif
