#include "engine/matmul/run.h"

#include "matrix/tiling.h"
#include "support/arithmetic.h"

/* What cuBLASLt demands of 8-bit factors. */
enum { PADDED = 16 };

/* Larger pieces are no faster, and leave less to overlap. */
enum { LONGEST_BLOCK = 16384, DEEPEST_PANEL = 8192 };

bool is_alpha_in_sums(const matmul *x)
{
    element_type sum = sum_type(x->compute, x->a.type);
    return is_standard(sum) && scalar_survives_in(sum, x->alpha);
}

static view allot(pipeline *p, bool is_needed, view like, int64_t rows, int64_t cols)
{
    return is_needed ? new_tile(p, like, rounded_up(rows, PADDED), larger(cols, 1)) : NO_VIEW;
}

/* cuBLASLt takes 8-bit factors only with k contiguous, and conjugates only what it transposes. */
static view factor_like(view factor, bool is_left)
{
    bool is_transposed = element_size(factor.type) == 1 ? is_left : factor.transposed || factor.conjugated;
    return (view){.type = factor.type, .transposed = is_transposed, .conjugated = factor.conjugated};
}

static view allot_scales(pipeline *p, const scales *s, int64_t rows, int64_t cols, int64_t runs)
{
    return allot(p, s->mode != PER_TENSOR, view_plain(s->values.type), s->mode == PER_COLUMN ? 1 : rows,
                 s->mode == PER_COLUMN ? cols
                 : s->mode == PER_ROW  ? 1
                                       : runs);
}

static void allot_result(pipeline *p, const matmul *x, int64_t rows, int64_t cols, matmul_tiles *t)
{
    bool is_turned = is_quantized(x) && x->d.transposed;
    int64_t length = is_turned ? cols : rows, lines = is_turned ? rows : cols;
    t->d = allot(p, true, view_plain(x->d.type), length / values_per_element(x->d.type), lines);
    t->d_out =
        allot(p, is_quantized(x), view_plain(x->d_out.values.type), length / scale_run(x->d_out.mode), lines);
}

matmul_tiles take_matmul_tiles(pipeline *p, const matmul *x, const matmul_plan *plan)
{
    int teams = pipeline_teams(p);
    matmul_tiles t;
    int64_t rows = plan->cut.rows, cols = plan->slice, span = plan->cut.layers * cols,
            runs = divided_up(plan->cut.depth, stored_run(x));
    element_type sum = sum_type(x->compute, x->a.type);
    /* First, since it must be aligned best. */
    t.workspace = allot(p, plan->workspace_bytes, view_plain(TYPE_I8), WORKSPACE_ALIGNMENT,
                        plan->workspace_bytes / WORKSPACE_ALIGNMENT);
    for (int i = 0; i < 2; i++) {
        bool is_needed = i == 0 || plan_rounds(&plan->shape, &plan->cut, teams) > 1 ||
                         plan->cut.depth < plan->cut.layer_depth;
        t.a[i] = allot(p, is_needed, factor_like(x->a, true), rows, plan->cut.depth);
        t.b[i] = allot(p, is_needed, factor_like(x->b, false), plan->cut.depth, span);
        t.expanded[i] = allot(p, has_block_scales(x) && !x->converts_factors,
                              view_plain(has_micro_scales(x) ? x->scales[i].values.type : TYPE_S),
                              i == OF_A ? rows : cols, runs);
        t.converted[i] = allot(p, x->converts_factors, (view){TYPE_BFLOAT, .transposed = true},
                               i == OF_A ? rows : span, plan->cut.depth * values_per_element(x->a.type));
    }
    t.sums = allot(p, true, view_plain(sum), rows, span);
    t.work = allot(p, !is_alpha_in_sums(x), view_plain(sum == TYPE_I ? TYPE_D : widened(sum)), rows, cols);
    t.c = allot(p, !view_is_empty(x->c), (view){x->c.type, .conjugated = x->c.conjugated}, rows, cols);
    allot_result(p, x, rows, cols, &t);
    t.aux = allot(p, !view_is_empty(x->aux), view_plain(x->aux.type),
                  x->epilogue & EPILOGUE_BIT_MASK ? rows / MASK_RUN : rows, cols);
    for (int i = 0; i < SCALED_OPERANDS; i++)
        t.scales[i] = allot_scales(p, &x->scales[i], i == OF_B ? span : rows, cols, runs);
    bool has_gradient = x->epilogue & BIAS_GRADIENTS;
    t.bias = allot(p, !view_is_empty(x->bias), view_plain(x->bias.type),
                   has_gradient ? view_rows(x->bias) : rows, 1);
    t.gradient = allot(p, has_gradient, view_plain(TYPE_D), view_rows(x->bias), 1);
    t.largest = allot(p, x->wants_largest, view_plain(TYPE_D), 1, 1);
    t.aux_largest = allot(p, x->wants_aux_largest, view_plain(TYPE_D), 1, 1);
    return t;
}

typedef struct {
    const pipeline *pipeline;
    const matmul *x;
    product_shape shape;
} sizing;

static bool fits(const pipeline *p, const matmul *x, const matmul_plan *plan)
{
    pipeline trial = trial_of(p);
    take_matmul_tiles(&trial, x, plan);
    return trial_fits(&trial, p);
}

/* Where k is split, blocks widen so that their slices are whole grains. */
static matmul_plan plan_with(const sizing *s, product_plan cut, int64_t room)
{
    int64_t slice = rounded_up(divided_up(cut.cols, cut.layers), s->shape.grain);
    cut.cols = slice * cut.layers;
    return (matmul_plan){
        s->shape, cut, slice,
        rounded_down(smaller(s->x->workspace_limit, room / 2), (int64_t)CUT * WORKSPACE_ALIGNMENT)};
}

/* Panels are equal, and no shallower than the blocks are wide unless k is. */
static int64_t fitting_depth(const void *problem, product_plan cut, int64_t room)
{
    const sizing *s = problem;
    int64_t longer = larger(cut.rows, cut.cols);
    for (int64_t deepest = DEEPEST_PANEL;
         longer <= LONGEST_BLOCK && deepest >= smaller(longer, DEEPEST_PANEL);
         deepest = smaller(deepest, cut.layer_depth) / 2) {
        cut.depth =
            rounded_up(divided_up(cut.layer_depth, divided_up(cut.layer_depth, deepest)), s->shape.grain);
        matmul_plan plan = plan_with(s, cut, room);
        if (fits(s->pipeline, s->x, &plan))
            return cut.depth;
    }
    return 0;
}

static matmul_plan plan_in_room(const pipeline *p, const matmul *x)
{
    int64_t room = pipeline_room(p);
    sizing s = {p,
                x,
                {value_rows(x->d), value_cols(x->d), view_cols(x->a), 1,
                 .grain = has_block_scales(x) ? SCALE_BLOCK
                          : is_quantized(x)   ? scale_run(x->d_out.mode)
                                              : PADDED,
                 .layers = (x->split == SPLIT_DEPTH ? 0 : ONE_LAYER) |
                           (x->split == SPLIT_RESULT ? 0 : LAYER_FOR_EACH_TEAM),
                 .result_size = (double)element_size(sum_type(x->compute, x->a.type)) /
                                (double)element_size(x->a.type)}};
    product_shape shape = s.shape;
    shape.fitting_depth = fitting_depth, shape.problem = &s;
    product_plan cut = plan_product(shape, pipeline_teams(p), room);
    matmul_plan plan = plan_with(&s, cut, room);
    return fits(p, x, &plan) ? plan : plan_with(&s, cut, 0);
}

/* The workspace gets at most half of the room, unless everything fits. */
matmul_plan plan_matmul(const pipeline *p, const matmul *x)
{
    pipeline ample = trial_of(p);
    matmul_plan best = plan_in_room(&ample, x);
    return fits(p, x, &best) ? best : plan_in_room(p, x);
}
