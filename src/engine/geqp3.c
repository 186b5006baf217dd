/* One task factors a panel and finishes its rows of R. A gemm then applies the panel to the rest. Norms are
 * measured again inside the task, so the panels' widths do not depend on the data. */
#include "engine/geqp3.h"

#include "matrix/matrix.h"
#include "matrix/scaling.h"
#include "support/arithmetic.h"

typedef struct {
    view a, weights, norms, scratch;
    view taus, swaps;
} pivoting_tiles;

static int64_t step_count(view a)
{
    return smaller(view_rows(a), view_cols(a));
}

/* A narrower rest is cut into more slabs, so a later panel may need more than the first. */
static int64_t most_scratch_bytes(view a)
{
    int64_t most = 0;
    for (int64_t done = 0; done < step_count(a); done += PIVOTED_PANEL)
        most = larger(most, pivoting_scratch_bytes((int)(view_rows(a) - done), (int)(view_cols(a) - done)));
    return most;
}

static pivoting_tiles take_tiles(pipeline *p, view a)
{
    pivoting_tiles t = {a};
    t.weights = new_tile(p, a, view_cols(a), smaller(PIVOTED_PANEL, step_count(a)));
    t.norms = new_doubles(p, a, view_cols(a), NORM_COLUMNS);
    t.scratch = new_column(p, a, most_scratch_bytes(a));
    t.taus = new_tile(p, a, step_count(a), 1);
    t.swaps = new_column(p, a, step_count(a) * (int64_t)sizeof(int));
    return t;
}

static void factor_panel(pipeline *p, const pivoting_tiles *t, range panel)
{
    range onwards = from_index(panel.start), beyond = from_index(range_end(panel)), steps = {0, panel.length};
    pipeline_run(p, (task){TASK_PIVOTED_PANEL, .a = view_block(t->weights, onwards, steps),
                           .b = view_row_panel(t->taus, panel), .c = view_col_panel(t->a, onwards),
                           .d = view_row_panel(t->norms, onwards), .scratch = t->scratch,
                           .info = view_row_panel(t->swaps, panel), .first = (int)panel.start});
    multiply_tiles(p, MINUS_ONE, view_block(t->a, beyond, panel),
                   view_transposed(view_block(t->weights, beyond, steps)), ONE,
                   view_block(t->a, beyond, beyond));
}

/* Each swap counts from the start of its panel. */
static void follow_swaps(const pivoted_qr *x)
{
    for (int64_t step = 0; step < step_count(x->a); step++) {
        int64_t pivot = rounded_down(step, PIVOTED_PANEL) + x->swaps[step], displaced = x->order[step];
        x->order[step] = x->order[pivot];
        x->order[pivot] = displaced;
    }
}

static void factor(pipeline *p, const pivoted_qr *x, view a)
{
    pivoting_tiles t = take_tiles(p, a);
    pipeline_run(p, scaled_copy((scalar){STALE_NORM, 0}, NO_VIEW, t.norms));
    if (x->first_norms)
        pipeline_deal(p, x->first_norms, t.norms.rows, view_col_panel(t.norms, (range){CURRENT_NORM, 1}));
    for (int64_t start = 0; start < turns_below(p, step_count(a)); start += PIVOTED_PANEL)
        factor_panel(p, &t, (range){start, smaller(PIVOTED_PANEL, step_count(a) - start)});
    if (!is_trial(p) && pipeline_fetch(p, t.taus, x->taus) && pipeline_fetch(p, t.swaps, x->swaps))
        follow_swaps(x);
}

/* Where the call cannot be forwarded, a NaN or infinity spreads to every result, and no column moves. */
static void spread_nan(pipeline *p, const pivoted_qr *x, view a)
{
    scale_matrix(p, NAN, a);
    for (int64_t i = 0; i < step_count(a); i++)
        scalar_store(a.type, (scalar){NAN, 0}, (char *)x->taus + i * element_size(a.type));
}

void engine_geqp3(pipeline *p, const pivoted_qr *x)
{
    view a = move_in(p, FIRST_TEAM, x->a);
    double scale = edge_factor(a.type, matrix_largest(p, a));
    for (int64_t col = 0; col < view_cols(a) && !is_trial(p); col++)
        x->order[col] = col + 1;
    if (!isnan(scale)) {
        scale_matrix(p, scale, a);
        factor(p, x, a);
        scale_matrix(p, 1 / scale, view_upper(a, 0));
    } else if (pipeline_decline(p, "a is not finite")) {
        return;
    } else {
        spread_nan(p, x, a);
    }
    move_out(p, a, x->a);
}
