/* Mixed-precision products and batches, element by element. */
#include "device/host/host.h"

#include <stdatomic.h>

/* Of line i, of so many, at index l of k. */
static double scale_at(const matmul_options *options, const void *all, int64_t i, int64_t lines, int64_t l,
                       int64_t k)
{
    int run = options->scale_run;
    return run == SCALE_BLOCK ? ((const float *)all)[i + l / run * lines]
                              : scalar_load(run == 16 ? TYPE_E4M3 : TYPE_E8M0,
                                            (const char *)all + tiled_offset(i, l / run, k / run))
                                    .re;
}

static scalar sum_over_k(const task *work, const matmul_options *options, int64_t i, int64_t j)
{
    view along_k = view_transposed(work->a);
    strided a = strided_of(&along_k), b = strided_of(&work->b);
    scalar sum = ZERO;
    for (int64_t l = 0, k = view_cols(work->a) * values_per_element(a.type); l < k; l++) {
        scalar term = scalar_product(host_load(&a, l, i), host_load(&b, l, j));
        if (view_rows(options->a_scales))
            term.re *= scale_at(options, view_corner(&options->a_scales), i, view_rows(work->c), l, k) *
                       scale_at(options, view_corner(&options->b_scales), j, view_cols(work->c), l, k);
        sum = scalar_sum(sum, term);
    }
    return sum;
}

static void multiply(const task *work)
{
    const matmul_options *options = work->matmul;
    strided c = strided_of(&work->c), addend = view_rows(options->addend) ? strided_of(&options->addend) : c;
    strided bias = {c.type, false, operand_data(&options->bias), 1};
    float *largest = operand_data(&options->largest), *d_scale = operand_data(&options->d_scale);
    const map_call linear = {MAP_SUM, .alpha = work->alpha, .beta = work->beta},
                   activation = {options->activation, .alpha = ONE};
    for (int64_t j = 0; j < view_cols(work->c); j++)
        for (int64_t i = 0; i < view_rows(work->c); i++) {
            scalar sum = scalar_is(work->alpha, 0) ? ZERO : sum_over_k(work, options, i, j);
            scalar value = map_value(&linear, sum, ZERO, host_load(&addend, i, j));
            value = bias.data ? scalar_sum(value, host_load(&bias, i, 0)) : value;
            value = map_value(&activation, value, ZERO, ZERO);
            if (largest) {
                *largest = (float)folded(FOLD_LARGEST, (scalar){i || j ? *largest : 0, 0}, value).re;
                value.re *= *d_scale;
            }
            host_store(&c, i, j, value);
        }
}

static view advanced(view v, int64_t elements)
{
    v.data = v.data ? v.data + elements * element_size(v.type) : NULL;
    return v;
}

bool host_products(const task *work, fault *fault)
{
    task all = *work;
    all.batch = all.batch ? all.batch : &ONE_PRODUCT;
    matmul_options options = work->matmul ? *work->matmul : (matmul_options){0};
    all.matmul = &options;
    const view addend = options.addend;
    for (int64_t i = 0; i < all.batch->count; i++) {
        if (view_rows(addend))
            options.addend.data = all.batch->are_listed ? ((char **)addend.data)[i]
                                                        : advanced(addend, i * all.batch->addend_stride).data;
        if (!run_confined(multiply, batch_member(&all, i), fault))
            return false;
        options.bias = advanced(options.bias, all.batch->bias_stride);
    }
    return true;
}

/* It has one algorithm, with one tile. The second word of the opaque part is the tile that has been set. */
static const matmul_choice only = {{1}, .waves = 1, .splits = 1};

/* It splits nothing, and counts as any kind of implementation. */
static bool is_wished_for(const matmul_wishes *w)
{
    return w->implementations && (w->most_waves == 0 || w->most_waves >= only.waves) &&
           (w->id == ANY_ID || w->id == only.id);
}

/* Like cuBLASLt, it wants 8-bit real factors aligned, and contiguous along k. */
static int list(device *device, const task *work, matmul_choice *found, int capacity, fault *fault)
{
    (void)device, (void)capacity, (void)fault;
    blas_call x = task_as_blas(work);
    if (element_size(x.a.type) == 1 && (x.a.op == 'N' || x.b.op != 'N' || (x.a.ld | x.b.ld | x.k | x.m) % 16))
        return 0;
    if (work->matmul->is_pinned ? memcmp(work->matmul->choice.opaque, only.opaque, sizeof only.opaque) != 0
                                : !is_wished_for(wishes_of(work->matmul)))
        return 0;
    *found = only;
    return 1;
}

static bool list_ids(device *device, algorithm_types types, int capacity, int *ids, int *count, fault *fault)
{
    (void)device, (void)types, (void)capacity, (void)fault;
    *ids = only.id;
    *count = 1;
    return true;
}

static bool make(device *device, algorithm_types types, int id, matmul_choice *made, fault *fault)
{
    (void)device, (void)types;
    if (id != only.id)
        return fail(fault, STATUS_UNSUPPORTED, "id is %d, and there is no such algorithm for these types",
                    id);
    *made = only;
    return true;
}

static bool configure(matmul_choice *algorithm, fault *fault)
{
    (void)fault;
    algorithm->opaque[1] = (uint64_t)algorithm->tile;
    return true;
}

static bool capability(const matmul_choice *algorithm, int attribute, void *values, size_t bytes,
                       size_t *written, fault *fault)
{
    (void)algorithm, (void)attribute, (void)values, (void)bytes, (void)written;
    return fail(fault, STATUS_UNSUPPORTED,
                "only cuBLASLt's algorithms have capabilities, and the handle has no GPU");
}

static bool cache_capacity(int64_t wanted, size_t *capacity, fault *fault)
{
    (void)fault;
    static _Atomic size_t kept;
    if (wanted >= 0)
        kept = (size_t)wanted;
    *capacity = kept;
    return true;
}

const algorithm_operations host_algorithms = {list, list_ids, make, configure, capability, cache_capacity};
