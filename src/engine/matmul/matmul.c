/* The sums over k. They stay in the compute type from panel to panel, and from device to device. */
#include "engine/matmul/run.h"

#include "matrix/shared_upload.h"
#include "matrix/tiling.h"
#include "support/arithmetic.h"

static bool job_of(const matmul_run *r, int team, matmul_job *j)
{
    const matmul_plan *plan = r->plan;
    job_extent at;
    bool has_job = locate_job(&plan->shape, &plan->cut, pipeline_teams(r->pipeline), r->round, team, &at);
    *j = (matmul_job){
        team, at.rows, {at.cols.start + team % plan->cut.layers * plan->slice, plan->slice}, at.cols, at.k};
    return has_job;
}

static void end_step(const matmul_run *r)
{
    if (r->x->split == SPLIT_WITHOUT_OVERLAP)
        pipeline_fence(r->pipeline);
}

void take_matmul_step(const matmul_run *r, matmul_step *step)
{
    matmul_job j;
    if (job_of(r, pipeline_team(r->pipeline), &j))
        step(r, &j);
    end_step(r);
}

typedef struct {
    matmul_run run;
    matmul_part *part;
} matmul_parts;

static transfer part_of_job(const void *state, int team)
{
    const matmul_parts *all = state;
    matmul_job j;
    return job_of(&all->run, team, &j) ? all->part(&all->run, &j) : (transfer){0};
}

void upload_matmul_parts(const matmul_run *r, matmul_part *part, team_group sharers)
{
    matmul_parts all = {*r, part};
    upload_shared(r->pipeline, TRANSFERS(part_of_job, all), sharers);
    end_step(r);
}

void download_matmul_parts(const matmul_run *r, matmul_part *part)
{
    matmul_parts all = {*r, part};
    pipeline_download(r->pipeline, TRANSFERS(part_of_job, all));
    end_step(r);
}

static range slice_for(const matmul_run *r, int finisher)
{
    return (range){finisher % r->plan->cut.layers * r->plan->slice, r->plan->slice};
}

view sums_for(const matmul_run *r, int finisher)
{
    return view_col_panel(r->tiles->sums, slice_for(r, finisher));
}

range panel_of(const matmul_run *r, const matmul_job *j)
{
    int64_t done = r->panel * r->plan->cut.depth;
    return (range){j->k.start + done, smaller(r->plan->cut.depth, j->k.length - done)};
}

view factor_tile(const matmul_run *r, int which)
{
    int64_t turn = r->panels_so_far % 2;
    return which == OF_A ? r->tiles->a[turn] : view_transposed(r->tiles->b[turn]);
}

view factor_panel(const matmul_run *r, const matmul_job *j, int which)
{
    return view_block(which == OF_A ? r->x->a : view_transposed(r->x->b), which == OF_A ? j->rows : j->span,
                      panel_of(r, j));
}

static void pad_factor(const matmul_run *r, const matmul_job *j)
{
    range beyond = {view_cols(factor_panel(r, j, r->input)), r->plan->cut.depth};
    pipeline_run(r->pipeline, scaled_copy(ZERO, NO_VIEW, view_col_panel(factor_tile(r, r->input), beyond)));
}

static transfer factor_part(const matmul_run *r, const matmul_job *j)
{
    return (transfer){factor_panel(r, j, r->input), factor_tile(r, r->input)};
}

static void load_factor(const matmul_run *r)
{
    take_matmul_step(r, pad_factor);
    upload_matmul_parts(r, factor_part, (r->input == OF_A ? sharers_of_a : sharers_of_b)(&r->plan->cut));
}

/* Each part of a factor counts once, in the first block that it reaches. */
static void add_factor_to_gradient(const matmul_run *r, const matmul_job *j)
{
    int which = r->x->epilogue & EPILOGUE_BGRADA ? OF_A : OF_B;
    range own = which == OF_A ? j->rows : j->span, other = which == OF_A ? j->span : j->rows;
    if (other.start == 0)
        add_to_gradient(r, tile_for(factor_panel(r, j, which), factor_tile(r, which)), own.start);
}

static view multiplied_tile(const matmul_run *r, int which)
{
    return r->x->converts_factors ? r->tiles->converted[which] : factor_tile(r, which);
}

static task product_task(const matmul_run *r)
{
    view b = view_row_panel(multiplied_tile(r, OF_B), slice_for(r, r->finisher));
    return (task){TASK_MATMUL,
                  is_alpha_in_sums(r->x) ? r->x->alpha : ONE,
                  r->panel ? ONE : ZERO,
                  multiplied_tile(r, OF_A),
                  view_transposed(b),
                  sums_for(r, r->finisher),
                  .scratch = view_of_bytes(r->tiles->workspace.data, r->plan->workspace_bytes),
                  .matmul = r->options};
}

static void multiply(const matmul_run *r, const matmul_job *j)
{
    task product = product_task(r);
    if (has_block_scales(r->x) && !r->x->converts_factors) {
        expand_scales(r, j, OF_A, (range){0, r->plan->cut.rows});
        expand_scales(r, j, OF_B, slice_for(r, r->finisher));
    }
    pipeline_run(r->pipeline, scalar_is(r->x->alpha, 0) ? scaled_copy(ZERO, NO_VIEW, product.c) : product);
}

/* In the last panel, each block of sums leaves for its finisher while the next is being multiplied. */
static void add_panel(matmul_run *r, bool is_last)
{
    for (r->input = OF_A; r->input <= OF_B; r->input++)
        load_factor(r);
    for (r->input = OF_A; r->input <= OF_B && has_block_scales(r->x); r->input++)
        upload_matmul_parts(r, run_scales_part, NO_SHARERS);
    for (r->input = OF_A; r->input <= OF_B && r->x->converts_factors; r->input++)
        take_matmul_step(r, convert_factor);
    if (r->x->epilogue & (EPILOGUE_BGRADA | EPILOGUE_BGRADB))
        take_matmul_step(r, add_factor_to_gradient);
    for (r->finisher = 0; r->finisher < r->plan->cut.layers; r->finisher++) {
        take_matmul_step(r, multiply);
        if (is_last)
            pipeline_communicate(r->pipeline, REDUCE, (team_group){1, r->plan->cut.layers}, r->finisher,
                                 sums_for(r, r->finisher));
    }
}

/* What stays the same during a run. */
typedef struct {
    matmul_plan plan;
    matmul_tiles tiles;
    matmul_options options;
} matmul_setup;

static matmul_run prepare(pipeline *p, const matmul *x, matmul_setup *s)
{
    s->plan = plan_matmul(p, x);
    s->tiles = take_matmul_tiles(p, x, &s->plan);
    s->options = (matmul_options){x->compute,
                                  .a_scales = s->tiles.expanded[OF_A],
                                  .b_scales = s->tiles.expanded[OF_B],
                                  .scale_run = scale_run(x->scales[OF_A].mode),
                                  .is_pinned = x->is_pinned,
                                  .choice = x->pinned,
                                  .wishes = x->wishes};
    return (matmul_run){p, x, &s->plan, &s->tiles, &s->options};
}

static int list_algorithms(const matmul_run *r, matmul_choice *found, int capacity)
{
    task product = product_task(r);
    return is_trial(r->pipeline)
               ? 0
               : pipeline_list_algorithms(r->pipeline, &product, found, capacity, r->x->name);
}

int engine_matmul_algorithms(pipeline *p, const matmul *x, matmul_choice *found, int capacity)
{
    matmul_setup setup;
    matmul_run r = prepare(p, x, &setup);
    return list_algorithms(&r, found, capacity);
}

void engine_matmul(pipeline *p, const matmul *x, matmul_answers *answers)
{
    matmul_setup setup;
    matmul_run r = prepare(p, x, &setup);
    list_algorithms(&r, &setup.options.choice, 1);
    if (is_trial(p) || pipeline_has_failed(p))
        return;
    begin_epilogue(&r);
    int64_t panels = divided_up(setup.plan.cut.layer_depth, setup.plan.cut.depth);
    for (; r.round < plan_rounds(&setup.plan.shape, &setup.plan.cut, pipeline_teams(p)); r.round++) {
        for (r.panel = 0; r.panel < panels; r.panel++, r.panels_so_far++)
            add_panel(&r, r.panel == panels - 1);
        finish_blocks(&r);
    }
    end_epilogue(&r, answers);
    pipeline_fence(p); /* the tasks and transfers point into `setup` */
}
