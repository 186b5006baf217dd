/* p?trtri and p?potri, and p?lauum, which is the second half of that. */
#include "shim/entry.h"

#include "shim/driver.h"

/* `diag` is NULL for potri. */
static bool try_inverse(call *c, const char *uplo, const char *diag, int n, operand a, int *info)
{
    if (!driver_start(c, work_of_inverse(n, !diag)))
        return false;
    matrix_form form = diag && call_option(c, "diag", *diag, "NU") == 'U' ? FORM_UNIT_DIAGONAL : FORM_PLAIN;
    view whole = driver_matrix(c, a, WRITTEN, n, n);
    view lower = view_as_lower(whole, call_option(c, "uplo", *uplo, "UL"), form);
    int64_t result;
    return n ? driver_answer(serve_inverse(c, !diag, lower, &result), &result, info) : driver_leave_unread(c);
}

/* ScaLAPACK's checks nothing, and so is no more collective than the PBLAS that it calls. */
static bool try_lauum(call *c, const char *uplo, int n, operand a)
{
    if (!n || !call_may_gain(c, work_of_inverse(n, false)))
        return false;
    view whole = driver_matrix(c, a, WRITTEN, n, n);
    return serve_lauum(c, view_as_lower(whole, call_option(c, "uplo", *uplo, "UL"), FORM_PLAIN));
}

ROUTINE(lauum, try_lauum(&self, uplo, *n, OPERAND(a)))
ROUTINE(trtri, try_inverse(&self, uplo, diag, *n, OPERAND(a), info))
ROUTINE(potri, try_inverse(&self, uplo, NULL, *n, OPERAND(a), info))
