/* A matmul on a lone rank's device arrays, where they lie. cuBLASLt does all of it if it can. Otherwise it
 * forms the sums, a block at a time, and one pass over each block finishes it. */
#include "engine/matmul/local.h"

#include "matrix/tiling.h"
#include "support/arithmetic.h"
#include "support/memory.h"
#include "support/settings.h"

#include <stdlib.h>

/* Wider blocks are no faster. Their widths keep every operand aligned. */
#define MOST_SUM_BYTES (KIB * MIB)
enum { BLOCK_GRAIN = 256, FAST_ALIGNMENT = 16 };

bool can_multiply_locally(const matmul *x)
{
    for (int i = 0; i < SCALED_OPERANDS; i++)
        if (x->scales[i].mode != PER_TENSOR)
            return false;
    return !is_quantized(x) &&
           !(x->epilogue & ~(unsigned)(ACTIVATIONS | EPILOGUE_BIAS | EPILOGUE_ALLREDUCE)) &&
           view_cols(x->a) && !scalar_is(x->alpha, 0) &&
           blas_can_express(&(task){.a = x->a, .b = x->b, .c = x->d});
}

static bool is_aligned(view v)
{
    return view_is_empty(v) ||
           ((uintptr_t)view_corner(&v) | (uintptr_t)(v.ld * element_size(v.type))) % FAST_ALIGNMENT == 0;
}

/* For vectors and unaligned operands, cuBLASLt rounds the sums to d's type before their bias and GELU. */
static bool rounds_before_epilogue(const matmul *x)
{
    int64_t grain = FAST_ALIGNMENT / element_size(x->a.type);
    bool is_regular =
        is_aligned(x->a) && is_aligned(x->b) && is_aligned(x->c) && is_aligned(x->d) &&
        (x->a.rows.window.length | x->b.rows.window.length | x->d.rows.window.length) % grain == 0 &&
        smaller(view_rows(x->d), view_cols(x->d)) > 1;
    return is_fp16(x->d.type) && x->epilogue & (EPILOGUE_BIAS | EPILOGUE_GELU) && !is_regular;
}

/* cuBLASLt adds only a bias of the result's type down its stored columns, and its GELU suits 16 bits. */
static bool has_fusable_epilogue(const matmul *x)
{
    bool is_floating =
        is_fp16(x->d.type) || (is_standard(x->d.type) && x->a.type != TYPE_I8 && !is_fp8(x->a.type));
    bool has_plain_bias = x->bias.type == x->d.type && !x->d.transposed && !x->bias.transposed;
    return !(x->epilogue & (ACTIVATIONS | EPILOGUE_BIAS)) ||
           (is_floating && scalar_is(x->d_factor, 1) && !rounds_before_epilogue(x) &&
            (!(x->epilogue & EPILOGUE_GELU) || is_fp16(x->d.type)) &&
            (!(x->epilogue & EPILOGUE_BIAS) ||
             (has_plain_bias && (uintptr_t)view_corner(&x->bias) % FAST_ALIGNMENT == 0)));
}

static bool may_fuse(const matmul *x, const task *product)
{
    element_type factor_type = scalar_type(x->compute, x->a.type, x->d.type);
    return (!x->wants_largest || is_fp8(x->d.type)) && has_fusable_epilogue(x) &&
           scalar_survives_in(factor_type, product->alpha) &&
           scalar_survives_in(factor_type, product->beta) &&
           (view_is_empty(x->c) || (x->c.transposed == x->d.transposed && !x->c.conjugated));
}

/* The first element of an operand in one of the batch's products, or NULL if it is not used. */
static char *member_of(const matmul *x, int which, int64_t index)
{
    const view *v = (const view *const[]){&x->a, &x->b, &x->c, &x->d}[which];
    int64_t stride = (const int64_t[]){x->batch.a_stride, x->batch.b_stride, x->batch.addend_stride,
                                       x->batch.c_stride}[which];
    if (view_is_empty(*v))
        return NULL;
    view member = *v;
    member.data = x->lists[which] ? x->lists[which][index] : v->data + index * stride * element_size(v->type);
    return view_corner(&member);
}

/* cuBLASLt cannot see how listed arrays are aligned, and has only plain products for them. */
static bool may_fuse_lists(const matmul *x)
{
    uintptr_t bits = 0;
    for (int which = 0; which < SCALED_OPERANDS; which++)
        for (int64_t i = 0; i < x->batch.count; i++)
            bits |= (uintptr_t)member_of(x, which, i);
    return bits % FAST_ALIGNMENT == 0 && !(x->epilogue & ~(unsigned)EPILOGUE_ALLREDUCE) &&
           !x->wants_largest && !is_fp8(x->d.type);
}

/* Uploads the lists, and makes them the data of the product's views. */
static void point_to_lists(local_queue *w, const matmul *x, task *product, matmul_options *options)
{
    int64_t count = x->batch.count, words = SCALED_OPERANDS * count * (int64_t)(sizeof(char *) / sizeof(int));
    char **lists = (char **)allocate(SCALED_OPERANDS * count, sizeof *lists, w->fault);
    if (!lists)
        return;
    for (int64_t e = 0; e < SCALED_OPERANDS * count; e++)
        lists[e] = member_of(x, (int)(e / count), e % count);
    view uploaded = local_queue_take(w, view_dense(TYPE_I, IN_HOST, (void *)lists, words, 1, words), READ);
    free((void *)lists);
    view *const views[] = {&product->a, &product->b, &options->addend, &product->c};
    for (int i = 0; uploaded.data && i < SCALED_OPERANDS; i++) {
        views[i]->data = uploaded.data + i * count * (int64_t)sizeof *lists;
        views[i]->rows.window.start = views[i]->cols.window.start = 0;
    }
}

/* Every member must be aligned as the first is. */
static bool may_fuse_batch(const matmul *x)
{
    if (x->batch.are_listed)
        return may_fuse_lists(x);
    const int64_t bytes[] = {
        x->batch.a_stride * element_size(x->a.type), x->batch.b_stride * element_size(x->b.type),
        x->batch.c_stride * element_size(x->d.type), x->batch.addend_stride * element_size(x->c.type),
        x->batch.bias_stride * element_size(x->bias.type)};
    for (int i = 0; i < COUNT_OF(bytes); i++)
        if (bytes[i] < 0 || bytes[i] % FAST_ALIGNMENT)
            return false;
    return x->batch.count > 1 && !x->wants_largest;
}

static matmul_options options_of(const matmul *x)
{
    return (matmul_options){x->compute, .is_pinned = x->is_pinned, .choice = x->pinned, .wishes = x->wishes};
}

/* Lists them for the caller, or takes the best. */
static bool has_algorithm(local_queue *w, const task *product, matmul_options *options,
                          matmul_answers *answers)
{
    answers->count =
        !local_queue_enter(w)
            ? 0
            : w->backend->algorithms->list(w->device, product,
                                           answers->algorithms ? answers->algorithms : &options->choice,
                                           answers->algorithms ? answers->capacity : 1, w->fault);
    return answers->count;
}

static void deliver_largest(local_queue *w, const matmul *x, view found, matmul_answers *answers)
{
    scalar stored = ZERO;
    if (x->largest_on_device.data) {
        local_queue_run(w, scaled_copy(ONE, found, x->largest_on_device));
        answers->has_stored_largest = true;
    } else if (x->wants_largest) {
        local_queue_copy(w, found, view_dense(found.type, IN_HOST, &stored, 1, 1, 1));
        answers->largest = scalar_load(found.type, &stored).re;
    }
}

/* Without data unless the caller has supplied it. */
static view offered_workspace(const local_queue *w, int64_t limit)
{
    buffer given = w->mode == QUEUE_ON_STREAM ? (buffer){0} : w->terms->device_workspace;
    int64_t skipped = smaller((int64_t)(-(uintptr_t)given.data % WORKSPACE_ALIGNMENT), given.bytes);
    return given.data ? view_of_bytes(given.data + skipped, smaller(limit, given.bytes - skipped))
                      : view_of_bytes(NULL, smaller(limit, settings_get()->device_memory / 2));
}

static bool multiply_in_one_call(local_queue *w, const matmul *x, const batch_options *batch,
                                 matmul_answers *answers)
{
    matmul_options options = options_of(x);
    options.addend = view_is_empty(x->c) ? NO_VIEW : x->c;
    options.bias = x->epilogue & EPILOGUE_BIAS ? x->bias : NO_VIEW;
    options.activation = activation_of(x);
    scalar folded_in = x->wants_largest ? ONE : x->d_factor;
    task product = {TASK_MATMUL,
                    scalar_product(folded_in, x->alpha),
                    scalar_product(folded_in, x->beta),
                    x->a,
                    x->b,
                    x->d,
                    .scratch = offered_workspace(w, x->workspace_limit),
                    .matmul = &options,
                    .batch = batch};
    if (!may_fuse(x, &product))
        return false;
    view numbers =
        local_queue_tile(w, view_plain(TYPE_S), x->wants_largest ? FAST_ALIGNMENT / sizeof(float) : 0, 2);
    options.d_scale = view_block(numbers, (range){0, 1}, (range){0, 1});
    options.largest = view_block(numbers, (range){0, 1}, (range){1, 1});
    if (!has_algorithm(w, &product, &options, answers) || answers->algorithms)
        return answers->count;
    if (batch->are_listed)
        point_to_lists(w, x, &product, &options);
    if (!product.scratch.data)
        product.scratch = local_queue_tile(w, view_plain(TYPE_I8), options.choice.workspace_bytes, 1);
    local_queue_run(w, scaled_copy(x->d_factor, NO_VIEW, options.d_scale));
    local_queue_run(w, scaled_copy(ZERO, NO_VIEW, options.largest));
    w->has_written |= local_queue_run(w, product);
    deliver_largest(w, x, options.largest, answers);
    answers->products = batch->count;
    return true;
}

/* The problem for some of d's stored columns. */
static matmul block_of(matmul x, range lines)
{
    range rows = x.d.transposed ? lines : from_index(0), cols = x.d.transposed ? from_index(0) : lines;
    x.a = view_row_panel(x.a, rows);
    x.b = view_col_panel(x.b, cols);
    x.c = view_block(x.c, rows, cols);
    x.d = view_block(x.d, rows, cols);
    x.bias = view_row_panel(x.bias, rows);
    return x;
}

static task sums_task(const matmul *block, view sums, view scratch, const matmul_options *options)
{
    return (task){TASK_MATMUL,        block->alpha,     view_is_empty(block->c) ? ZERO : ONE,
                  block->a,           block->b,         tile_for(block->d, sums),
                  .scratch = scratch, .matmul = options};
}

static bool multiply_and_finish(local_queue *w, const matmul *x, matmul_answers *answers)
{
    view like = {sum_type(x->compute, x->a.type), .transposed = x->d.transposed};
    int64_t length = x->d.rows.window.length, lines = x->d.cols.window.length,
            grain_bytes = tile_bytes(like.type, length, smaller(lines, BLOCK_GRAIN)),
            grains = divided_up(lines, BLOCK_GRAIN),
            wanted = larger(grain_bytes, smaller(grains * grain_bytes, MOST_SUM_BYTES));
    view largest = local_queue_tile(w, view_plain(TYPE_D), x->wants_largest, 1);
    buffer space = local_queue_workspace(w, grain_bytes, wanted + x->workspace_limit);
    if (!space.data)
        return false;
    int64_t for_solver = rounded_down(
                smaller(x->workspace_limit, larger(space.bytes - wanted, (space.bytes - grain_bytes) / 4)),
                WORKSPACE_ALIGNMENT),
            blocks = divided_up(grains, (space.bytes - for_solver) / grain_bytes),
            width = divided_up(grains, blocks) * BLOCK_GRAIN;
    matmul first = block_of(*x, (range){0, width}),
           last = block_of(*x, (range){rounded_down(lines - 1, width), width});
    view sums =
        tile_in((view){.data = space.data + for_solver}, like, view_rows(first.d), view_cols(first.d));
    view scratch = view_of_bytes(space.data, for_solver);
    matmul_options usual = options_of(x), final = usual;
    if (!has_algorithm(w, (task[]){sums_task(&last, sums, scratch, &final)}, &final, answers) ||
        !has_algorithm(w, (task[]){sums_task(&first, sums, scratch, &usual)}, &usual, answers) ||
        answers->algorithms)
        return answers->count;
    local_queue_run(w, scaled_copy(ZERO, NO_VIEW, largest));
    for (range part = {0, width}; part.start < lines; part.start += width) {
        matmul block = block_of(*x, part);
        task product = sums_task(&block, sums, scratch, range_end(part) < lines ? &usual : &final);
        if (!view_is_empty(block.c))
            local_queue_run(w, scaled_copy(x->beta, block.c, product.c));
        w->has_written |= local_queue_run(w, product);
        local_queue_run(w,
                        finish_task(activation_of(x), x->d_factor, product.c, block.bias, largest, block.d));
    }
    deliver_largest(w, x, largest, answers);
    return true;
}

bool engine_matmul_locally(local_queue *w, const matmul *x, matmul_answers *answers)
{
    return (may_fuse_batch(x) && multiply_in_one_call(w, x, &x->batch, answers)) ||
           multiply_in_one_call(w, x, &ONE_PRODUCT, answers) ||
           (is_alpha_in_sums(x) && multiply_and_finish(w, x, answers));
}
