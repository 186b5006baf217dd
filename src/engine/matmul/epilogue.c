/* What a matmul does with a block once its sum over k is complete. */
#include "engine/matmul/run.h"

#include "matrix/shared_upload.h"
#include "matrix/tiling.h"
#include "support/arithmetic.h"

/* The part of a matrix, a column or a row that goes with the job's block. */
static view part_for(const matmul_job *j, view v)
{
    return view_block(v, view_rows(v) == 1 ? all_rows(v) : j->rows,
                      view_cols(v) == 1 ? all_cols(v) : j->cols);
}

/* The inputs of an epilogue, of which most are usually empty. */
enum { INPUT_C = SCALED_OPERANDS, INPUT_BIAS, INPUT_AUX, INPUTS };

static view input_for(const matmul_run *r, const matmul_job *j, int input)
{
    const matmul *x = r->x;
    if (view_is_empty(view_block(x->d, j->rows, j->cols)))
        return NO_VIEW;
    if (input < SCALED_OPERANDS)
        return x->scales[input].mode >= PER_RUN ? NO_VIEW : part_for(j, x->scales[input].values);
    return input == INPUT_C                                     ? part_for(j, x->c)
           : input == INPUT_BIAS && x->epilogue & EPILOGUE_BIAS ? part_for(j, x->bias)
           : input == INPUT_AUX && x->epilogue & DERIVATIVES    ? part_for(j, x->aux)
                                                                : NO_VIEW;
}

static view input_tile(const matmul_run *r, const matmul_job *j, int input)
{
    const matmul_tiles *t = r->tiles;
    return tile_for(input_for(r, j, input), input < SCALED_OPERANDS ? t->scales[input]
                                            : input == INPUT_C      ? t->c
                                            : input == INPUT_BIAS   ? t->bias
                                                                    : t->aux);
}

static transfer input_part(const matmul_run *r, const matmul_job *j)
{
    return (transfer){input_for(r, j, r->input), input_tile(r, j, r->input)};
}

void add_to_gradient(const matmul_run *r, view terms, int64_t start)
{
    if (!view_is_empty(terms))
        pipeline_run(r->pipeline,
                     map_task(FOLD_SUM, ONE, terms, ONE, NO_VIEW,
                              view_row_panel(r->tiles->gradient, (range){start, view_rows(terms)})));
}

void begin_epilogue(const matmul_run *r)
{
    pipeline_run(r->pipeline, scaled_copy(ZERO, NO_VIEW, r->tiles->gradient));
    pipeline_run(r->pipeline, scaled_copy(ZERO, NO_VIEW, r->tiles->largest));
}

static void apply(const matmul_run *r, formula how, scalar beta, view input, view work)
{
    if (!view_is_empty(input))
        pipeline_run(r->pipeline, map_task(how, ONE, work, beta, input, work));
}

static void apply_linear_part(const matmul_run *r, const matmul_job *j, view work)
{
    view c = input_tile(r, j, INPUT_C);
    if (!is_alpha_in_sums(r->x))
        pipeline_run(r->pipeline, scaled_copy(r->x->alpha, tile_for(work, sums_for(r, j->team)), work));
    apply(r, MAP_PRODUCT, ZERO, input_tile(r, j, OF_A), work);
    apply(r, MAP_PRODUCT, ZERO, input_tile(r, j, OF_B), work);
    if (!view_is_empty(c))
        pipeline_run(r->pipeline, map_task(MAP_PRODUCT, r->x->beta, c, ONE, input_tile(r, j, OF_C), work));
}

/* What cannot wait for the last pass. */
static void apply_by_passes(const matmul_run *r, const matmul_job *j, view work)
{
    pipeline *p = r->pipeline;
    unsigned epilogue = r->x->epilogue;
    apply(r, MAP_SUM, ONE, input_tile(r, j, INPUT_BIAS), work);
    if (epilogue & EPILOGUE_AUX)
        pipeline_run(p, map_task(epilogue & EPILOGUE_RELU ? MAP_STEP : MAP_SUM, ONE, work, ZERO, NO_VIEW,
                                 tile_for(work, r->tiles->aux)));
    if (epilogue & ACTIVATIONS)
        pipeline_run(p, map_task(activation_of(r->x), ONE, work, ZERO, NO_VIEW, work));
    apply(r, epilogue & EPILOGUE_DRELU ? MAP_RELU_GRADIENT : MAP_GELU_GRADIENT, ZERO,
          input_tile(r, j, INPUT_AUX), work);
    if (epilogue & EPILOGUE_BGRAD)
        add_to_gradient(r, work, j->rows.start);
}

static void apply_epilogue(const matmul_run *r, const matmul_job *j)
{
    const matmul *x = r->x;
    view d = tile_for(view_block(x->d, j->rows, j->cols), r->tiles->d), d_scales = input_tile(r, j, OF_D);
    view work = tile_for(d, is_alpha_in_sums(x) ? sums_for(r, j->team) : r->tiles->work);
    if (view_is_empty(d))
        return;
    bool takes_passes = x->epilogue & (EPILOGUE_AUX | DERIVATIVES | EPILOGUE_BGRAD),
         is_scaled = !view_is_empty(d_scales);
    apply_linear_part(r, j, work);
    if (takes_passes)
        apply_by_passes(r, j, work);
    pipeline_run(r->pipeline,
                 finish_task(takes_passes ? MAP_SUM : activation_of(x), is_scaled ? ONE : x->d_factor, work,
                             takes_passes ? NO_VIEW : input_tile(r, j, INPUT_BIAS), r->tiles->largest,
                             is_scaled ? work : d));
    if (is_scaled)
        pipeline_run(r->pipeline, map_task(MAP_PRODUCT, x->d_factor, work, ZERO, d_scales, d));
}

static transfer d_part(const matmul_run *r, const matmul_job *j)
{
    return (transfer){view_block(r->x->d, j->rows, j->cols), r->tiles->d};
}

static transfer aux_part(const matmul_run *r, const matmul_job *j)
{
    return (transfer){view_block(r->x->aux, j->rows, j->cols), r->tiles->aux};
}

void finish_blocks(matmul_run *r)
{
    for (r->input = 0; r->input < INPUTS; r->input++)
        upload_matmul_parts(r, input_part, NO_SHARERS);
    take_matmul_step(r, apply_epilogue);
    download_matmul_parts(r, d_part);
    if (r->x->epilogue & EPILOGUE_AUX)
        download_matmul_parts(r, aux_part);
}

static transfer gradient_of_team(const void *state, int team)
{
    const matmul_run *r = state;
    return team ? (transfer){0} : (transfer){r->x->bias, r->tiles->bias};
}

static void store_gradient(const matmul_run *r)
{
    pipeline *p = r->pipeline;
    pipeline_communicate(p, REDUCE, (team_group){1, pipeline_teams(p)}, 0, r->tiles->gradient);
    pipeline_run(p, scaled_copy(ONE, r->tiles->gradient, r->tiles->bias));
    pipeline_download(p, TRANSFERS(gradient_of_team, *r));
}

double end_epilogue(const matmul_run *r)
{
    if (r->x->epilogue & BIAS_GRADIENTS)
        store_gradient(r);
    double largest = 0;
    if (r->x->wants_largest)
        pipeline_largest(r->pipeline, view_row_panel(r->tiles->largest, (range){0, 1}), &largest);
    return largest;
}
