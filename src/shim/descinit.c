/* descinit. A program describes its matrices long before it has filled them, so CUDA can start meanwhile. */
#include "shim/entry.h"

#include "call/choice.h"
#include "interpose/program.h"
#include "runtime/startup.h"
#include "support/arithmetic.h"

/* Calls on smaller matrices may be served too, but are too often absent to start CUDA on a guess. */
#define LEAST_TELLING_ELEMENTS (512.0 * 512)

static void anticipate_calls(const void *caller, int m, int n, int context)
{
    double area = (double)m * n;
    if (m <= 0 || area < LEAST_TELLING_ELEMENTS || !blacs_is_loaded(caller) || known_mpi_mismatch())
        return;
    blacs_place place = blacs_place_in(caller, context);
    if (place.row >= 0)
        choice_anticipate(place, TYPE_D, (workload){area * (double)smaller(m, n), 3 * area});
}

#define DESCINIT_NAME FC_FUNC(descinit, DESCINIT)

/* Of integers that have 64 bits, the low halves are read. They are all that a size that can be served has. */
typedef void descinit(int *descriptor, const int *m, const int *n, const int *mb, const int *nb,
                      const int *rsrc, const int *csrc, const int *context, const int *lld, int *info);

NEXT_SYMBOL(descinit_next, WRAPPED(DESCINIT_NAME), "descinit", true);
descinit EXPORTED(DESCINIT_NAME);

void EXPORTED(DESCINIT_NAME)(int *descriptor, const int *m, const int *n, const int *mb, const int *nb,
                             const int *rsrc, const int *csrc, const int *context, const int *lld, int *info)
{
    ((descinit *)next_function(&descinit_next, CALLER))(descriptor, m, n, mb, nb, rsrc, csrc, context, lld,
                                                        info);
    if (!startup_has_begun())
        anticipate_calls(CALLER, *m, *n, *context);
}
