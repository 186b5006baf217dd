/* Each job keeps a block of the result on one device. It adds slabs of k while the factors arrive, then
 * finishes the block panel by panel while the result leaves. The old c never crosses the bus: each rank adds
 * beta c as it unpacks. In a round, each team does one job, and all take each step together. */
#include "engine/gemm.h"

#include "engine/gemm_jobs.h"
#include "matrix/shared_upload.h"
#include "matrix/tiling.h"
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
} workplace;

/* Where all jobs are. `pass` is the part of their k that the tiles are for, and `slab` a part of that. */
typedef struct {
    const workplace *in;
    int64_t round;
    range pass, slab, cols;
    int term;
} step;

static factor a_of(const step *s, const job *j, int term)
{
    view host = view_col_panel(j->work.terms[term].a, s->pass);
    return (factor){host, tile_for(host, s->in->a_tiles[term])};
}

/* In a rank update, or a gemm of a matrix with its own transpose, one upload serves both sides. */
static factor b_of(const step *s, const job *j, int term)
{
    view host = view_row_panel(j->work.terms[term].b, s->pass);
    for (int other = 0; other < j->work.count; other++) {
        factor a = a_of(s, j, other);
        if (is_symmetric(a.host) || a.host.transposed == host.transposed || !views_coincide(&a.host, &host))
            continue;
        view tile = view_transposed(a.tile);
        tile.conjugated = host.conjugated;
        return (factor){host, tile, true};
    }
    return (factor){host, tile_for(host, s->in->b_tiles[term])};
}

static transfer block_of(factor f, range rows, range cols)
{
    return f.is_borrowed ? (transfer){0}
                         : (transfer){view_block(f.host, rows, cols), view_block(f.tile, rows, cols)};
}

/* Slabs come in ascending order, so a square lacks only what lies beyond the earlier ones. */
static transfer slab_of_a(const void *state, int team)
{
    const step *s = state;
    job j;
    return job_at(&s->in->jobs, s->round, team, &j)
               ? block_of(a_of(s, &j, s->term), (range){s->in->is_square ? s->slab.start : 0, AXIS_UNBOUNDED},
                          s->slab)
               : (transfer){0};
}

static transfer slab_of_b(const void *state, int team)
{
    const step *s = state;
    job j;
    int64_t start = larger(s->cols.start, s->in->is_square ? range_end(s->slab) : 0);
    return job_at(&s->in->jobs, s->round, team, &j)
               ? block_of(b_of(s, &j, s->term), s->slab,
                          (range){start, larger(0, range_end(s->cols) - start)})
               : (transfer){0};
}

/* What a symmetric factor does not store. A block on the diagonal is its own mirror image, which the slabs so
 * far have brought. */
static factor upper_of(const step *s, const job *j)
{
    factor a = a_of(s, j, 0);
    view upper = view_col_panel(j->a_upper, s->pass);
    return (factor){upper, a.tile, views_coincide(&a.host, &upper)};
}

static transfer slab_of_upper(const void *state, int team)
{
    const step *s = state;
    job j;
    return job_at(&s->in->jobs, s->round, team, &j)
               ? block_of(upper_of(s, &j), (range){0, AXIS_UNBOUNDED}, s->slab)
               : (transfer){0};
}

static transfer panel_of_result(const void *state, int team)
{
    const step *s = state;
    job j;
    return job_at(&s->in->jobs, s->round, team, &j)
               ? (transfer){view_col_panel(j.work.c, s->cols), view_col_panel(s->in->sum_tile, s->cols),
                            j.work.beta}
               : (transfer){0};
}

/* Goes by panels where the diagonal cuts a triangular result, and skips the rows that they do not store. */
static void accumulate(const step *s, const job *j)
{
    view c = j->work.c, sum = tile_for(c, s->in->sum_tile);
    int64_t end = smaller(range_end(s->cols), view_cols(c)),
            width = j->is_cut_by_diagonal ? s->in->panel_width : s->cols.length;
    for (int t = 0; t < j->work.count; t++) {
        view a = a_of(s, j, t).tile, b = b_of(s, j, t).tile;
        for (range cols = {s->cols.start, width}; cols.start < end; cols.start += width) {
            range rows = view_stored_rows(view_col_panel(c, cols));
            multiply_tiles(s->in->pipeline, j->work.terms[t].alpha, view_block(a, rows, s->slab),
                           view_block(b, s->slab, cols), s->pass.start || s->slab.start || t ? ONE : ZERO,
                           view_block(sum, rows, cols));
        }
    }
}

static void load_terms(step s, part_function *part, team_group sharers)
{
    for (s.term = 0; s.term < s.in->jobs.whole.count; s.term++)
        upload_shared(s.in->pipeline, TRANSFERS(part, s), sharers);
}

/* Adds the slab to the sums, `width` columns at a time. */
static void add_slab(step s, range slab, int64_t width, bool is_last)
{
    pipeline *p = s.in->pipeline;
    const job_list *jobs = &s.in->jobs;
    job own;
    bool has_job = job_at(jobs, s.round, pipeline_team(p), &own);
    s.slab = slab;
    load_terms(s, slab_of_a, jobs->sharers_of_a);
    if (is_symmetric(jobs->whole.terms[0].a)) {
        load_terms(s, slab_of_upper, jobs->sharers_of_a);
        if (has_job && upper_of(&s, &own).is_borrowed)
            mirror_tile(p, view_shaped_like(a_of(&s, &own, 0).tile, a_of(&s, &own, 0).host), slab);
    }
    for (s.cols = (range){0, width}; s.cols.start < jobs->plan.cols; s.cols.start += width) {
        load_terms(s, slab_of_b, jobs->sharers_of_b);
        if (has_job)
            accumulate(&s, &own);
        /* Layers add to c one after the other, so the rounding is the same in every run. */
        if (is_last)
            pipeline_download(p, (transfers){panel_of_result, &s, sizeof s, .is_sum = jobs->has_layers});
    }
}

/* Slabs start thin, because nothing overlaps the first one's upload. They grow as the uploads gain a lead,
 * and those of a large block grow deep. */
static void add_slabs(step s, int64_t depth, int64_t slab_depth)
{
    const workplace *w = s.in;
    int64_t deepest =
        larger(slab_depth, rounded_down(smaller(w->jobs.plan.rows, w->jobs.plan.cols) / 8, FAST_DEPTH));
    int64_t thinnest = rounded_up(slab_depth / 4, CUT), grain = rounded_up(slab_depth / 8, CUT);
    for (int64_t k = 0, length; k < depth; k += length) {
        length = s.round ? deepest : clamped(rounded_down((s.pass.start + k) / 2, grain), thinnest, deepest);
        length = smaller(length, depth - k);
        add_slab(s, (range){k, length}, w->jobs.plan.cols, false);
    }
}

/* So many slabs' arithmetic takes about as long as the result's download. */
static int64_t slabs_in_tail(element_type type)
{
    return type == TYPE_D ? 6 : type == TYPE_C ? 2 : 3;
}

static void run_round(const workplace *w, int64_t round)
{
    product_plan plan = w->jobs.plan;
    element_type type = w->jobs.whole.c.type;
    int64_t slab_depth = panel_width(w->pipeline, type, plan.depth, larger(plan.rows, plan.cols));
    /* The short pass comes first, so that the last one has room for a whole tail. */
    step s = {w, round, {0, (plan.layer_depth - 1) % plan.depth + 1}};
    for (; range_end(s.pass) < plan.layer_depth; s.pass = (range){range_end(s.pass), plan.depth})
        add_slabs(s, s.pass.length, slab_depth);
    int64_t head = rounded_down(larger(0, s.pass.length - slabs_in_tail(type) * slab_depth), CUT);
    add_slabs(s, head, slab_depth);
    add_slab(s, (range){head, s.pass.length - head}, w->panel_width, true);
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

void engine_gemm(pipeline *p, product x)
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
    w.sum_tile = new_tile(p, x.c, plan->rows, plan->cols);
    for (int t = 0; t < x.count; t++) {
        w.a_tiles[t] = new_tile(p, x.terms[t].a, plan->rows, plan->depth);
        w.b_tiles[t] = w.is_square ? w.a_tiles[t] : new_tile(p, x.terms[t].b, plan->depth, plan->cols);
        w.b_tiles[t].conjugated = x.terms[t].b.conjugated;
    }
    for (int64_t round = 0; round < w.jobs.rounds && !is_trial(p); round++)
        run_round(&w, round);
    pipeline_release(p, room);
    free(w.jobs.locality);
}
