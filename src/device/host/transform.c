/* What the CUDA kernels do, on the CPU. */
#include "device/host/host.h"

#include "layout/packed.h"
#include "support/arithmetic.h"

static char *element_at(const view *v, int64_t i, int64_t j)
{
    if (v->space != IN_PACKED)
        return local_element(v, v->rows.window.start + i, v->cols.window.start + j);
    int64_t rows = v->rows.window.length, cols = v->cols.window.length;
    return v->data + element_size(v->type) * packed_offset(packed_index_of(v->rows.layout, rows, i),
                                                           packed_index_of(v->cols.layout, cols, j), rows);
}

void host_transform(const task *work)
{
    const view *from = &work->a, *to = &work->c;
    transform_call call = task_as_transform(work);
    if (changes_nothing(&call))
        return;
    blend how = {.alpha = call.factors ? call.factors[0] : call.alpha,
                 .beta = call.factors ? call.factors[1] : call.beta,
                 .conjugate = call.conjugate};
    for (int64_t j = 0; j < from->cols.window.length; j++) {
        int64_t end = smaller(from->rows.window.length, j + call.kept.high + 1);
        for (int64_t i = larger(0, j + call.kept.low), run; i < end; i += run) {
            run = smaller(axis_left_in_block(from->rows.layout, i), axis_left_in_block(to->rows.layout, i));
            run = call.transpose ? 1 : smaller(run, end - i);
            char *target = call.transpose ? element_at(to, j, i) : element_at(to, i, j);
            blend_elements(to->type, &how, run, element_at(from, i, j), 1, target);
            int64_t to_diagonal = j + call.diagonal - i;
            if (call.real_diagonal && to_diagonal >= 0 && to_diagonal < run)
                drop_imaginary_part(to->type, target + to_diagonal * element_size(to->type));
        }
    }
}

void host_permute(const task *work)
{
    const int *source_rows = view_corner(&work->b);
    for (int64_t j = 0; j < view_cols(work->c); j++)
        for (int64_t i = 0; i < view_rows(work->c); i++)
            blend_elements(work->c.type, &PLAIN_COPY, 1, element_at(&work->a, source_rows[i], j), 1,
                           element_at(&work->c, i, j));
}
