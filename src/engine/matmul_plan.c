#include "engine/matmul_plan.h"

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

/* Hands out tiles, or without a pipeline only adds up their sizes. */
typedef struct {
    pipeline *pipeline;
    int64_t bytes;
} allotment;

static view allot(allotment *from, bool is_needed, view like, int64_t rows, int64_t cols)
{
    if (!is_needed)
        return NO_VIEW;
    rows = rounded_up(rows, PADDED), cols = larger(cols, 1);
    from->bytes += tile_bytes(like.type, rows, cols);
    return from->pipeline ? new_tile(from->pipeline, like, rows, cols) : NO_VIEW;
}

/* cuBLASLt takes 8-bit factors only with k contiguous, and conjugates only what it transposes. */
static view factor_like(view factor, bool is_left)
{
    bool is_transposed = element_size(factor.type) == 1 ? is_left : factor.transposed || factor.conjugated;
    return (view){.type = factor.type, .transposed = is_transposed, .conjugated = factor.conjugated};
}

static view allot_scales(allotment *from, const scales *s, int64_t rows, int64_t cols, int64_t runs)
{
    return allot(from, s->mode != PER_TENSOR, view_plain(s->values.type), s->mode == PER_COLUMN ? 1 : rows,
                 s->mode == PER_COLUMN ? cols
                 : s->mode == PER_ROW  ? 1
                                       : runs);
}

static matmul_tiles lay_out(allotment *from, const matmul *x, const matmul_plan *plan, int teams)
{
    matmul_tiles t;
    int64_t rows = plan->rows, cols = plan->cols, span = plan->layers * cols,
            runs = divided_up(plan->depth, SCALE_BLOCK);
    element_type sum = sum_type(x->compute, x->a.type);
    /* First, since it must be aligned best. */
    t.workspace = allot(from, plan->workspace_bytes, view_plain(TYPE_I8), WORKSPACE_ALIGNMENT,
                        plan->workspace_bytes / WORKSPACE_ALIGNMENT);
    for (int i = 0; i < 2; i++) {
        bool is_needed = i == 0 || plan->rounds > 1 || plan->depth < plan->layer_depth;
        t.a[i] = allot(from, is_needed, factor_like(x->a, true), rows, plan->depth);
        t.b[i] = allot(from, is_needed, factor_like(x->b, false), plan->depth, span);
        t.expanded[i] = allot(from, has_block_scales(x), view_plain(TYPE_S), i == OF_A ? rows : cols, runs);
    }
    t.sums = allot(from, true, view_plain(sum), rows, span);
    t.inbox = allot(from, plan->layers > 1, view_plain(sum), rows, cols);
    t.work = allot(from, !is_alpha_in_sums(x), view_plain(sum == TYPE_I ? TYPE_D : widened(sum)), rows, cols);
    t.c = allot(from, !view_is_empty(x->c), view_plain(x->c.type), rows, cols);
    t.d = allot(from, true, view_plain(x->d.type), rows, cols);
    t.aux = allot(from, !view_is_empty(x->aux), view_plain(x->aux.type), rows, cols);
    for (int i = 0; i < SCALED_OPERANDS; i++)
        t.scales[i] = allot_scales(from, &x->scales[i], i == OF_B ? span : rows, cols, runs);
    bool has_gradient = x->epilogue & BIAS_GRADIENTS;
    int64_t share = divided_up(view_rows(x->bias), teams);
    t.bias = allot(from, !view_is_empty(x->bias), view_plain(x->bias.type), has_gradient ? share : rows, 1);
    t.gradient = allot(from, has_gradient, view_plain(TYPE_D), share, teams);
    t.gradient_inbox = allot(from, has_gradient, view_plain(TYPE_D), share, 1);
    t.largest = allot(from, x->wants_largest, view_plain(TYPE_D), rows, 2);
    return t;
}

matmul_tiles allot_matmul_tiles(pipeline *p, const matmul *x, const matmul_plan *plan)
{
    return lay_out(&(allotment){p}, x, plan, pipeline_teams(p));
}

static int64_t bytes_of(const matmul *x, const matmul_plan *plan, int teams)
{
    allotment count = {0};
    lay_out(&count, x, plan, teams);
    return count.bytes;
}

/* Splitting the result sends the smaller factor everywhere; splitting k, the sums. */
static bool splits_depth(const matmul *x)
{
    if (x->split == SPLIT_RESULT || x->split == SPLIT_DEPTH)
        return x->split == SPLIT_DEPTH;
    return larger(view_rows(x->d), view_cols(x->d)) * element_size(sum_type(x->compute, x->a.type)) <
           view_cols(x->a) * element_size(x->a.type);
}

/* The grid of teams whose blocks have the shortest edges. */
static int teams_down(const matmul *x, int teams)
{
    int best = 1;
    for (int down = 2; down <= teams; down++)
        if (teams % down == 0 && view_rows(x->d) / down + view_cols(x->d) / (teams / down) <
                                     view_rows(x->d) / best + view_cols(x->d) / (teams / best))
            best = down;
    return best;
}

/* Of equal pieces that are at most `longest`, and whose number is a multiple of `parts`. */
static int64_t piece_of(int64_t length, int64_t parts, int64_t longest, int64_t grain)
{
    length = larger(length, 1);
    return rounded_up(divided_up(length, rounded_up(divided_up(length, rounded_up(longest, grain)), parts)),
                      grain);
}

static matmul_plan plan_within(const matmul *x, int teams, int64_t longest, int64_t room)
{
    int64_t grain = has_block_scales(x) ? SCALE_BLOCK : PADDED, m = view_rows(x->d), n = view_cols(x->d);
    matmul_plan plan = {.layers = splits_depth(x) ? teams : 1};
    int down = plan.layers > 1 ? 1 : teams_down(x, teams);
    plan.rows = piece_of(m, down, longest, grain);
    plan.cols = piece_of(n, teams / down, divided_up(longest, plan.layers), grain);
    plan.layer_depth = piece_of(view_cols(x->a), plan.layers, AXIS_UNBOUNDED, grain);
    plan.depth = piece_of(plan.layer_depth, 1, smaller(longest, DEEPEST_PANEL), grain);
    plan.teams_across = teams / down;
    plan.blocks_across = rounded_up(divided_up(n, plan.cols), plan.teams_across);
    plan.rounds = divided_up(divided_up(m, plan.rows), down) * (plan.blocks_across / plan.teams_across);
    plan.workspace_bytes =
        rounded_down(smaller(x->workspace_limit, room / 2), (int64_t)CUT * WORKSPACE_ALIGNMENT);
    return plan;
}

matmul_plan plan_matmul(const matmul *x, int teams, int64_t room)
{
    for (int64_t longest = LONGEST_BLOCK; longest >= PADDED; longest = longest * 3 / 4) {
        matmul_plan plan = plan_within(x, teams, longest, room);
        if (bytes_of(x, &plan, teams) <= room)
            return plan;
    }
    return plan_within(x, teams, 1, 0);
}

pipeline_request matmul_request(const matmul *x, int teams)
{
    matmul_plan least = plan_matmul(x, teams, 0), best = plan_matmul(x, teams, INT64_MAX);
    return (pipeline_request){bytes_of(x, &least, teams),
                              larger(bytes_of(x, &best, teams), 2 * best.workspace_bytes)};
}

matmul_job matmul_job_at(const matmul_plan *plan, int teams, int64_t round, int team)
{
    int64_t wide = plan->teams_across, rounds_across = plan->blocks_across / wide,
            layer = team % plan->layers;
    int64_t across = round % rounds_across * wide + team % wide,
            down = round / rounds_across * (teams / wide) + team / wide;
    return (matmul_job){team,
                        {down * plan->rows, plan->rows},
                        {across * plan->cols, plan->cols},
                        {(across - layer) * plan->cols, plan->layers * plan->cols},
                        {layer * plan->layer_depth, plan->layer_depth}};
}
