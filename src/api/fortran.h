/* What the Fortran module calls besides scalift.h. Programs do not use it. */
#ifndef SCALIFT_FORTRAN_H
#define SCALIFT_FORTRAN_H

#include "api/scalift.h"
#include "call/actuals.h"

/* The parameter for which an actual argument stands. fortran/module.f90.in has the same type. */
typedef struct {
    const scalift_handle *handle; /* or NULL */
    int64_t needed;               /* of a list */
    int role, is_written;
    char name[16]; /* filled with blanks */
    union {
        actual note;
        int64_t room[80];
    };
} dummy_argument;

/* Notes an argument of this thread's next call, and returns the address to pass for it. The note lies in
 * `dummy` until it is forgotten. */
void *scalift_note_actual_f(dummy_argument *dummy, const fortran_object *given);

/* For a function that is no operation, and so would not look at the notes. */
scalift_status scalift_check_actuals_f(const char *function);

/* After the call. Copies results back, and forgets so many notes. */
void scalift_forget_actuals_f(int count);

/* For a batch of matmuls, once its first product has been read. */
void require_actual_batch(call *c, const scalift_batch *batch);

#endif
