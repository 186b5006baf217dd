/* p?trsm and p?trmm. */
#include "shim/entry.h"

#include "engine/triangular.h"
#include "shim/additions.h"
#include "shim/descriptor.h"

static bool try_triangular(routine *self, task_kind kind, const char *side, const char *uplo,
                           const char *trans, const char *diag, int m, int n, const void *alpha_in, operand a,
                           operand b)
{
    call c;
    if (!call_start(&c, self, a.descriptor[DESCRIPTOR_CONTEXT]))
        return false;
    bool on_left = call_option(&c, side, "LR") == 'L';
    int order = on_left ? m : n;
    scalar alpha = scalar_load(self->type, alpha_in);
    workload work = {scalar_is(alpha, 0) ? 0 : 0.5 * m * n * order, 0.5 * order * order + 2.0 * m * n};
    if (!call_is_worth_a_device(&c, work))
        return false;
    view triangle = view_triangle(call_operand(&c, a, 'N', order, order), call_option(&c, uplo, "UL"));
    triangle = view_with_op(triangle, call_option(&c, trans, "NTC"));
    triangle.form = call_option(&c, diag, "NU") == 'U' ? FORM_UNIT_DIAGONAL : FORM_PLAIN;
    view target = call_operand(&c, b, 'N', m, n);
    if (scalar_is(alpha, 0) || view_is_empty(target))
        return serve_scaling(&c, ZERO, target);
    if (!on_left) {
        triangle = view_transposed(triangle);
        target = view_transposed(target);
    }
    if (!call_open(&c, &(pipeline_request){.wanted_tile_bytes = triangular_wanted_bytes(kind, target)}))
        return false;
    engine_triangular(c.pipeline, kind, alpha, triangle, target);
    return call_close(&c);
}

#define TRIANGULAR_ENTRY(x, X, name, NAME)                                                                  \
    ENTRY_POINT(                                                                                            \
        x, X, name, NAME,                                                                                   \
        (const char *side, const char *uplo, const char *trans, const char *diag, const int *m,             \
         const int *n, const void *alpha, MATRIX_PARAMETERS(a), MATRIX_PARAMETERS(b)),                      \
        try_triangular(&self, TASK_##NAME, side, uplo, trans, diag, *m, *n, alpha, OPERAND(a), OPERAND(b)), \
        (side, uplo, trans, diag, m, n, alpha, MATRIX_ARGUMENTS(a), MATRIX_ARGUMENTS(b)))

FOR_ALL_TYPES(TRIANGULAR_ENTRY, trsm, TRSM)
FOR_ALL_TYPES(TRIANGULAR_ENTRY, trmm, TRMM)
