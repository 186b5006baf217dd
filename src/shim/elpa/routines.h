/* ELPA's routines, in terms of a call. */
#ifndef SCALIFT_ELPA_ROUTINES_H
#define SCALIFT_ELPA_ROUTINES_H

#include "routines/routines.h"
#include "shim/elpa/library.h"

/* All of ELPA's arguments are addresses or integers, and so travel in words. Fortran's hermitian_multiply has
 * the most, with its hidden lengths. */
enum { ELPA_WORDS = 14 };

typedef struct {
    elpa_handle handle;
    void *const *words; /* the handle is the first */
    bool is_being_tuned;
} elpa_arguments;

/* Starts the call. False, with a reason, if the handle has no usable grid. */
bool elpa_start(call *c, tally *routine, element_type type, const elpa_arguments *x);

/* Each says whether it has served the call, and then has set the error argument. */
typedef bool elpa_attempt(call *c, const elpa_arguments *x);
elpa_attempt try_elpa_eigenvectors, try_elpa_eigenvalues, try_elpa_generalized_eigenvectors,
    try_elpa_generalized_eigenvalues, try_elpa_cholesky, try_elpa_invert_trm, try_elpa_hermitian_multiply,
    try_elpa_pxgemm_multiply, try_elpa_skew_eigenvectors, try_elpa_skew_eigenvalues;

#endif
