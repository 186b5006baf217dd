/* p?sygst and p?hegst, and p?syngst and p?hengst, which also take a work array. */
#include "shim/entry.h"

#include "shim/driver.h"
#include "shim/work_arrays.h"

/* `lwork` is NULL where there is no work array. */
static bool try_reduction(call *c, int problem, const char *uplo, int n, operand a, operand b, void *scale,
                          void *work, const int *lwork, int *info)
{
    c->origin.purpose = lwork && *lwork == -1 ? TO_QUERY_WORK_ARRAYS : TO_COMPUTE;
    if (!driver_start(c, work_of_reduction(n)))
        return false;
    require_problem_type(c, problem);
    char triangle = call_option(c, "uplo", *uplo, "UL");
    view matrix = view_as_lower(driver_matrix(c, a, WRITTEN, n, n), triangle, FORM_HERMITIAN);
    view factor = view_as_lower(driver_partner(c, b, READ, n, a), triangle, FORM_PLAIN);
    if (!n || c->origin.purpose == TO_QUERY_WORK_ARRAYS)
        return driver_leave_unread(c);
    work_length length = {0};
    if (lwork && call_is_sound(c)) {
        length =
            reduction_work_length(c->place, n, a.descriptor[DESCRIPTOR_NB], problem == 1 && triangle == 'L');
        call_require(c, *lwork >= length.least, "lwork is too small");
    }
    if (!driver_answer(serve_reduction(c, problem, matrix, factor), &(int64_t){0}, info))
        return false;
    scalar_store(real_type(c->type), ONE, scale);
    if (lwork)
        store_work_length(c->type, length.best, work);
    return true;
}

#define TRY_REDUCTION(work, lwork) \
    try_reduction(&self, *ibtype, uplo, *n, OPERAND(a), OPERAND(b), scale, work, lwork, info)

ROUTINE(sygst, TRY_REDUCTION(NULL, NULL))
ROUTINE(hegst, TRY_REDUCTION(NULL, NULL))
AMENDED_ROUTINE(syngst, TRY_REDUCTION(work, lwork), driver_amend_query(&self, work, *info))
AMENDED_ROUTINE(hengst, TRY_REDUCTION(work, lwork), driver_amend_query(&self, work, *info))
