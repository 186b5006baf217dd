/* The columns of b are independent, so each team takes strips of them. It sweeps along the triangle one block
 * row at a time: a row of a and of b arrive, and a finished row of b leaves. A triangle that is too large for
 * that, or whose strips would be too narrow, moves in with b if the devices together hold them. Otherwise it
 * is halved, with a product between the halves. */
#include "engine/trsm.h"

#include "engine/gemm.h"
#include "engine/locality.h"
#include "matrix/panels.h"
#include "matrix/shared_upload.h"
#include "support/arithmetic.h"

#include <stdlib.h>

/* Block rows in flight, of the triangle and of trmm's result. */
enum { BUFFERS = 3, TALLEST_STEP = 2048 };

typedef struct {
    pipeline *pipeline;
    task_kind kind;
    scalar alpha;
    view a, b;
    locality *locality;
    int64_t step, width;
    view strip_tile, row_tiles[BUFFERS], result_tiles[BUFFERS];
} sweep;

static int64_t step_for(int64_t order)
{
    return clamped(rounded_up(order / 8, CUT), CUT, TALLEST_STEP);
}

/* Beyond this a wider strip saves no traffic worth having, and its rows make coarse steps. */
static int64_t widest_useful(view b, int teams)
{
    return rounded_up(smaller(divided_up(view_cols(b), teams), larger(view_rows(b), 16384)), CUT);
}

/* x[rows] = inv(diagonal) (alpha x[rows] - beside x[swept]) */
static void solve_rows(const sweep *s, view diagonal, view beside, view x_swept, view x_rows)
{
    multiply_tiles(s->pipeline, MINUS_ONE, beside, x_swept, s->alpha, x_rows);
    pipeline_run(s->pipeline,
                 (task){TASK_TRSM, view_cols(beside) ? ONE : s->alpha, .a = diagonal, .c = x_rows,
                        .may_be_subnormal = pipeline_fears_subnormals(s->pipeline)});
}

/* result = alpha (diagonal x[rows] + beside x[swept]). x must stay as it is for the rows to come. */
static void multiply_rows(const sweep *s, view diagonal, view beside, view x_swept, view x_rows, view result)
{
    copy_tile(s->pipeline, x_rows, result);
    pipeline_run(s->pipeline, (task){TASK_TRMM, s->alpha, .a = diagonal, .c = result});
    multiply_tiles(s->pipeline, s->alpha, beside, x_swept, ONE, result);
}

/* Where all strips are. */
typedef struct {
    const sweep *in;
    int64_t round, buffer;
    range rows;
} sweep_step;

/* It may be empty. */
static view strip_of(const sweep_step *at, int team)
{
    const sweep *s = at->in;
    int64_t index = s->locality ? at->round : at->round * pipeline_teams(s->pipeline) + team;
    return view_col_panel(s->locality ? local_part(s->locality, 0, team) : s->b,
                          (range){index * s->width, s->width});
}

static transfer rows_of_a(const void *state, int team)
{
    const sweep_step *at = state;
    view rows = view_cols(strip_of(at, team)) ? view_row_panel(at->in->a, at->rows) : NO_VIEW;
    return (transfer){rows, tile_for(rows, at->in->row_tiles[at->buffer])};
}

static transfer rows_of_b(const void *state, int team)
{
    const sweep_step *at = state;
    view b = strip_of(at, team);
    return (transfer){view_row_panel(b, at->rows), view_row_panel(tile_for(b, at->in->strip_tile), at->rows)};
}

static transfer finished_rows(const void *state, int team)
{
    const sweep_step *at = state;
    transfer t = rows_of_b(at, team);
    return at->in->kind == TASK_TRSM ? t
                                     : (transfer){t.host, tile_for(t.host, at->in->result_tiles[at->buffer])};
}

static void advance_strips(sweep_step at)
{
    const sweep *s = at.in;
    pipeline *p = s->pipeline;
    int team = pipeline_team(p);
    upload_shared(p, TRANSFERS(rows_of_a, at), (team_group){1, pipeline_teams(p)});
    pipeline_upload(p, TRANSFERS(rows_of_b, at));
    range swept = view_is_lower(s->a) ? (range){0, at.rows.start}
                                      : (range){range_end(at.rows), view_rows(s->b) - range_end(at.rows)};
    transfer a = rows_of_a(&at, team);
    view x = tile_for(strip_of(&at, team), s->strip_tile), x_rows = view_row_panel(x, at.rows),
         x_swept = view_row_panel(x, swept);
    view diagonal = view_col_panel(view_shaped_like(a.tile, a.host), at.rows),
         beside = view_col_panel(a.tile, swept);
    if (s->kind == TASK_TRSM)
        solve_rows(s, diagonal, beside, x_swept, x_rows);
    else
        multiply_rows(s, diagonal, beside, x_swept, x_rows, finished_rows(&at, team).tile);
    pipeline_download(p, TRANSFERS(finished_rows, at));
}

/* The last steps shrink, because nothing overlaps the last one's arithmetic and download. */
static int64_t step_height(const sweep *s, int64_t left)
{
    int64_t least = rounded_up(larger(s->step / 4, smaller(s->step, FAST_DEPTH / 2)), CUT);
    return smaller(left, clamped(rounded_up(left / 4, least), least, s->step));
}

/* Each team sweeps one strip, and all take each step together. */
static void sweep_round(const sweep *s, int64_t round)
{
    int64_t order = view_rows(s->a);
    range rows = {0, 0};
    for (int64_t done = 0, buffer = 0; done < order; done += rows.length, buffer = (buffer + 1) % BUFFERS) {
        /* Cuts stay on multiples of CUT in either direction. */
        int64_t start =
            view_is_lower(s->a) ? done : rounded_up(order - done - step_height(s, order - done), CUT);
        rows = (range){start, view_is_lower(s->a) ? step_height(s, order - done) : order - done - start};
        advance_strips((sweep_step){s, round, buffer, rows});
    }
}

static void take_tiles(pipeline *p, void *state, int64_t width)
{
    sweep *s = state;
    s->width = width;
    s->strip_tile = new_tile(p, s->b, view_rows(s->b), width);
    for (int i = 0; i < BUFFERS; i++) {
        s->row_tiles[i] = new_tile(p, s->a, s->step, view_rows(s->b));
        if (s->kind == TASK_TRMM)
            s->result_tiles[i] = new_tile(p, s->b, s->step, width);
    }
}

static void sweep_strips(sweep s, int64_t width)
{
    pipeline *p = s.pipeline;
    int64_t room = pipeline_room(p);
    s.locality = locality_find(p, &s.b, 1, view_rows(s.b));
    take_tiles(p, &s, width);
    int64_t rounds = s.locality ? divided_up(longest_part(s.locality), width)
                                : divided_up(view_cols(s.b), width * pipeline_teams(p));
    for (int64_t round = 0; round < rounds && !is_trial(p); round++)
        sweep_round(&s, round);
    pipeline_release(p, room);
    free(s.locality);
}

/* `free` is the half of b that does not depend on the other half. */
static void split_triangle(pipeline *p, task_kind kind, scalar alpha, view a, view b)
{
    range free, bound;
    if (view_is_lower(a))
        halve(view_rows(a), CUT, &free, &bound);
    else
        halve(view_rows(a), CUT, &bound, &free);
    view coupling = view_general(view_block(a, bound, free));
    view b_free = view_row_panel(b, free), b_bound = view_row_panel(b, bound);
    if (kind == TASK_TRSM) {
        engine_triangular(p, kind, alpha, view_block(a, free, free), b_free);
        engine_gemm(p, one_term(MINUS_ONE, coupling, b_free, alpha, b_bound));
        engine_triangular(p, kind, ONE, view_block(a, bound, bound), b_bound);
    } else {
        engine_triangular(p, kind, alpha, view_block(a, bound, bound), b_bound);
        engine_gemm(p, one_term(alpha, coupling, b_free, ONE, b_bound));
        engine_triangular(p, kind, alpha, view_block(a, free, free), b_free);
    }
}

/* One row of tiles at a time: trsm solves it and then updates the rows that depend on it, the next one first.
 * trmm starts from the other end, and adds to those rows before it multiplies this one. */
static void apply_by_tiles(pipeline *p, task_kind kind, scalar alpha, view a, view b)
{
    int64_t order = view_rows(b), side = tile_side(b), steps = divided_up(order, side);
    bool is_lower = view_is_lower(a), solves = kind == TASK_TRSM;
    panel_pool pool = panel_pool_open(p, b, larger(order, view_cols(b)));
    for (int64_t step = 0; step < turns_below(p, steps); step++) {
        range k = {side * (is_lower == solves ? step : steps - 1 - step), side};
        range span = is_lower ? (range){k.start, order} : (range){0, range_end(k)},
              own = {k.start - span.start, side};
        range next = {is_lower ? side : larger(0, k.start - side), is_lower || k.start ? side : 0};
        range others = is_lower ? (range){2 * side, order} : (range){0, next.start};
        view touched = view_row_panel(b, span), column = panel_for(&pool, view_block(a, span, k), touched);
        scalar factor = solves && step ? ONE : alpha;
        task diagonal = {kind, factor, .c = own_part(view_row_panel(b, k)),
                         .a = view_shaped_like(view_row_panel(column, own_span(rows_of(&touched), own)),
                                               view_block(a, k, k))};
        if (solves)
            pipeline_run_in(p, LANE_PRIORITY, &diagonal);
        view row = view_transposed(panel_spread(&pool, view_transposed(view_row_panel(b, k))));
        panel_update update = {solves ? MINUS_ONE : alpha, column, row, solves ? factor : ONE,
                               view_general(touched)};
        update_own_part(p, solves ? LANE_PRIORITY : LANE_COMPUTE, &update, next, all_cols(b));
        update_own_part(p, LANE_COMPUTE, &update, others, all_cols(b));
        if (!solves)
            pipeline_run(p, diagonal);
    }
    panel_pool_close(&pool);
}

static void solve_resident(pipeline *p, view a, view b)
{
    engine_triangular(p, TASK_TRSM, ONE, a, b);
}

static void apply_resident(pipeline *p, task_kind kind, scalar alpha, device_layout layout, view a, view b)
{
    int64_t room = pipeline_room(p);
    view a_here = move_in(p, layout, a), b_here = move_in(p, layout, b);
    engine_triangular(p, kind, alpha, a_here, b_here);
    move_out(p, b_here, b);
    pipeline_release(p, room);
}

void engine_triangular(pipeline *p, task_kind kind, scalar alpha, view a, view b)
{
    if (b.space == IN_DEVICE) {
        if (is_distributed(b))
            apply_by_tiles(p, kind, alpha, a, b);
        else
            pipeline_run(
                p, (task){kind, alpha, .a = a, .c = b, .may_be_subnormal = pipeline_fears_subnormals(p)});
        return;
    }
    int64_t order = view_rows(b), fair = widest_useful(b, pipeline_teams(p));
    /* Every strip uploads the whole triangle, which would dominate the traffic of a narrower one. */
    int64_t narrowest = rounded_up(clamped(order / 4, 1, view_cols(b)), CUT);
    sweep s = {p, kind, alpha, a, b, .step = step_for(order)};
    int64_t width = largest_fitting(p, take_tiles, &s, larger(fair, narrowest));
    bool would_idle_teams = fair < narrowest && is_worth_several_teams(p, tile_bytes(b.type, order, order));
    device_layout layout;
    if (width >= narrowest && !would_idle_teams)
        sweep_strips(s, width);
    else if (pipeline_teams(p) > 1 && choose_layout(p, solve_resident, a, b, &layout) && layout.cols > 1 &&
             keeps_all_teams_busy(layout, b))
        apply_resident(p, kind, alpha, layout, a, b);
    else if (!is_trial(p))
        split_triangle(p, kind, alpha, a, b);
}
