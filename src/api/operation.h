/* What begins and ends each operation of the native interface. */
#ifndef SCALIFT_OPERATION_H
#define SCALIFT_OPERATION_H

#include "api/fortran.h"
#include "api/objects.h"
#include "engine/vector.h"
#include "native_routines.h"
#include "routines/routines.h"
#include "support/text.h"

/* An operation's descriptors, of which any may be null. */
typedef struct {
    const scalift_matrix *all[5];
    bool cannot_be_outside; /* so null grids mean this rank's own operands, even if it is outside some grid */
} descriptors;

/* Begins a call on the grid of the first descriptor that has one. If none has, the call is this
 * rank's alone. Where no grid can be found, the call is invalid, and on a grid of this rank alone. */
void operation_begin(call *c, tally *routine, scalift_handle *handle, descriptors given,
                     const char *first_name);

/* What an operation was given. */
typedef struct {
    arguments common;
    const char *first_name;
    descriptors given;
    bool takes_any_type; /* so the routine checks the types. One with a vector always does. */
    bool takes_half;     /* FP16 and BF16, beside the standard types */
    bool takes_info, takes_count;
    int64_t *info, *count;
} native_arguments;

/* The whole of an operation: begins the call, runs the routine, stores its answers, and ends the call. */
scalift_status operate(tally *counts, scalift_handle *handle, routine *serve, const native_arguments *x);

/* NATIVE(name, serve) defines scalift_<name>, with the parameters that scalift.h gives it. Further
 * initializers of its arguments may follow. */
#define NATIVE(name, ...) DEFINE_NATIVE(name, __VA_ARGS__, )
#define DEFINE_NATIVE(name, serve, ...)                                                                    \
    NATIVE_SIGNATURE_OF_##name                                                                             \
    {                                                                                                      \
        static tally counts = {__func__};                                                                  \
        return operate(&counts, handle, serve, &(native_arguments){NATIVE_FIELDS_OF_##name, __VA_ARGS__}); \
    }

/* These gather the parameters that go with an operand's name. */
#define OPERAND(a) ((operand){#a, (void *)a, i##a, j##a, .matrix = desc##a})
#define VECTOR(x) ((operand){#x, (void *)x, .matrix = desc##x})

static inline const scalift_matrix *matrix_around(const scalift_vector *v)
{
    return v ? &v->matrix : NULL;
}

/* The descriptor of vectors that are not wanted may be anything. */
static inline const scalift_matrix *if_wanted(char job, const scalift_matrix *matrix)
{
    return ascii_upper(job) == 'V' ? matrix : NULL;
}

/* On any grid, which need have no teams. A null handle makes the call invalid. */
void operation_begin_on(call *c, tally *routine, scalift_handle *handle, grid *grid, const char *first_name,
                        scalift_type type);

/* Refuses a compute type that the operation cannot follow. */
void follow_compute_type(call *c);

/* For messages; the type may be invalid. */
bool require_known_type(call *c, const char *name, scalift_type type);
void require_same_type(call *c, const char *name, scalift_type type);

/* Collective if the call was not served. */
scalift_status operation_end(call *c, scalift_handle *handle, bool is_served);

/* Invalid unless the matrix has the call's grid. If that is one rank, any grid of one rank will do, or none.
 */
descriptor layout_on_grid(call *c, const char *name, const scalift_matrix *matrix);

/* These also demand the call's type, and the second demands column-major order. */
descriptor layout_in_any_order(call *c, const char *name, const scalift_matrix *matrix);
descriptor checked_layout(call *c, const char *name, const scalift_matrix *matrix);

stepped_vector vector_of(call *c, operand x, usage usage, int64_t n);

/* For alpha or beta of a product, which have that type unless the compute type is 16F. */
scalar fetch_factor(call *c, const char *name, element_type type, compute_type compute, const void *address);

/* Collective, after a call was served. Stores this rank's result, and says whether all ranks could. */
bool store_result(call *c, void *result, const void *value, int64_t bytes);

/* Refuses an address that is not in host memory, unless the call is a query, which has no results. */
void require_result(call *c, const char *name, const void *address);

/* For the argument `result`, which store_result writes in host or device memory. */
void require_number(call *c, element_type type, const void *result);

#endif
