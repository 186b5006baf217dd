/* The functions of mpi.h. A handle is passed in a whole register, which suits both families. */
#include "mpi/library.h"

#include <stdbool.h>
#include <stddef.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "MPICH reads and writes a handle's first bytes");

static intptr_t theirs(const mpi_library *mpi, intptr_t value)
{
    return value > BEFORE_MPI_CODES && value < AFTER_MPI_CODES ? mpi->constants[value - FIRST_MPI_CODE]
                                                               : value;
}

/* The library compares handles only with these two. */
static mpi_handle ours(const mpi_library *mpi, mpi_handle given)
{
    mpi_handle handle = mpi->family == MPICH_FAMILY ? (int)given : given;
    return handle == theirs(mpi, MPI_COMM_NULL)      ? MPI_COMM_NULL
           : handle == theirs(mpi, MPI_REQUEST_NULL) ? MPI_REQUEST_NULL
                                                     : handle;
}

mpi_handle mpi_adopt(mpi_handle given)
{
    const mpi_library *mpi = usable_mpi();
    return mpi ? ours(mpi, given) : MPI_COMM_NULL;
}

/* NOLINTNEXTLINE(performance-no-int-to-ptr): some constants are addresses */
#define THEIR(value) (__typeof__(value))theirs(mpi, (intptr_t)(value))

#define DEFINE(name, parameters, arguments, before, after) \
    int name parameters                                    \
    {                                                      \
        const mpi_library *mpi = usable_mpi();             \
        if (!mpi)                                          \
            return MPI_ERR_OTHER;                          \
        before;                                            \
        int result = mpi->name arguments;                  \
        after;                                             \
        return result;                                     \
    }
#define USES(...) DEFINE(__VA_ARGS__, , )
#define MAKES(...) DEFINE(__VA_ARGS__, *made = 0, *made = ours(mpi, *made))
#define CHANGES(...) DEFINE(__VA_ARGS__, *changed = THEIR(*changed), *changed = ours(mpi, *changed))
EACH_MPI_FUNCTION(USES, MAKES, CHANGES)

/* In MPICH's family, C and Fortran have the same handles. */
MPI_Comm MPI_Comm_f2c(MPI_Fint comm)
{
    const mpi_library *mpi = usable_mpi();
    return mpi_adopt(mpi && mpi->MPI_Comm_f2c ? mpi->MPI_Comm_f2c(comm) : comm);
}

int MPI_Initialized(int *has_started)
{
    *has_started = usable_mpi() != NULL;
    return MPI_SUCCESS;
}

int MPI_Finalized(int *has_ended)
{
    const mpi_library *mpi = usable_mpi();
    *has_ended = false;
    return mpi ? mpi->MPI_Finalized(has_ended) : MPI_SUCCESS;
}

int MPI_COMM_NULL_COPY_FN(MPI_Comm comm, int key, void *state, void *value, void *copy, int *copies)
{
    (void)comm, (void)key, (void)state, (void)value, (void)copy;
    *copies = false;
    return MPI_SUCCESS;
}

int MPI_COMM_NULL_DELETE_FN(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    return MPI_SUCCESS;
}
