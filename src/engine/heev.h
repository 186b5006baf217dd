/* The Hermitian eigenproblem, standard or generalized. */
#ifndef SCALIFT_HEEV_H
#define SCALIFT_HEEV_H

#include "pipeline/pipeline.h"

/* The last three have LAPACK's numbers. */
typedef enum { EIGEN_STANDARD, EIGEN_A_B, EIGEN_AB, EIGEN_BA } eigen_form;

/* What b holds before and after. The last two are for EIGEN_A_B. */
typedef enum {
    B_TO_FACTOR,         /* the matrix, and then its Cholesky factor */
    B_TO_INVERSE_FACTOR, /* the matrix, and then the inverse of that factor */
    B_IS_INVERSE_FACTOR  /* which it keeps */
} b_treatment;

#define LIKE_THE_NORM (-1.0) /* as a tolerance */

typedef struct {
    eigen_form form;
    view a, b; /* Hermitian lower triangles with finite elements */
    view z;    /* the wanted vectors go to its first columns; empty for none */
    range indices;
    bool is_by_value; /* wants those in (above, up_to] instead */
    double above, up_to;
    b_treatment treatment;
    bool wants_all_values;
    bool spares_vectors; /* none is wanted if all values exceed `spared_above` */
    double spared_above;
    double tolerance;      /* the error that a value may have; 0 for the least */
    int teams;             /* if several share the work. They take two stages, and no levels */
    bool takes_two_stages; /* and not cuSOLVER */
    bool needs_levels;     /* the slower method, which keeps the digits of small values */
} eigenproblem;

#define SHARED_STAGES_METHOD "in two stages on several GPUs"

/* Below this order cuSOLVER is faster on an H100. */
enum { LEAST_TWO_STAGE_ORDER = 3072 };

/* For a device of which the call may use device.bytes. */
bool two_stages_pay(const eigenproblem *x, device_traits device, int64_t math);

typedef struct {
    range wanted;      /* their indices */
    int64_t bad_minor; /* of b, if that is not positive definite and the call cannot be declined */
    bool needs_levels; /* though the problem did not say so. The call has been declined, and should come again
                        */
} eigen_result;

/* Host memory for one call. */
int64_t eigen_scratch_bytes(const eigenproblem *x);

/* Leaves all of the real values at the start of `scratch`, in ascending order. Refuses a problem that does
 * not converge. */
eigen_result engine_heev(pipeline *p, const eigenproblem *x, void *scratch);

#endif
