#include "device/task.h"

#include <assert.h>
#include <string.h>

void copy_on_host(const rectangle_copy *copy)
{
    for (int64_t j = 0; j < copy->width; j++)
        memcpy((char *)copy->to + j * copy->to_pitch, (const char *)copy->from + j * copy->from_pitch,
               (size_t)copy->height);
}

static blas_operand operand_of(view v)
{
    /* BLAS cannot conjugate without transposing, and no algorithm here needs it to. */
    assert(v.transposed || !v.conjugated);
    return (blas_operand){view_corner(&v), (int)v.ld, (char)(v.conjugated ? 'C' : v.transposed ? 'T' : 'N')};
}

/* An operand as it appears once the whole equation is transposed and conjugated to make `c` plain. */
static view relative_to(view v, view c)
{
    v = c.transposed ? view_transposed(v) : v;
    return c.conjugated ? view_conjugated(v) : v;
}

/* Adding zero turns -0 into 0. cuBLAS does not always take a negative zero for beta = 0. */
static scalar factor_for(scalar factor, view c)
{
    return (scalar){factor.re + 0, (c.conjugated ? -factor.im : factor.im) + 0};
}

blas_call task_as_blas(const task *work)
{
    view c = relative_to(work->c, work->c), a = relative_to(work->a, work->c);
    blas_call call = {.m = (int)view_rows(c), .n = (int)view_cols(c), .a = operand_of(a), .c = operand_of(c)};
    scalar_store(c.type, factor_for(work->alpha, work->c), call.alpha);
    scalar_store(c.type, factor_for(work->beta, work->c), call.beta);
    if (work->kind == TASK_GEMM) {
        blas_operand b = operand_of(relative_to(work->b, work->c));
        call.k = (int)view_cols(work->a);
        call.b = work->c.transposed ? call.a : b;
        call.a = work->c.transposed ? b : call.a;
    } else {
        call.side = work->c.transposed ? 'R' : 'L';
        call.uplo = view_is_lower(a) != a.transposed ? 'L' : 'U';
        call.diag = a.form == FORM_UNIT_DIAGONAL ? 'U' : 'N';
    }
    return call;
}

transform_call task_as_transform(const task *work)
{
    const view *a = &work->a, *c = &work->c;
    band kept = view_window_band(*a);
    return (transform_call){.kept = kept,
                            .transpose = a->transposed != c->transposed,
                            .conjugate = a->conjugated != c->conjugated,
                            .real_diagonal = a->form == FORM_HERMITIAN,
                            .diagonal = a->stored.low != -AXIS_UNBOUNDED ? kept.low : kept.high,
                            .alpha = factor_for(work->alpha, *c),
                            .beta = factor_for(work->beta, *c)};
}
