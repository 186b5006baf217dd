/* p?getrf, p?getrs, p?gesv and p?getri. IPIV has an entry for each local row of the whole matrix, on every
 * process column, and its values are row numbers of the whole matrix. */
#include "shim/entry.h"

#include "shim/driver.h"
#include "shim/work_arrays.h"
#include "support/arithmetic.h"
#include "support/memory.h"

#include <assert.h>
#include <stdlib.h>

static int64_t *allocate_swaps(call *c, int64_t count)
{
    return call_is_sound(c) ? allocate(count, sizeof(int64_t), &c->fault) : NULL;
}

typedef enum { TO_IPIV, FROM_IPIV } direction;

static void copy_own_pivots(direction direction, dimension rows, int64_t count, int64_t *swaps, int *ipiv)
{
    assert(swaps);
    rows.window.length = count;
    range own = local_range(&rows, rows.coordinate);
    int place = axis_place(rows.layout, rows.coordinate);
    for (int64_t local = own.start; local < range_end(own); local++) {
        int64_t *swap = &swaps[axis_global_index(rows.layout, local, place) - rows.window.start];
        if (direction == TO_IPIV)
            ipiv[local] = (int)(*swap + rows.window.start);
        else
            *swap = ipiv[local] - rows.window.start;
    }
}

/* ScaLAPACK applies the row numbers of A to B as they are, which is right only at equal offsets. */
static view pivoted_sides(call *c, operand b, int n, int count, operand a)
{
    call_require(c, b.i == a.i, "ia and ib differ");
    return driver_sides(c, b, n, count, a);
}

/* `b` is NULL for getrf. */
static bool try_lu(call *c, int m, int n, int count, operand a, int *ipiv, const operand *b, int *info)
{
    if (!driver_start(c, work_of_lu(m, n, count)))
        return false;
    view matrix = driver_matrix(c, a, WRITTEN, m, n);
    view right = b ? pivoted_sides(c, *b, n, count, a) : (view){0};
    if (!m || !n)
        return driver_leave_unread(c);
    if (!call_join_grid(c))
        return false;
    call_require(c, a.descriptor[DESCRIPTOR_M] != 1 || c->terms.has_device_array,
                 "ScaLAPACK has a special case for a matrix of one row");
    int64_t *swaps = allocate_swaps(c, smaller(m, n)), result;
    bool is_served = driver_answer(serve_lu(c, matrix, right, swaps, &result), &result, info);
    if (is_served)
        copy_own_pivots(TO_IPIV, matrix.rows, smaller(m, n), swaps, ipiv);
    free(swaps);
    return is_served;
}

/* Collective. Gives every rank all pivots, and says whether the call can go on. */
static bool gather_pivots(call *c, view factors, int *ipiv, int64_t *swaps)
{
    if (!call_find_devices(c) || !call_vote(c))
        return false;
    if (c->place.col == 0)
        copy_own_pivots(FROM_IPIV, factors.rows, view_rows(factors), swaps, ipiv);
    MPI_MUST(MPI_Allreduce, MPI_IN_PLACE, swaps, (int)view_rows(factors), MPI_INT64_T, MPI_SUM,
             c->grid->comm);
    return true;
}

static bool try_getrs(call *c, const char *trans, int n, int count, operand a, int *ipiv, operand b,
                      int *info)
{
    if (!driver_start(c, work_of_solves(n, count, true)))
        return false;
    view factors = driver_matrix(c, a, READ, n, n), right = pivoted_sides(c, b, n, count, a);
    char op = call_option(c, "trans", *trans, "NTC");
    if (!n || !count)
        return driver_leave_unread(c);
    int64_t *swaps = allocate_swaps(c, n);
    bool is_served =
        gather_pivots(c, factors, ipiv, swaps) &&
        driver_answer(serve_lu_solve(c, view_with_op(factors, op), right, swaps), &(int64_t){0}, info);
    free(swaps);
    return is_served;
}

static bool try_getri(call *c, int n, operand a, int *ipiv, void *work, int lwork, int *iwork, int liwork,
                      int *info)
{
    c->origin.purpose = lwork == -1 || liwork == -1 ? TO_QUERY_WORK_ARRAYS : TO_COMPUTE;
    if (!driver_start(c, work_of_lu_inverse(n)))
        return false;
    view factors = driver_matrix(c, a, WRITTEN, n, n);
    if (!n || c->origin.purpose == TO_QUERY_WORK_ARRAYS)
        return driver_leave_unread(c);
    /* ScaLAPACK takes the pivots' row numbers for column numbers. */
    call_require(c, a.i == a.j, "ia and ja differ");
    lu_inverse_lengths least = {0};
    if (call_is_sound(c))
        least = lu_inverse_work_lengths(c->place, n, a.i, a.descriptor);
    call_require(c, lwork >= least.work && liwork >= least.integer_work, "lwork or liwork is too small");
    int64_t *swaps = allocate_swaps(c, n), result;
    bool is_served = gather_pivots(c, factors, ipiv, swaps) &&
                     driver_answer(serve_lu_inverse(c, factors, swaps, &result), &result, info);
    if (is_served) {
        store_work_length(c->type, least.work, work);
        *iwork = (int)least.integer_work;
    }
    free(swaps);
    return is_served;
}

ROUTINE(getrf, try_lu(&self, *m, *n, 0, OPERAND(a), ipiv, NULL, info))
ROUTINE(gesv, try_lu(&self, *n, *n, *nrhs, OPERAND(a), ipiv, &OPERAND(b), info))
ROUTINE(getrs, try_getrs(&self, trans, *n, *nrhs, OPERAND(a), ipiv, OPERAND(b), info))
AMENDED_ROUTINE(getri, try_getri(&self, *n, OPERAND(a), ipiv, work, *lwork, iwork, *liwork, info),
                driver_amend_query(&self, work, *info))
