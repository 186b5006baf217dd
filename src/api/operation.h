/* What begins and ends each operation of the native interface. */
#ifndef SCALIFT_OPERATION_H
#define SCALIFT_OPERATION_H

#include "api/objects.h"
#include "call/routines.h"

/* On the grid of the first descriptor. On failure there is no grid to tell. */
scalift_status operation_begin(call *c, tally *routine, scalift_handle *handle, const scalift_matrix *first);

/* On any grid, which need have no teams. */
void operation_begin_on(call *c, tally *routine, scalift_handle *handle, grid *grid, scalift_type type);

/* Collective if the call was not served. */
scalift_status operation_end(const call *c, scalift_handle *handle, bool is_served);

/* Invalid unless the matrix has the call's grid and type. */
descriptor checked_layout(call *c, const char *name, const scalift_matrix *matrix);

/* For a scalar, or another argument that must be in host memory. Says whether it is. */
bool require_on_host(call *c, const char *name, const void *address);

/* These use the names of an operation's parameters, and `self` for its call. */
#define OPERAND(a) \
    ((operand){#a, (void *)a, i##a, j##a, NULL, (descriptor[]){checked_layout(&self, #a, desc##a)}})
#define SCALAR(alpha) (require_on_host(&self, #alpha, alpha) ? alpha : &ONE)

/* The body of an operation. */
#define OPERATION(attempt)                                                  \
    static tally counts = {__func__};                                       \
    call self;                                                              \
    scalift_status status = operation_begin(&self, &counts, handle, desca); \
    return status ? status : operation_end(&self, handle, attempt)

#endif
