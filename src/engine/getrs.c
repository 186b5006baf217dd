#include "engine/lu.h"

#include "engine/trsm.h"
#include "matrix/matrix.h"
#include "support/arithmetic.h"

enum { WIDEST_STRIP = 256 };

bool pivots_are_in_range(pivots pivots, int64_t count, int64_t rows)
{
    for (int64_t i = 0; i < count; i++)
        if (pivots.swaps[i] < 1 || pivots.swaps[i] > rows)
            return false;
    return true;
}

/* Turns the swaps, taken in one direction or the other, into the row that ends up in each place. */
static void find_order(pivots pivots, int64_t count, int64_t rows, bool backwards)
{
    for (int i = 0; i < rows; i++)
        pivots.order[i] = i;
    for (int64_t step = 0; step < count; step++) {
        int64_t i = backwards ? count - 1 - step : step;
        int displaced = pivots.order[i];
        pivots.order[i] = pivots.order[pivots.swaps[i] - 1];
        pivots.order[pivots.swaps[i] - 1] = displaced;
    }
}

typedef struct {
    view host, tile;
    int teams;     /* that take part */
    int64_t first; /* of the strips, which are as wide as the tile; or -1 if each team gets all */
} strips;

static transfer strip_of_team(const void *state, int team)
{
    const strips *s = state;
    int64_t width = view_cols(s->tile);
    view part = view_col_panel(
        s->host, (range){s->first < 0 ? 0 : (s->first + team) * width, team < s->teams ? width : 0});
    return (transfer){part, s->tile};
}

typedef struct {
    view b, order, before, after;
} swap_tiles;

static void take_swap_tiles(pipeline *p, void *state, int64_t width)
{
    swap_tiles *t = state;
    view like = {t->b.type, .is_elsewhere = t->b.is_elsewhere};
    t->order = new_column(p, t->b, view_rows(t->b) * (int64_t)sizeof(int));
    t->before = new_tile(p, like, view_rows(t->b), smaller(width, view_cols(t->b)));
    t->after = new_tile(p, like, view_rows(t->b), view_cols(t->before));
}

/* By strips of columns, which the teams take in turn if b is on the host. Otherwise it is on the first. */
void swap_rows(pipeline *p, view b, pivots pivots, int64_t count, bool undoes)
{
    int64_t room = pipeline_room(p), rows = view_rows(b);
    swap_tiles t = {b};
    take_swap_tiles(p, &t, fitting_or_least(p, take_swap_tiles, &t, WIDEST_STRIP));
    if (is_trial(p)) {
        pipeline_release(p, room);
        return;
    }
    find_order(pivots, count, rows, undoes);
    int64_t width = view_cols(t.before);
    int teams = b.space == IN_HOST ? (int)smaller(pipeline_teams(p), divided_up(view_cols(b), width)) : 1;
    strips orders = {view_dense(TYPE_I, IN_HOST, pivots.order, rows, 1, rows), t.order, teams, -1},
           before = {b, t.before, teams}, after = {b, t.after, teams};
    orders.host.array = MAX_OPERANDS; /* unlike any of the caller's */
    pipeline_upload(p, TRANSFERS(strip_of_team, orders));
    for (; before.first * width < view_cols(b); after.first = before.first += teams) {
        view part = strip_of_team(&before, pipeline_team(p)).host, old = tile_for(part, before.tile);
        if (b.space == IN_HOST)
            pipeline_upload(p, TRANSFERS(strip_of_team, before));
        else
            copy_tile(p, part, old);
        pipeline_run(p, (task){TASK_PERMUTE, .a = old, .b = orders.tile,
                               .c = b.space == IN_HOST ? tile_for(part, after.tile) : part});
        if (b.space == IN_HOST)
            pipeline_download(p, TRANSFERS(strip_of_team, after));
    }
    pipeline_release(p, room);
}

void solve_with_lu(pipeline *p, view factors, bool is_transposed, view b, pivots pivots)
{
    view lower = view_lower(factors, 0), upper = view_upper(factors, 0);
    (is_transposed ? &upper : &lower)->form = FORM_UNIT_DIAGONAL;
    if (!is_transposed)
        swap_rows(p, b, pivots, view_rows(b), false);
    engine_triangular(p, TASK_TRSM, ONE, lower, b);
    engine_triangular(p, TASK_TRSM, ONE, upper, b);
    if (is_transposed)
        swap_rows(p, b, pivots, view_rows(b), true);
}

static void solve_resident(pipeline *p, view factors, view b)
{
    if (!is_distributed(b))
        solve_with_lu(p, factors, false, b, (pivots){0});
}

void engine_getrs(pipeline *p, view factors, view b, pivots pivots)
{
    device_layout layout;
    if (choose_layout(p, solve_resident, factors, b, &layout) && layout.cols == 1) {
        view factors_tile = move_in(p, layout, factors), b_tile = move_in(p, layout, b);
        solve_with_lu(p, factors_tile, factors.transposed, b_tile, pivots);
        move_out(p, b_tile, b);
    } else {
        solve_with_lu(p, factors, factors.transposed, b, pivots);
    }
}
