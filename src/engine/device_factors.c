#include "engine/device_factors.h"

#include "engine/geadd.h"
#include "engine/gemm_jobs.h"
#include "engine/trsm.h"
#include "matrix/tiling.h"
#include "support/arithmetic.h"

/* Of the block of a product that is made aside. */
enum { BLOCK_SIDE = 4096, BLOCK_AREA = BLOCK_SIDE * BLOCK_SIDE };

static void place_factor(pipeline *p, scalar named, view element, view place)
{
    pipeline_run(p, scaled_copy(element.data && !scalar_is(named, 0) ? ONE : named, element, place));
}

/* The column that TASK_TRANSFORM takes. It is a copy, since a factor may be an element of the result. */
static view placed_factors(pipeline *p, scalar alpha, scalar beta, const device_factors *f)
{
    view column = new_tile(p, view_plain(TYPE_Z), 2, 1);
    place_factor(p, alpha, f->alpha, view_row_panel(column, (range){0, 1}));
    place_factor(p, beta, f->beta, view_row_panel(column, (range){1, 1}));
    return column;
}

static void add_in(pipeline *p, view factors, view from, view to)
{
    pipeline_run(p, (task){TASK_TRANSFORM, .a = view_shaped_like(from, to), .b = factors, .c = to});
}

/* For a result that is spread over several devices. The factors apply as its tiles come down. `alpha` and
 * `beta` say only which operands are read. */
static void add_by_downloads(pipeline *p, view factors, scalar alpha, view from, scalar beta, view to)
{
    int64_t room = pipeline_room(p);
    pipeline_scale_downloads(p, factors);
    engine_geadd(p, scalar_is(alpha, 0) ? ZERO : ONE, from, beta, to);
    pipeline_scale_downloads(p, NO_VIEW);
    pipeline_release(p, room);
}

void add_with_factors(pipeline *p, scalar alpha, view from, scalar beta, view to, const device_factors *f)
{
    view factors = placed_factors(p, alpha, beta, f);
    if (to.space == IN_DEVICE)
        add_in(p, factors, from, to);
    else
        add_by_downloads(p, factors, alpha, from, beta, to);
}

/* Scaling last gives zeros for a zero alpha, whatever the triangle holds. */
void apply_triangle_with_factors(pipeline *p, task_kind kind, view a, view b, const device_factors *f)
{
    view factors = placed_factors(p, ZERO, ONE, &(device_factors){.beta = f->alpha});
    int64_t room = pipeline_room(p);
    engine_triangular(p, kind, ONE, a, b);
    pipeline_release(p, room);
    if (b.space == IN_DEVICE)
        add_in(p, factors, b, b);
    else
        add_by_downloads(p, factors, ZERO, b, ONE, b);
}

static void add_term(pipeline *p, const term *t, view factors, view aside, view c)
{
    view a = is_symmetric(t->a) ? completed_copy(p, t->a) : t->a;
    for (range cols = {0, view_cols(aside)}; cols.start < view_cols(c); cols.start += cols.length) {
        range stored = view_stored_rows(view_col_panel(c, cols));
        for (int64_t start = stored.start; start < range_end(stored); start += view_rows(aside)) {
            range rows = {start, smaller(view_rows(aside), range_end(stored) - start)};
            view block = view_block(c, rows, cols), sum = tile_for(block, aside);
            multiply_tiles(p, ONE, view_row_panel(a, rows), view_col_panel(t->b, cols), ZERO, sum);
            add_in(p, factors, sum, block);
        }
    }
}

static view factors_of_term(pipeline *p, const product *x, int t, const device_factors *f)
{
    device_factors own = {t && x->c.form == FORM_HERMITIAN ? view_conjugated(f->alpha) : f->alpha};
    return placed_factors(p, x->terms[t].alpha, ONE, &own);
}

/* A product may come down several times onto the same elements, so beta has a pass of its own. */
static void multiply_by_downloads(pipeline *p, const product *x, const device_factors *f)
{
    view factors[MAX_TERMS];
    for (int t = 0; t < x->count; t++)
        factors[t] = factors_of_term(p, x, t, f);
    if (f->beta.data || !scalar_is(x->beta, 1))
        add_with_factors(p, ZERO, x->c, x->beta, x->c, f);
    for (int t = 0; t < x->count; t++) {
        pipeline_scale_downloads(p, factors[t]);
        engine_gemm(p, one_term(ONE, x->terms[t].a, x->terms[t].b, ONE, x->c));
    }
    pipeline_scale_downloads(p, NO_VIEW);
}

void multiply_with_factors(pipeline *p, product x, const device_factors *f)
{
    if (x.c.space != IN_DEVICE) {
        multiply_by_downloads(p, &x, f);
        return;
    }
    if (view_is_empty(x.c)) /* A rank may hold none of it. */
        return;
    view factors[MAX_TERMS] = {placed_factors(p, x.terms[0].alpha, x.beta, f)};
    if (x.count > 1)
        factors[1] = factors_of_term(p, &x, 1, f);
    /* Half of a block on a triangle's diagonal is wasted, so a triangle goes by narrow panels. */
    int64_t widest = is_triangle(x.c) ? FAST_DEPTH : larger(BLOCK_SIDE, BLOCK_AREA / view_rows(x.c)),
            width = smaller(widest, view_cols(x.c));
    view aside =
        new_tile(p, x.c, smaller(rounded_down(larger(BLOCK_AREA / width, CUT), CUT), view_rows(x.c)), width);
    for (int t = 0; t < x.count; t++)
        add_term(p, &x.terms[t], factors[t], aside, x.c);
}
