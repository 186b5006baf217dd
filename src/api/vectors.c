/* Levels 1 and 2. */
#include "api/operation.h"

#include "engine/vector.h"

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
    REQUIRE(increment >= 1 && increment <= INT32_MAX, "increment must be from 1 to 2^31 - 1, not %" PRId64,
            increment);
    return describe(__func__, vector, &(scalift_matrix){NULL, type, 1, LARGEST_SIZE, .ld = increment}, 1, 1,
                    true);
}

static view column_of(call *c, const char *name, const void *data, const scalift_vector *v, usage usage,
                      int64_t n)
{
    descriptor d = checked_layout(c, name, v ? &v->matrix : NULL);
    call_require(c, is_standard(c->type) || is_fp16(c->type),
                 "%s's type is %s, which this operation does not take", name, type_name(c->type));
    call_note(c, v && v->is_row);
    return call_operand(c, (operand){name, (void *)data, v ? v->i : 1, v ? v->j : 1, NULL, &d}, usage,
                        v && v->is_row ? 'T' : 'N', n, 1);
}

/* cuBLAS takes level 2 with 32-bit sizes. */
static void judge_level_2(call *c, int64_t m, int64_t n)
{
    c->work.multiply_adds = (double)m * (double)n;
    for (const user_array *a = c->terms.arrays; a < c->terms.arrays + c->terms.array_count; a++) {
        view part = view_own_part(a->window);
        call_require(c, part.ld <= INT32_MAX && part.cols.window.length <= INT32_MAX,
                     "a leading dimension or a local size is over 2^31 - 1");
    }
}

#define LAYOUT(x) (desc##x ? &desc##x->matrix : NULL)
#define COLUMN(x, usage, n) column_of(&self, #x, x, desc##x, usage, n)
#define FACTOR(alpha) fetch_scalar(&self, #alpha, widened(self.type), alpha)

/* Runs a function of engine/vector.h that writes, once the arguments have been read. */
#define WRITE_WITH(function, ...)           \
    operation_end(&self, handle,            \
                  call_open_bench(&self) && \
                      call_close_bench(&self, function(self.grid, &self.bench, __VA_ARGS__)))

static scalift_status sum(call *c, scalift_handle *handle, task_kind kind, view x, view y, void *result)
{
    call_require(c, result || call_only_measures(c), "result is null");
    if (!call_open_bench(c))
        return operation_end(c, handle, false);
    scalar value = engine_vector_sum(c->grid, &c->bench, kind, x, y), stored;
    bool is_served = call_close_bench(c, false);
    if (kind == TASK_IAMAX)
        return operation_answer(c, handle, is_served, result, &(int64_t){(int64_t)value.re}, sizeof(int64_t));
    element_type type = kind == TASK_DOT ? widened(c->type) : real_type(widened(c->type));
    scalar_store(type, value, &stored);
    return operation_answer(c, handle, is_served, result, &stored, element_size(type));
}

scalift_status scalift_dot(scalift_handle *handle, int64_t n, const void *x, const scalift_vector *descx,
                           const void *y, const scalift_vector *descy, void *result)
{
    BEGIN_WIDE("x", true, LAYOUT(x), LAYOUT(y));
    view left = COLUMN(x, READ, n);
    return sum(&self, handle, TASK_DOT, left, COLUMN(y, READ, n), result);
}

scalift_status scalift_dotc(scalift_handle *handle, int64_t n, const void *x, const scalift_vector *descx,
                            const void *y, const scalift_vector *descy, void *result)
{
    BEGIN_WIDE("x", true, LAYOUT(x), LAYOUT(y));
    view left = COLUMN(x, READ, n);
    return sum(&self, handle, TASK_DOT, view_conjugated(left), COLUMN(y, READ, n), result);
}

scalift_status scalift_nrm2(scalift_handle *handle, int64_t n, const void *x, const scalift_vector *descx,
                            void *result)
{
    BEGIN_WIDE("x", true, LAYOUT(x));
    return sum(&self, handle, TASK_NRM2, COLUMN(x, READ, n), NO_VIEW, result);
}

scalift_status scalift_asum(scalift_handle *handle, int64_t n, const void *x, const scalift_vector *descx,
                            void *result)
{
    BEGIN_WIDE("x", true, LAYOUT(x));
    return sum(&self, handle, TASK_ASUM, COLUMN(x, READ, n), NO_VIEW, result);
}

scalift_status scalift_iamax(scalift_handle *handle, int64_t n, const void *x, const scalift_vector *descx,
                             int64_t *result)
{
    BEGIN_WIDE("x", true, LAYOUT(x));
    return sum(&self, handle, TASK_IAMAX, COLUMN(x, READ, n), NO_VIEW, result);
}

scalift_status scalift_axpy(scalift_handle *handle, int64_t n, const void *alpha, const void *x,
                            const scalift_vector *descx, void *y, const scalift_vector *descy)
{
    BEGIN_WIDE("x", true, LAYOUT(x), LAYOUT(y));
    scalar factor = FACTOR(alpha);
    view from = COLUMN(x, READ, n), to = COLUMN(y, WRITTEN, n);
    return WRITE_WITH(engine_vector_update, factor, from, ONE, to);
}

scalift_status scalift_scal(scalift_handle *handle, int64_t n, const void *alpha, void *x,
                            const scalift_vector *descx)
{
    BEGIN_WIDE("x", true, LAYOUT(x));
    scalar factor = FACTOR(alpha);
    view scaled = COLUMN(x, WRITTEN, n);
    return WRITE_WITH(engine_vector_update, ZERO, NO_VIEW, factor, scaled);
}

scalift_status scalift_copy(scalift_handle *handle, int64_t n, const void *x, const scalift_vector *descx,
                            void *y, const scalift_vector *descy)
{
    BEGIN_WIDE("x", true, LAYOUT(x), LAYOUT(y));
    view from = COLUMN(x, READ, n), to = COLUMN(y, REPLACED, n);
    return WRITE_WITH(engine_vector_update, ONE, from, ZERO, to);
}

scalift_status scalift_swap(scalift_handle *handle, int64_t n, void *x, const scalift_vector *descx, void *y,
                            const scalift_vector *descy)
{
    BEGIN_WIDE("x", true, LAYOUT(x), LAYOUT(y));
    view one = COLUMN(x, WRITTEN, n), other = COLUMN(y, WRITTEN, n);
    call_allow_in_place(&self, one, other);
    return WRITE_WITH(engine_vector_swap, one, other);
}

scalift_status scalift_gemv(scalift_handle *handle, char trans, int64_t m, int64_t n, const void *alpha,
                            const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca, const void *x,
                            const scalift_vector *descx, const void *beta, void *y,
                            const scalift_vector *descy)
{
    BEGIN_WIDE("a", true, desca, LAYOUT(x), LAYOUT(y));
    scalar factor = FACTOR(alpha), kept = FACTOR(beta);
    char op = call_option(&self, "trans", trans, "NTC");
    view matrix = view_with_op(call_operand(&self, OPERAND(a), READ, 'N', m, n), op);
    view from = COLUMN(x, READ, view_cols(matrix)), to = COLUMN(y, WRITTEN, view_rows(matrix));
    judge_level_2(&self, m, n);
    return WRITE_WITH(engine_gemv, factor, matrix, from, kept, to);
}

#define RANK_ONE_UPDATE(op)                                                                        \
    BEGIN_WIDE("x", true, LAYOUT(x), LAYOUT(y), desca);                                            \
    scalar factor = FACTOR(alpha);                                                                 \
    view left = COLUMN(x, READ, m), right = view_transposed(view_with_op(COLUMN(y, READ, n), op)); \
    view matrix = call_operand(&self, OPERAND(a), WRITTEN, 'N', m, n);                             \
    judge_level_2(&self, m, n);                                                                    \
    return WRITE_WITH(engine_ger, factor, left, right, matrix)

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
    view diagonal = COLUMN(x, READ, view_rows(from));
    view to = view_with_op(call_operand(&self, OPERAND(c), REPLACED, 'N', m, n), op);
    call_allow_in_place(&self, from, to);
    return WRITE_WITH(engine_dgmm, diagonal, from, to);
}
