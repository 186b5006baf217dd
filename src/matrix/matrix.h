/* Matrices that stay on the devices for several steps. Such a matrix is a view like any other, dealt out in
 * square tiles over a grid of the teams: team t is in row t mod rows. On a 1 x 1 grid it is one undivided
 * tile.
 *
 * The blocked algorithms take views on the host or on the devices alike. Each halves a host matrix until it
 * fits, moves it in, and goes on there. Halves fit any room, so a trial skips them. */
#ifndef SCALIFT_MATRIX_H
#define SCALIFT_MATRIX_H

#include "matrix/tiling.h"

/* The largest block that goes to a solver whole, and so the largest side of a distributed matrix's tiles. */
enum { LEAF_ORDER = 1024 };

#define NOT_FACTORABLE "the matrix is singular or not positive definite"

#define FIRST_TEAM ((device_layout){1, 1, AXIS_UNBOUNDED})

/* On the first team, which has the most. */
int64_t most_local_rows(device_layout layout, int64_t rows);

/* What an algorithm does once its matrices are on the devices. */
typedef void resident_step(pipeline *p, view a, view b);

/* For the square `a` and for `b`, which has as many rows or is empty. False unless they are on the host, and
 * fit the devices with all that the step takes. */
bool choose_layout(pipeline *p, resident_step *step, view a, view b, device_layout *layout);

/* Whether each column of the device grid would have some of it. */
static inline bool keeps_all_teams_busy(device_layout layout, view v)
{
    return view_cols(v) > (layout.cols - 1) * layout.side;
}

/* A general matrix with the size and type of `host`. */
view new_matrix(pipeline *p, device_layout layout, view host);

/* Collective. A matrix that is neither transposed nor conjugated, with the trapezoid and form of `host`. Its
 * other elements are scratch. */
view move_in(pipeline *p, device_layout layout, view host);

/* Collective. Uploads `host` into a matrix that is already on the devices. */
void move_into(pipeline *p, view host, view matrix);

/* Collective. A tile as it is; a matrix on the host after moving it into the buffer. */
view as_tile(pipeline *p, view part, view buffer);

/* Collective. Writes what `host` stores, but never a unit diagonal. A distributed matrix starts in the
 * first row of teams. */
void move_out(pipeline *p, view matrix, view host);

static inline bool is_distributed(view v)
{
    return v.space == IN_DEVICE && v.rows.layout.procs * v.cols.layout.procs > 1;
}

/* The step in which algorithms go through a matrix on the devices. */
int64_t tile_side(view v);

/* This team's part, as a general tile. */
view own_part(view v);

/* For a view within one tile: likewise, but with its trapezoid and form. */
view own_tile(view v);

/* Where this team's indices of `part` lie among its indices of the dimension's window. */
range own_span(const dimension *d, range part);

/* The first of the window's tiles that this team has, and the one after a tile; empty beyond the last. */
range first_own_tile(const dimension *d, int64_t side);
range next_own_tile(const dimension *d, int64_t side, range tile);

/* The columns that have an element of the diagonal. */
dimension steps_of(view a);

/* Collective. Gives every rank the diagonal, in that type. Returns false after a fault. */
bool fetch_diagonal(pipeline *p, view a, element_type type, void *diagonal);

bool is_leaf(view v);

/* The blocks of a lower triangle. */
typedef struct {
    view top, below, bottom;
} quarters;

quarters quartered(view lower);

#endif
