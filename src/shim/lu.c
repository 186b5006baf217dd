/* p?getrf, p?getrs and p?gesv. IPIV has an entry for each local row of the whole matrix, on every process
 * column, and its values are row numbers of the whole matrix. */
#include "shim/entry.h"

#include "engine/lu.h"
#include "engine/residence.h"
#include "shim/driver.h"
#include "support/arithmetic.h"
#include "support/memory.h"

#include <assert.h>
#include <stdlib.h>

/* Freeing `swaps` frees both arrays. */
static pivots allocate_pivots(call *c, int64_t count)
{
    int64_t *swaps = driver_is_sound(c) ? allocate(count, sizeof(int64_t) + sizeof(int), &c->fault) : NULL;
    return (pivots){swaps, swaps ? (int *)(swaps + count) : NULL};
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
    driver_require(c, b.i == a.i);
    return driver_sides(c, b, n, count, a);
}

/* `b` is NULL for getrf. */
static bool try_lu(routine *self, int m, int n, int count, operand a, int *ipiv, const operand *b, int *info)
{
    double steps = (double)smaller(m, n), sides = (double)n * count;
    workload work = {steps * steps * ((double)larger(m, n) / 2 - steps / 6) + sides * n,
                     2.0 * m * n + 2 * sides, LIKE_LU, steps};
    call c;
    if (!driver_start(&c, self, a, work))
        return false;
    view matrix = driver_matrix(&c, a, m, n);
    view right = b ? pivoted_sides(&c, *b, n, count, a) : (view){0};
    driver_require(&c, a.descriptor[DESCRIPTOR_M] != 1); /* ScaLAPACK has a special case for it */
    pivots pivots = allocate_pivots(&c, smaller(m, n));
    task solver = solver_shape(TASK_GETRF, self->type, m, n);
    int64_t bytes = lu_bytes(matrix, right);
    bool is_served =
        call_open(&c, &(pipeline_request){bytes, bytes, .solver = &solver, .first_team_only = true});
    if (is_served) {
        engine_lu(c.pipeline, matrix, right, pivots);
        is_served = driver_close(&c, 0, info);
    }
    if (is_served)
        copy_own_pivots(TO_IPIV, matrix.rows, smaller(m, n), pivots.swaps, ipiv);
    free(pivots.swaps);
    return is_served;
}

static bool try_getrs(routine *self, const char *trans, int n, int count, operand a, int *ipiv, operand b,
                      int *info)
{
    call c;
    double sides = (double)n * count;
    if (!driver_start(&c, self, a, (workload){sides * n, (double)n * n + 2 * sides}))
        return false;
    view factors = driver_matrix(&c, a, n, n), right = pivoted_sides(&c, b, n, count, a);
    char op = call_option(&c, trans, "NTC");
    pivots pivots = allocate_pivots(&c, n);
    bool is_served = call_open(
        &c, &(pipeline_request){lu_solve_least_bytes(right), lu_solve_wanted_bytes(factors, right)});
    if (is_served) {
        if (c.place.col == 0)
            copy_own_pivots(FROM_IPIV, factors.rows, n, pivots.swaps, ipiv);
        MPI_MUST(MPI_Allreduce, MPI_IN_PLACE, pivots.swaps, n, MPI_INT64_T, MPI_SUM, c.grid->comm);
        engine_lu_solve(c.pipeline, view_with_op(factors, op), right, pivots);
        is_served = driver_close(&c, 0, info);
    }
    free(pivots.swaps);
    return is_served;
}

#define GETRF_ENTRY(x, X, name, NAME)                                                                       \
    ENTRY_POINT(x, X, name, NAME, (const int *m, const int *n, MATRIX_PARAMETERS(a), int *ipiv, int *info), \
                try_lu(&self, *m, *n, 0, OPERAND(a), ipiv, NULL, info),                                     \
                (m, n, MATRIX_ARGUMENTS(a), ipiv, info))

#define SYSTEM_PARAMETERS \
    const int *n, const int *nrhs, MATRIX_PARAMETERS(a), int *ipiv, MATRIX_PARAMETERS(b), int *info
#define SYSTEM_ARGUMENTS n, nrhs, MATRIX_ARGUMENTS(a), ipiv, MATRIX_ARGUMENTS(b), info

#define GESV_ENTRY(x, X, name, NAME)                   \
    ENTRY_POINT(x, X, name, NAME, (SYSTEM_PARAMETERS), \
                try_lu(&self, *n, *n, *nrhs, OPERAND(a), ipiv, &OPERAND(b), info), (SYSTEM_ARGUMENTS))

#define GETRS_ENTRY(x, X, name, NAME)                                                   \
    ENTRY_POINT(x, X, name, NAME, (const char *trans, SYSTEM_PARAMETERS),               \
                try_getrs(&self, trans, *n, *nrhs, OPERAND(a), ipiv, OPERAND(b), info), \
                (trans, SYSTEM_ARGUMENTS))

FOR_ALL_TYPES(GETRF_ENTRY, getrf, GETRF)
FOR_ALL_TYPES(GESV_ENTRY, gesv, GESV)
FOR_ALL_TYPES(GETRS_ENTRY, getrs, GETRS)
