/* Moves between host layouts. Nothing here starts a device. */
#ifndef SCALIFT_REDISTRIBUTE_H
#define SCALIFT_REDISTRIBUTE_H

#include "grid/grid.h"
#include "layout/view.h"

/* A rank's coordinates in the grids of the source and of the target; negative where it is outside. */
typedef struct {
    int from_row, from_col, to_row, to_col;
} seat;

/* to = alpha from + beta to, where `to` is stored. Collective over `cover`, whose ranks have the given
 * seats; NULL says that both matrices lie on `cover` itself. Starts with a vote, and writes only if that
 * passes. */
verdict redistribute(const grid *cover, const seat *seats, scalar alpha, view from, scalar beta, view to,
                     fault *fault);

/* Whether each element of `from` is on the ranks that hold the same element of `to`, both being on one grid.
 */
bool views_are_aligned(view from, view to);

/* The same sum without communication, for aligned views. With alpha = 0, `from` is not looked at. */
void add_locally(scalar alpha, view from, scalar beta, view to);

#endif
