/* The sums over k. They stay in the compute type from panel to panel, and from device to device. */
#include "engine/matmul_plan.h"

#include "engine/tiling.h"
#include "support/arithmetic.h"

void take_matmul_step(const matmul_run *r, matmul_step *step)
{
    int teams = pipeline_teams(r->pipeline);
    for (int team = 0; team < teams; team++) {
        matmul_job j = matmul_job_at(&r->plan, teams, r->round, team);
        if (j.rows.start < view_rows(r->x->d))
            step(r, &j);
    }
    if (r->x->split == SPLIT_WITHOUT_OVERLAP)
        pipeline_fence(r->pipeline);
}

static range slice_for(const matmul_run *r, int finisher)
{
    return (range){finisher % r->plan.layers * r->plan.cols, r->plan.cols};
}

view sums_for(const matmul_run *r, int team, int finisher)
{
    return on_team(view_col_panel(r->tiles.sums, slice_for(r, finisher)), team);
}

static range panel_of(const matmul_run *r, const matmul_job *j)
{
    int64_t done = r->panel * r->plan.depth;
    return (range){j->k.start + done, smaller(r->plan.depth, j->k.length - done)};
}

/* b is handled as its transpose, so that both factors have k along their columns. */
static view factor_tile(const matmul_run *r, int which, int team)
{
    int64_t turn = r->panels_so_far % 2;
    return on_team(which == OF_A ? r->tiles.a[turn] : view_transposed(r->tiles.b[turn]), team);
}

static view factor_panel(const matmul_run *r, const matmul_job *j, int which)
{
    return view_block(which == OF_A ? r->x->a : view_transposed(r->x->b), which == OF_A ? j->rows : j->span,
                      panel_of(r, j));
}

static range coarsened(range fine, bool is_coarse)
{
    return is_coarse ? (range){fine.start / SCALE_BLOCK, fine.length / SCALE_BLOCK} : fine;
}

static view block_scales_of(const matmul_run *r, int which, range rows, range k)
{
    const scales *s = &r->x->scales[which];
    return s->mode < PER_RUN
               ? NO_VIEW
               : view_block(s->values, coarsened(rows, s->mode == PER_BLOCK), coarsened(k, true));
}

static void load_factor(const matmul_run *r, const matmul_job *j)
{
    view panel = factor_panel(r, j, r->input), tile = factor_tile(r, r->input, j->team);
    pipeline_run(r->pipeline,
                 scaled_copy(ZERO, NO_VIEW, view_col_panel(tile, (range){view_cols(panel), r->plan.depth})));
    pipeline_upload(r->pipeline, panel, tile_for(panel, tile, j->team));
}

static void load_block_scales(const matmul_run *r, const matmul_job *j)
{
    int which = r->input;
    view values = block_scales_of(r, which, which == OF_A ? j->rows : j->span, panel_of(r, j));
    pipeline_upload(r->pipeline, values, tile_for(values, r->tiles.scales[which], j->team));
}

/* Each part of a factor counts once, in the first block that it reaches. */
static void add_factor_to_gradient(const matmul_run *r, const matmul_job *j)
{
    int which = r->x->epilogue & EPILOGUE_BGRADA ? OF_A : OF_B;
    range own = which == OF_A ? j->rows : j->span, other = which == OF_A ? j->span : j->rows;
    if (other.start == 0)
        add_to_gradient(r, tile_for(factor_panel(r, j, which), factor_tile(r, which, j->team), j->team),
                        own.start);
}

/* Only tasks touch the expanded scales, so their order keeps the product from reading them too soon. `part`
 * is of the rows that were loaded. */
static void expand_scales(const matmul_run *r, const matmul_job *j, int which, range part)
{
    view loaded = block_scales_of(r, which, which == OF_A ? j->rows : j->span, panel_of(r, j));
    view values = view_row_panel(tile_for(loaded, r->tiles.scales[which], j->team),
                                 coarsened(part, r->x->scales[which].mode == PER_BLOCK));
    view target = on_team(r->tiles.expanded[which], j->team);
    int64_t rows = view_rows(values) * (r->x->scales[which].mode == PER_BLOCK ? SCALE_BLOCK : 1);
    pipeline_run(r->pipeline, scaled_copy(ONE, NO_VIEW, target));
    pipeline_run(r->pipeline,
                 scaled_copy(ONE, values, view_block(target, (range){0, rows}, all_cols(values))));
}

static task product_task(const matmul_run *r, int team)
{
    view b = view_row_panel(factor_tile(r, OF_B, team), slice_for(r, team + r->distance));
    return (task){TASK_MATMUL,           is_alpha_in_sums(r->x) ? r->x->alpha : ONE,
                  r->panel ? ONE : ZERO, factor_tile(r, OF_A, team),
                  view_transposed(b),    sums_for(r, team, team + r->distance),
                  .matmul = &r->options};
}

static void multiply(const matmul_run *r, const matmul_job *j)
{
    task product = product_task(r, j->team);
    if (has_block_scales(r->x)) {
        expand_scales(r, j, OF_A, (range){0, r->plan.rows});
        expand_scales(r, j, OF_B, slice_for(r, j->team + r->distance));
    }
    pipeline_run(r->pipeline, scalar_is(r->x->alpha, 0) ? scaled_copy(ZERO, NO_VIEW, product.c) : product);
}

static void add_inbox(const matmul_run *r, const matmul_job *j)
{
    view own = sums_for(r, j->team, j->team);
    pipeline_run(r->pipeline, map_task(MAP_SUM, ONE, own, ONE, r->tiles.inbox, own));
}

/* In the last panel, each block of sums leaves for its finisher while the next is being multiplied. */
static void add_panel(matmul_run *r, bool is_last)
{
    for (r->input = OF_A; r->input <= OF_B; r->input++)
        take_matmul_step(r, load_factor);
    for (r->input = OF_A; r->input <= OF_B && has_block_scales(r->x); r->input++)
        take_matmul_step(r, load_block_scales);
    if (r->x->epilogue & (EPILOGUE_BGRADA | EPILOGUE_BGRADB))
        take_matmul_step(r, add_factor_to_gradient);
    for (r->distance = 0; r->distance <= r->plan.layers; r->distance++) {
        if (r->distance < r->plan.layers)
            take_matmul_step(r, multiply);
        if (is_last && r->distance > 1) {
            pipeline_scatter(r->pipeline, r->distance - 1, r->tiles.sums, r->tiles.inbox);
            take_matmul_step(r, add_inbox);
        }
    }
}

static int prepare(matmul_run *r, matmul_choice *found, int capacity)
{
    const matmul *x = r->x;
    r->plan = plan_matmul(x, pipeline_teams(r->pipeline), pipeline_room(r->pipeline));
    r->tiles = allot_matmul_tiles(r->pipeline, x, &r->plan);
    r->options = (matmul_options){x->compute,
                                  .a_scales = (const float *)r->tiles.expanded[OF_A].data,
                                  .b_scales = (const float *)r->tiles.expanded[OF_B].data,
                                  .workspace = {r->tiles.workspace.data, r->plan.workspace_bytes},
                                  .is_pinned = x->is_pinned,
                                  .choice = x->pinned};
    task product = product_task(r, 0);
    return pipeline_list_algorithms(r->pipeline, &product, found, capacity, x->name);
}

int engine_matmul_algorithms(pipeline *p, const matmul *x, matmul_choice *found, int capacity)
{
    return prepare(&(matmul_run){p, x}, found, capacity);
}

double engine_matmul(pipeline *p, const matmul *x)
{
    matmul_run r = {p, x};
    prepare(&r, &r.options.choice, 1);
    if (pipeline_has_failed(p))
        return 0;
    begin_epilogue(&r);
    int64_t panels = divided_up(r.plan.layer_depth, r.plan.depth);
    for (; r.round < r.plan.rounds; r.round++) {
        for (r.panel = 0; r.panel < panels; r.panel++, r.panels_so_far++)
            add_panel(&r, r.panel == panels - 1);
        finish_blocks(&r);
    }
    double largest = end_epilogue(&r);
    pipeline_fence(p); /* the tasks point into `r` */
    return largest;
}
