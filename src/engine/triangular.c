/* The columns of b are independent, so each team takes strips of them. It sweeps along the triangle one block
 * row at a time: a row of a and of b arrive, and a finished row of b leaves. A triangle that is too large for
 * that is halved, with a product between the halves. */
#include "engine/triangular.h"

#include "engine/locality.h"
#include "engine/product.h"
#include "engine/tiling.h"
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

static int64_t fixed_bytes(element_type type, int64_t order)
{
    return BUFFERS * tile_bytes(type, step_for(order), order);
}

static int64_t bytes_per_cut(task_kind kind, element_type type, int64_t order)
{
    return tile_bytes(type, order + (kind == TASK_TRMM ? BUFFERS * step_for(order) : 0), CUT);
}

/* Beyond this a wider strip saves no traffic worth having, and its rows make coarse steps. */
static int64_t widest_useful(view b, int teams)
{
    return rounded_up(smaller(divided_up(view_cols(b), teams), larger(view_rows(b), 16384)), CUT);
}

int64_t triangular_wanted_bytes(task_kind kind, view b)
{
    return fixed_bytes(b.type, view_rows(b)) +
           widest_useful(b, 1) / CUT * bytes_per_cut(kind, b.type, view_rows(b));
}

/* x[rows] = inv(diagonal) (alpha x[rows] - beside x[swept]) */
static view solve_rows(const sweep *s, view diagonal, view beside, view x_swept, view x_rows)
{
    multiply_tiles(s->pipeline, MINUS_ONE, beside, x_swept, s->alpha, x_rows);
    pipeline_run(s->pipeline,
                 (task){TASK_TRSM, view_cols(beside) ? ONE : s->alpha, .a = diagonal, .c = x_rows});
    return x_rows;
}

/* result = alpha (diagonal x[rows] + beside x[swept]). x must stay as it is for the rows to come. */
static view multiply_rows(const sweep *s, view diagonal, view beside, view x_swept, view x_rows, view result)
{
    result = tile_for(x_rows, result, x_rows.team);
    copy_tile(s->pipeline, x_rows, result);
    pipeline_run(s->pipeline, (task){TASK_TRMM, s->alpha, .a = diagonal, .c = result});
    multiply_tiles(s->pipeline, s->alpha, beside, x_swept, ONE, result);
    return result;
}

/* It may be empty. */
static view strip_of(const sweep *s, int64_t round, int team)
{
    int64_t index = s->locality ? round : round * pipeline_teams(s->pipeline) + team;
    return view_col_panel(s->locality ? local_part(s->locality, 0, team) : s->b,
                          (range){index * s->width, s->width});
}

static view row_tile(const sweep *s, int buffer, range rows, int team)
{
    return on_team(view_row_panel(s->row_tiles[buffer], (range){0, rows.length}), team);
}

static void advance_strip(const sweep *s, view b, int team, int buffer, range rows)
{
    range swept = view_is_lower(s->a) ? (range){0, rows.start}
                                      : (range){range_end(rows), view_rows(b) - range_end(rows)};
    view a_tile = row_tile(s, buffer, rows, team),
         x = on_team(view_col_panel(s->strip_tile, all_cols(b)), team);
    view x_rows = view_row_panel(x, rows), x_swept = view_row_panel(x, swept);
    pipeline_upload(s->pipeline, view_row_panel(b, rows), x_rows);
    view diagonal = view_col_panel(view_shaped_like(a_tile, view_row_panel(s->a, rows)), rows),
         beside = view_col_panel(a_tile, swept);
    view finished = s->kind == TASK_TRSM
                        ? solve_rows(s, diagonal, beside, x_swept, x_rows)
                        : multiply_rows(s, diagonal, beside, x_swept, x_rows, s->result_tiles[buffer]);
    pipeline_download(s->pipeline, finished, ZERO, view_row_panel(b, rows));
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
    int64_t order = view_rows(s->a), teams = pipeline_teams(s->pipeline);
    range rows = {0, 0};
    for (int64_t done = 0, buffer = 0; done < order; done += rows.length, buffer = (buffer + 1) % BUFFERS) {
        /* Cuts stay on multiples of CUT in either direction. */
        int64_t start =
            view_is_lower(s->a) ? done : rounded_up(order - done - step_height(s, order - done), CUT);
        rows = (range){start, view_is_lower(s->a) ? step_height(s, order - done) : order - done - start};
        for (int team = 0; team < teams; team++)
            if (view_cols(strip_of(s, round, team)))
                pipeline_upload(s->pipeline, view_row_panel(s->a, rows),
                                row_tile(s, (int)buffer, rows, team));
        for (int team = 0; team < teams; team++)
            if (view_cols(strip_of(s, round, team)))
                advance_strip(s, strip_of(s, round, team), team, (int)buffer, rows);
    }
}

static void sweep_strips(pipeline *p, task_kind kind, scalar alpha, view a, view b, int64_t width)
{
    int64_t room = pipeline_room(p), order = view_rows(b);
    sweep s = {p, kind, alpha, a, b, locality_find(p, &b, 1, order), step_for(order), width};
    s.strip_tile = pipeline_tile(p, b, order, width);
    for (int i = 0; i < BUFFERS; i++) {
        s.row_tiles[i] = pipeline_tile(p, a, s.step, order);
        if (kind == TASK_TRMM)
            s.result_tiles[i] = pipeline_tile(p, b, s.step, width);
    }
    int64_t rounds = s.locality ? divided_up(longest_part(s.locality), width)
                                : divided_up(view_cols(b), width * pipeline_teams(p));
    for (int64_t round = 0; round < rounds; round++)
        sweep_round(&s, round);
    pipeline_release(p, room);
    free(s.locality);
}

/* `free` is the half of b that does not depend on the other half. */
static void split_triangle(pipeline *p, task_kind kind, scalar alpha, view a, view b)
{
    range free, bound;
    if (view_is_lower(a))
        halve(view_rows(a), &free, &bound);
    else
        halve(view_rows(a), &bound, &free);
    view coupling = view_general(view_block(a, bound, free));
    view b_free = view_row_panel(b, free), b_bound = view_row_panel(b, bound);
    if (kind == TASK_TRSM) {
        engine_triangular(p, kind, alpha, view_block(a, free, free), b_free);
        engine_product(p, one_term(MINUS_ONE, coupling, b_free, alpha, b_bound));
        engine_triangular(p, kind, ONE, view_block(a, bound, bound), b_bound);
    } else {
        engine_triangular(p, kind, alpha, view_block(a, bound, bound), b_bound);
        engine_product(p, one_term(alpha, coupling, b_free, ONE, b_bound));
        engine_triangular(p, kind, alpha, view_block(a, free, free), b_free);
    }
}

void engine_triangular(pipeline *p, task_kind kind, scalar alpha, view a, view b)
{
    if (b.space == IN_DEVICE) {
        pipeline_run(p, (task){kind, alpha, .a = a, .c = b});
        return;
    }
    int64_t order = view_rows(b), fair = widest_useful(b, pipeline_teams(p));
    /* Every strip uploads the whole triangle, which would dominate the traffic of a narrower one. */
    int64_t narrowest = rounded_up(clamped(order / 4, 1, view_cols(b)), CUT);
    int64_t fitting =
        (pipeline_room(p) - fixed_bytes(b.type, order)) / bytes_per_cut(kind, b.type, order) * CUT;
    bool would_idle_teams = fair < narrowest && is_worth_several_teams(p, tile_bytes(b.type, order, order));
    if (fitting < narrowest || would_idle_teams)
        split_triangle(p, kind, alpha, a, b);
    else
        sweep_strips(p, kind, alpha, a, b, smaller(fitting, larger(fair, narrowest)));
}
