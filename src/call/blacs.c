#include "config.h"

#include "call/blacs.h"

#include "call/next.h"

#include <stdint.h>

static any_function *find_gridinfo(any_function *(*search)(any_function *_Atomic *, const char *))
{
    NEXT_CACHE(cache, Cblacs_gridinfo);
    return search(&cache, "Cblacs_gridinfo");
}

bool blacs_is_loaded(void)
{
    return find_gridinfo(next_if_any);
}

blacs_place blacs_place_in(int context)
{
    typedef void gridinfo(int context, int *rows, int *cols, int *row, int *col);
    blacs_place place;
    ((gridinfo *)find_gridinfo(next_function))(context, &place.rows, &place.cols, &place.row, &place.col);
    return place.row >= 0 && place.row < place.rows ? place : (blacs_place){-1, -1, -1, -1};
}

/* Through the Fortran entry: the C one would take a slot in a handle table that is never cleared. */
MPI_Comm blacs_communicator(int context)
{
    typedef void get(const int *context, const int *what, int *value);
    NEXT_CACHE(cache, FC_FUNC_(blacs_get, BLACS_GET));
    const int grid_communicator = 10;
    int handle;
    ((get *)next_function(&cache, "blacs_get"))(&context, &grid_communicator, &handle);
    return MPI_Comm_f2c(handle);
}

/* Of four rows on two processes, the first gets two if it reads the block size as 1, and else all. */
bool scalapack_has_wide_integers(void)
{
    typedef int numroc(const int64_t *, const int64_t *, const int64_t *, const int64_t *, const int64_t *);
    NEXT_CACHE(cache, FC_FUNC(numroc, NUMROC));
    numroc *count = (numroc *)next_if_any(&cache, "numroc");
    const int64_t rows = 4, block = (INT64_C(1) << 32) + 1, first = 0, processes = 2;
    return count && count(&rows, &block, &first, &first, &processes) == rows;
}
