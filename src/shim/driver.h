/* What the drivers share. They are stricter about layouts than the PBLAS. The engine is not, but a call that
 * ScaLAPACK would refuse is forwarded, so that the program behaves alike with and without a GPU. */
#ifndef SCALIFT_DRIVER_H
#define SCALIFT_DRIVER_H

#include "shim/descriptor.h"

/* The entries of a descriptor of type 1, the only one that drivers take. */
enum {
    DESCRIPTOR_M = 2,
    DESCRIPTOR_N,
    DESCRIPTOR_MB,
    DESCRIPTOR_NB,
    DESCRIPTOR_RSRC,
    DESCRIPTOR_CSRC,
    DESCRIPTOR_LLD
};

/* False if the call is too small, or this rank is not in the grid. */
bool driver_start(call *c, routine *routine, operand a, workload work);

/* Leaves the call to ScaLAPACK unless the condition holds on all ranks. */
void driver_require(call *c, bool condition);

/* Whether the arguments have passed so far, so that this rank may look at its part of the matrices. */
bool driver_is_sound(const call *c);

/* The matrix to be factored: square blocks, and a corner on a block's. */
view driver_matrix(call *c, operand a, int m, int n);

/* Right-hand sides, whose rows are laid out as those of `a`. */
view driver_sides(call *c, operand b, int n, int count, operand a);

/* A square matrix that lies as `a` does, at the same offset. */
view driver_partner(call *c, operand b, int n, operand a);

/* The stored triangle as a lower one. */
view driver_triangle(view square, char uplo, matrix_form form);

/* Collective, in place of call_close. */
bool driver_close(call *c, int64_t result, int *info);

#endif
