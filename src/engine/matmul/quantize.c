/* Distributed operands are cut into squares of whole runs, and in a round each team has one square. */
#include "engine/matmul/quantize.h"

#include "matrix/tiling.h"

enum { LONGEST_SQUARE_SIDE = 4096 };
enum { PLAIN, PACKED, SCALES, PARTS };

typedef struct {
    const quantization *x;
    view tiles[PARTS];
    int64_t side, first;
    int part; /* that is being moved */
} squares;

static view part_of_square(const squares *s, int part, int64_t number)
{
    const quantization *x = s->x;
    int64_t down = divided_up(view_rows(x->plain), s->side);
    range rows = {number % down * s->side, s->side}, cols = {number / down * s->side, s->side};
    return part == PLAIN    ? view_block(x->plain, rows, cols)
           : part == PACKED ? view_block(x->packed, coarsened(rows, values_per_element(x->packed.type)), cols)
                            : view_block(x->scales, coarsened(rows, x->run), cols);
}

static transfer square_of_team(const void *state, int team)
{
    const squares *s = state;
    view part = part_of_square(s, s->part, s->first + team);
    return (transfer){part, tile_for(part, s->tiles[s->part])};
}

static void take_tiles(pipeline *p, void *state, int64_t side)
{
    squares *s = state;
    s->side = larger(rounded_down(side, s->x->run), s->x->run);
    for (int i = 0; i < PARTS; i++) {
        view first = part_of_square(s, i, 0);
        s->tiles[i] = new_tile(p, view_plain(first.type), view_rows(first), view_cols(first));
    }
}

static task task_for(const quantization *x, view plain, view packed, view scales)
{
    return x->is_reversed ? coarse_map(MAP_PRODUCT, x->alpha, packed, scales, x->run, plain)
                          : pack_task(x->alpha, plain, x->run, packed, scales);
}

static bool is_input(const quantization *x, int part)
{
    return (part == PLAIN) != x->is_reversed;
}

static void take_round(pipeline *p, squares s)
{
    view own[PARTS];
    for (s.part = 0; s.part < PARTS; s.part++) {
        own[s.part] = square_of_team(&s, pipeline_team(p)).tile;
        if (is_input(s.x, s.part))
            pipeline_upload(p, TRANSFERS(square_of_team, s));
    }
    if (!view_is_empty(own[PLAIN]))
        pipeline_run(p, task_for(s.x, own[PLAIN], own[PACKED], own[SCALES]));
    for (s.part = 0; s.part < PARTS; s.part++)
        if (!is_input(s.x, s.part))
            pipeline_download(p, TRANSFERS(square_of_team, s));
}

void engine_quantization(pipeline *p, const quantization *x)
{
    if (x->plain.space == IN_DEVICE) {
        pipeline_run(p, task_for(x, x->plain, x->packed, x->scales));
        return;
    }
    squares s = {x};
    take_tiles(p, &s, fitting_or_least(p, take_tiles, &s, LONGEST_SQUARE_SIDE));
    for (; s.first < turns_below(p, square_count(x->plain, s.side)); s.first += pipeline_teams(p))
        take_round(p, s);
    pipeline_fence(p); /* the transfers point to `x` */
}
