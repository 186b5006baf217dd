/* These processors are little-endian, so an integer of 64 bits also stands for one of 32. The questions are
 * asked with such, and the answers are their low halves, whichever width BLACS has. */
#include "config.h"

#include "interpose/blacs.h"

#include "interpose/next.h"

#include <stdint.h>

NEXT_SYMBOL(gridinfo_symbol, Cblacs_gridinfo, "Cblacs_gridinfo", false);
NEXT_SYMBOL(get_symbol, FC_FUNC(blacs_get, BLACS_GET), "blacs_get", true);
NEXT_SYMBOL(numroc_symbol, FC_FUNC(numroc, NUMROC), "numroc", true);

bool blacs_is_loaded(const void *caller)
{
    return next_if_any(&gridinfo_symbol, caller);
}

blacs_place blacs_place_in(const void *caller, int context)
{
    typedef void gridinfo(int64_t context, int64_t * rows, int64_t * cols, int64_t * row, int64_t * col);
    int64_t rows = 0, cols = 0, row = 0, col = 0;
    ((gridinfo *)next_function(&gridinfo_symbol, caller))(context, &rows, &cols, &row, &col);
    blacs_place place = {(int)rows, (int)cols, (int)row, (int)col};
    return place.row >= 0 && place.row < place.rows ? place : (blacs_place){-1, -1, -1, -1};
}

/* Through the Fortran entry: the C one would take a slot in a handle table that is never cleared. */
MPI_Comm blacs_communicator(const void *caller, int context)
{
    typedef void get(const int64_t *context, const int64_t *what, int64_t *value);
    const int64_t grid_communicator = 10;
    int64_t handle = 0;
    ((get *)next_function(&get_symbol, caller))(&(int64_t){context}, &grid_communicator, &handle);
    return MPI_Comm_f2c((MPI_Fint)handle);
}

/* Of four rows on two processes, the first gets two if it reads the block size as 1, and else all. */
bool scalapack_has_wide_integers(const void *caller)
{
    typedef int numroc(const int64_t *, const int64_t *, const int64_t *, const int64_t *, const int64_t *);
    numroc *count = (numroc *)next_if_any(&numroc_symbol, caller);
    const int64_t rows = 4, block = (INT64_C(1) << 32) + 1, first = 0, processes = 2;
    return count && count(&rows, &block, &first, &first, &processes) == rows;
}
