/* Matrices that stay on the first team's device for several steps.
 *
 * The blocked algorithms take views on the host or tiles alike. Each halves a host matrix until it fits,
 * moves it in, and goes on halving the tile until a block is one for the solver. */
#ifndef SCALIFT_RESIDENCE_H
#define SCALIFT_RESIDENCE_H

#include "mover/pipeline.h"

/* The largest block that a blocked algorithm does not halve. */
enum { LEAF_ORDER = 1024 };

#define NOT_FACTORABLE "the matrix is singular or not positive definite"

int64_t resident_bytes(view v);

/* Whether a problem that takes `bytes`, and of which `v` is a matrix, should move in now. */
bool should_move_in(const pipeline *p, view v, int64_t bytes);

/* A tile that is neither transposed nor conjugated, with the trapezoid and form of `host`. Its other elements
 * are scratch. */
view move_in(pipeline *p, view host);

/* Writes what `host` stores, but never a unit diagonal. */
void move_out(pipeline *p, view tile, view host);

bool is_leaf(view v);

/* The shape of a solver's task on a matrix of this size, for a request. */
task solver_shape(task_kind kind, element_type type, int64_t rows, int64_t cols);
task leaf_shape(task_kind kind, view a);

/* The blocks of a lower triangle. */
typedef struct {
    view top, below, bottom;
} quarters;

quarters quartered(view lower);

#endif
