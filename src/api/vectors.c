/* Levels 1 and 2. */
#include "api/operation.h"

#include "engine/own_parts.h"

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

stepped_vector vector_of(call *c, operand x, usage usage, int64_t n)
{
    const char *name = x.name;
    const scalift_vector *v = x.matrix;
    descriptor d = checked_layout(c, name, matrix_around(v));
    call_require(c, is_standard(c->type) || is_fp16(c->type),
                 "%s's type is %s, and must be FP16, BF16, or FP32 or FP64, real or complex", name,
                 type_name(c->type));
    follow_compute_type(c);
    call_note_part(c, name, "'s is_row", v && v->is_row);
    bool has_step =
        v && !v->matrix.grid && v->is_row && v->matrix.rows == 1 && d.ld <= 0 && d.ld >= -INT32_MAX;
    int direction = !has_step || n <= 1 ? 1 : d.ld ? -1 : 0;
    call_require(c, direction || usage == READ, "%s's increment is 0, which only an input's may be", name);
    d.ld = !has_step ? d.ld : d.ld ? -d.ld : 1;
    view stored = call_operand(c, (operand){name, x.data, v ? v->i : 1, v ? v->j : 1, NULL, &d}, usage,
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

static scalar factor_at(call *c, const char *name, const void *address)
{
    return call_scalar(c, name, widened(c->type), address);
}

/* A call's two vectors, and once its queue is open, their elements as columns. */
typedef struct {
    stepped_vector given[2];
    view x, y;
    local_queue *queue;
} vector_pair;

static vector_pair read_pair(call *c, const arguments *x, usage of_x, int64_t x_length, usage of_y,
                             int64_t y_length)
{
    vector_pair v = {{vector_of(c, x->x, of_x, x_length), {.direction = 1}}};
    if (x->y.name)
        v.given[1] = vector_of(c, x->y, of_y, y_length);
    return v;
}

static bool open_for(call *c, venue_kind kind, vector_pair *v)
{
    if (!call_open(c, kind, NULL))
        return false;
    v->queue = &c->venue.queue;
    v->x = vector_in_order(v->queue, v->given[0]);
    v->y = vector_in_order(v->queue, v->given[1]);
    return true;
}

/* For an element-wise operation, in which no data travels if the vectors lie alike. */
static bool open_for_elements(call *c, vector_pair *v)
{
    view x = v->given[0].stored, y = v->given[1].stored;
    return call_offer_stream(c, !y.operand || views_lie_alike(x, y)) && open_for(c, IN_QUEUE_ON_STREAM, v);
}

/* Closes the queue if it is open, and says whether the call has been served. */
static bool finish_writing(call *c, const vector_pair *v)
{
    if (!v->queue)
        return false;
    vector_write_back(v->queue, v->x, v->given[0]);
    vector_write_back(v->queue, v->y, v->given[1]);
    return call_close(c);
}

/* The entry point sets `trans` to C where x is to be conjugated. */
static bool sum(call *c, const arguments *x, task_kind kind)
{
    vector_pair v = read_pair(c, x, READ, x->n, READ, x->n);
    element_type type = kind == TASK_DOT ? widened(c->type) : real_type(widened(c->type));
    require_number(c, type, x->result);
    if (!open_for(c, IN_QUEUE, &v))
        return false;
    scalar value =
               engine_vector_sum(c->grid, v.queue, kind, x->trans == 'C' ? view_conjugated(v.x) : v.x, v.y),
           stored;
    if (!call_close(c))
        return false;
    if (kind == TASK_IAMAX)
        return store_result(c, x->result, &(int64_t){(int64_t)value.re}, sizeof(int64_t));
    scalar_store(type, value, &stored);
    return store_result(c, x->result, &stored, element_size(type));
}

static bool serve_dot(call *c, const arguments *x)
{
    return sum(c, x, TASK_DOT);
}

static bool serve_nrm2(call *c, const arguments *x)
{
    return sum(c, x, TASK_NRM2);
}

static bool serve_asum(call *c, const arguments *x)
{
    return sum(c, x, TASK_ASUM);
}

static bool serve_iamax(call *c, const arguments *x)
{
    return sum(c, x, TASK_IAMAX);
}

static bool serve_axpy(call *c, const arguments *x)
{
    scalar factor = factor_at(c, "alpha", x->alpha);
    vector_pair v = read_pair(c, x, READ, x->n, WRITTEN, x->n);
    if (open_for_elements(c, &v))
        engine_vector_update(c->grid, v.queue, factor, v.x, ONE, v.y);
    return finish_writing(c, &v);
}

static bool serve_scal(call *c, const arguments *x)
{
    scalar factor = factor_at(c, "alpha", x->alpha);
    vector_pair v = read_pair(c, x, WRITTEN, x->n, READ, 0);
    if (open_for_elements(c, &v))
        engine_vector_update(c->grid, v.queue, ZERO, NO_VIEW, factor, v.x);
    return finish_writing(c, &v);
}

static bool serve_vector_copy(call *c, const arguments *x)
{
    vector_pair v = read_pair(c, x, READ, x->n, REPLACED, x->n);
    if (open_for_elements(c, &v))
        engine_vector_update(c->grid, v.queue, ONE, v.x, ZERO, v.y);
    return finish_writing(c, &v);
}

static bool serve_swap(call *c, const arguments *x)
{
    vector_pair v = read_pair(c, x, WRITTEN, x->n, WRITTEN, x->n);
    call_allow_in_place(c, v.given[0].stored, v.given[1].stored);
    if (open_for_elements(c, &v))
        engine_vector_swap(c->grid, v.queue, v.x, v.y);
    return finish_writing(c, &v);
}

/* The matrix of level 2 may be row-major. */
static view matrix_in_any_order(call *c, const arguments *x, usage usage)
{
    operand a = x->a;
    descriptor layout = layout_in_any_order(c, a.name, a.matrix);
    a.native = &layout;
    return call_operand(c, a, usage, 'N', x->m, x->n);
}

static bool serve_gemv(call *c, const arguments *x)
{
    scalar factor = factor_at(c, "alpha", x->alpha), kept = factor_at(c, "beta", x->beta);
    char op = call_option(c, "trans", x->trans, "NTC");
    view matrix = view_with_op(matrix_in_any_order(c, x, READ), op);
    vector_pair v = read_pair(c, x, READ, view_cols(matrix), WRITTEN, view_rows(matrix));
    judge_level_2(c, x->m, x->n);
    if (open_for(c, IN_QUEUE_ON_STREAM, &v))
        engine_gemv(c->grid, v.queue, factor, matrix, v.x, kept, v.y);
    return finish_writing(c, &v);
}

/* The entry point sets `trans`, which applies to y. */
static bool serve_ger(call *c, const arguments *x)
{
    scalar factor = factor_at(c, "alpha", x->alpha);
    vector_pair v = read_pair(c, x, READ, x->m, READ, x->n);
    view matrix = matrix_in_any_order(c, x, WRITTEN);
    judge_level_2(c, x->m, x->n);
    if (open_for(c, IN_QUEUE_ON_STREAM, &v))
        engine_ger(c->grid, v.queue, factor, v.x, view_transposed(view_with_op(v.y, x->trans)), matrix);
    return finish_writing(c, &v);
}

static bool serve_dgmm(call *c, const arguments *x)
{
    char op = call_option(c, "side", x->side, "LR") == 'L' ? 'N' : 'T';
    view from = view_with_op(call_operand(c, x->a, READ, 'N', x->m, x->n), op);
    vector_pair v = read_pair(c, x, READ, view_rows(from), READ, 0);
    view to = view_with_op(call_operand(c, x->c, REPLACED, 'N', x->m, x->n), op);
    call_allow_in_place(c, from, to);
    if (open_for(c, IN_QUEUE_ON_STREAM, &v))
        engine_dgmm(c->grid, v.queue, v.x, from, to);
    return finish_writing(c, &v);
}

NATIVE(dot, serve_dot)
NATIVE(dotc, serve_dot, .common.trans = 'C')
NATIVE(nrm2, serve_nrm2)
NATIVE(asum, serve_asum)
NATIVE(iamax, serve_iamax)
NATIVE(axpy, serve_axpy)
NATIVE(scal, serve_scal)
NATIVE(copy, serve_vector_copy)
NATIVE(swap, serve_swap)
NATIVE(gemv, serve_gemv)
NATIVE(ger, serve_ger, .common.trans = 'T')
NATIVE(gerc, serve_ger, .common.trans = 'C')
NATIVE(dgmm, serve_dgmm)
