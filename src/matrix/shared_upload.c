#include "matrix/shared_upload.h"

#include "matrix/tiling.h"
#include "support/arithmetic.h"

#include <assert.h>

/* A part passes through the exchange buffers a block at a time. Each sharer brings some of the block's
 * columns. */
typedef struct {
    part_function *part;
    _Alignas(max_align_t) char state[MAX_SHARED_STATE_BYTES];
    team_group sharers;
    view buffer;
    int64_t number;
} shared_block;

/* Returns how many blocks there are. */
static int64_t locate_block(const shared_block *s, view host, range *rows, range *cols)
{
    int64_t elements = view_rows(s->buffer) / element_size(host.type), size = s->sharers.size;
    int64_t tallest = rounded_down(smaller(4 * (int64_t)sqrt((double)elements), elements / size), CUT);
    int64_t per_strip = divided_up(view_rows(host), tallest),
            height = rounded_up(divided_up(view_rows(host), per_strip), CUT);
    int64_t width = rounded_down(elements / height, size);
    *rows = (range){s->number % per_strip * height, height};
    *cols = (range){s->number / per_strip * width, width};
    return per_strip * divided_up(view_cols(host), width);
}

/* The team's part within the block. `gathered` is that with equal pieces, in the buffer. */
static transfer block_of_team(const shared_block *s, int team, view *gathered)
{
    transfer t = part_of_team(&(transfers){s->part, s->state}, team);
    range rows, cols;
    if (view_is_empty(t.host) || s->number >= locate_block(s, t.host, &rows, &cols))
        return (transfer){0};
    t = (transfer){view_block(t.host, rows, cols), view_block(t.tile, rows, cols)};
    *gathered = tile_in(s->buffer, t.host, view_rows(t.host), rounded_up(view_cols(t.host), s->sharers.size));
    return t;
}

static transfer piece_of_team(const void *state, int team)
{
    const shared_block *s = state;
    view gathered = NO_VIEW;
    transfer t = block_of_team(s, team, &gathered);
    int64_t width = view_cols(gathered) / s->sharers.size;
    range cols = {group_position(s->sharers, team) * width, width};
    return (transfer){view_col_panel(t.host, cols), view_col_panel(gathered, cols)};
}

static void gather_block(pipeline *p, const shared_block *s)
{
    view gathered = NO_VIEW;
    transfer own = block_of_team(s, pipeline_team(p), &gathered);
    if (view_is_empty(own.host))
        return;
    pipeline_communicate(p, ALL_GATHER, s->sharers, 0, gathered);
    pipeline_run_in(p, LANE_PRIORITY,
                    &(task){TASK_TRANSFORM, ONE,
                            .a = view_shaped_like(tile_for(own.host, gathered), own.host), .c = own.tile});
}

static bool are_the_same(const view *a, const view *b)
{
    return views_coincide(a, b) && a->stored.low == b->stored.low && a->stored.high == b->stored.high;
}

/* Returns the most blocks that a part has; or 0 if some group's parts differ. */
static int64_t count_blocks(const pipeline *p, const transfers *all, const shared_block *s, view *example)
{
    int64_t most = 0;
    range rows, cols;
    for (int team = 0; team < pipeline_teams(p); team++) {
        view host = part_of_team(all, team).host;
        int next = team_in_group(s->sharers, team, (group_position(s->sharers, team) + 1) % s->sharers.size);
        if (view_is_empty(host))
            continue;
        *example = next < pipeline_teams(p) ? part_of_team(all, next).host : NO_VIEW;
        if (!are_the_same(&host, example) ||
            view_rows(s->buffer) < tile_bytes(host.type, CUT, s->sharers.size))
            return 0;
        most = larger(most, locate_block(s, host, &rows, &cols));
    }
    return most;
}

void upload_shared(pipeline *p, transfers all, team_group sharers)
{
    shared_block s = {all.part, .sharers = sharers,
                      .buffer = sharers.size > 1 ? pipeline_exchange_buffer(p) : NO_VIEW};
    view example, own = sharers.size > 1 ? part_of_team(&all, pipeline_team(p)).host : NO_VIEW;
    int64_t blocks = sharers.size > 1 ? count_blocks(p, &all, &s, &example) : 0;
    if (!blocks || !pipeline_can_share(p, &example, sharers,
                                       view_rows(own) * view_cols(own) * element_size(own.type) /
                                           sharers.size * (sharers.size - 1))) {
        pipeline_upload(p, all);
        return;
    }
    assert(all.state_bytes <= sizeof s.state);
    memcpy(s.state, all.state, all.state_bytes);
    for (; s.number < blocks; s.number++) {
        s.buffer = s.number ? pipeline_exchange_buffer(p) : s.buffer;
        pipeline_upload(p, TRANSFERS(piece_of_team, s));
        gather_block(p, &s);
    }
}
