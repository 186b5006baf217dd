/* p?potrf, p?potrs and p?posv. */
#include "shim/entry.h"

#include "engine/cholesky.h"
#include "engine/residence.h"
#include "shim/driver.h"

typedef enum { FACTORS = 1, SOLVES = 2 } steps;

static bool try_cholesky(routine *self, steps steps, const char *uplo, int n, int count, operand a, operand b,
                         int *info)
{
    double triangle = 0.5 * n * n, sides = (double)n * count;
    workload work = {sides * n, triangle + 2 * sides};
    if (steps & FACTORS)
        work = (workload){work.multiply_adds + triangle * n / 3, work.elements_moved + triangle,
                          LIKE_CHOLESKY, n};
    call c;
    if (!driver_start(&c, self, a, work))
        return false;
    view square = driver_matrix(&c, a, n, n);
    view lower = driver_triangle(square, call_option(&c, uplo, "UL"), FORM_HERMITIAN);
    view right = steps & SOLVES ? driver_sides(&c, b, n, count, a) : (view){0};
    task solver = leaf_shape(TASK_POTRF, lower);
    pipeline_request request = {.wanted_tile_bytes = resident_bytes(lower) + resident_bytes(right),
                                .solver = steps & FACTORS ? &solver : NULL};
    if (!call_open(&c, &request))
        return false;
    int64_t result = 0;
    if (steps == SOLVES)
        engine_cholesky_solve(c.pipeline, lower, right);
    else if (steps == FACTORS)
        result = engine_cholesky(c.pipeline, lower);
    else
        result = engine_cholesky_system(c.pipeline, lower, right);
    return driver_close(&c, result, info);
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
