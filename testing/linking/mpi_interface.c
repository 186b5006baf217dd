/* Compares what the library assumes of an MPI with that MPI's own header. */
#include "mpi/interface.h"

#include <mpi.h>
#include <stdint.h>
#include <stdio.h>

#define CHECK_FUNCTION(name, parameters, arguments) \
    _Static_assert(_Generic(&name, int(*) parameters : 1, default : 0), #name " has other parameters");
EACH_MPI_FUNCTION(CHECK_FUNCTION, CHECK_FUNCTION, CHECK_FUNCTION)

#define CHECK_LENGTH(name, length) _Static_assert(name <= length, #name " is longer");
EACH_MPI_LENGTH(CHECK_LENGTH)

_Static_assert(MPI_SUCCESS == 0 && sizeof(MPI_Aint) == sizeof(intptr_t), "src/mpi/mpi.h defines them so");

#ifdef OPEN_MPI
#define CHECK_OBJECT(name, symbol, in_mpich) {#name, (intptr_t)name, (intptr_t)&symbol},
#define CHECK_NUMBER(name, in_open_mpi, in_mpich) {#name, (intptr_t)name, in_open_mpi},
#else
#define CHECK_OBJECT(name, symbol, in_mpich) {#name, (intptr_t)name, in_mpich},
#define CHECK_NUMBER(name, in_open_mpi, in_mpich) {#name, (intptr_t)name, in_mpich},
#endif

int main(void)
{
    const struct {
        const char *name;
        intptr_t real, assumed;
    } constants[] = {EACH_MPI_OBJECT(CHECK_OBJECT) EACH_MPI_NUMBER(CHECK_NUMBER){NULL}};
    int wrong = 0;
    for (int i = 0; constants[i].name; i++)
        if (constants[i].real != constants[i].assumed)
            wrong = printf("%s has another value\n", constants[i].name);
    return wrong != 0;
}
