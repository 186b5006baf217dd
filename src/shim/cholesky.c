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

ROUTINE(potrf, try_cholesky(&self, FACTORS, uplo, *n, 0, OPERAND(a), (operand){0}, info))
ROUTINE(potrs, try_cholesky(&self, SOLVES, uplo, *n, *nrhs, OPERAND(a), OPERAND(b), info))
ROUTINE(posv, try_cholesky(&self, FACTORS | SOLVES, uplo, *n, *nrhs, OPERAND(a), OPERAND(b), info))
