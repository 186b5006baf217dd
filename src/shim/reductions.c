/* p?sygst and p?hegst, and p?syngst and p?hengst, which also take a work array. */
#include "shim/entry.h"

#include "engine/reduction.h"
#include "engine/residence.h"
#include "shim/driver.h"
#include "shim/work_arrays.h"

/* `lwork` is NULL where there is no work array. */
static bool try_reduction(routine *self, int problem, const char *uplo, int n, operand a, operand b,
                          void *scale, void *work, const int *lwork, int *info)
{
    call c;
    double square = (double)n * n;
    if (!driver_start(&c, self, a, (workload){square * n / 2, 1.5 * square, LIKE_CHOLESKY, n}))
        return false;
    char triangle = call_option(&c, uplo, "UL");
    call_note(&c, problem);
    driver_require(&c, problem >= 1 && problem <= 3);
    view matrix = driver_triangle(driver_matrix(&c, a, n, n), triangle, FORM_HERMITIAN);
    view factor = driver_triangle(driver_partner(&c, b, n, a), triangle, FORM_PLAIN);
    work_length length = {0};
    if (lwork && driver_is_sound(&c)) {
        length =
            reduction_work_length(c.place, n, a.descriptor[DESCRIPTOR_NB], problem == 1 && triangle == 'L');
        driver_require(&c, *lwork >= length.least);
    }
    if (!call_open(&c, &(pipeline_request){.wanted_tile_bytes = 2 * resident_bytes(matrix)}))
        return false;
    engine_reduce(c.pipeline, problem == 1 ? TASK_TRSM : TASK_TRMM, matrix, factor);
    if (!driver_close(&c, 0, info))
        return false;
    scalar_store(real_type(self->type), ONE, scale);
    if (lwork)
        scalar_store(self->type, (scalar){(double)length.best, 0}, work);
    return true;
}

#define PAIR_PARAMETERS \
    const int *ibtype, const char *uplo, const int *n, MATRIX_PARAMETERS(a), MATRIX_PARAMETERS(b), void *scale
#define PAIR_ARGUMENTS ibtype, uplo, n, MATRIX_ARGUMENTS(a), MATRIX_ARGUMENTS(b), scale
#define TRY_REDUCTION(work, lwork) \
    try_reduction(&self, *ibtype, uplo, *n, OPERAND(a), OPERAND(b), scale, work, lwork, info)

#define GST_ENTRY(x, X, name, NAME)                                                        \
    ENTRY_POINT(x, X, name, NAME, (PAIR_PARAMETERS, int *info), TRY_REDUCTION(NULL, NULL), \
                (PAIR_ARGUMENTS, info))

#define NGST_ENTRY(x, X, name, NAME)                                                          \
    ENTRY_POINT(x, X, name, NAME, (PAIR_PARAMETERS, void *work, const int *lwork, int *info), \
                TRY_REDUCTION(work, lwork), (PAIR_ARGUMENTS, work, lwork, info))

FOR_REAL_TYPES(GST_ENTRY, sygst, SYGST)
FOR_COMPLEX_TYPES(GST_ENTRY, hegst, HEGST)
FOR_REAL_TYPES(NGST_ENTRY, syngst, SYNGST)
FOR_COMPLEX_TYPES(NGST_ENTRY, hengst, HENGST)
