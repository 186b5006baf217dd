/* What Scalift asks of the BLACS that goes with `caller`, an address in the program. All questions are local.
 */
#ifndef SCALIFT_BLACS_H
#define SCALIFT_BLACS_H

#include <mpi.h>
#include <stdbool.h>

typedef struct {
    int rows, cols; /* of the grid */
    int row, col;   /* this rank */
} blacs_place;

static inline int ranks_in(blacs_place place)
{
    return place.rows * place.cols;
}

/* In the grid's communicator, whichever order the grid was made in. */
static inline int rank_at(blacs_place place)
{
    return place.row * place.cols + place.col;
}

bool blacs_is_loaded(const void *caller);

/* Of 64 bits. */
bool scalapack_has_wide_integers(const void *caller);

/* Safe on any integer. All fields are -1 unless this rank is in a live grid with that number. */
blacs_place blacs_place_in(const void *caller, int context);

/* The grid's own communicator, which belongs to BLACS. */
MPI_Comm blacs_communicator(const void *caller, int context);

#endif
