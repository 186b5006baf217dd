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

#define TRTRI_ENTRY(x, X, name, NAME)                                                                \
    ENTRY_POINT(x, X, name, NAME,                                                                    \
                (const char *uplo, const char *diag, const int *n, MATRIX_PARAMETERS(a), int *info), \
                try_inverse(&self, uplo, diag, *n, OPERAND(a), info),                                \
                (uplo, diag, n, MATRIX_ARGUMENTS(a), info))

#define POTRI_ENTRY(x, X, name, NAME)                                                                \
    ENTRY_POINT(x, X, name, NAME, (const char *uplo, const int *n, MATRIX_PARAMETERS(a), int *info), \
                try_inverse(&self, uplo, NULL, *n, OPERAND(a), info), (uplo, n, MATRIX_ARGUMENTS(a), info))

FOR_ALL_TYPES(TRTRI_ENTRY, trtri, TRTRI)
FOR_ALL_TYPES(POTRI_ENTRY, potri, POTRI)
