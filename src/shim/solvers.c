/* Cholesky, LU, their solves and inverses, and the reduction to standard form. */
#include "shim/driver.h"

static work_lengths check_system(call *c, const scalapack_arguments *x)
{
    if (driver_check_matrix(c, x->common.a) && x->common.b.name)
        driver_check_sides(c, x->common.b, x->common.a);
    return (work_lengths){0};
}

static const scalapack_rules of_a_system = {check_system};

ROUTINE(potrf, serve_potrf, &of_a_system)
ROUTINE(posv, serve_potrf, &of_a_system)
ROUTINE(potrs, serve_potrs, &of_a_system)
ROUTINE(potri, serve_potri, &of_a_system)
ROUTINE(trtri, serve_trtri, &of_a_system)
ROUTINE(trtrs, serve_trtrs, &of_a_system)
ROUTINE(lauum, serve_lauum, &of_a_system)

/* ScaLAPACK applies the row numbers of A to B as they are, which is right only at equal offsets. */
static work_lengths check_pivoted_system(call *c, const scalapack_arguments *x)
{
    call_require(c, !x->common.b.name || x->common.b.i == x->common.a.i, "ia and ib differ");
    return check_system(c, x);
}

static work_lengths check_lu(call *c, const scalapack_arguments *x)
{
    if (entry_of(x->common.a, DESCRIPTOR_M) == 1)
        c->review.objection = "ScaLAPACK has a special case for a matrix of one row";
    return check_pivoted_system(c, x);
}

/* ScaLAPACK takes the pivots' row numbers for column numbers. */
static work_lengths check_lu_inverse(call *c, const scalapack_arguments *x)
{
    operand a = x->common.a;
    if (!driver_check_matrix(c, a) || !call_require(c, a.i == a.j, "ia and ja differ"))
        return (work_lengths){0};
    int entries[DESCRIPTOR_CSRC + 1];
    for (int i = 0; i < COUNT_OF(entries); i++)
        entries[i] = (int)entry_of(a, i);
    return lu_inverse_work_lengths(c->place, x->common.n, a.i, entries);
}

static const scalapack_rules of_lu = {check_lu}, of_lu_solve = {check_pivoted_system},
                             of_lu_inverse = {check_lu_inverse};

ROUTINE(getrf, serve_getrf, &of_lu)
ROUTINE(gesv, serve_getrf, &of_lu)
ROUTINE(getrs, serve_getrs, &of_lu_solve)
ROUTINE(getri, serve_getri, &of_lu_inverse)

static work_lengths check_reduction(call *c, const scalapack_arguments *x)
{
    const arguments *y = &x->common;
    if (!driver_check_matrix(c, y->a) || !driver_check_partner(c, y->b, y->a))
        return (work_lengths){0};
    return (work_lengths){reduction_work_length(c->place, y->n, entry_of(y->a, DESCRIPTOR_NB),
                                                y->ibtype == 1 && ascii_upper(y->uplo) == 'L')};
}

static void store_scale(const call *c, const scalapack_arguments *x)
{
    scalar_store(real_type(c->type), ONE, x->scale);
}

static const scalapack_rules of_reduction = {check_reduction, store_scale};

ROUTINE(sygst, serve_sygst, &of_reduction)
ROUTINE(hegst, serve_sygst, &of_reduction)
ROUTINE(syngst, serve_sygst, &of_reduction)
ROUTINE(hengst, serve_sygst, &of_reduction)
