#include "device/task.h"

#include <assert.h>
#include <string.h>

const task_traits TASK_TRAITS[TASK_KINDS] = {
    [TASK_COPY] = {"copy", FAMILY_MOVES},
    [TASK_TRANSFORM] = {"transform", FAMILY_MOVES},
    [TASK_GEMM] = {"gemm", FAMILY_MATRICES},
    [TASK_TRSM] = {"trsm", FAMILY_MATRICES},
    [TASK_TRMM] = {"trmm", FAMILY_MATRICES},
    [TASK_PERMUTE] = {"permute", FAMILY_MATRICES},
    [TASK_MAP] = {"map", FAMILY_MATRICES},
    [TASK_TILE_SCALES] = {"tile scales", FAMILY_MATRICES},
    [TASK_FINISH] = {"finish", FAMILY_MATRICES, .d = IS_WRITTEN},
    [TASK_PACK] = {"pack", FAMILY_MATRICES, .d = IS_WRITTEN},
    [TASK_MATMUL] = {"matmul", FAMILY_MATRICES},
    [TASK_BATCH] = {"batch", FAMILY_MATRICES},
    [TASK_DOT] = {"dot", FAMILY_VECTORS},
    [TASK_NRM2] = {"nrm2", FAMILY_VECTORS},
    [TASK_ASUM] = {"asum", FAMILY_VECTORS},
    [TASK_IAMAX] = {"iamax", FAMILY_VECTORS},
    [TASK_AXPY] = {"axpy", FAMILY_VECTORS},
    [TASK_PIVOTED_PANEL] = {"pivoted panel", FAMILY_MATRICES, IS_WRITTEN, IS_WRITTEN, IS_WRITTEN},
    [TASK_PANEL_QR] = {"panel QR", FAMILY_EIGEN_STAGES, .b = IS_WRITTEN, .d = IS_WRITTEN},
    [TASK_REFLECTOR] = {"reflector", FAMILY_EIGEN_STAGES, .b = IS_WRITTEN, .d = IS_WRITTEN},
    [TASK_BIDIAGONAL_PANEL] = {"bidiagonal panel", FAMILY_EIGEN_STAGES, IS_WRITTEN, IS_WRITTEN, IS_WRITTEN},
    [TASK_SYMMETRIC_PRODUCT] = {"symmetric product", FAMILY_EIGEN_STAGES},
    [TASK_CHASE] = {"chase", FAMILY_EIGEN_STAGES, .b = IS_WRITTEN, .d = IS_WRITTEN},
    [TASK_APPLY_BULGES] = {"apply bulges", FAMILY_EIGEN_STAGES},
    [TASK_MERGE] = {"merge", FAMILY_EIGEN_STAGES, .d = IS_WRITTEN},
    [TASK_MERGE_VECTORS] = {"merge vectors", FAMILY_EIGEN_STAGES},
    [TASK_MERGE_PRODUCT] = {"merge product", FAMILY_EIGEN_STAGES},
    [TASK_BISECT] = {"bisect", FAMILY_EIGEN_STAGES},
    [TASK_POTRF] = {"potrf", FAMILY_SOLVERS},
    [TASK_GETRF] = {"getrf", FAMILY_SOLVERS, .b = IS_WRITTEN},
    [TASK_EIGENVALUES] = {"eigenvalues", FAMILY_SOLVERS, .b = IS_WRITTEN},
    [TASK_EIGENVECTORS] = {"eigenvectors", FAMILY_SOLVERS, .b = IS_WRITTEN},
    [TASK_GEQRF] = {"geqrf", FAMILY_SOLVERS, .b = IS_WRITTEN}};

int task_operands(const task *work, task_operand list[MAX_TASK_OPERANDS])
{
    static const matmul_options no_options;
    const task_traits *traits = &TASK_TRAITS[work->kind];
    const matmul_options *options = work->matmul ? work->matmul : &no_options;
    const task_operand all[MAX_TASK_OPERANDS] = {
        {&work->a, traits->a},         {&work->b, traits->b},        {&work->c, IS_WRITTEN},
        {&work->d, traits->d},         {&work->scratch, IS_SCRATCH}, {&work->info, IS_WRITTEN},
        {&options->addend, IS_READ},   {&options->bias, IS_READ},    {&options->a_scales, IS_READ},
        {&options->b_scales, IS_READ}, {&options->d_scale, IS_READ}, {&options->largest, IS_WRITTEN}};
    int count = 0;
    for (int i = 0; i < MAX_TASK_OPERANDS; i++)
        if (all[i].view->rows.window.length && all[i].view->cols.window.length)
            list[count++] = all[i];
    return count;
}

void give_workspace(task *work, workspace space)
{
    if (!is_solver(work))
        return;
    work->scratch = view_of_bytes(space.data, space.bytes);
    if (!view_rows(work->info))
        work->info = view_dense(TYPE_I, IN_DEVICE, space.info, 1, 1, 1);
}

static index_side side_at(const dimension *d, int coordinate)
{
    return (index_side){d->layout, axis_place(d->layout, coordinate)};
}

rectangle_copy copy_only_stored(rectangle_copy copy, const view *target, int grid_row, int grid_col,
                                int64_t row, int64_t col)
{
    band stored = view_window_band(*target);
    if (stored.low > -target->cols.window.length || stored.high < target->rows.window.length)
        copy.band = (written_band){element_size(target->type),
                                   side_at(&target->rows, grid_row),
                                   side_at(&target->cols, grid_col),
                                   row,
                                   col,
                                   target->stored};
    return copy;
}

void copy_on_host(const rectangle_copy *copy)
{
    for (int64_t j = 0; j < copy->width; j++) {
        range bytes = copied_bytes(copy, j);
        memcpy((char *)copy->to + j * copy->to_pitch + bytes.start,
               (const char *)copy->from + j * copy->from_pitch + bytes.start, (size_t)bytes.length);
    }
}

static blas_operand operand_of(view v)
{
    assert(v.transposed || !v.conjugated);
    return (blas_operand){view_corner(&v), (int)v.ld,
                          (char)(v.conjugated   ? 'C'
                                 : v.transposed ? 'T'
                                                : 'N'),
                          v.type};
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

bool blas_can_express(const task *work)
{
    view a = relative_to(work->a, work->c), b = relative_to(work->b, work->c);
    return (a.transposed || !a.conjugated) && (b.transposed || !b.conjugated);
}

blas_call task_as_blas(const task *work)
{
    view c = relative_to(work->c, work->c), a = relative_to(work->a, work->c);
    blas_call call = {.m = (int)view_rows(c), .n = (int)view_cols(c), .a = operand_of(a), .c = operand_of(c)};
    call.factor_type =
        work->kind == TASK_MATMUL ? scalar_type(work->matmul->compute, work->a.type, work->c.type)
        : work->kind == TASK_BATCH && work->batch->compute ? sum_type(work->batch->compute, work->c.type)
                                                           : widened(work->c.type);
    scalar_store(call.factor_type, factor_for(work->alpha, work->c), call.alpha);
    scalar_store(call.factor_type, factor_for(work->beta, work->c), call.beta);
    if (work->kind != TASK_TRSM && work->kind != TASK_TRMM) {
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
                            .beta = factor_for(work->beta, *c),
                            .factors = operand_data(&work->b)};
}

static strided repeated(const view *v, bool is_read)
{
    if (!is_read || !view_rows(*v))
        return (strided){0};
    strided s = strided_of(v);
    s.row_step = view_rows(*v) == 1 ? 0 : s.row_step;
    s.col_step = view_cols(*v) == 1 ? 0 : s.col_step;
    return s;
}

static strided flipped(strided s)
{
    return (strided){s.type, s.is_conjugated, s.data, s.col_step, s.row_step};
}

map_call task_as_map(const task *work)
{
    bool tiles = work->kind == TASK_TILE_SCALES;
    const view *shape = tiles ? &work->b : work->how >= FOLD_SUM ? &work->a : &work->c;
    bool is_linear = work->how <= MAP_PRODUCT && work->kind != TASK_FINISH,
         reads_a = !is_linear || !scalar_is(work->alpha, 0);
    map_call x = {work->how,
                  view_rows(*shape) * (tiles ? work->rows_per_scale : 1),
                  view_cols(*shape),
                  work->alpha,
                  work->beta,
                  repeated(&work->a, reads_a),
                  repeated(&work->b, work->how == MAP_SUM ? !scalar_is(work->beta, 0) : reads_a),
                  strided_of(&work->c),
                  work->rows_per_scale ? ilogb(work->rows_per_scale) : 0,
                  tiles ? (int)view_cols(work->c) : 0,
                  work->mask ? *work->mask : (index_mask){0},
                  operand_data(&work->d)};
    /* Rows are the fast index. */
    if (work->how < FOLD_SUM && !work->rows_per_scale && !work->mask && x.cols > 1 &&
        (x.rows == 1 || work->c.transposed))
        return (map_call){x.how,        x.cols,       x.rows,
                          x.alpha,      x.beta,       flipped(x.a),
                          flipped(x.b), flipped(x.c), .largest = x.largest};
    return x;
}

static strided unless_empty(const view *v)
{
    return view_rows(*v) ? strided_of(v) : (strided){0};
}

pack_call task_as_pack(const task *work)
{
    return (pack_call){view_rows(work->a),   view_cols(work->a),   work->rows_per_scale,  work->alpha.re,
                       strided_of(&work->a), strided_of(&work->c), unless_empty(&work->d)};
}

eigen_call task_as_eigen(const task *work)
{
    return (eigen_call){unless_empty(&work->a),
                        unless_empty(&work->b),
                        strided_of(&work->c),
                        (int)view_rows(work->c),
                        (int)view_cols(work->c),
                        work->first,
                        work->groups,
                        work->depth,
                        work->share,
                        operand_data(&work->scratch),
                        operand_data(&work->d),
                        work->vectors};
}

pivoting_call task_as_pivoting(const task *work)
{
    view below = view_row_panel(work->c, from_index(work->first));
    return (pivoting_call){strided_of(&below),          strided_of(&work->a),   strided_of(&work->d),
                           (int)view_rows(below),       (int)view_cols(below),  work->first,
                           (int)view_rows(work->b),     operand_data(&work->b), operand_data(&work->info),
                           operand_data(&work->scratch)};
}

task batch_member(const task *work, int64_t index)
{
    const batch_options *all = work->batch;
    const int64_t strides[] = {all->a_stride, all->b_stride, all->c_stride};
    task one = *work;
    one.batch = &ONE_PRODUCT;
    view *views[] = {&one.a, &one.b, &one.c};
    for (int i = 0; i < 3; i++)
        if (views[i]->data)
            views[i]->data = all->are_listed
                                 ? ((char **)views[i]->data)[index]
                                 : views[i]->data + index * strides[i] * element_size(views[i]->type);
    return one;
}
