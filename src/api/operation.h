/* What begins and ends each operation of the native interface. */
#ifndef SCALIFT_OPERATION_H
#define SCALIFT_OPERATION_H

#include "api/fortran.h"
#include "api/objects.h"
#include "engine/vector.h"
#include "routines/routines.h"

/* An operation's descriptors, of which any may be null. */
typedef struct {
    const scalift_matrix *all[5];
} descriptors;

/* Begins a call on the grid of the first descriptor that has one. If it `may_be_local`, a null grid stands
 * for this rank alone. Where no grid can be found, the call is invalid, and on a grid of this rank alone. */
void operation_begin(call *c, tally *routine, scalift_handle *handle, descriptors given,
                     const char *first_name, bool may_be_local);

/* Likewise for an operation on standard types. */
void operation_begin_standard(call *c, tally *counts, scalift_handle *handle, const arguments *x);

/* The whole of such an operation. */
scalift_status operate(tally *counts, scalift_handle *handle, routine *serve, const arguments *x);
scalift_status operate_with_info(tally *counts, scalift_handle *handle, routine *serve, const arguments *x,
                                 int64_t *info);

/* On any grid, which need have no teams. A null handle makes the call invalid. */
void operation_begin_on(call *c, tally *routine, scalift_handle *handle, grid *grid, const char *first_name,
                        scalift_type type);

/* Refuses a compute type that the operation cannot follow. */
void follow_compute_type(call *c);

/* For messages; the type may be invalid. */
bool require_known_type(call *c, const char *name, scalift_type type);
void require_same_type(call *c, const char *name, scalift_type type);

/* Collective if the call was not served. */
scalift_status operation_end(const call *c, scalift_handle *handle, bool is_served);

/* Invalid unless the matrix has the call's grid. On a rank's own grid it has none, and all of it is there. */
descriptor layout_on_grid(call *c, const char *name, const scalift_matrix *matrix);

/* Likewise, and it must have the call's type. For the second it must be column-major too. */
descriptor layout_in_any_order(call *c, const char *name, const scalift_matrix *matrix);
descriptor checked_layout(call *c, const char *name, const scalift_matrix *matrix);

stepped_vector vector_of(call *c, const char *name, const void *data, const scalift_vector *v, usage usage,
                         int64_t n);

/* These two take host or device memory. */
scalar fetch_scalar(call *c, const char *name, element_type type, const void *address);
void copy_bytes(call *c, void *to, const void *from, int64_t bytes);

/* For alpha or beta of a product, which have that type unless the compute type is 16F. */
scalar fetch_factor(call *c, const char *name, element_type type, compute_type compute, const void *address);

/* Collective. Ends a call that has a result for this rank, which it stores first if the call was served. */
scalift_status operation_answer(call *c, scalift_handle *handle, bool is_served, void *result,
                                const void *value, int64_t bytes);

/* Refuses an address that is not in host memory, unless the call is a query, which has no results. */
void require_result(call *c, const char *name, const void *address);

/* A matrix argument that may have any type and order. */
typedef struct {
    const char *name;
    const void *data;
    int64_t i, j;
    const scalift_matrix *layout;
} argument;

/* A matmul with the default attributes. */
bool serve_mixed_gemm(call *c, char transa, char transb, int64_t m, int64_t n, int64_t k, const void *alpha,
                      argument a, argument b, const void *beta, argument result);

/* These gather the parameters that go with a matrix's name. */
#define OPERAND(a) ((operand){#a, (void *)a, i##a, j##a, .matrix = desc##a})
#define ARGUMENT(a) ((argument){#a, a, i##a, j##a, desc##a})

#endif
