/* What the drivers share. They are stricter about layouts than the PBLAS. The engine is not, but a call that
 * ScaLAPACK would refuse is forwarded, so that the program behaves alike with and without a GPU. */
#ifndef SCALIFT_DRIVER_H
#define SCALIFT_DRIVER_H

#include "routines/routines.h"
#include "shim/work_arrays.h"

/* The entries of a descriptor of type 1, the only one that drivers take. */
enum { DESCRIPTOR_M = 2, DESCRIPTOR_N, DESCRIPTOR_MB, DESCRIPTOR_NB, DESCRIPTOR_RSRC, DESCRIPTOR_CSRC };

/* The addresses may be null where the matrix is not wanted. */
typedef struct {
    const char *name;
    void *data;
    const int *i, *j, *descriptor;
} matrix_argument;

static inline operand operand_of(matrix_argument x)
{
    return (operand){x.name, x.data, *x.i, *x.j, x.descriptor};
}

/* False if the call is too small. */
bool driver_start(call *c, workload work);
bool driver_start_screened(call *c, workload work);

/* As the real values of a problem that has none. */
void driver_store_nans(const call *c, int64_t count, void *values);

/* For any operand of a driver. */
void driver_check_descriptor(call *c, operand x);

/* The rows or columns of a valid submatrix. */
span row_span(const call *c, operand x, int64_t length);
span column_span(const call *c, operand x, int64_t length);

/* The reflectors that lie along one span must meet the other's blocks. If `are_parallel`, both are rows or
 * both columns, and must be on the same processes too. */
void driver_require_aligned(call *c, span along, span reflected, bool are_parallel);

/* The matrix to be factored: square blocks, and a corner on a block's. */
view driver_matrix(call *c, operand a, usage usage, int m, int n);

/* Right-hand sides, whose rows are laid out as those of `a`. */
view driver_sides(call *c, operand b, int n, int count, operand a);

/* A square matrix that lies as `a` does, at the same offset. */
view driver_partner(call *c, operand b, usage usage, int n, operand a);

/* Collective, for a call that ScaLAPACK answers without reading any matrix: a query, or an empty problem.
 * Such a call is forwarded even if it has arrays on the device. Returns false. */
bool driver_leave_unread(call *c);

/* After a forwarded query: rounds up a length that single precision may have rounded down. */
void driver_amend_query(const call *c, void *work, int info);

/* Sets INFO if the call was served, and says whether it was. */
bool driver_answer(bool is_served, const int64_t *result, int *info);

#endif
