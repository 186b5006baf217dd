/* The reflectors of the two stages, and the way back through them from a small problem's vectors. The
 * matrices are on a device grid of one row. */
#ifndef SCALIFT_WAY_BACK_H
#define SCALIFT_WAY_BACK_H

#include "pipeline/pipeline.h"

/* Those of the reduction to a band, as TASK_PANEL_QR leaves them. */
typedef struct {
    view vectors;      /* below the diagonal. They act on the last rows */
    view inverse_taus; /* a row, of which each team has the elements of its own columns */
    view factors;      /* the triangular ones of their blocks, side by side */
} panel_reflectors;

/* The columns of such a block, for reflectors that lie in `a`. On several devices it is a tile. */
int64_t reflector_block_width(view a);

/* For those below the diagonal that starts in this row of the square `a`. */
panel_reflectors new_panel_reflectors(pipeline *p, view a, int64_t first_row, bool are_applied);

/* Reads only the reflectors, and leaves its scratch taken, so that other work can run beside it. */
void form_block_factors(pipeline *p, const panel_reflectors *r);

/* z = Q z, for the reflectors that TASK_CHASE has left above the diagonal of `stored`. */
void apply_bulges(pipeline *p, view stored, view z);

/* Gets some finished vectors, of which the first has that number. */
typedef void vector_receiver(pipeline *p, const void *state, view vectors, int64_t first);

typedef struct {
    vector_receiver *receive; /* or NULL */
    const void *state;
} vector_destination;

/* z = Q z, a part at a time, so that the parts before can be on their way. The memory that it takes, and
 * leaves taken, is that for the `most` columns that z might have. */
void apply_panels(pipeline *p, const panel_reflectors *r, view z, int64_t most, vector_destination to);

#endif
