#include "engine/geadd.h"

#include "matrix/tiling.h"
#include "support/arithmetic.h"

enum { BUFFERS = 4, LONGEST_BLOCK_SIDE = 4096 };

/* In a round each team has one square. */
typedef struct {
    view host, buffer;
    int64_t side, first;
    scalar beta;
} squares;

static transfer square_of_team(const void *state, int team)
{
    const squares *s = state;
    view square = square_number(s->host, s->side, s->first + team);
    return (transfer){square, tile_for(square, s->buffer), s->beta};
}

static void load_squares(pipeline *p, squares s)
{
    pipeline_upload(p, TRANSFERS(square_of_team, s));
}

typedef struct {
    view to, tiles[BUFFERS];
} addition_buffers;

static void take_buffers(pipeline *p, void *state, int64_t side)
{
    addition_buffers *b = state;
    for (int i = 0; i < BUFFERS; i++)
        b->tiles[i] = new_tile(p, b->to, smaller(side, view_rows(b->to)), smaller(side, view_cols(b->to)));
}

void engine_geadd(pipeline *p, scalar alpha, view from, scalar beta, view to)
{
    if (to.space == IN_DEVICE) {
        pipeline_run(p, (task){TASK_TRANSFORM, alpha, beta, .a = view_shaped_like(from, to), .c = to});
        return;
    }
    addition_buffers buffers = {to};
    int64_t side = fitting_or_least(p, take_buffers, &buffers, LONGEST_BLOCK_SIDE), teams = pipeline_teams(p);
    take_buffers(p, &buffers, side);
    from = view_with_form(view_shaped_like(from, to), FORM_PLAIN);
    for (int64_t round = 0; round * teams < turns_below(p, square_count(to, side)); round++) {
        squares results = {to, buffers.tiles[round % BUFFERS], side, round * teams, beta};
        transfer own = square_of_team(&results, pipeline_team(p));
        if (!scalar_is(alpha, 0))
            load_squares(p, (squares){from, results.buffer, side, results.first});
        if (!scalar_is(alpha, 1) && !view_is_empty(own.host))
            pipeline_run(p, (task){TASK_TRANSFORM, alpha, .a = own.tile, .c = own.tile});
        pipeline_download(p, TRANSFERS(square_of_team, results));
    }
}

/* The transfer does the transposing, so that the kernel reads all three along their columns. */
static view conversion_tile(pipeline *p, view v, view square)
{
    view like = {.type = v.type, .transposed = square.transposed, .conjugated = v.conjugated};
    return new_tile(p, like, view_rows(square), view_cols(square));
}

typedef struct {
    const conversion *x;
    view a, b, c;
} conversion_tiles;

static void take_conversion_tiles(pipeline *p, void *state, int64_t side)
{
    conversion_tiles *t = state;
    view first = square_number(t->x->c, side, 0);
    t->a = conversion_tile(p, t->x->a, first);
    t->b = conversion_tile(p, t->x->b, first);
    t->c = conversion_tile(p, t->x->c, first);
}

void engine_conversion(pipeline *p, const conversion *x)
{
    if (x->c.space == IN_DEVICE) {
        pipeline_run(p, map_task(MAP_SUM, x->alpha, x->a, x->beta, x->b, x->c));
        return;
    }
    conversion_tiles t = {x};
    int64_t side = fitting_or_least(p, take_conversion_tiles, &t, LONGEST_BLOCK_SIDE),
            teams = pipeline_teams(p);
    take_conversion_tiles(p, &t, side);
    for (squares results = {x->c, t.c, side}; results.first < turns_below(p, square_count(x->c, side));
         results.first += teams) {
        view c = square_of_team(&results, pipeline_team(p)).tile;
        load_squares(p, (squares){x->a, t.a, side, results.first});
        load_squares(p, (squares){x->b, t.b, side, results.first});
        pipeline_run(p, map_task(MAP_SUM, x->alpha, tile_for(c, t.a), x->beta, tile_for(c, t.b), c));
        pipeline_download(p, TRANSFERS(square_of_team, results));
    }
}
