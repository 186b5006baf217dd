#include "config.h"

#include "call/blacs.h"

#include "call/next.h"
#include "support/text.h"

bool blacs_is_loaded(void)
{
    return next_symbol("Cblacs_gridinfo");
}

blacs_place blacs_place_in(int context)
{
    typedef void gridinfo(int context, int *rows, int *cols, int *row, int *col);
    static any_function *_Atomic cache;
    blacs_place place;
    ((gridinfo *)next_function(&cache, "Cblacs_gridinfo"))(context, &place.rows, &place.cols, &place.row,
                                                           &place.col);
    return place.row >= 0 && place.row < place.rows ? place : (blacs_place){-1, -1, -1, -1};
}

/* Through the Fortran entry: the C one would take a slot in a handle table that is never cleared. */
MPI_Comm blacs_communicator(int context)
{
    typedef void get(const int *context, const int *what, int *value);
    static any_function *_Atomic cache;
    const int grid_communicator = 10;
    int handle;
    ((get *)next_function(&cache, EXPANDED_TEXT(FC_FUNC_(blacs_get, BLACS_GET))))(
        &context, &grid_communicator, &handle);
    return MPI_Comm_f2c(handle);
}
