#include "engine/way_back.h"

#include "engine/reflectors.h"
#include "engine/trsm.h"
#include "matrix/columns.h"
#include "matrix/panels.h"
#include "support/arithmetic.h"

int64_t reflector_block_width(view a)
{
    return is_distributed(a)
               ? tile_side(a)
               : 2 * clamped(rounded_up(view_rows(a) / 32, BAND), INT64_C(2) * BAND, FAST_DEPTH / 2);
}

panel_reflectors new_panel_reflectors(pipeline *p, view a, int64_t first_row, bool are_applied)
{
    int64_t n = view_rows(a), count = larger(0, n - first_row);
    view taus = new_tile(p, (view){a.type, .is_elsewhere = a.is_elsewhere}, n, 1);
    return (panel_reflectors){view_block(a, from_index(first_row), (range){0, count}),
                              reshaped(taus, a.type, 1, n, 1),
                              new_matrix_like(p, a, reflector_block_width(a), are_applied ? n : 0)};
}

static int64_t block_count(const panel_reflectors *r)
{
    return view_cols(r->factors) ? divided_up(view_cols(r->vectors), view_rows(r->factors)) : 0;
}

static range block_columns(const panel_reflectors *r, int64_t number)
{
    int64_t width = view_rows(r->factors);
    return (range){number * width, smaller(width, view_cols(r->vectors) - number * width)};
}

static view block_vectors(const panel_reflectors *r, range cols)
{
    return view_block(r->vectors, from_index(cols.start), cols);
}

static view block_factor(const panel_reflectors *r, range cols)
{
    return view_block(r->factors, (range){0, cols.length}, cols);
}

static view new_block_buffer(pipeline *p, const panel_reflectors *r)
{
    return new_tile(p, r->factors, view_cols(r->factors), view_rows(r->factors));
}

/* inv(T) is V'V above the diagonal, and 1 / tau on it. */
void form_block_factors(pipeline *p, const panel_reflectors *r)
{
    if (!block_count(r))
        return;
    int64_t width = view_rows(r->factors);
    view buffer = new_block_buffer(p, r), gram = new_tile(p, r->factors, width, width);
    for (int64_t number = 0; number < block_count(r); number++) {
        range cols = block_columns(r, number);
        view t = own_part(block_factor(r, cols)), inverse = tile_for(t, gram);
        if (!view_cols(t))
            continue;
        view v = copy_reflectors(p, own_part(block_vectors(r, cols)), buffer);
        multiply_tiles(p, ONE, view_adjoint(v), v, ZERO, inverse);
        pipeline_run(p, scaled_copy(ONE, view_col_panel(r->inverse_taus, cols), diagonal_of(inverse)));
        make_identity(p, t);
        engine_triangular(p, TASK_TRSM, ONE, view_upper(inverse, 0), t);
    }
}

/* Groups of sweeps follow each other down the vectors, so that few vectors can fill a GPU too. These take
 * about the room that divide and conquer gives back. */
static int64_t groups_together(view z)
{
    int64_t share = divided_up(view_rows(z), divided_up(column_holders(z).size, 2));
    return smaller(clamped(share * element_size(real_type(z.type)) / 4096, 2, 32),
                   divided_up(view_rows(z), SWEEP_GROUP));
}

static view reflectors_of_groups(view stored, range groups)
{
    int n = (int)view_rows(stored), first = (int)larger(groups.start * SWEEP_GROUP, 1),
        end = (int)smaller(range_end(groups) * SWEEP_GROUP, n);
    return view_block(view_upper(stored, 1), (range){0, sweep_column(n, first)},
                      (range){sweep_column(n, end - 1), end - first});
}

void apply_bulges(pipeline *p, view stored, view z)
{
    int64_t room = pipeline_room(p), n = view_rows(z), together = groups_together(z);
    view scratch = new_column(p, z, together * sweep_group_bytes(z.type, n)),
         copies = new_tile(p, z, n, is_distributed(z) ? smaller(together * SWEEP_GROUP, n) : 0);
    for (int64_t end = divided_up(n, SWEEP_GROUP), first; end > 0 && !is_trial(p); end = first) {
        first = rounded_down(end - 1, together);
        view part = reflectors_of_groups(stored, (range){first, end - first});
        pipeline_run(
            p, (task){TASK_APPLY_BULGES,
                      .a = gather_columns(p, part, tile_in(copies, z, view_rows(part), view_cols(part))),
                      .c = own_part(z), .scratch = scratch, .first = (int)first * SWEEP_GROUP,
                      .groups = (int)(end - first)});
    }
    pipeline_release(p, room);
}

/* Nothing hides the download of the last part, so the parts shrink as far as gemm stays fast. Several devices
 * would pass the reflectors around again for each. */
static range part_from(view z, int64_t vectors, int64_t start)
{
    int64_t left = vectors - start, least = larger(vectors / 16, FAST_DEPTH);
    return (range){start, is_distributed(z) || left < 2 * least ? left : rounded_up(left / 2, CUT)};
}

void apply_panels(pipeline *p, const panel_reflectors *r, view z, int64_t most, vector_destination to)
{
    int64_t skipped = view_rows(z) - view_rows(r->vectors);
    view buffer = new_block_buffer(p, r),
         products = new_tile(p, z, view_rows(r->factors),
                             2 * axis_count(z.cols.layout, part_from(z, most, 0).length, 0));
    panel_pool pool = panel_pool_open(p, z, view_rows(z));
    for (range cols = part_from(z, most, 0); cols.start < view_cols(z);
         cols = part_from(z, most, range_end(cols))) {
        view part = view_col_panel(z, cols);
        for (int64_t number = block_count(r) - 1; number >= 0; number--) {
            range block = block_columns(r, number);
            view v = copy_reflectors(p, panel_spread(&pool, block_vectors(r, block)), buffer);
            apply_block(p, v, panel_spread(&pool, block_factor(r, block)), products,
                        own_part(view_row_panel(part, from_index(skipped + block.start))));
        }
        /* The receiver may need that room for panels of its own. */
        panel_pool_close(&pool);
        if (to.receive)
            to.receive(p, to.state, part, cols.start);
    }
}
