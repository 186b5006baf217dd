/* Levels 1 and 2. */
#include "api/operation.h"

#include <inttypes.h>

static scalift_status describe(const char *function, scalift_vector *vector, const scalift_matrix *matrix,
                               int64_t i, int64_t j, bool is_row)
{
    if (!vector || !matrix)
        return refuse(SCALIFT_INVALID_VALUE, function, "%s is null", vector ? "matrix" : "vector");
    *vector = (scalift_vector){*matrix, i, j, is_row};
    return SCALIFT_SUCCESS;
}

scalift_status scalift_vector_column(scalift_vector *vector, const scalift_matrix *matrix, int64_t i,
                                     int64_t j)
{
    return describe(__func__, vector, matrix, i, j, false);
}

scalift_status scalift_vector_row(scalift_vector *vector, const scalift_matrix *matrix, int64_t i, int64_t j)
{
    return describe(__func__, vector, matrix, i, j, true);
}

scalift_status scalift_vector_local(scalift_vector *vector, scalift_type type, int64_t increment)
{
    if (!REQUIRE((unsigned)type < TYPE_COUNT, "type is %d, which is no scalift_type", type) ||
        !REQUIRE(increment >= -INT32_MAX && increment <= INT32_MAX,
                 "increment must be from -(2^31 - 1) to 2^31 - 1, not %" PRId64, increment))
        return SCALIFT_INVALID_VALUE;
    return describe(__func__, vector, &(scalift_matrix){NULL, type, 1, LARGEST_SIZE, .ld = increment}, 1, 1,
                    true);
}

stepped_vector vector_of(call *c, const char *name, const void *data, const scalift_vector *v, usage usage,
                         int64_t n)
{
    descriptor d = checked_layout(c, name, v ? &v->matrix : NULL);
    call_require(c, is_standard(c->type) || is_fp16(c->type),
                 "%s's type is %s, and must be FP16, BF16, or FP32 or FP64, real or complex", name,
                 type_name(c->type));
    follow_compute_type(c);
    call_note_part(c, name, "'s is_row", v && v->is_row);
    bool has_step =
        v && c->origin.is_local && v->is_row && v->matrix.rows == 1 && d.ld <= 0 && d.ld >= -INT32_MAX;
    int direction = !has_step || n <= 1 ? 1 : d.ld ? -1 : 0;
    call_require(c, direction || usage == READ, "%s's increment is 0, which only an input's may be", name);
    d.ld = !has_step ? d.ld : d.ld ? -d.ld : 1;
    view stored = call_operand(c, (operand){name, (void *)data, v ? v->i : 1, v ? v->j : 1, NULL, &d}, usage,
                               v && v->is_row ? 'T' : 'N', direction ? n : 1, 1);
    return (stepped_vector){stored, direction, n, usage};
}

/* cuBLAS takes level 2 with 32-bit sizes. */
static void judge_level_2(call *c, int64_t m, int64_t n)
{
    c->work.multiply_adds = (double)m * (double)n;
    for (const user_array *a = c->terms.arrays; a < c->terms.arrays + c->terms.array_count; a++) {
        view part = view_own_part(a->window);
        call_require(c, part.ld <= INT32_MAX && part.cols.window.length <= INT32_MAX,
                     "%s's leading dimension is %" PRId64 " and its local size %" PRId64
                     ", and each may be at most 2^31 - 1",
                     a->name, part.ld, part.cols.window.length);
    }
}

/* A vector argument. One that a routine does not take has no name. */
typedef struct {
    const char *name;
    const void *data;
    const scalift_vector *layout;
} vector_argument;

#define VECTOR(x) ((vector_argument){#x, x, desc##x})
#define NO_VECTOR ((vector_argument){0})

static const scalift_matrix *matrix_around(vector_argument x)
{
    return x.layout ? &x.layout->matrix : NULL;
}

static stepped_vector column_of(call *c, vector_argument x, usage usage, int64_t n)
{
    return x.name ? vector_of(c, x.name, x.data, x.layout, usage, n) : (stepped_vector){.direction = 1};
}

static scalar factor_at(call *c, const char *name, const void *address)
{
    return fetch_scalar(c, name, widened(c->type), address);
}

/* A call's two vectors, and once its queue is open, their elements as columns. */
typedef struct {
    stepped_vector given[2];
    view x, y;
    local_queue *queue;
} vector_pair;

static bool open_for(call *c, venue_kind kind, vector_pair *v)
{
    if (!call_open(c, kind, NULL))
        return false;
    v->queue = &c->venue.queue;
    v->x = vector_in_order(v->queue, v->given[0]);
    v->y = vector_in_order(v->queue, v->given[1]);
    return true;
}

/* Closes the queue if it is open. */
static scalift_status finish_writing(call *c, scalift_handle *handle, const vector_pair *v)
{
    if (!v->queue)
        return operation_end(c, handle, false);
    vector_write_back(v->queue, v->x, v->given[0]);
    vector_write_back(v->queue, v->y, v->given[1]);
    return operation_end(c, handle, call_close(c));
}

static void begin_level_1(call *c, tally *counts, scalift_handle *handle, vector_argument x,
                          vector_argument y)
{
    operation_begin(c, counts, handle, (descriptors){{matrix_around(x), matrix_around(y)}}, "x", true);
}

static vector_pair read_pair(call *c, vector_argument x, usage of_x, int64_t x_length, vector_argument y,
                             usage of_y, int64_t y_length)
{
    vector_pair v = {{column_of(c, x, of_x, x_length)}};
    v.given[1] = column_of(c, y, of_y, y_length);
    return v;
}

static scalift_status sum(tally *counts, scalift_handle *handle, task_kind kind, char op, int64_t n,
                          vector_argument x, vector_argument y, void *result)
{
    call c;
    begin_level_1(&c, counts, handle, x, y);
    vector_pair v = read_pair(&c, x, READ, n, y, READ, n);
    call_require(&c, result || call_only_measures(&c), "result is null");
    element_type type = kind == TASK_DOT ? widened(c.type) : real_type(widened(c.type));
    require_actual_scalar(&c, "result", type, result);
    if (!open_for(&c, IN_QUEUE, &v))
        return operation_end(&c, handle, false);
    scalar value = engine_vector_sum(c.grid, v.queue, kind, op == 'C' ? view_conjugated(v.x) : v.x, v.y),
           stored;
    bool is_served = call_close(&c);
    if (kind == TASK_IAMAX)
        return operation_answer(&c, handle, is_served, result, &(int64_t){(int64_t)value.re},
                                sizeof(int64_t));
    scalar_store(type, value, &stored);
    return operation_answer(&c, handle, is_served, result, &stored, element_size(type));
}

scalift_status scalift_dot(scalift_handle *handle, int64_t n, const void *x, const scalift_vector *descx,
                           const void *y, const scalift_vector *descy, void *result)
{
    static tally counts = {__func__};
    return sum(&counts, handle, TASK_DOT, 'N', n, VECTOR(x), VECTOR(y), result);
}

scalift_status scalift_dotc(scalift_handle *handle, int64_t n, const void *x, const scalift_vector *descx,
                            const void *y, const scalift_vector *descy, void *result)
{
    static tally counts = {__func__};
    return sum(&counts, handle, TASK_DOT, 'C', n, VECTOR(x), VECTOR(y), result);
}

scalift_status scalift_nrm2(scalift_handle *handle, int64_t n, const void *x, const scalift_vector *descx,
                            void *result)
{
    static tally counts = {__func__};
    return sum(&counts, handle, TASK_NRM2, 'N', n, VECTOR(x), NO_VECTOR, result);
}

scalift_status scalift_asum(scalift_handle *handle, int64_t n, const void *x, const scalift_vector *descx,
                            void *result)
{
    static tally counts = {__func__};
    return sum(&counts, handle, TASK_ASUM, 'N', n, VECTOR(x), NO_VECTOR, result);
}

scalift_status scalift_iamax(scalift_handle *handle, int64_t n, const void *x, const scalift_vector *descx,
                             int64_t *result)
{
    static tally counts = {__func__};
    return sum(&counts, handle, TASK_IAMAX, 'N', n, VECTOR(x), NO_VECTOR, result);
}

scalift_status scalift_axpy(scalift_handle *handle, int64_t n, const void *alpha, const void *x,
                            const scalift_vector *descx, void *y, const scalift_vector *descy)
{
    static tally counts = {__func__};
    call c;
    begin_level_1(&c, &counts, handle, VECTOR(x), VECTOR(y));
    scalar factor = factor_at(&c, "alpha", alpha);
    vector_pair v = read_pair(&c, VECTOR(x), READ, n, VECTOR(y), WRITTEN, n);
    if (open_for(&c, IN_QUEUE_ON_STREAM, &v))
        engine_vector_update(c.grid, v.queue, factor, v.x, ONE, v.y);
    return finish_writing(&c, handle, &v);
}

scalift_status scalift_scal(scalift_handle *handle, int64_t n, const void *alpha, void *x,
                            const scalift_vector *descx)
{
    static tally counts = {__func__};
    call c;
    begin_level_1(&c, &counts, handle, VECTOR(x), NO_VECTOR);
    scalar factor = factor_at(&c, "alpha", alpha);
    vector_pair v = read_pair(&c, VECTOR(x), WRITTEN, n, NO_VECTOR, READ, 0);
    if (open_for(&c, IN_QUEUE_ON_STREAM, &v))
        engine_vector_update(c.grid, v.queue, ZERO, NO_VIEW, factor, v.x);
    return finish_writing(&c, handle, &v);
}

scalift_status scalift_copy(scalift_handle *handle, int64_t n, const void *x, const scalift_vector *descx,
                            void *y, const scalift_vector *descy)
{
    static tally counts = {__func__};
    call c;
    begin_level_1(&c, &counts, handle, VECTOR(x), VECTOR(y));
    vector_pair v = read_pair(&c, VECTOR(x), READ, n, VECTOR(y), REPLACED, n);
    if (open_for(&c, IN_QUEUE_ON_STREAM, &v))
        engine_vector_update(c.grid, v.queue, ONE, v.x, ZERO, v.y);
    return finish_writing(&c, handle, &v);
}

scalift_status scalift_swap(scalift_handle *handle, int64_t n, void *x, const scalift_vector *descx, void *y,
                            const scalift_vector *descy)
{
    static tally counts = {__func__};
    call c;
    begin_level_1(&c, &counts, handle, VECTOR(x), VECTOR(y));
    vector_pair v = read_pair(&c, VECTOR(x), WRITTEN, n, VECTOR(y), WRITTEN, n);
    call_allow_in_place(&c, v.given[0].stored, v.given[1].stored);
    if (open_for(&c, IN_QUEUE_ON_STREAM, &v))
        engine_vector_swap(c.grid, v.queue, v.x, v.y);
    return finish_writing(&c, handle, &v);
}

/* The matrix of level 2 may be row-major. */
static view matrix_in_any_order(call *c, operand a, usage usage, int64_t m, int64_t n)
{
    descriptor layout = layout_in_any_order(c, a.name, a.matrix);
    a.native = &layout;
    return call_operand(c, a, usage, 'N', m, n);
}

scalift_status scalift_gemv(scalift_handle *handle, char trans, int64_t m, int64_t n, const void *alpha,
                            const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca, const void *x,
                            const scalift_vector *descx, const void *beta, void *y,
                            const scalift_vector *descy)
{
    static tally counts = {__func__};
    call c;
    operation_begin(&c, &counts, handle,
                    (descriptors){{desca, matrix_around(VECTOR(x)), matrix_around(VECTOR(y))}}, "a", true);
    scalar factor = factor_at(&c, "alpha", alpha), kept = factor_at(&c, "beta", beta);
    char op = call_option(&c, "trans", trans, "NTC");
    view matrix = view_with_op(matrix_in_any_order(&c, OPERAND(a), READ, m, n), op);
    vector_pair v = read_pair(&c, VECTOR(x), READ, view_cols(matrix), VECTOR(y), WRITTEN, view_rows(matrix));
    judge_level_2(&c, m, n);
    if (open_for(&c, IN_QUEUE_ON_STREAM, &v))
        engine_gemv(c.grid, v.queue, factor, matrix, v.x, kept, v.y);
    return finish_writing(&c, handle, &v);
}

static scalift_status add_outer_product(tally *counts, scalift_handle *handle, char op, int64_t m, int64_t n,
                                        const void *alpha, vector_argument x, vector_argument y, operand a)
{
    call c;
    operation_begin(&c, counts, handle, (descriptors){{matrix_around(x), matrix_around(y), a.matrix}}, "x",
                    true);
    scalar factor = factor_at(&c, "alpha", alpha);
    vector_pair v = read_pair(&c, x, READ, m, y, READ, n);
    view matrix = matrix_in_any_order(&c, a, WRITTEN, m, n);
    judge_level_2(&c, m, n);
    if (open_for(&c, IN_QUEUE_ON_STREAM, &v))
        engine_ger(c.grid, v.queue, factor, v.x, view_transposed(view_with_op(v.y, op)), matrix);
    return finish_writing(&c, handle, &v);
}

scalift_status scalift_ger(scalift_handle *handle, int64_t m, int64_t n, const void *alpha, const void *x,
                           const scalift_vector *descx, const void *y, const scalift_vector *descy, void *a,
                           int64_t ia, int64_t ja, const scalift_matrix *desca)
{
    static tally counts = {__func__};
    return add_outer_product(&counts, handle, 'T', m, n, alpha, VECTOR(x), VECTOR(y), OPERAND(a));
}

scalift_status scalift_gerc(scalift_handle *handle, int64_t m, int64_t n, const void *alpha, const void *x,
                            const scalift_vector *descx, const void *y, const scalift_vector *descy, void *a,
                            int64_t ia, int64_t ja, const scalift_matrix *desca)
{
    static tally counts = {__func__};
    return add_outer_product(&counts, handle, 'C', m, n, alpha, VECTOR(x), VECTOR(y), OPERAND(a));
}

scalift_status scalift_dgmm(scalift_handle *handle, char side, int64_t m, int64_t n, const void *a,
                            int64_t ia, int64_t ja, const scalift_matrix *desca, const void *x,
                            const scalift_vector *descx, void *c, int64_t ic, int64_t jc,
                            const scalift_matrix *descc)
{
    static tally counts = {__func__};
    call self;
    operation_begin(&self, &counts, handle, (descriptors){{desca, matrix_around(VECTOR(x)), descc}}, "a",
                    true);
    char op = call_option(&self, "side", side, "LR") == 'L' ? 'N' : 'T';
    view from = view_with_op(call_operand(&self, OPERAND(a), READ, 'N', m, n), op);
    vector_pair v = read_pair(&self, VECTOR(x), READ, view_rows(from), NO_VECTOR, READ, 0);
    view to = view_with_op(call_operand(&self, OPERAND(c), REPLACED, 'N', m, n), op);
    call_allow_in_place(&self, from, to);
    if (open_for(&self, IN_QUEUE_ON_STREAM, &v))
        engine_dgmm(self.grid, v.queue, v.x, from, to);
    return finish_writing(&self, handle, &v);
}
