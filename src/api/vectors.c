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
    REQUIRE((unsigned)type < TYPE_COUNT, "type is %d, which is no scalift_type", type);
    REQUIRE(increment >= -INT32_MAX && increment <= INT32_MAX,
            "increment must be from -(2^31 - 1) to 2^31 - 1, not %" PRId64, increment);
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

#define LAYOUT(x) (desc##x ? &desc##x->matrix : NULL)
#define COLUMN(x, usage, n) vector_of(&self, #x, x, desc##x, usage, n)
#define FACTOR(alpha) fetch_scalar(&self, #alpha, widened(self.type), alpha)
#define NO_VECTOR ((stepped_vector){.direction = 1})

/* Once the arguments have been read: runs a function of engine/vector.h that writes, with the vectors as
 * FIRST and SECOND. */
#define WRITE_WITH(first, second, function, ...)                                                       \
    if (!call_open_queue(&self, QUEUE_ON_STREAM))                                                      \
        return operation_end(&self, handle, false);                                                    \
    const stepped_vector given[] = {first, second};                                                    \
    view ordered[] = {vector_in_order(&self.queue, given[0]), vector_in_order(&self.queue, given[1])}; \
    return finish_writing(&self, handle, function(self.grid, &self.queue, __VA_ARGS__), ordered, given)
#define FIRST ordered[0]
#define SECOND ordered[1]

static scalift_status finish_writing(call *c, scalift_handle *handle, bool has_written, const view ordered[2],
                                     const stepped_vector given[2])
{
    for (int i = 0; i < 2 && has_written; i++)
        if (given[i].usage != READ)
            vector_write_back(&c->queue, ordered[i], given[i]);
    return operation_end(c, handle, call_close_queue(c, has_written));
}

static scalift_status sum(call *c, scalift_handle *handle, task_kind kind, char op, stepped_vector x,
                          stepped_vector y, void *result)
{
    call_require(c, result || call_only_measures(c), "result is null");
    element_type type = kind == TASK_DOT ? widened(c->type) : real_type(widened(c->type));
    require_actual_scalar(c, "result", type, result);
    if (!call_open_queue(c, QUEUE_WAITS))
        return operation_end(c, handle, false);
    view left = vector_in_order(&c->queue, x), right = vector_in_order(&c->queue, y);
    scalar value =
               engine_vector_sum(c->grid, &c->queue, kind, op == 'C' ? view_conjugated(left) : left, right),
           stored;
    bool is_served = call_close_queue(c, false);
    if (kind == TASK_IAMAX)
        return operation_answer(c, handle, is_served, result, &(int64_t){(int64_t)value.re}, sizeof(int64_t));
    scalar_store(type, value, &stored);
    return operation_answer(c, handle, is_served, result, &stored, element_size(type));
}

scalift_status scalift_dot(scalift_handle *handle, int64_t n, const void *x, const scalift_vector *descx,
                           const void *y, const scalift_vector *descy, void *result)
{
    BEGIN_WIDE("x", true, LAYOUT(x), LAYOUT(y));
    stepped_vector left = COLUMN(x, READ, n);
    return sum(&self, handle, TASK_DOT, 'N', left, COLUMN(y, READ, n), result);
}

scalift_status scalift_dotc(scalift_handle *handle, int64_t n, const void *x, const scalift_vector *descx,
                            const void *y, const scalift_vector *descy, void *result)
{
    BEGIN_WIDE("x", true, LAYOUT(x), LAYOUT(y));
    stepped_vector left = COLUMN(x, READ, n);
    return sum(&self, handle, TASK_DOT, 'C', left, COLUMN(y, READ, n), result);
}

scalift_status scalift_nrm2(scalift_handle *handle, int64_t n, const void *x, const scalift_vector *descx,
                            void *result)
{
    BEGIN_WIDE("x", true, LAYOUT(x));
    return sum(&self, handle, TASK_NRM2, 'N', COLUMN(x, READ, n), NO_VECTOR, result);
}

scalift_status scalift_asum(scalift_handle *handle, int64_t n, const void *x, const scalift_vector *descx,
                            void *result)
{
    BEGIN_WIDE("x", true, LAYOUT(x));
    return sum(&self, handle, TASK_ASUM, 'N', COLUMN(x, READ, n), NO_VECTOR, result);
}

scalift_status scalift_iamax(scalift_handle *handle, int64_t n, const void *x, const scalift_vector *descx,
                             int64_t *result)
{
    BEGIN_WIDE("x", true, LAYOUT(x));
    return sum(&self, handle, TASK_IAMAX, 'N', COLUMN(x, READ, n), NO_VECTOR, result);
}

scalift_status scalift_axpy(scalift_handle *handle, int64_t n, const void *alpha, const void *x,
                            const scalift_vector *descx, void *y, const scalift_vector *descy)
{
    BEGIN_WIDE("x", true, LAYOUT(x), LAYOUT(y));
    scalar factor = FACTOR(alpha);
    stepped_vector from = COLUMN(x, READ, n), to = COLUMN(y, WRITTEN, n);
    WRITE_WITH(from, to, engine_vector_update, factor, FIRST, ONE, SECOND);
}

scalift_status scalift_scal(scalift_handle *handle, int64_t n, const void *alpha, void *x,
                            const scalift_vector *descx)
{
    BEGIN_WIDE("x", true, LAYOUT(x));
    scalar factor = FACTOR(alpha);
    stepped_vector scaled = COLUMN(x, WRITTEN, n);
    WRITE_WITH(scaled, NO_VECTOR, engine_vector_update, ZERO, NO_VIEW, factor, FIRST);
}

scalift_status scalift_copy(scalift_handle *handle, int64_t n, const void *x, const scalift_vector *descx,
                            void *y, const scalift_vector *descy)
{
    BEGIN_WIDE("x", true, LAYOUT(x), LAYOUT(y));
    stepped_vector from = COLUMN(x, READ, n), to = COLUMN(y, REPLACED, n);
    WRITE_WITH(from, to, engine_vector_update, ONE, FIRST, ZERO, SECOND);
}

scalift_status scalift_swap(scalift_handle *handle, int64_t n, void *x, const scalift_vector *descx, void *y,
                            const scalift_vector *descy)
{
    BEGIN_WIDE("x", true, LAYOUT(x), LAYOUT(y));
    stepped_vector one = COLUMN(x, WRITTEN, n), other = COLUMN(y, WRITTEN, n);
    call_allow_in_place(&self, one.stored, other.stored);
    WRITE_WITH(one, other, engine_vector_swap, FIRST, SECOND);
}

scalift_status scalift_gemv(scalift_handle *handle, char trans, int64_t m, int64_t n, const void *alpha,
                            const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca, const void *x,
                            const scalift_vector *descx, const void *beta, void *y,
                            const scalift_vector *descy)
{
    BEGIN_WIDE("a", true, desca, LAYOUT(x), LAYOUT(y));
    scalar factor = FACTOR(alpha), kept = FACTOR(beta);
    char op = call_option(&self, "trans", trans, "NTC");
    view matrix = view_with_op(call_operand(&self, IN_ANY_ORDER(a), READ, 'N', m, n), op);
    stepped_vector from = COLUMN(x, READ, view_cols(matrix)), to = COLUMN(y, WRITTEN, view_rows(matrix));
    judge_level_2(&self, m, n);
    WRITE_WITH(from, to, engine_gemv, factor, matrix, FIRST, kept, SECOND);
}

#define RANK_ONE_UPDATE(op)                                                 \
    BEGIN_WIDE("x", true, LAYOUT(x), LAYOUT(y), desca);                     \
    scalar factor = FACTOR(alpha);                                          \
    stepped_vector left = COLUMN(x, READ, m), right = COLUMN(y, READ, n);   \
    view matrix = call_operand(&self, IN_ANY_ORDER(a), WRITTEN, 'N', m, n); \
    judge_level_2(&self, m, n);                                             \
    WRITE_WITH(left, right, engine_ger, factor, FIRST, view_transposed(view_with_op(SECOND, op)), matrix)

scalift_status scalift_ger(scalift_handle *handle, int64_t m, int64_t n, const void *alpha, const void *x,
                           const scalift_vector *descx, const void *y, const scalift_vector *descy, void *a,
                           int64_t ia, int64_t ja, const scalift_matrix *desca)
{
    RANK_ONE_UPDATE('T');
}

scalift_status scalift_gerc(scalift_handle *handle, int64_t m, int64_t n, const void *alpha, const void *x,
                            const scalift_vector *descx, const void *y, const scalift_vector *descy, void *a,
                            int64_t ia, int64_t ja, const scalift_matrix *desca)
{
    RANK_ONE_UPDATE('C');
}

scalift_status scalift_dgmm(scalift_handle *handle, char side, int64_t m, int64_t n, const void *a,
                            int64_t ia, int64_t ja, const scalift_matrix *desca, const void *x,
                            const scalift_vector *descx, void *c, int64_t ic, int64_t jc,
                            const scalift_matrix *descc)
{
    BEGIN_WIDE("a", true, desca, LAYOUT(x), descc);
    char op = call_option(&self, "side", side, "LR") == 'L' ? 'N' : 'T';
    view from = view_with_op(call_operand(&self, OPERAND(a), READ, 'N', m, n), op);
    stepped_vector diagonal = COLUMN(x, READ, view_rows(from));
    view to = view_with_op(call_operand(&self, OPERAND(c), REPLACED, 'N', m, n), op);
    call_allow_in_place(&self, from, to);
    WRITE_WITH(diagonal, NO_VECTOR, engine_dgmm, FIRST, from, to);
}
