/* Batches of small products on one rank. A vector is a matrix with one row, so all of them are gemms. */
#include "api/operation.h"

#include "api/series.h"
#include "support/arithmetic.h"
#include "support/memory.h"

#include <inttypes.h>
#include <stdlib.h>

/* Of listed matrices, cuBLAS's fast kernels assume it without being able to check. */
enum { ASSUMED_ALIGNMENT = 16 };

typedef struct {
    const char *name;
    view first; /* whose data is the first matrix, or the list */
    int64_t stride;
    int direction; /* of vectors */
} series;

/* op(X) is m x n. */
static series series_of(call *c, const char *name, const char *ld_name, const void *data, int64_t ld,
                        int64_t stride, bool is_stored_transposed, int64_t m, int64_t n)
{
    int64_t height = is_stored_transposed ? n : m, width = is_stored_transposed ? m : n;
    call_require(c, smaller(m, n) >= 0 && larger(m, n) <= INT32_MAX, "%s cannot be %" PRId64 " x %" PRId64,
                 name, m, n);
    call_require(c, ld >= larger(height, 1) && ld <= INT32_MAX,
                 "%s must be from %" PRId64 " to 2^31 - 1, not %" PRId64, ld_name, larger(height, 1), ld);
    call_require(c, stride >= -LARGEST_SIZE && stride <= LARGEST_SIZE,
                 "stride_%s must be from -2^40 to 2^40, not %" PRId64, name, stride);
    view v = view_dense(c->type, IN_DEVICE, (void *)data, height, width, ld);
    return (series){name, is_stored_transposed ? view_transposed(v) : v, stride, 1};
}

static series columns_of(call *c, const char *name, const char *increment_name, const void *data,
                         int64_t increment, int64_t n)
{
    bool is_valid =
        call_require(c, increment >= -INT32_MAX && increment <= INT32_MAX,
                     "%s must be from -(2^31 - 1) to 2^31 - 1, not %" PRId64, increment_name, increment);
    series s =
        series_of(c, name, increment_name, data, is_valid && increment ? llabs(increment) : 1, 0, true, n, 1);
    s.direction = increment > 0 || n <= 1 ? 1 : increment ? -1 : 0;
    return s;
}

static bool is_flipped(call *c, scalift_order order, const char *name, char trans)
{
    call_require(c, (unsigned)order <= SCALIFT_COLUMN_MAJOR, "order is %d, which is no scalift_order", order);
    return (call_option(c, name, trans, "NTC") != 'N') != (order == SCALIFT_ROW_MAJOR);
}

static void require_on_device(call *c, const scalift_handle *handle, const char *name, const void *matrix)
{
    const user_array *array = call_array(c, name, (void *)matrix, READ);
    if (call_require(c, matrix, "%s is null", name))
        call_require(
            c, handle->ranks_compute || is_on_this_device(&array->where, handle->backend, handle->device),
            "%s is not in the memory of the handle's device", name);
}

/* Copies the list to the host, or makes it. Asking where an address lies takes too long to do it for more
 * than the two ends. */
static bool list_is_aligned(call *c, const scalift_handle *handle, series *s, bool is_listed, void **copy,
                            int64_t count)
{
    uintptr_t bits = 0;
    if (call_require(c, s->first.data, "%s is null", s->name) && is_listed)
        copy_bytes(c, (void *)copy, s->first.data, count * (int64_t)sizeof *copy);
    for (int64_t i = 0; s->first.data && !is_listed && i < count; i++)
        copy[i] = s->first.data + i * s->stride * element_size(c->type);
    for (int64_t i = 0; i < count && call_require(c, copy[i], "%s[%" PRId64 "] is null", s->name, i); i++)
        bits |= (uintptr_t)copy[i];
    require_on_device(c, handle, s->name, copy[0]);
    require_on_device(c, handle, s->name, copy[count - 1]);
    return bits % ASSUMED_ALIGNMENT == 0;
}

static view as_column(view vector)
{
    return view_cols(vector) == 1 ? vector : view_transposed(vector);
}

/* A vector that BLAS would not take as it lies goes by way of its buffer. cuBLAS 12.1 faults on some batches
 * with k = 0. */
static void run_lone_product(local_queue *w, const task *products, int64_t index, const series s[3],
                             const view buffers[3])
{
    task one = batch_member(products, index);
    batch_options alone = {.count = 1, .compute = products->batch->compute};
    view *views[] = {&one.a, &one.b, &one.c}, given[3];
    for (int i = 0; i < 3; i++)
        if (s[i].direction != 1) {
            given[i] = with_step(as_column(*views[i]), s[i].direction, view_rows(buffers[i]));
            local_queue_run(w, scaled_copy(ONE, given[i], buffers[i]));
            *views[i] = view_cols(*views[i]) == 1 ? buffers[i] : view_transposed(buffers[i]);
        }
    one.batch = &alone;
    local_queue_run(w, view_cols(one.a) ? one : scaled_copy(one.beta, one.c, one.c));
    if (s[2].direction != 1)
        local_queue_run(w, scaled_copy(ONE, buffers[2], given[2]));
}

/* `lists` holds the three of them, and is NULL for a strided batch. */
static bool run_batch(call *c, task products, const series s[3], void **lists, bool is_one_by_one)
{
    int64_t count = products.batch->count, words = 3 * count * (int64_t)(sizeof *lists / sizeof(int));
    if (!call_open(c, lists && !is_one_by_one ? IN_QUEUE : IN_QUEUE_ON_STREAM, NULL))
        return false;
    view buffers[3];
    for (int i = 0; i < 3; i++)
        buffers[i] = local_queue_tile(&c->venue.queue, view_plain(c->type),
                                      s[i].direction == 1 ? 0 : view_rows(as_column(s[i].first)), 1);
    view *views[] = {&products.a, &products.b, &products.c},
         all = view_dense(TYPE_I, IN_HOST, (void *)lists, words, 1, words);
    if (lists && !is_one_by_one)
        all = local_queue_take(&c->venue.queue, all, READ);
    bool writes = c->venue.queue.has_written = call_is_sound(c);
    for (int i = 0; writes && lists && i < 3; i++)
        views[i]->data = all.data + i * count * (int64_t)sizeof *lists;
    if (writes && !is_one_by_one)
        local_queue_run(&c->venue.queue, products);
    for (int64_t i = 0; writes && is_one_by_one && i < count; i++)
        run_lone_product(&c->venue.queue, &products, i, s, buffers);
    return call_close(c);
}

/* Of the series from that one on. */
static void check_memory(call *c, const series s[3], void **lists, int64_t count, int first)
{
    array_series all[3];
    for (int i = first; i < 3; i++) {
        all[i] = (array_series){
            s[i].name, s[i].direction ? s[i].first : view_row_panel(as_column(s[i].first), (range){0, 1}),
            s[i].stride * element_size(c->type), lists ? lists + i * count : NULL, i == 2};
        all[i].first.data = lists ? lists[i * count] : all[i].first.data;
    }
    require_apart(c, all + first, 3 - first, count, false);
    for (int i = first; i < 3; i++)
        require_series_within(c, &all[i], count);
}

/* c = alpha a b + beta c for the three series. */
static bool multiply(call *c, const scalift_handle *handle, const void *alpha, scalar beta, series s[3],
                     int64_t count, bool are_listed)
{
    /* cuBLAS promises nothing for negative strides. */
    batch_options options = {count,       are_listed || s[0].stride < 0 || s[1].stride < 0 || s[2].stride < 0,
                             s[0].stride, s[1].stride,
                             s[2].stride, .compute = c->terms.compute};
    task products = {TASK_BATCH,
                     fetch_factor(c, "alpha", widened(c->type), c->terms.compute, alpha),
                     beta,
                     s[0].first,
                     s[1].first,
                     s[2].first,
                     .batch = &options};
    call_require(c, c->type == TYPE_S || c->type == TYPE_D || is_fp16(c->type),
                 "type is %s, and must be FP16, BF16, FP32 or FP64", type_name(c->type));
    call_require(c, count >= 0 && count <= INT32_MAX, "count must be from 0 to 2^31 - 1, not %" PRId64,
                 count);
    call_require(c, are_listed || s[2].stride || count <= 1, "stride_c is 0, so the results would overlap");
    call_require(c, s[2].direction, "incy is 0, which only an input's increment may be");
    if (options.compute)
        require_types(c, (algorithm_types){options.compute, c->type, c->type, c->type});
    if (!call_is_sound(c) || !count || view_is_empty(products.c) || call_only_measures(c))
        return call_enqueues(c) || call_join_grid(c);
    for (int i = 0; i < 3 && !are_listed; i++)
        require_actual_array(c, s[i].name, &s[i].first, s[i].stride, count);
    c->work.multiply_adds = (double)count * (double)view_rows(products.c) * (double)view_cols(products.c) *
                            (double)view_cols(products.a);
    void **lists = options.are_listed ? (void **)allocate(3 * count, sizeof *lists, &c->fault) : NULL;
    bool is_aligned = true;
    for (int i = view_cols(products.a) ? 0 : 2; i < 3 && call_is_sound(c); i++)
        if (lists)
            is_aligned &= list_is_aligned(c, handle, &s[i], are_listed, lists + i * count, count);
        else
            require_on_device(c, handle, s[i].name, s[i].first.data);
    if (call_is_sound(c))
        check_memory(c, s, are_listed ? lists : NULL, count, view_cols(products.a) ? 0 : 2);
    bool has_fast_kernels = is_fp16(c->type) || c->terms.math != SCALIFT_MATH_NATIVE || options.compute;
    bool is_served = run_batch(c, products, s, lists,
                               !view_cols(products.a) || s[0].direction != 1 || s[1].direction != 1 ||
                                   s[2].direction != 1 || (!is_aligned && has_fast_kernels));
    free((void *)lists);
    return is_served;
}

static void begin_batch(call *c, tally *counts, scalift_handle *handle, scalift_type type)
{
    operation_begin(c, counts, handle, (descriptors){{&(scalift_matrix){.type = type}}, true}, "the batch");
}

#define MATRICES(a, stride, trans, m, n) \
    series_of(&self, #a, "ld" #a, a, ld##a, stride, is_flipped(&self, order, "trans" #a, trans), m, n)
#define COLUMNS(x, n) columns_of(&self, #x, "inc" #x, x, inc##x, n)
#define FINISH(beta, are_listed) \
    operation_end(&self, handle, multiply(&self, handle, alpha, beta, all, count, are_listed))
#define BETA fetch_factor(&self, "beta", widened(self.type), self.terms.compute, beta)

scalift_status scalift_gemm_batched(scalift_handle *handle, scalift_order order, scalift_type type,
                                    char transa, char transb, int64_t m, int64_t n, int64_t k,
                                    const void *alpha, const void *const *a, int64_t lda,
                                    const void *const *b, int64_t ldb, const void *beta, void *const *c,
                                    int64_t ldc, int64_t count)
{
    static tally counts = {__func__};
    call self;
    begin_batch(&self, &counts, handle, type);
    series all[] = {MATRICES(a, 0, transa, m, k), MATRICES(b, 0, transb, k, n), MATRICES(c, 0, 'N', m, n)};
    return FINISH(BETA, true);
}

scalift_status scalift_gemm_strided(scalift_handle *handle, scalift_order order, scalift_type type,
                                    char transa, char transb, int64_t m, int64_t n, int64_t k,
                                    const void *alpha, const void *a, int64_t lda, int64_t stride_a,
                                    const void *b, int64_t ldb, int64_t stride_b, const void *beta, void *c,
                                    int64_t ldc, int64_t stride_c, int64_t count)
{
    static tally counts = {__func__};
    call self;
    begin_batch(&self, &counts, handle, type);
    series all[] = {MATRICES(a, stride_a, transa, m, k), MATRICES(b, stride_b, transb, k, n),
                    MATRICES(c, stride_c, 'N', m, n)};
    return FINISH(BETA, false);
}

scalift_status scalift_gemv_batched(scalift_handle *handle, scalift_order order, scalift_type type,
                                    char trans, int64_t m, int64_t n, const void *alpha, const void *const *a,
                                    int64_t lda, const void *const *x, int64_t incx, const void *beta,
                                    void *const *y, int64_t incy, int64_t count)
{
    static tally counts = {__func__};
    call self;
    begin_batch(&self, &counts, handle, type);
    bool is_plain = call_option(&self, "trans", trans, "NTC") == 'N';
    int64_t rows = is_plain ? m : n, cols = is_plain ? n : m;
    series all[] = {MATRICES(a, 0, trans, rows, cols), COLUMNS(x, cols), COLUMNS(y, rows)};
    return FINISH(BETA, true);
}

scalift_status scalift_ger_batched(scalift_handle *handle, scalift_order order, scalift_type type, int64_t m,
                                   int64_t n, const void *alpha, const void *const *x, int64_t incx,
                                   const void *const *y, int64_t incy, void *const *a, int64_t lda,
                                   int64_t count)
{
    static tally counts = {__func__};
    call self;
    begin_batch(&self, &counts, handle, type);
    series all[] = {COLUMNS(x, m), COLUMNS(y, n), MATRICES(a, 0, 'N', m, n)};
    all[1].first = view_transposed(all[1].first);
    return FINISH(ONE, true);
}
