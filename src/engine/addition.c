#include "engine/addition.h"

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
    int64_t side = LONGEST_BLOCK_SIDE, turn = 0;
    while (buffer_bytes(to, side) > pipeline_room(p))
        side /= 2;
    view buffers[BUFFERS];
    for (int i = 0; i < BUFFERS; i++)
        buffers[i] = pipeline_tile(p, to, smaller(side, view_rows(to)), smaller(side, view_cols(to)));
    from = view_with_form(view_shaped_like(from, to), FORM_PLAIN);
    for (range cols = {0, side}; cols.start < view_cols(to); cols.start += side)
        for (range rows = {0, side}; rows.start < view_rows(to); rows.start += side) {
            view target = view_block(to, rows, cols);
            if (view_is_empty(target))
                continue;
            view tile = view_block(buffers[turn++ % BUFFERS], all_rows(target), all_cols(target));
            if (!scalar_is(alpha, 0))
                pipeline_upload(p, view_block(from, rows, cols), tile);
            if (!scalar_is(alpha, 1))
                pipeline_run(p, (task){TASK_TRANSFORM, alpha, .a = tile, .c = tile});
            pipeline_download(p, tile, beta, target);
        }
}
