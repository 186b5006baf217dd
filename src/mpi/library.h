/* Finds the MPI that the program has started, among those that it has loaded. It loads none. */
#ifndef SCALIFT_MPI_LIBRARY_H
#define SCALIFT_MPI_LIBRARY_H

#include "mpi/mpi.h"

enum { FIRST_MPI_CODE = BEFORE_MPI_CODES + 1, MPI_CODES = AFTER_MPI_CODES - FIRST_MPI_CODE };

#define MPI_MEMBER(name, parameters, arguments) int(*name) parameters;

typedef struct mpi_library {
    char mismatch[400]; /* empty if the library can use it */
    enum { OPEN_MPI_FAMILY, MPICH_FAMILY } family;
    intptr_t constants[MPI_CODES];
    int (*MPI_Initialized)(int *), (*MPI_Finalized)(int *);
    /* Only in Open MPI, whose Fortran integers may have 64 bits. */
    MPI_Comm (*MPI_Comm_f2c)(intptr_t);
    EACH_MPI_FUNCTION(MPI_MEMBER, MPI_MEMBER, MPI_MEMBER)
    const struct mpi_library *next;
} mpi_library;

/* NULL until the program has started an MPI that the library can use, and from then on always that one. */
const mpi_library *usable_mpi(void);

#endif
