/* Mixed-precision products and batches, element by element. */
#include "device/host/host.h"

#include <stdatomic.h>

static scalar sum_over_k(const task *work, const matmul_options *options, int64_t i, int64_t j)
{
    strided a = strided_of(&work->a), b = strided_of(&work->b);
    scalar sum = ZERO;
    for (int64_t l = 0; l < view_cols(work->a); l++) {
        scalar term = scalar_product(host_load(&a, i, l), host_load(&b, l, j));
        if (options->a_scales)
            term.re *= (double)options->a_scales[i + l / SCALE_BLOCK * view_rows(work->c)] *
                       options->b_scales[j + l / SCALE_BLOCK * view_cols(work->c)];
        sum = scalar_sum(sum, term);
    }
    return sum;
}

static void multiply(const task *work, const matmul_options *options)
{
    strided c = strided_of(&work->c), addend = options->addend ? strided_of(options->addend) : c;
    strided bias = {c.type, false, (char *)options->bias, 1};
    const map_call linear = {MAP_SUM, .alpha = work->alpha, .beta = work->beta},
                   activation = {options->activation, .alpha = ONE};
    for (int64_t j = 0; j < view_cols(work->c); j++)
        for (int64_t i = 0; i < view_rows(work->c); i++) {
            scalar sum = scalar_is(work->alpha, 0) ? ZERO : sum_over_k(work, options, i, j);
            scalar value = map_value(&linear, sum, ZERO, host_load(&addend, i, j));
            value = bias.data ? scalar_sum(value, host_load(&bias, i, 0)) : value;
            value = map_value(&activation, value, ZERO, ZERO);
            if (options->largest) {
                *options->largest =
                    (float)folded(FOLD_LARGEST, (scalar){i || j ? *options->largest : 0, 0}, value).re;
                value.re *= *options->d_scale;
            }
            host_store(&c, i, j, value);
        }
}

void host_matmul(const task *work)
{
    multiply(work, work->matmul);
}

void host_batch(const task *work)
{
    for (int64_t i = 0; i < work->batch->count; i++) {
        task one = batch_member(work, i);
        multiply(&one, &(matmul_options){0});
    }
}

/* It has one algorithm. Like cuBLASLt, that wants 8-bit real factors aligned, and contiguous along k. */
int host_list_algorithms(device *device, const task *work, matmul_choice *found, int capacity, fault *fault)
{
    (void)device, (void)capacity, (void)fault;
    static const matmul_choice only = {{1}, .waves = 1, .splits = 1};
    blas_call x = task_as_blas(work);
    if (element_size(x.a.type) == 1 && (x.a.op == 'N' || x.b.op != 'N' || (x.a.ld | x.b.ld | x.k | x.m) % 16))
        return 0;
    if (work->matmul->is_pinned && memcmp(work->matmul->choice.opaque, only.opaque, sizeof only.opaque) != 0)
        return 0;
    *found = only;
    return 1;
}

int64_t host_cache_capacity(int64_t wanted, fault *fault)
{
    (void)fault;
    static _Atomic int64_t capacity;
    if (wanted >= 0)
        capacity = wanted;
    return atomic_load(&capacity);
}
