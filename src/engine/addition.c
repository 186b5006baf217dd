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

/* They are numbered down the columns, and are empty beyond the last. */
static view block_number(view v, int64_t side, int64_t number)
{
    int64_t down = divided_up(view_rows(v), side);
    return view_block(v, (range){number % down * side, side}, (range){number / down * side, side});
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
    int64_t blocks = divided_up(view_rows(to), side) * divided_up(view_cols(to), side);
    for (int64_t round = 0; round * teams < blocks; round++)
        for (int step = UPLOAD; step <= DOWNLOAD; step++)
            for (int team = 0; team < teams; team++) {
                view target = block_number(to, side, round * teams + team);
                view tile =
                    on_team(view_block(buffers[round % BUFFERS], all_rows(target), all_cols(target)), team);
                if (step == UPLOAD && !scalar_is(alpha, 0))
                    pipeline_upload(p, block_number(from, side, round * teams + team), tile);
                else if (step == SCALE && !scalar_is(alpha, 1) && !view_is_empty(target))
                    pipeline_run(p, (task){TASK_TRANSFORM, alpha, .a = tile, .c = tile});
                else if (step == DOWNLOAD)
                    pipeline_download(p, tile, beta, target);
            }
}
