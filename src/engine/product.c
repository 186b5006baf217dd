/* Each job keeps a block of the result on one device. It adds slabs of k while the factors arrive, then
 * finishes the block panel by panel while the result leaves. The old c never crosses the bus: each rank adds
 * beta c as it unpacks. In a round, each team does one job, and all take each step together. */
#include "engine/product.h"

#include "engine/product_jobs.h"
#include "engine/tiling.h"
#include "support/arithmetic.h"

#include <stdlib.h>

/* Part of a factor, and its place on the device. */
typedef struct {
    view host, tile;
    bool is_borrowed; /* another factor's upload fills the tile */
} factor;

typedef struct {
    pipeline *pipeline;
    job_list jobs;
    bool is_square; /* a times a, which then stays on the device whole */
    view a_tiles[MAX_TERMS], b_tiles[MAX_TERMS], sum_tile;
    int64_t panel_width;
    /* Where all jobs are. `pass` is the part of their k that the tiles are for, and `slab` a part of that. */
    int64_t round;
    range pass, slab, cols;
    int term;
} workplace;

typedef void step(const workplace *w, const job *j);

static void for_each_job(const workplace *w, step *take)
{
    job j;
    for (int team = 0; team < pipeline_teams(w->pipeline); team++)
        if (job_at(&w->jobs, w->round, team, &j))
            take(w, &j);
}

static factor a_of(const workplace *w, const job *j, int term)
{
    view host = view_col_panel(j->work.terms[term].a, w->pass);
    return (factor){host, tile_for(host, w->a_tiles[term], j->team)};
}

/* In a rank update, or a gemm of a matrix with its own transpose, one upload serves both sides. */
static factor b_of(const workplace *w, const job *j, int term)
{
    view host = view_row_panel(j->work.terms[term].b, w->pass);
    for (int other = 0; other < j->work.count; other++) {
        factor a = a_of(w, j, other);
        if (is_symmetric(a.host) || a.host.transposed == host.transposed || !views_coincide(&a.host, &host))
            continue;
        view tile = view_transposed(a.tile);
        tile.conjugated = host.conjugated;
        return (factor){host, tile, true};
    }
    return (factor){host, tile_for(host, w->b_tiles[term], j->team)};
}

static void upload_block(const workplace *w, factor f, range rows, range cols)
{
    if (!f.is_borrowed)
        pipeline_upload(w->pipeline, view_block(f.host, rows, cols), view_block(f.tile, rows, cols));
}

/* Slabs come in ascending order, so a square lacks only what lies beyond the earlier ones. */
static void load_a(const workplace *w, const job *j)
{
    upload_block(w, a_of(w, j, w->term), (range){w->is_square ? w->slab.start : 0, AXIS_UNBOUNDED}, w->slab);
}

static void load_b(const workplace *w, const job *j)
{
    int64_t start = larger(w->cols.start, w->is_square ? range_end(w->slab) : 0);
    upload_block(w, b_of(w, j, w->term), w->slab, (range){start, larger(0, range_end(w->cols) - start)});
}

static void complete_symmetric_a(const workplace *w, const job *j)
{
    factor a = a_of(w, j, 0), upper = {view_col_panel(j->a_upper, w->pass), a.tile};
    /* A block on the diagonal is its own mirror image, which the slabs so far have brought. */
    if (views_coincide(&a.host, &upper.host))
        mirror_tile(w->pipeline, view_shaped_like(a.tile, a.host), w->slab);
    else
        upload_block(w, upper, all_rows(a.host), w->slab);
}

/* Goes by panels where the diagonal cuts a triangular result, and skips the rows that they do not store. */
static void accumulate(const workplace *w, const job *j)
{
    view c = j->work.c, sum = tile_for(c, w->sum_tile, j->team);
    int64_t end = smaller(range_end(w->cols), view_cols(c)),
            width = j->is_cut_by_diagonal ? w->panel_width : w->cols.length;
    for (int t = 0; t < j->work.count; t++) {
        view a = a_of(w, j, t).tile, b = b_of(w, j, t).tile;
        for (range cols = {w->cols.start, width}; cols.start < end; cols.start += width) {
            range rows = view_stored_rows(view_col_panel(c, cols));
            multiply_tiles(w->pipeline, j->work.terms[t].alpha, view_block(a, rows, w->slab),
                           view_block(b, w->slab, cols), w->pass.start || w->slab.start || t ? ONE : ZERO,
                           view_block(sum, rows, cols));
        }
    }
}

static void store(const workplace *w, const job *j)
{
    /* Layers add to c one after the other, so the rounding is the same in every run. */
    if (j->earlier_team >= 0)
        pipeline_follow(w->pipeline, j->team, j->earlier_team);
    pipeline_download(w->pipeline, view_col_panel(tile_for(j->work.c, w->sum_tile, j->team), w->cols),
                      j->work.beta, view_col_panel(j->work.c, w->cols));
}

static void load_terms(workplace *w, step *load)
{
    for (w->term = 0; w->term < w->jobs.whole.count; w->term++)
        for_each_job(w, load);
}

/* Adds the slab to the sums, `width` columns at a time. */
static void add_slab(workplace *w, range slab, int64_t width, bool is_last)
{
    w->slab = slab;
    load_terms(w, load_a);
    if (is_symmetric(w->jobs.whole.terms[0].a))
        for_each_job(w, complete_symmetric_a);
    for (w->cols = (range){0, width}; w->cols.start < w->jobs.plan.cols; w->cols.start += width) {
        load_terms(w, load_b);
        for_each_job(w, accumulate);
        if (is_last)
            for_each_job(w, store);
    }
}

/* Slabs start thin, because nothing overlaps the first one's upload. They grow as the uploads gain a lead,
 * and those of a large block grow deep. */
static void add_slabs(workplace *w, int64_t depth, int64_t slab_depth)
{
    int64_t deepest =
        larger(slab_depth, rounded_down(smaller(w->jobs.plan.rows, w->jobs.plan.cols) / 8, FAST_DEPTH));
    int64_t thinnest = rounded_up(slab_depth / 4, CUT), step = rounded_up(slab_depth / 8, CUT);
    for (int64_t k = 0, length; k < depth; k += length) {
        length = w->round ? deepest : clamped(rounded_down((w->pass.start + k) / 2, step), thinnest, deepest);
        length = smaller(length, depth - k);
        add_slab(w, (range){k, length}, w->jobs.plan.cols, false);
    }
}

/* So many slabs' arithmetic takes about as long as the result's download. */
static int64_t slabs_in_tail(element_type type)
{
    return type == TYPE_D ? 6 : type == TYPE_C ? 2 : 3;
}

static void run_round(workplace *w)
{
    product_plan plan = w->jobs.plan;
    element_type type = w->jobs.whole.c.type;
    int64_t slab_depth = panel_width(w->pipeline, type, plan.depth, larger(plan.rows, plan.cols));
    /* The short pass comes first, so that the last one has room for a whole tail. */
    w->pass = (range){0, (plan.layer_depth - 1) % plan.depth + 1};
    for (; range_end(w->pass) < plan.layer_depth; w->pass = (range){range_end(w->pass), plan.depth})
        add_slabs(w, w->pass.length, slab_depth);
    int64_t head = rounded_down(larger(0, w->pass.length - slabs_in_tail(type) * slab_depth), CUT);
    add_slabs(w, head, slab_depth);
    add_slab(w, (range){head, w->pass.length - head}, w->panel_width, true);
}

product rank_update(int terms, scalar alpha, view a, view b, scalar beta, view c)
{
    bool is_hermitian = c.form == FORM_HERMITIAN;
    view (*flipped)(view) = is_hermitian ? view_adjoint : view_transposed;
    return (product){
        terms,
        {{alpha, a, flipped(b)}, {is_hermitian ? scalar_conjugate(alpha) : alpha, b, flipped(a)}},
        beta,
        c};
}

int64_t product_wanted_bytes(const product *x)
{
    return product_plan_bytes(shape_of(x), plan_product(shape_of(x), 1, INT64_MAX));
}

static product normalized(product x)
{
    term *first = &x.terms[0];
    if (is_symmetric(first->a) && view_is_upper(first->a))
        first->a = view_mirrored(first->a);
    /* The result leaves by column panels, of which a tall one would have too few. */
    if (!is_symmetric(first->a) && view_rows(x.c) > 4 * view_cols(x.c))
        return one_term(first->alpha, view_transposed(first->b), view_transposed(first->a), x.beta,
                        view_transposed(x.c));
    return x;
}

static bool is_square_that_fits(const pipeline *p, const product *x)
{
    const view *a = &x->terms[0].a, *b = &x->terms[0].b;
    return a->transposed == b->transposed && views_coincide(a, b) && x->count == 1 && !is_symmetric(*a) &&
           !is_triangle(x->c) && pipeline_teams(p) == 1 &&
           2 * tile_bytes(a->type, view_rows(*a), view_rows(*a)) <= pipeline_room(p);
}

void engine_product(pipeline *p, product x)
{
    if (x.c.space == IN_DEVICE) {
        multiply_resident(p, &x);
        return;
    }
    x = normalized(x);
    int64_t room = pipeline_room(p);
    workplace w = {.pipeline = p, .is_square = is_square_that_fits(p, &x)};
    w.jobs = w.is_square ? single_job(x) : list_jobs(p, x);
    const product_plan *plan = &w.jobs.plan;
    w.panel_width = panel_width(p, x.c.type, plan->cols, plan->rows);
    w.sum_tile = pipeline_tile(p, x.c, plan->rows, plan->cols);
    for (int t = 0; t < x.count; t++) {
        w.a_tiles[t] = pipeline_tile(p, x.terms[t].a, plan->rows, plan->depth);
        w.b_tiles[t] = w.is_square ? w.a_tiles[t] : pipeline_tile(p, x.terms[t].b, plan->depth, plan->cols);
        w.b_tiles[t].conjugated = x.terms[t].b.conjugated;
    }
    for (; w.round < w.jobs.rounds; w.round++)
        run_round(&w);
    pipeline_release(p, room);
    free(w.jobs.locality);
}
