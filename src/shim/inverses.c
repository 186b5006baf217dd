/* p?trtri and p?potri. */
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

ROUTINE(trtri, try_inverse(&self, uplo, diag, *n, OPERAND(a), info))
ROUTINE(potri, try_inverse(&self, uplo, NULL, *n, OPERAND(a), info))
