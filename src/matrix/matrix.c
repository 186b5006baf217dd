#include "matrix/matrix.h"

#include "support/arithmetic.h"

static axis axis_of(device_layout l, int procs)
{
    return axis_cyclic(l.side, l.side, 0, procs);
}

int64_t most_local_rows(device_layout l, int64_t rows)
{
    return axis_count(axis_of(l, l.rows), rows, 0);
}

/* Over MPI each leader carries its team's panels alone. That takes longer than one device needs for all the
 * arithmetic, unless many teams divide them. */
static bool panels_repay_travel(const pipeline *p)
{
    return pipeline_teams(p) > 16 || pipeline_expects_connection(p);
}

static bool fits_in(const pipeline *p, device_layout l, resident_step *step, view a, view b)
{
    pipeline trial = trial_of(p);
    view a_here = move_in(&trial, l, a), b_here = move_in(&trial, l, b);
    if (trial_fits(&trial, p))
        step(&trial, a_here, b_here);
    return trial_fits(&trial, p);
}

bool choose_layout(pipeline *p, resident_step *step, view a, view b, device_layout *l)
{
    int teams = pipeline_teams(p);
    int64_t order = view_rows(a), whole = tile_bytes(a.type, order, order + view_cols(b));
    *l = FIRST_TEAM;
    bool fits_one = a.space == IN_HOST && fits_in(p, *l, step, a, b);
    if (a.space != IN_HOST || teams == 1 || !is_worth_several_teams(p, whole) || order <= CUT ||
        (fits_one && !panels_repay_travel(p)))
        return fits_one;
    for (int rows = 1; rows * rows <= teams; rows++)
        if (teams % rows == 0)
            *l = (device_layout){rows, teams / rows};
    /* Small tiles save room for panels, but make gemm slow. */
    int64_t best = clamped(order / LEAST_TILES_PER_DEVICE / l->cols, CUT, LEAF_ORDER);
    for (int64_t side = best; side >= best / 4; side /= 2) {
        l->side = rounded_up(side, CUT);
        if (fits_in(p, *l, step, a, b))
            return true;
    }
    return false;
}

/* Each team moves one tile. */
typedef struct {
    view host, matrix;
    int64_t side, row, col;
} tile_move;

static transfer tile_of_team(const void *state, int team)
{
    const tile_move *m = state;
    int down = m->matrix.rows.layout.procs;
    if (team >= down * m->matrix.cols.layout.procs)
        return (transfer){0};
    int64_t left = m->col + team / down * m->side;
    range rows = {m->row + team % down * m->side, m->side},
          cols = {larger(left, 0), clamped(left + m->side, 0, m->side)};
    return (transfer){view_block(m->host, rows, cols),
                      view_general(own_part(view_block(m->matrix, rows, cols)))};
}

static void move(pipeline *p, void (*record)(pipeline *p, transfers all), view host, view matrix)
{
    tile_move m = {host, matrix, is_distributed(matrix) ? tile_side(matrix) : AXIS_UNBOUNDED};
    int64_t stride = m.side * matrix.cols.layout.procs;
    for (m.col = is_distributed(matrix) ? -(matrix.cols.window.start % stride) : 0;
         m.col < view_cols(host) && !is_trial(p); m.col += stride)
        for (m.row = 0; m.row < view_rows(host); m.row += m.side * matrix.rows.layout.procs)
            record(p, TRANSFERS(tile_of_team, m));
}

void move_into(pipeline *p, view host, view matrix)
{
    move(p, pipeline_upload, host, matrix);
}

view as_tile(pipeline *p, view part, view buffer)
{
    if (part.space == IN_DEVICE)
        return part;
    move_into(p, part, tile_for(part, buffer));
    return tile_for(part, buffer);
}

view new_matrix(pipeline *p, device_layout l, view host)
{
    int team = pipeline_team(p);
    dimension rows = {axis_of(l, l.rows), team % l.rows, all_rows(host)},
              cols = {axis_of(l, l.cols), team / l.rows % l.cols, all_cols(host)};
    view matrix =
        new_tile(p, (view){host.type, .is_elsewhere = team >= l.rows * l.cols},
                 axis_count(rows.layout, view_rows(host), 0), axis_count(cols.layout, view_cols(host), 0));
    matrix.rows = rows;
    matrix.cols = cols;
    return matrix;
}

view move_in(pipeline *p, device_layout l, view host)
{
    view matrix = new_matrix(p, l, host);
    move_into(p, host, matrix);
    return view_shaped_like(matrix, host);
}

void move_out(pipeline *p, view matrix, view host)
{
    if (host.form == FORM_UNIT_DIAGONAL)
        host = view_with_form(view_lower(host, 1), FORM_PLAIN);
    move(p, pipeline_download, host, matrix);
}

int64_t tile_side(view v)
{
    return is_distributed(v) ? smaller(v.rows.layout.block, v.cols.layout.block) : LEAF_ORDER;
}

view own_part(view v)
{
    v.rows = (dimension){axis_undivided(), 0, local_range(&v.rows, v.rows.coordinate)};
    v.cols = (dimension){axis_undivided(), 0, local_range(&v.cols, v.cols.coordinate)};
    return view_general(v);
}

view own_tile(view v)
{
    view own = own_part(v);
    if (!view_rows(own) || !view_cols(own))
        own.rows.window.length = own.cols.window.length = 0;
    return view_shaped_like(own, v);
}

range own_span(const dimension *d, range part)
{
    dimension narrow = *d;
    narrow.window =
        (range){d->window.start + part.start, clamped(d->window.length - part.start, 0, part.length)};
    range own = local_range(&narrow, d->coordinate);
    return (range){own.start - local_range(d, d->coordinate).start, own.length};
}

static range tile_from(const dimension *d, int64_t side, int64_t start)
{
    return (range){start, clamped(d->window.length - start, 0, side)};
}

range first_own_tile(const dimension *d, int64_t side)
{
    int procs = d->layout.procs;
    return tile_from(
        d, side, side * ((d->coordinate - axis_place_of_index(d->layout, d->window.start) + procs) % procs));
}

range next_own_tile(const dimension *d, int64_t side, range tile)
{
    return tile_from(d, side, tile.start + side * d->layout.procs);
}

dimension steps_of(view a)
{
    a.cols.window.length = smaller(view_rows(a), view_cols(a));
    return a.cols;
}

bool fetch_diagonal(pipeline *p, view a, element_type type, void *diagonal)
{
    int64_t room = pipeline_room(p), side = tile_side(a);
    dimension steps = steps_of(a);
    view own = new_tile(p, (view){type, .is_elsewhere = a.is_elsewhere}, view_cols(a), 1);
    pipeline_run(p, scaled_copy(ZERO, NO_VIEW, own));
    for (range tile = first_own_tile(&steps, side); tile.length; tile = next_own_tile(&steps, side, tile)) {
        view square = own_tile(view_block(a, tile, tile));
        if (view_rows(square))
            pipeline_run(p, scaled_copy(ONE, diagonal_of(square),
                                        view_transposed(view_row_panel(own, own_span(&steps, tile)))));
    }
    bool is_done = pipeline_gather(p, own, steps, diagonal);
    pipeline_release(p, room);
    return is_done;
}

bool is_leaf(view v)
{
    return v.space == IN_DEVICE && view_rows(v) <= tile_side(v);
}

quarters quartered(view lower)
{
    range first, second;
    halve(view_rows(lower), is_distributed(lower) ? tile_side(lower) : CUT, &first, &second);
    return (quarters){view_block(lower, first, first), view_general(view_block(lower, second, first)),
                      view_block(lower, second, second)};
}
