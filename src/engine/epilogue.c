/* What a matmul does with a block once its sum over k is complete. */
#include "engine/matmul_plan.h"

#include "engine/tiling.h"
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
    const matmul_tiles *t = &r->tiles;
    return tile_for(input_for(r, j, input),
                    input < SCALED_OPERANDS ? t->scales[input]
                    : input == INPUT_C      ? t->c
                    : input == INPUT_BIAS   ? t->bias
                                            : t->aux,
                    j->team);
}

static void load_input(const matmul_run *r, const matmul_job *j)
{
    pipeline_upload(r->pipeline, input_for(r, j, r->input), input_tile(r, j, r->input));
}

/* The gradient's columns follow one another without a gap. Tasks alone touch it in this shape. */
static view whole_gradient(const matmul_run *r, int team)
{
    view columns = r->tiles.gradient;
    int64_t length = view_rows(columns) * view_cols(columns);
    return on_team(view_dense(TYPE_D, IN_DEVICE, columns.data, length, 1, length), team);
}

void add_to_gradient(const matmul_run *r, view terms, int64_t start)
{
    if (!view_is_empty(terms))
        pipeline_run(r->pipeline, map_task(FOLD_SUM, ONE, terms, ONE, NO_VIEW,
                                           view_row_panel(whole_gradient(r, terms.team),
                                                          (range){start, view_rows(terms)})));
}

void begin_epilogue(const matmul_run *r)
{
    for (int team = 0; team < pipeline_teams(r->pipeline); team++) {
        pipeline_run(r->pipeline, scaled_copy(ZERO, NO_VIEW, on_team(r->tiles.gradient, team)));
        pipeline_run(r->pipeline, scaled_copy(ZERO, NO_VIEW, on_team(r->tiles.largest, team)));
    }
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
        pipeline_run(r->pipeline,
                     scaled_copy(r->x->alpha, tile_for(work, sums_for(r, j->team, j->team), j->team), work));
    apply(r, MAP_PRODUCT, ZERO, input_tile(r, j, OF_A), work);
    apply(r, MAP_PRODUCT, ZERO, input_tile(r, j, OF_B), work);
    if (!view_is_empty(c))
        pipeline_run(r->pipeline, map_task(MAP_PRODUCT, r->x->beta, c, ONE, input_tile(r, j, OF_C), work));
    apply(r, MAP_SUM, ONE, input_tile(r, j, INPUT_BIAS), work);
}

static void apply_epilogue(const matmul_run *r, const matmul_job *j)
{
    pipeline *p = r->pipeline;
    unsigned epilogue = r->x->epilogue;
    view d = view_block(r->x->d, j->rows, j->cols);
    view work = tile_for(d, is_alpha_in_sums(r->x) ? sums_for(r, j->team, j->team) : r->tiles.work, j->team);
    if (view_is_empty(d))
        return;
    apply_linear_part(r, j, work);
    if (epilogue & EPILOGUE_AUX)
        pipeline_run(p, map_task(epilogue & EPILOGUE_RELU ? MAP_STEP : MAP_SUM, ONE, work, ZERO, NO_VIEW,
                                 tile_for(d, r->tiles.aux, j->team)));
    if (epilogue & ACTIVATIONS)
        pipeline_run(
            p, map_task(epilogue & EPILOGUE_RELU ? MAP_RELU : MAP_GELU, ONE, work, ZERO, NO_VIEW, work));
    apply(r, epilogue & EPILOGUE_DRELU ? MAP_RELU_GRADIENT : MAP_GELU_GRADIENT, ZERO,
          input_tile(r, j, INPUT_AUX), work);
    if (epilogue & EPILOGUE_BGRAD)
        add_to_gradient(r, work, j->rows.start);
    if (r->x->wants_largest)
        pipeline_run(p, map_task(FOLD_LARGEST, ONE, work, ONE, NO_VIEW,
                                 tile_for(view_col_panel(d, (range){0, 1}), r->tiles.largest, j->team)));
    pipeline_run(p, map_task(MAP_PRODUCT, r->x->d_factor, work, ZERO, input_tile(r, j, OF_D),
                             tile_for(d, r->tiles.d, j->team)));
}

static void store(const matmul_run *r, int team, view tile, view host)
{
    pipeline_download(r->pipeline, tile_for(host, tile, team), ZERO, host);
}

static void store_d(const matmul_run *r, const matmul_job *j)
{
    store(r, j->team, r->tiles.d, view_block(r->x->d, j->rows, j->cols));
}

static void store_aux(const matmul_run *r, const matmul_job *j)
{
    store(r, j->team, r->tiles.aux, view_block(r->x->aux, j->rows, j->cols));
}

void finish_blocks(matmul_run *r)
{
    for (r->input = 0; r->input < INPUTS; r->input++)
        take_matmul_step(r, load_input);
    take_matmul_step(r, apply_epilogue);
    take_matmul_step(r, store_d);
    if (r->x->epilogue & EPILOGUE_AUX)
        take_matmul_step(r, store_aux);
}

/* Each team sums one part of it. */
static void store_gradient(const matmul_run *r)
{
    pipeline *p = r->pipeline;
    const matmul_tiles *t = &r->tiles;
    int teams = pipeline_teams(p);
    int64_t share = view_rows(t->gradient);
    pipeline_fence(p);
    for (int distance = 1; distance < teams; distance++) {
        pipeline_scatter(p, distance, t->gradient, t->gradient_inbox);
        for (int team = 0; team < teams; team++) {
            view own = on_team(view_col_panel(t->gradient, (range){team, 1}), team);
            pipeline_run(p, map_task(MAP_SUM, ONE, own, ONE, t->gradient_inbox, own));
        }
    }
    for (int team = 0; team < teams; team++) {
        pipeline_run(p,
                     scaled_copy(ONE, view_col_panel(t->gradient, (range){team, 1}), on_team(t->bias, team)));
        store(r, team, t->bias, view_row_panel(r->x->bias, (range){team * share, share}));
    }
}

double end_epilogue(const matmul_run *r)
{
    if (r->x->epilogue & BIAS_GRADIENTS)
        store_gradient(r);
    if (!r->x->wants_largest)
        return 0;
    view by_row = view_col_panel(r->tiles.largest, (range){0, 1}),
         overall = view_block(r->tiles.largest, (range){0, 1}, (range){1, 1});
    for (int team = 0; team < pipeline_teams(r->pipeline); team++)
        pipeline_run(r->pipeline, map_task(FOLD_LARGEST, ONE, view_transposed(by_row), ZERO, NO_VIEW,
                                           on_team(overall, team)));
    return pipeline_largest(r->pipeline, overall, pipeline_teams(r->pipeline));
}
