/* p?potrf, p?potrs and p?posv. */
#include "shim/entry.h"

#include "shim/driver.h"

static bool try_cholesky(call *c, solver_steps steps, const char *uplo, int n, int count, operand a,
                         operand b, int *info)
{
    if (!driver_start(c, steps & FACTORS ? work_of_cholesky(n, count) : work_of_solves(n, count, false)))
        return false;
    view square = driver_matrix(c, a, steps & FACTORS ? WRITTEN : READ, n, n);
    view lower = view_as_lower(square, call_option(c, "uplo", *uplo, "UL"), FORM_HERMITIAN);
    view right = steps & SOLVES ? driver_sides(c, b, n, count, a) : (view){0};
    if (!n || (steps == SOLVES && !count))
        return driver_leave_unread(c);
    int64_t result;
    return driver_answer(serve_cholesky(c, count ? steps : FACTORS, lower, right, &result), &result, info);
}

#define POTRF_ENTRY(x, X, name, NAME)                                                                \
    ENTRY_POINT(x, X, name, NAME, (const char *uplo, const int *n, MATRIX_PARAMETERS(a), int *info), \
                try_cholesky(&self, FACTORS, uplo, *n, 0, OPERAND(a), (operand){0}, info),           \
                (uplo, n, MATRIX_ARGUMENTS(a), info))

#define SOLVE_ENTRY(x, X, name, NAME, steps)                                               \
    ENTRY_POINT(x, X, name, NAME,                                                          \
                (const char *uplo, const int *n, const int *nrhs, MATRIX_PARAMETERS(a),    \
                 MATRIX_PARAMETERS(b), int *info),                                         \
                try_cholesky(&self, steps, uplo, *n, *nrhs, OPERAND(a), OPERAND(b), info), \
                (uplo, n, nrhs, MATRIX_ARGUMENTS(a), MATRIX_ARGUMENTS(b), info))

FOR_ALL_TYPES(POTRF_ENTRY, potrf, POTRF)
FOR_ALL_TYPES(SOLVE_ENTRY, potrs, POTRS, SOLVES)
FOR_ALL_TYPES(SOLVE_ENTRY, posv, POSV, FACTORS | SOLVES)
