/* p?trtri and p?potri. */
#include "shim/entry.h"

#include "engine/inverse.h"
#include "engine/residence.h"
#include "mover/piece.h"
#include "shim/driver.h"

/* `diag` is NULL for potri. */
static bool try_inverse(routine *self, const char *uplo, const char *diag, int n, operand a, int *info)
{
    call c;
    double square = (double)n * n;
    if (!driver_start(&c, self, a, (workload){square * n / (diag ? 6 : 3), square, LIKE_CHOLESKY, n}))
        return false;
    bool is_unit = diag && call_option(&c, diag, "NU") == 'U';
    view whole = driver_matrix(&c, a, n, n);
    view lower =
        driver_triangle(whole, call_option(&c, uplo, "UL"), is_unit ? FORM_UNIT_DIAGONAL : FORM_PLAIN);
    /* ScaLAPACK looks for a zero first too, and so answers at once. */
    view diagonal = view_upper(lower, 0);
    driver_require(&c, is_unit || (driver_is_sound(&c) && own_part_passes(&diagonal, elements_are_nonzero)));
    task solver = leaf_shape(TASK_TRTRI, lower);
    if (!call_open(&c,
                   &(pipeline_request){.wanted_tile_bytes = inverse_wanted_bytes(lower), .solver = &solver}))
        return false;
    (diag ? engine_invert_triangle : engine_invert_from_cholesky)(c.pipeline, lower);
    return driver_close(&c, 0, info);
}

#define TRTRI_ENTRY(x, X, name, NAME)                                                                \
    ENTRY_POINT(x, X, name, NAME,                                                                    \
                (const char *uplo, const char *diag, const int *n, MATRIX_PARAMETERS(a), int *info), \
                try_inverse(&self, uplo, diag, *n, OPERAND(a), info),                                \
                (uplo, diag, n, MATRIX_ARGUMENTS(a), info))

#define POTRI_ENTRY(x, X, name, NAME)                                                                \
    ENTRY_POINT(x, X, name, NAME, (const char *uplo, const int *n, MATRIX_PARAMETERS(a), int *info), \
                try_inverse(&self, uplo, NULL, *n, OPERAND(a), info), (uplo, n, MATRIX_ARGUMENTS(a), info))

FOR_ALL_TYPES(TRTRI_ENTRY, trtri, TRTRI)
FOR_ALL_TYPES(POTRI_ENTRY, potri, POTRI)
