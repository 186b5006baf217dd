/* What begins and ends each operation of the native interface. */
#ifndef SCALIFT_OPERATION_H
#define SCALIFT_OPERATION_H

#include "api/fortran.h"
#include "api/objects.h"
#include "engine/vector.h"
#include "routines/routines.h"

/* An operation's descriptors, of which any may be null. */
typedef struct {
    const scalift_matrix *all[4];
} descriptors;

/* On the grid of the first descriptor that has one. On failure there is no grid to tell. */
scalift_status operation_begin(call *c, tally *routine, scalift_handle *handle, descriptors given);

/* Likewise for an operation that takes every type. If it `may_be_local`, a null grid stands for this rank
 * alone. */
scalift_status operation_begin_wide(call *c, tally *routine, scalift_handle *handle, descriptors given,
                                    const char *first_name, bool may_be_local);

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

/* Likewise, and it must have the call's type; for the second, be column-major too. */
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

/* Says whether it is. */
bool require_on_host(call *c, const char *name, const void *address);

/* For a scalar. Where it is invalid, another is returned. */
const void *host_scalar(call *c, const char *name, element_type type, const void *address);

/* As require_on_host, unless the call is a query, which has no results. */
void require_result(call *c, const char *name, const void *address);

/* Likewise for so many pivots, values or taus of that size, if there are any. */
void require_list(call *c, const char *name, const void *address, int64_t count, int64_t size);

/* Collective. Whether the call is over: it is invalid, or `a` is empty. */
bool operation_is_trivial(call *c, view a, bool *is_served);

/* Stores an integer result if there is one. Returns `is_served`. */
bool store_info(const call *c, bool is_served, int64_t result, int64_t *info);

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

/* These use the names of an operation's parameters, and `self` for its call. */
#define OPERAND(a) \
    ((operand){#a, (void *)a, i##a, j##a, NULL, (descriptor[]){checked_layout(&self, #a, desc##a)}})
#define IN_ANY_ORDER(a) \
    ((operand){#a, (void *)a, i##a, j##a, NULL, (descriptor[]){layout_in_any_order(&self, #a, desc##a)}})
#define ARGUMENT(a) ((argument){#a, a, i##a, j##a, desc##a})
#define SCALAR(alpha) host_scalar(&self, #alpha, self.type, alpha)
#define REAL_SCALAR(alpha) host_scalar(&self, #alpha, real_type(self.type), alpha)

/* The start of an operation that takes every type. */
#define BEGIN_WIDE(first_name, may_be_local, ...)                                                       \
    static tally counts = {__func__};                                                                   \
    call self;                                                                                          \
    scalift_status refusal = operation_begin_wide(&self, &counts, handle, (descriptors){{__VA_ARGS__}}, \
                                                  first_name, may_be_local);                            \
    if (refusal)                                                                                        \
    return refusal

/* The body of an operation on standard types. Its descriptors follow the attempt. */
#define OPERATION(attempt, ...)                                                                    \
    static tally counts = {__func__};                                                              \
    call self;                                                                                     \
    scalift_status status = operation_begin(&self, &counts, handle, (descriptors){{__VA_ARGS__}}); \
    return status ? status : operation_end(&self, handle, attempt)

#endif
