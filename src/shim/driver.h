/* The drivers are stricter about layouts than the PBLAS. The engine is not, but a call that ScaLAPACK would
 * refuse is forwarded, so that the program behaves alike with and without a GPU. All operands here are valid
 * for the PBLAS. */
#ifndef SCALIFT_DRIVER_H
#define SCALIFT_DRIVER_H

#include "shim/entry.h"

/* The entries of a descriptor of type 1, the only one that drivers take. */
enum { DESCRIPTOR_M = 2, DESCRIPTOR_N, DESCRIPTOR_MB, DESCRIPTOR_NB, DESCRIPTOR_RSRC, DESCRIPTOR_CSRC };

/* For any operand of a driver. This and the next three say whether the call is still sound. */
bool driver_check_descriptor(call *c, operand x);

/* The matrix to be factored: square blocks, and a corner on a block's. */
bool driver_check_matrix(call *c, operand a);

/* Right-hand sides, whose rows are laid out as those of `a`. */
bool driver_check_sides(call *c, operand b, operand a);

/* A square matrix that lies as `a` does, at the same offset. */
bool driver_check_partner(call *c, operand b, operand a);

/* The rows or columns of a submatrix. */
span row_span(const call *c, operand x, int64_t length);
span column_span(const call *c, operand x, int64_t length);

/* The reflectors that lie along one span must meet the other's blocks. If `are_parallel`, both are rows or
 * both columns, and must be on the same processes too. */
void driver_require_aligned(call *c, span along, span reflected, bool are_parallel);

/* For a routine whose one work array has no better length than the least. */
static inline work_lengths just_work(int64_t least)
{
    return (work_lengths){{least, least}};
}

/* As the real values of a problem that has none. */
void driver_store_nans(const call *c, int64_t count, void *values);

#endif
