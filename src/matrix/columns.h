/* Matrices on a device grid of one row, where each team holds whole columns. Every team calls these alike. On
 * a 1 x 1 grid they send nothing. */
#ifndef SCALIFT_COLUMNS_H
#define SCALIFT_COLUMNS_H

#include "matrix/matrix.h"

static inline team_group column_holders(view matrix)
{
    return (team_group){1, matrix.cols.layout.procs};
}

/* Another general matrix that is dealt out as this one is. */
view new_matrix_like(pipeline *p, view matrix, int64_t rows, int64_t cols);

/* The columns from `start` to the end of their tile, but at most `most`. */
range rest_of_tile(view matrix, int64_t start, int64_t most);

/* Each team's `tile` gets what it has on the team that holds this column of the matrix. */
void broadcast_from_holder(pipeline *p, view matrix, int64_t col, view tile);

/* Returns an undivided copy of what `part` stores, made in `copy`; or `part` itself if that is undivided. */
view gather_columns(pipeline *p, view part, view copy);

/* Completes a Hermitian lower triangle, and returns all of it. */
view complete_hermitian(pipeline *p, view lower);

#endif
