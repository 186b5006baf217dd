/* The routines with which BLACS makes a grid. They are the only calls that all of its ranks are sure to make.
 */
#include "shim/entry.h"

#include "call/roll_call.h"
#include "interpose/program.h"

/* One of these routines calls another. */
static _Thread_local int depth;

#define GRID_MAKER(symbol, name, is_fortran, parameters, arguments)   \
    NEXT_SYMBOL(name##_next, WRAPPED(symbol), #name, is_fortran);     \
    void EXPORTED(symbol) parameters;                                 \
    void EXPORTED(symbol) parameters                                  \
    {                                                                 \
        typedef void signature parameters;                            \
        depth++;                                                      \
        ((signature *)next_function(&name##_next, CALLER)) arguments; \
        if (!--depth && !known_mpi_mismatch())                        \
            roll_call_take(CALLER, *context);                         \
    }

/* Whole registers are passed on, in case this BLACS's integers are that wide. A context's low half is
 * then all of it. */
GRID_MAKER(Cblacs_gridinit, Cblacs_gridinit, false, (int *context, const char *order, long rows, long cols),
           (context, order, rows, cols))
GRID_MAKER(Cblacs_gridmap, Cblacs_gridmap, false,
           (int *context, const int *map, long ld, long rows, long cols), (context, map, ld, rows, cols))
GRID_MAKER(FC_FUNC(blacs_gridinit, BLACS_GRIDINIT), blacs_gridinit, true,
           (int *context, const char *order, const int *rows, const int *cols, size_t length),
           (context, order, rows, cols, length))
GRID_MAKER(FC_FUNC(blacs_gridmap, BLACS_GRIDMAP), blacs_gridmap, true,
           (int *context, const int *map, const int *ld, const int *rows, const int *cols),
           (context, map, ld, rows, cols))
