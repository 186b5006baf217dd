/* The mpi.h with which the library and its back ends are compiled, so that they link no MPI. Each function
 * calls the MPI that the program has started, and fails if there is none. Each constant is a code, which the
 * functions exchange for that MPI's value. To use more of MPI, add a row to interface.h. */
#ifndef SCALIFT_MPI_H
#define SCALIFT_MPI_H

#include "mpi/handle.h"
#include "mpi/interface.h"
#include "support/clock.h"

typedef mpi_handle MPI_Comm, MPI_Datatype, MPI_Errhandler, MPI_Group, MPI_Info, MPI_Op, MPI_Request;
typedef intptr_t MPI_Aint;
typedef int MPI_Fint;
typedef struct MPI_Status MPI_Status; /* The families lay it out differently, so it must be ignored. */

typedef void MPI_User_function(void *terms, void *sums, int *count, MPI_Datatype *type);
typedef int MPI_Comm_copy_attr_function(MPI_Comm, int key, void *state, void *value, void *copy, int *copies);
typedef int MPI_Comm_delete_attr_function(MPI_Comm, int key, void *value, void *state);

enum { MPI_SUCCESS, MPI_ERR_OTHER };

#define MPI_LENGTH(name, length) name = length,
enum { EACH_MPI_LENGTH(MPI_LENGTH) };

/* No rank, key, handle or address has such a value. */
#define MPI_CODE(name, ...) name,
enum { BEFORE_MPI_CODES = -1000, EACH_MPI_OBJECT(MPI_CODE) EACH_MPI_NUMBER(MPI_CODE) AFTER_MPI_CODES };
#define MPI_IN_PLACE ((void *)MPI_IN_PLACE)                 /* NOLINT(performance-no-int-to-ptr) */
#define MPI_STATUS_IGNORE ((MPI_Status *)MPI_STATUS_IGNORE) /* NOLINT(performance-no-int-to-ptr) */

/* Their symbols must not hide the real ones. */
#define MPI_SYMBOL(name) __asm__("portable_" #name)
#define MPI_DECLARATION(name, parameters, arguments) int name parameters MPI_SYMBOL(name);
EACH_MPI_FUNCTION(MPI_DECLARATION, MPI_DECLARATION, MPI_DECLARATION)
MPI_Comm MPI_Comm_f2c(MPI_Fint comm) MPI_SYMBOL(MPI_Comm_f2c);
MPI_Comm_copy_attr_function MPI_COMM_NULL_COPY_FN MPI_SYMBOL(MPI_COMM_NULL_COPY_FN);
MPI_Comm_delete_attr_function MPI_COMM_NULL_DELETE_FN MPI_SYMBOL(MPI_COMM_NULL_DELETE_FN);

/* These work without an MPI too. One that the library cannot use counts as none. */
int MPI_Initialized(int *has_started) MPI_SYMBOL(MPI_Initialized);
int MPI_Finalized(int *has_ended) MPI_SYMBOL(MPI_Finalized);
#define MPI_Wtime clock_seconds

#endif
