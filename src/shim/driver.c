#include "shim/driver.h"

bool driver_start(call *c, routine *routine, operand a, workload work)
{
    if (!call_start(c, routine, a.descriptor[DESCRIPTOR_CONTEXT]))
        return false;
    c->is_driver = true;
    return call_is_worth_a_device(c, work);
}

void driver_require(call *c, bool condition)
{
    c->is_invalid |= !condition;
}

bool driver_is_sound(const call *c)
{
    return !c->is_invalid && !failed(&c->fault);
}

/* With nothing to do, ScaLAPACK's own quick returns are the simplest. */
static view checked(call *c, operand x, int m, int n)
{
    const int *d = x.descriptor;
    driver_require(c, m > 0 && n > 0 && d[DESCRIPTOR_TYPE] == 1 && d[DESCRIPTOR_RSRC] >= 0 &&
                          d[DESCRIPTOR_CSRC] >= 0);
    call_note(c, d[DESCRIPTOR_M]);
    call_note(c, d[DESCRIPTOR_N]);
    view v = call_operand(c, x, 'N', m, n);
    driver_require(c, driver_is_sound(c) && (x.i - 1) % d[DESCRIPTOR_MB] == 0);
    return v;
}

view driver_matrix(call *c, operand a, int m, int n)
{
    view v = checked(c, a, m, n);
    const int *d = a.descriptor;
    driver_require(c, driver_is_sound(c) && d[DESCRIPTOR_MB] == d[DESCRIPTOR_NB] &&
                          (a.j - 1) % d[DESCRIPTOR_NB] == 0);
    return v;
}

static int first_process_row(const call *c, operand x)
{
    return (x.descriptor[DESCRIPTOR_RSRC] + (x.i - 1) / x.descriptor[DESCRIPTOR_MB]) % c->place.rows;
}

view driver_sides(call *c, operand b, int n, int count, operand a)
{
    view v = checked(c, b, n, count);
    driver_require(c, driver_is_sound(c) && b.descriptor[DESCRIPTOR_MB] == a.descriptor[DESCRIPTOR_NB] &&
                          first_process_row(c, b) == first_process_row(c, a));
    return v;
}

/* ScaLAPACK mixes up the offsets of such pairs, so only equal ones have a defined result. */
view driver_partner(call *c, operand b, int n, operand a)
{
    driver_require(c, a.i == a.j && b.i == a.i && b.j == a.i);
    for (int entry = DESCRIPTOR_MB; entry <= DESCRIPTOR_CSRC; entry++)
        driver_require(c, b.descriptor[entry] == a.descriptor[entry]);
    return driver_matrix(c, b, n, n);
}

view driver_triangle(view square, char uplo, matrix_form form)
{
    return view_with_form(view_lower(uplo == 'L' ? square : view_adjoint(square), 0), form);
}

bool driver_close(call *c, int64_t result, int *info)
{
    if (!call_close(c))
        return false;
    *info = (int)result;
    return true;
}
