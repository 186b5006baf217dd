/* What a call learns from its operands' elements, where they lie. */
#include "call/call.h"

int64_t call_failing_column(call *c, view part, elements_test *test)
{
    return call_is_sound(c) && !call_only_measures(c)
               ? first_failing_column(&c->terms.arrays[part.operand - 1], part, test, &c->fault)
               : INT64_MAX;
}

/* A dense matrix fails at its first element. */
bool call_is_tridiagonal(call *c, view a)
{
    int64_t first = call_failing_column(c, view_lower(a, 2), elements_are_zero);
    if (first == INT64_MAX)
        first = call_failing_column(c, view_upper(a, 2), elements_are_zero);
    return grid_vote(c->grid, c->fault.status, &first, 1).status == STATUS_OK && first == INT64_MAX;
}
