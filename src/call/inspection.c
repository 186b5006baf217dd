/* What a call learns from its operands' elements, where they lie. */
#include "call/call.h"

#include "support/arithmetic.h"
#include "support/settings.h"

#include <assert.h>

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

view diagonal_band(view square)
{
    return view_lower(view_upper(square, 0), 0);
}

/* Where one rank has it all, the diagonal is a row with a longer pitch, which leaves a device in one copy. */
static view own_diagonal(const call *c, view triangle)
{
    view own = view_own_part(triangle),
         row = view_dense(own.type, own.space, own.data, 1, view_rows(triangle), own.ld + 1);
    row.operand = triangle.operand;
    return c->grid->size == 1 ? row : diagonal_band(triangle);
}

bool call_examine_diagonal(call *c, view triangle, int64_t sides)
{
    if (triangle.form == FORM_UNIT_DIAGONAL)
        return true;
    int64_t is_normal = false;
    if (!call_enqueues(c) && !call_join_grid(c))
        return false;
    /* A call that returns at once cannot wait to look, and looking into a device takes time. */
    if (!c->is_enqueued && !c->terms.follows_stream && !(c->terms.has_device_array && sides >= MANY_SIDES)) {
        is_normal =
            call_failing_column(c, own_diagonal(c, triangle), elements_are_not_subnormal) == INT64_MAX;
        grid_vote(c->grid, STATUS_OK, &is_normal, 1);
    }
    c->terms.may_have_subnormal_diagonal = !is_normal;
    return true;
}

/* ScaLAPACK looks for a zero first too, so it answers such a call at once. */
bool call_find_zero_pivot(call *c, view square)
{
    if (!call_join_grid(c))
        return false;
    int64_t first = square.form == FORM_UNIT_DIAGONAL
                        ? INT64_MAX
                        : call_failing_column(c, diagonal_band(square), elements_are_nonzero);
    if (!call_passes(c, grid_vote(c->grid, c->fault.status, &first, 1)))
        return false;
    c->answer.info = first == INT64_MAX ? 0 : first + 1;
    return !c->answer.info || call_require(c, answers_for_bad_data(&c->terms), "the diagonal has a zero");
}

void call_screen(call *c, view part, elements_test *test)
{
    assert(c->review.screen_count < COUNT_OF(c->review.screens));
    c->review.screens[c->review.screen_count++] = (screen){part, test};
}

bool call_passes_screens(call *c)
{
    /* LAPACK has answers of its own for such data, and the engine declines them. */
    if (c->origin.is_serial || (settings_get()->offload == OFFLOAD_NEVER && !c->origin.may_be_on_device))
        return true;
    for (const screen *s = c->review.screens; s < c->review.screens + c->review.screen_count; s++)
        if (!view_is_empty(s->part) && call_failing_column(c, s->part, s->test) != INT64_MAX)
            return false;
    return true;
}
