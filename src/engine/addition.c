#include "engine/addition.h"

#include "engine/tiling.h"
#include "support/arithmetic.h"

enum { BUFFERS = 4, LONGEST_BLOCK_SIDE = 4096 };

static int64_t buffer_bytes(view to, int64_t side)
{
    return BUFFERS * tile_bytes(to.type, smaller(side, view_rows(to)), smaller(side, view_cols(to)));
}

int64_t addition_wanted_bytes(view to)
{
    return buffer_bytes(to, LONGEST_BLOCK_SIDE);
}

void engine_addition(pipeline *p, scalar alpha, view from, scalar beta, view to)
{
    enum { UPLOAD, SCALE, DOWNLOAD };
    int64_t side = LONGEST_BLOCK_SIDE, teams = pipeline_teams(p);
    while (buffer_bytes(to, side) > pipeline_room(p))
        side /= 2;
    view buffers[BUFFERS];
    for (int i = 0; i < BUFFERS; i++)
        buffers[i] = pipeline_tile(p, to, smaller(side, view_rows(to)), smaller(side, view_cols(to)));
    from = view_with_form(view_shaped_like(from, to), FORM_PLAIN);
    for (int64_t round = 0; round * teams < square_count(to, side); round++)
        for (int step = UPLOAD; step <= DOWNLOAD; step++)
            for (int team = 0; team < teams; team++) {
                view target = square_number(to, side, round * teams + team);
                view tile = tile_for(target, buffers[round % BUFFERS], team);
                if (step == UPLOAD && !scalar_is(alpha, 0))
                    pipeline_upload(p, square_number(from, side, round * teams + team), tile);
                else if (step == SCALE && !scalar_is(alpha, 1) && !view_is_empty(target))
                    pipeline_run(p, (task){TASK_TRANSFORM, alpha, .a = tile, .c = tile});
                else if (step == DOWNLOAD)
                    pipeline_download(p, tile, beta, target);
            }
}

static int64_t conversion_bytes(const conversion *x, int64_t side)
{
    view square = square_number(x->c, side, 0);
    int64_t rows = view_rows(square), cols = view_cols(square);
    return tile_bytes(x->a.type, rows, cols) + tile_bytes(x->b.type, rows, cols) +
           tile_bytes(x->c.type, rows, cols);
}

int64_t conversion_wanted_bytes(const conversion *x)
{
    return conversion_bytes(x, LONGEST_BLOCK_SIDE);
}

/* The mover does the transposing, so that the kernel reads all three along their columns. */
static view conversion_tile(pipeline *p, view v, view square)
{
    view like = {.type = v.type, .transposed = square.transposed, .conjugated = v.conjugated};
    return pipeline_tile(p, like, view_rows(square), view_cols(square));
}

void engine_conversion(pipeline *p, const conversion *x)
{
    enum { UPLOAD_A, UPLOAD_B, CONVERT, DOWNLOAD };
    if (x->c.space == IN_DEVICE) {
        pipeline_run(p, map_task(MAP_SUM, x->alpha, x->a, x->beta, x->b, x->c));
        return;
    }
    int64_t side = LONGEST_BLOCK_SIDE, teams = pipeline_teams(p);
    while (conversion_bytes(x, side) > pipeline_room(p))
        side /= 2;
    view first = square_number(x->c, side, 0);
    view a_tile = conversion_tile(p, x->a, first), b_tile = conversion_tile(p, x->b, first),
         c_tile = conversion_tile(p, x->c, first);
    for (int64_t start = 0; start < square_count(x->c, side); start += teams)
        for (int step = UPLOAD_A; step <= DOWNLOAD; step++)
            for (int team = 0; team < teams; team++) {
                view target = square_number(x->c, side, start + team);
                view a = tile_for(target, a_tile, team), b = tile_for(target, b_tile, team),
                     c = tile_for(target, c_tile, team);
                if (step <= UPLOAD_B)
                    pipeline_upload(p, square_number(step == UPLOAD_A ? x->a : x->b, side, start + team),
                                    step == UPLOAD_A ? a : b);
                else if (step == CONVERT)
                    pipeline_run(p, map_task(MAP_SUM, x->alpha, a, x->beta, b, c));
                else
                    pipeline_download(p, c, ZERO, target);
            }
}
