/* Scales for runs of k. cuBLASLt takes them in layouts of its own. Where it lacks those for runs of 16 and
 * 32, they are multiplied into BF16 copies of the factors, which hold the products exactly. */
#include "engine/matmul/run.h"

#include "matrix/tiling.h"
#include "support/arithmetic.h"

static range scale_rows(const scales *s, range rows)
{
    return coarsened(rows, s->mode == PER_BLOCK ? SCALE_BLOCK : 1);
}

transfer run_scales_part(const matmul_run *r, const matmul_job *j)
{
    const scales *s = &r->x->scales[r->input];
    return (transfer){s->mode < PER_RUN
                          ? NO_VIEW
                          : view_block(s->values, scale_rows(s, r->input == OF_A ? j->rows : j->span),
                                       coarsened(panel_of(r, j), stored_run(r->x))),
                      r->tiles->scales[r->input]};
}

static view loaded_scales(const matmul_run *r, const matmul_job *j, int which)
{
    matmul_run loading = *r;
    loading.input = which;
    transfer loaded = run_scales_part(&loading, j);
    return tile_for(loaded.host, loaded.tile);
}

void convert_factor(const matmul_run *r, const matmul_job *j)
{
    view panel = factor_panel(r, j, r->input), wide = r->tiles->converted[r->input];
    int64_t depth = view_cols(panel) * values_per_element(panel.type);
    pipeline_run(r->pipeline, scaled_copy(ZERO, NO_VIEW, view_col_panel(wide, from_index(depth))));
    pipeline_run(r->pipeline,
                 coarse_map(MAP_PRODUCT, ONE, view_transposed(tile_for(panel, factor_tile(r, r->input))),
                            view_transposed(loaded_scales(r, j, r->input)),
                            scale_run(r->x->scales[OF_A].mode),
                            view_transposed(view_block(wide, all_rows(panel), (range){0, depth}))));
}

void expand_scales(const matmul_run *r, const matmul_job *j, int which, range part)
{
    const scales *s = &r->x->scales[which];
    view values = view_row_panel(loaded_scales(r, j, which), scale_rows(s, part)),
         target = r->tiles->expanded[which];
    int repeats = s->mode == PER_BLOCK ? SCALE_BLOCK : 1;
    task expansion =
        coarse_map(MAP_PRODUCT, ONE, NO_VIEW, values, repeats,
                   view_block(target, (range){0, view_rows(values) * repeats}, all_cols(values)));
    if (has_micro_scales(r->x))
        expansion.kind = TASK_TILE_SCALES, expansion.c = target;
    pipeline_run(r->pipeline, scaled_copy(ONE, NO_VIEW, target));
    if (!view_is_empty(values))
        pipeline_run(r->pipeline, expansion);
}
