#include "engine/residence.h"

#include "engine/tiling.h"
#include "support/arithmetic.h"

int64_t resident_bytes(view v)
{
    return tile_bytes(v.type, view_rows(v), view_cols(v));
}

bool should_move_in(const pipeline *p, view v, int64_t bytes)
{
    bool is_worth_sharing = pipeline_teams(p) > 1 && is_worth_several_teams(p, bytes) && view_rows(v) > CUT;
    return v.space == IN_HOST && bytes <= pipeline_room(p) && !is_worth_sharing;
}

view move_in(pipeline *p, view host)
{
    view tile = pipeline_tile(p, (view){.type = host.type}, view_rows(host), view_cols(host));
    pipeline_upload(p, host, tile);
    return view_shaped_like(tile, host);
}

void move_out(pipeline *p, view tile, view host)
{
    if (host.form == FORM_UNIT_DIAGONAL)
        host = view_with_form(view_lower(host, 1), FORM_PLAIN);
    pipeline_download(p, view_general(tile), ZERO, host);
}

bool is_leaf(view v)
{
    return v.space == IN_DEVICE && view_rows(v) <= LEAF_ORDER;
}

task solver_shape(task_kind kind, element_type type, int64_t rows, int64_t cols)
{
    return (task){kind, .c = view_dense(type, IN_DEVICE, NULL, rows, cols, rounded_up(larger(rows, 1), CUT))};
}

task leaf_shape(task_kind kind, view a)
{
    int64_t order = smaller(view_rows(a), LEAF_ORDER);
    return solver_shape(kind, a.type, order, order);
}

quarters quartered(view lower)
{
    range first, second;
    halve(view_rows(lower), &first, &second);
    return (quarters){view_block(lower, first, first), view_general(view_block(lower, second, first)),
                      view_block(lower, second, second)};
}
