#include "engine/getrf.h"

#include "engine/trsm.h"
#include "engine/trtri.h"
#include "matrix/matrix.h"
#include "matrix/tiling.h"
#include "support/arithmetic.h"

enum { WIDEST_STRIP = 256 };

#define PIVOT_OUT_OF_RANGE "ipiv has an entry out of range"

/* The order of the rows, and a strip of b before and after. */
static int64_t permutation_bytes(view b, int64_t width)
{
    return column_bytes(view_rows(b) * (int64_t)sizeof(int)) +
           2 * resident_bytes(view_col_panel(b, (range){0, width}));
}

int64_t lu_solve_least_bytes(view b)
{
    return permutation_bytes(b, CUT);
}

int64_t lu_solve_wanted_bytes(view factors, view b)
{
    return resident_bytes(factors) + resident_bytes(b) + permutation_bytes(b, WIDEST_STRIP);
}

static int64_t swap_bytes(view a)
{
    return smaller(view_rows(a), view_cols(a)) * (int64_t)sizeof(int64_t);
}

int64_t lu_bytes(view a, view b)
{
    return tile_largest_bytes(a) + column_bytes(swap_bytes(a)) + lu_solve_wanted_bytes(a, b);
}

static bool are_in_range(const int64_t *swaps, int64_t count, int64_t rows)
{
    for (int64_t i = 0; i < count; i++)
        if (swaps[i] < 1 || swaps[i] > rows)
            return false;
    return true;
}

/* Turns the swaps, taken in one direction or the other, into the row that ends up in each place. */
static void find_order(pivots pivots, int64_t rows, bool backwards)
{
    for (int i = 0; i < rows; i++)
        pivots.order[i] = i;
    for (int64_t step = 0; step < rows; step++) {
        int64_t i = backwards ? rows - 1 - step : step;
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

/* By strips of columns, which the teams take in turn if b is on the host. Otherwise it is on the first. */
static void permute_rows(pipeline *p, view b, int *order)
{
    int64_t room = pipeline_room(p), rows = view_rows(b), width = WIDEST_STRIP;
    while (permutation_bytes(b, width) > room)
        width /= 2;
    width = smaller(width, view_cols(b));
    int teams = b.space == IN_HOST ? (int)smaller(pipeline_teams(p), divided_up(view_cols(b), width)) : 1;
    strips orders = {view_dense(TYPE_I, IN_HOST, order, rows, 1, rows),
                     new_column(p, b, rows * (int64_t)sizeof(int)), teams, -1},
           before = {b, new_tile(p, b, rows, width), teams}, after = {b, new_tile(p, b, rows, width), teams};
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

static void substitute(pipeline *p, view factors, bool is_transposed, view b, pivots pivots)
{
    view lower = view_lower(factors, 0), upper = view_upper(factors, 0);
    (is_transposed ? &upper : &lower)->form = FORM_UNIT_DIAGONAL;
    find_order(pivots, view_rows(b), is_transposed);
    if (!is_transposed)
        permute_rows(p, b, pivots.order);
    engine_triangular(p, TASK_TRSM, ONE, lower, b);
    engine_triangular(p, TASK_TRSM, ONE, upper, b);
    if (is_transposed)
        permute_rows(p, b, pivots.order);
}

void engine_getrs(pipeline *p, view factors, view b, pivots pivots)
{
    device_layout layout;
    if (!are_in_range(pivots.swaps, view_rows(b), view_rows(b))) {
        pipeline_refuse(p, STATUS_DECLINED, PIVOT_OUT_OF_RANGE);
    } else if (choose_layout(p, factors, b, permutation_bytes(b, WIDEST_STRIP), &layout) &&
               layout.cols == 1) {
        view factors_tile = move_in(p, layout, factors), b_tile = move_in(p, layout, b);
        substitute(p, factors_tile, factors.transposed, b_tile, pivots);
        move_out(p, b_tile, b);
    } else {
        substitute(p, factors, factors.transposed, b, pivots);
    }
}

static int64_t inverted_together(int64_t n)
{
    return smaller(rounded_up(divided_up(n, 4), CUT), FAST_DEPTH);
}

int64_t lu_inverse_bytes(view factors)
{
    int64_t n = view_rows(factors);
    return resident_bytes(factors) + tile_bytes(factors.type, inverted_together(n), n) +
           permutation_bytes(factors, WIDEST_STRIP);
}

/* Solves X L = inv(U) as LAPACK does, but on the transpose: there U is a lower triangle, and the pivots swap
 * rows. */
void engine_getri(pipeline *p, view factors, pivots pivots)
{
    int64_t n = view_rows(factors), width = inverted_together(n);
    if (!are_in_range(pivots.swaps, n, n)) {
        pipeline_refuse(p, STATUS_DECLINED, PIVOT_OUT_OF_RANGE);
        return;
    }
    view x = move_in(p, FIRST_TEAM, view_transposed(factors)), buffer = new_tile(p, x, width, n);
    engine_trtri(p, view_lower(x, 0));
    for (range rows = {rounded_down(n - 1, width), width}; rows.start >= 0; rows.start -= width) {
        view stored = view_block(x, rows, (range){rows.start, n}), l = tile_for(stored, buffer),
             solved = view_row_panel(x, rows);
        copy_tile(p, stored, l);
        pipeline_run(p, (task){TASK_TRANSFORM, ZERO, .a = view_upper(l, 1), .c = stored});
        multiply_tiles(p, MINUS_ONE, view_col_panel(l, (range){width, n}),
                       view_row_panel(x, (range){range_end(rows), n}), ONE, solved);
        engine_triangular(p, TASK_TRSM, ONE,
                          view_with_form(view_upper(view_col_panel(l, all_rows(l)), 0), FORM_UNIT_DIAGONAL),
                          solved);
    }
    find_order(pivots, n, true);
    permute_rows(p, x, pivots.order);
    move_out(p, x, view_transposed(factors));
}

/* Where ScaLAPACK cannot be asked, a NaN or infinity spreads to every result. */
static void return_nan(pipeline *p, view tile, view host)
{
    pipeline_run(p, scaled_copy((scalar){NAN, 0}, NO_VIEW, tile));
    move_out(p, tile, host);
}

int64_t engine_getrf(pipeline *p, view a, view b, pivots pivots)
{
    view a_tile = move_in(p, FIRST_TEAM, a), b_tile = move_in(p, FIRST_TEAM, b),
         swaps = new_column(p, a_tile, swap_bytes(a));
    /* cuSOLVER can lose a NaN. */
    if (!isfinite(tile_largest(p, a_tile))) {
        if (pipeline_decline(p, "a is not finite"))
            return 0;
        for (int64_t i = 0; i < smaller(view_rows(a), view_cols(a)); i++)
            pivots.swaps[i] = i + 1;
        return_nan(p, a_tile, a);
        return_nan(p, b_tile, b);
        return 0;
    }
    int64_t info = pipeline_solve(p, (task){TASK_GETRF, .b = swaps, .c = a_tile});
    if (info == SOLVER_FAILED || (info && pipeline_decline(p, NOT_FACTORABLE)) ||
        !pipeline_fetch(p, swaps, pivots.swaps))
        return info;
    if (!are_in_range(pivots.swaps, smaller(view_rows(a), view_cols(a)), view_rows(a))) {
        pipeline_refuse(p, STATUS_DECLINED, "the factors of a overflow");
        return info;
    }
    bool solves = !info && !view_is_empty(b);
    if (solves)
        substitute(p, a_tile, false, b_tile, pivots);
    move_out(p, a_tile, a);
    if (solves)
        move_out(p, b_tile, b);
    return info;
}
