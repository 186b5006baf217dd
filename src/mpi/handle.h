/* What the faces need to know of the program's MPI. It can be included beside any MPI's own header. */
#ifndef SCALIFT_MPI_HANDLE_H
#define SCALIFT_MPI_HANDLE_H

#include <stdint.h>

/* Wide enough for Open MPI's pointers and for MPICH's integers. A struct that the tests also see holds a
 * communicator or request as this, since they are compiled with a real MPI's header. */
typedef intptr_t mpi_handle;

/* A communicator or request that the program or its MPI has given, as the library keeps it. */
mpi_handle mpi_adopt(mpi_handle given);

/* Why the library cannot use the MPI that the program has started; or NULL, also if it has started none. */
const char *mpi_mismatch(void);

#endif
