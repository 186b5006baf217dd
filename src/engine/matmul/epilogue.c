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

/* The job's part of a matrix like d, but whose stored columns have one element for each run. */
static view runs_for(const matmul *x, const matmul_job *j, view stored, int run)
{
    return view_block(stored, coarsened(x->d.transposed ? j->cols : j->rows, run),
                      x->d.transposed ? j->rows : j->cols);
}

static view d_for(const matmul *x, const matmul_job *j)
{
    return is_quantized(x) ? runs_for(x, j, along_runs(x, x->d), values_per_element(x->d.type))
                           : view_block(x->d, j->rows, j->cols);
}

static view d_out_for(const matmul *x, const matmul_job *j)
{
    return runs_for(x, j, x->d_out.values, scale_run(x->d_out.mode));
}

static view aux_for(const matmul *x, const matmul_job *j)
{
    return view_block(x->aux, coarsened(j->rows, x->epilogue & EPILOGUE_BIT_MASK ? MASK_RUN : 1), j->cols);
}

/* The inputs of an epilogue, of which most are usually empty. */
enum { INPUT_C = SCALED_OPERANDS, INPUT_BIAS, INPUT_AUX, INPUTS };

static view input_for(const matmul_run *r, const matmul_job *j, int input)
{
    const matmul *x = r->x;
    if (view_is_empty(d_for(x, j)))
        return NO_VIEW;
    if (input < SCALED_OPERANDS)
        return x->scales[input].mode >= PER_RUN ? NO_VIEW : part_for(j, x->scales[input].values);
    return input == INPUT_C                                     ? part_for(j, x->c)
           : input == INPUT_BIAS && x->epilogue & EPILOGUE_BIAS ? part_for(j, x->bias)
           : input == INPUT_AUX && x->epilogue & DERIVATIVES    ? aux_for(x, j)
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
    pipeline_run(r->pipeline, scaled_copy(ZERO, NO_VIEW, r->tiles->aux_largest));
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

static task aux_task(const matmul_run *r, const matmul_job *j, view work)
{
    const matmul *x = r->x;
    view aux = tile_for(aux_for(x, j), r->tiles->aux);
    return x->epilogue & EPILOGUE_BIT_MASK ? pack_task(ONE, work, MASK_RUN, aux, NO_VIEW)
           : x->epilogue & EPILOGUE_RELU
               ? map_task(MAP_STEP, ONE, work, ZERO, NO_VIEW, aux)
               : finish_task(MAP_SUM, x->aux_factor, work, NO_VIEW, r->tiles->aux_largest, aux);
}

/* What cannot wait for the last pass. */
static void apply_by_passes(const matmul_run *r, const matmul_job *j, view work)
{
    pipeline *p = r->pipeline;
    unsigned epilogue = r->x->epilogue;
    apply(r, MAP_SUM, ONE, input_tile(r, j, INPUT_BIAS), work);
    if (epilogue & EPILOGUE_AUX)
        pipeline_run(p, aux_task(r, j, work));
    if (epilogue & ACTIVATIONS)
        pipeline_run(p, map_task(activation_of(r->x), ONE, work, ZERO, NO_VIEW, work));
    if (epilogue & DERIVATIVES)
        pipeline_run(p, coarse_map(epilogue & EPILOGUE_DRELU ? MAP_RELU_GRADIENT : MAP_GELU_GRADIENT, ONE,
                                   work, input_tile(r, j, INPUT_AUX),
                                   epilogue & EPILOGUE_BIT_MASK ? MASK_RUN : 0, work));
    if (epilogue & EPILOGUE_BGRAD)
        add_to_gradient(r, work, j->rows.start);
}

static void apply_epilogue(const matmul_run *r, const matmul_job *j)
{
    const matmul *x = r->x;
    view d = tile_for(d_for(x, j), r->tiles->d), d_scales = input_tile(r, j, OF_D);
    if (view_is_empty(d))
        return;
    view work = view_block(is_alpha_in_sums(x) ? sums_for(r, j->team) : r->tiles->work,
                           (range){0, smaller(j->rows.length, value_rows(x->d) - j->rows.start)},
                           (range){0, smaller(j->cols.length, value_cols(x->d) - j->cols.start)});
    bool takes_passes = x->epilogue & (EPILOGUE_AUX | DERIVATIVES | EPILOGUE_BGRAD),
         is_scaled = is_quantized(x) || !view_is_empty(d_scales);
    apply_linear_part(r, j, work);
    if (takes_passes)
        apply_by_passes(r, j, work);
    pipeline_run(r->pipeline,
                 finish_task(takes_passes ? MAP_SUM : activation_of(x), is_scaled ? ONE : x->d_factor, work,
                             takes_passes ? NO_VIEW : input_tile(r, j, INPUT_BIAS), r->tiles->largest,
                             is_scaled ? work : d));
    if (is_quantized(x))
        pipeline_run(r->pipeline, pack_task(x->d_factor, along_runs(x, work), scale_run(x->d_out.mode), d,
                                            tile_for(d_out_for(x, j), r->tiles->d_out)));
    else if (is_scaled)
        pipeline_run(r->pipeline, map_task(MAP_PRODUCT, x->d_factor, work, ZERO, d_scales, d));
}

static transfer d_part(const matmul_run *r, const matmul_job *j)
{
    return (transfer){d_for(r->x, j), r->tiles->d};
}

static transfer d_out_part(const matmul_run *r, const matmul_job *j)
{
    return (transfer){d_out_for(r->x, j), r->tiles->d_out};
}

static transfer aux_part(const matmul_run *r, const matmul_job *j)
{
    return (transfer){aux_for(r->x, j), r->tiles->aux};
}

void finish_blocks(matmul_run *r)
{
    for (r->input = 0; r->input < INPUTS; r->input++)
        upload_matmul_parts(r, input_part, NO_SHARERS);
    take_matmul_step(r, apply_epilogue);
    download_matmul_parts(r, d_part);
    if (is_quantized(r->x))
        download_matmul_parts(r, d_out_part);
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

void end_epilogue(const matmul_run *r, matmul_answers *answers)
{
    if (r->x->epilogue & BIAS_GRADIENTS)
        store_gradient(r);
    if (r->x->wants_largest)
        pipeline_largest(r->pipeline, view_row_panel(r->tiles->largest, (range){0, 1}), &answers->largest);
    if (r->x->wants_aux_largest)
        pipeline_largest(r->pipeline, view_row_panel(r->tiles->aux_largest, (range){0, 1}),
                         &answers->aux_largest);
}
