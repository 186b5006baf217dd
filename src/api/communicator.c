#include "api/communicator.h"

bool adopt_communicator(const char *function, const char *name, MPI_Comm *comm)
{
    *comm = mpi_adopt(*comm);
    const char *flaw = !mpi_is_running()
                           ? "is of no use while MPI is not running; scalift_grid_create_local needs none"
                       : *comm == MPI_COMM_NULL      ? "is null"
                       : is_intercommunicator(*comm) ? "is an intercommunicator"
                                                     : NULL;
    if (flaw)
        refuse(SCALIFT_INVALID_VALUE, function, "%s %s", name, flaw);
    return !flaw;
}
