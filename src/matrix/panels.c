#include "matrix/panels.h"

#include "support/arithmetic.h"

static int64_t buffer_bytes(element_type type, device_layout l, int64_t longest)
{
    return tile_bytes(type, l.side * divided_up(longest, l.side * smaller(l.rows, l.cols)), l.side);
}

/* The teams over which the rows of `v` are dealt out. */
static team_group row_holders(view v)
{
    return v.transposed ? (team_group){v.rows.layout.procs, v.cols.layout.procs}
                        : (team_group){1, v.rows.layout.procs};
}

panel_pool panel_pool_open(pipeline *p, view matrix, int64_t longest)
{
    panel_pool pool = {p, pipeline_room(p)};
    device_layout layout = {matrix.rows.layout.procs, matrix.cols.layout.procs, tile_side(matrix)};
    for (int i = 0; i < PANEL_BUFFERS && is_distributed(matrix); i++)
        pool.buffers[i] = pipeline_take(p, buffer_bytes(matrix.type, layout, longest));
    pipeline_link(p, row_holders(matrix));
    pipeline_link(p, row_holders(view_transposed(matrix)));
    return pool;
}

void panel_pool_close(const panel_pool *pool)
{
    if (pipeline_room(pool->pipeline) < pool->room_before)
        pipeline_release(pool->pipeline, pool->room_before);
}

static view next_buffer(panel_pool *pool)
{
    return pool->buffers[pool->taken++ % PANEL_BUFFERS];
}

static int holder_of(const dimension *d, int64_t index)
{
    return axis_place_of_index(d->layout, d->window.start + index);
}

static void fill_buffer(const panel_pool *pool, view from, view to)
{
    pipeline_run_in(pool->pipeline, LANE_PRIORITY, &(task){TASK_TRANSFORM, ONE, .a = from, .c = to});
}

static view spread_buffer(panel_pool *pool, view panel, view like)
{
    view own = own_part(panel);
    return cols_of(&panel)->layout.procs == 1
               ? own
               : tile_in(next_buffer(pool), like, view_rows(own), view_cols(panel));
}

/* As an adjoint it stores each strip of rows in one piece, and BLAS can still take it. */
view panel_strips(panel_pool *pool, view panel)
{
    return spread_buffer(pool, panel, view_adjoint(panel));
}

void panel_spread_strip(const panel_pool *pool, view panel, view spread, range rows)
{
    team_group group = row_holders(view_transposed(panel));
    view own = own_part(view_row_panel(panel, rows)),
         strip = view_row_panel(spread, own_span(rows_of(&panel), rows));
    if (group.size > 1 && view_cols(own))
        fill_buffer(pool, own, strip);
    pipeline_communicate(pool->pipeline, BROADCAST, group, holder_of(cols_of(&panel), 0), strip);
}

view panel_spread(panel_pool *pool, view panel)
{
    view spread = spread_buffer(pool, panel, panel);
    panel_spread_strip(pool, panel, spread, all_rows(panel));
    return spread;
}

/* The tiles that this team needs, and that one position of its group holds. */
typedef struct {
    panel_pool *pool;
    dimension from, to;
    int64_t side;
    int root;
} realignment;

/* Between their places by `d`, and `packed`, where they follow one another. Returns the rows that they have.
 */
static int64_t copy_tiles(const realignment *r, const dimension *d, view placed, view packed)
{
    int64_t count = 0;
    for (range tile = first_own_tile(&r->to, r->side); tile.length;
         tile = next_own_tile(&r->to, r->side, tile)) {
        if (holder_of(&r->from, tile.start) != r->root)
            continue;
        view in_pack = view_row_panel(packed, (range){count, tile.length});
        if (d == &r->from)
            fill_buffer(r->pool, view_row_panel(placed, own_span(d, tile)), in_pack);
        else if (d)
            fill_buffer(r->pool, in_pack, view_row_panel(placed, own_span(d, tile)));
        count += tile.length;
    }
    return count;
}

/* On a square device grid, the team on the diagonal has just the rows that the rest of its group needs. */
static view pass_on_whole(const realignment *r, team_group group, view spread)
{
    range rows = {0, local_range(&r->to, r->to.coordinate).length};
    view copy = tile_in(next_buffer(r->pool), spread, rows.length, view_cols(spread)),
         aligned = r->from.coordinate == r->to.coordinate ? view_row_panel(spread, rows) : copy;
    pipeline_communicate(r->pool->pipeline, BROADCAST, group, r->to.coordinate, aligned);
    return aligned;
}

view panel_align(panel_pool *pool, view panel, view spread, view target)
{
    if (panel.transposed == target.transposed || !is_distributed(panel))
        return spread;
    realignment r = {pool, *rows_of(&panel), *rows_of(&target), tile_side(panel)};
    r.to.window = r.from.window;
    if (r.to.layout.procs == r.from.layout.procs)
        return pass_on_whole(&r, row_holders(panel), spread);
    bool has_one_root = r.to.layout.procs % r.from.layout.procs == 0 || view_rows(panel) <= r.side;
    view aligned =
        tile_in(next_buffer(pool), panel, local_range(&r.to, r.to.coordinate).length, view_cols(panel));
    view memory = has_one_root ? aligned : next_buffer(pool);
    for (r.root = 0; r.root < r.from.layout.procs; r.root++) {
        view packed = tile_in(memory, panel, copy_tiles(&r, NULL, NO_VIEW, NO_VIEW), view_cols(panel));
        if (r.root == r.from.coordinate)
            copy_tiles(&r, &r.from, spread, packed);
        pipeline_communicate(pool->pipeline, BROADCAST, row_holders(panel), r.root, packed);
        if (!has_one_root)
            copy_tiles(&r, &r.to, aligned, packed);
    }
    return aligned;
}

static void update_block(pipeline *p, lane_id lane, const panel_update *u, range rows, range cols)
{
    rows = own_span(rows_of(&u->c), rows), cols = own_span(cols_of(&u->c), cols);
    pipeline_run_in(p, lane,
                    &(task){TASK_GEMM, u->alpha, u->beta, view_row_panel(u->a, rows),
                            view_col_panel(u->b, cols), view_block(own_part(u->c), rows, cols)});
}

void update_own_part(pipeline *p, lane_id lane, const panel_update *u, range rows, range cols)
{
    const dimension *across = cols_of(&u->c);
    int64_t side = tile_side(u->c);
    if (!view_is_lower(u->c))
        update_block(p, lane, u, rows, cols);
    else
        for (range tile = first_own_tile(across, side); tile.length; tile = next_own_tile(across, side, tile))
            if (ranges_overlap(tile, cols))
                update_block(
                    p, lane, u,
                    (range){larger(tile.start, rows.start), range_end(rows) - larger(tile.start, rows.start)},
                    tile);
}
