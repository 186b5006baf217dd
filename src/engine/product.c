/* Each job keeps a block of the result on one device. It adds slabs of k while the factors arrive, then
 * finishes the block panel by panel while the result leaves. The old c never crosses the bus: each rank adds
 * beta c as it unpacks. */
#include "engine/product.h"

#include "engine/product_plan.h"
#include "engine/tiling.h"
#include "support/arithmetic.h"

/* Part of a factor, and its place on the device. */
typedef struct {
    view host, tile;
    view host_upper;  /* what a symmetric factor does not store */
    bool is_borrowed; /* another factor's upload fills the tile */
} factor;

typedef struct {
    pipeline *pipeline;
    const product *whole;
    product_plan plan;
    view a_tiles[MAX_TERMS], b_tiles[MAX_TERMS], sum_tile;
} workplace;

typedef struct {
    int team;
    range rows, cols, layer;
    view c, sum;
    factor a[MAX_TERMS], b[MAX_TERMS];
    bool sum_has_begun;
} job;

static bool is_symmetric(view a)
{
    return a.form == FORM_SYMMETRIC || a.form == FORM_HERMITIAN;
}

static bool is_triangle(view c)
{
    return view_is_lower(c) || view_is_upper(c);
}

static view tile_for(view host, view buffer, int team)
{
    return on_team(view_block(buffer, all_rows(host), all_cols(host)), team);
}

/* In a rank update, or a gemm of a matrix with its own transpose, one upload serves both sides. */
static void borrow_if_same(factor *b, const factor *a)
{
    if (is_symmetric(a->host) || a->host.transposed == b->host.transposed ||
        !views_coincide(&a->host, &b->host))
        return;
    b->tile = view_transposed(a->tile);
    b->tile.conjugated = b->host.conjugated;
    b->is_borrowed = true;
}

static void select_factors(const workplace *w, job *j, range k)
{
    for (int t = 0; t < w->whole->count; t++) {
        const term *source = &w->whole->terms[t];
        view a = view_block(source->a, j->rows, k), b = view_block(source->b, k, j->cols);
        j->a[t] = (factor){.host = a, .tile = tile_for(a, w->a_tiles[t], j->team)};
        j->b[t] = (factor){.host = b, .tile = tile_for(b, w->b_tiles[t], j->team)};
        if (is_symmetric(a))
            j->a[t].host_upper = view_block(implied_upper(source->a), j->rows, k);
    }
    for (int t = 0; t < w->whole->count; t++)
        for (int u = 0; u < w->whole->count; u++)
            borrow_if_same(&j->b[t], &j->a[u]);
}

/* Slabs come in ascending order. */
static void load_a(const workplace *w, const job *j, range slab)
{
    for (const factor *a = j->a; a < j->a + w->whole->count; a++) {
        pipeline_upload(w->pipeline, view_col_panel(a->host, slab), view_col_panel(a->tile, slab));
        if (!is_symmetric(a->host))
            continue;
        /* A block on the diagonal is its own mirror image, which the slabs so far have brought. */
        if (views_coincide(&a->host, &a->host_upper))
            mirror_tile(w->pipeline, view_shaped_like(a->tile, a->host), slab);
        else
            pipeline_upload(w->pipeline, view_col_panel(a->host_upper, slab), view_col_panel(a->tile, slab));
    }
}

static void load_b(const workplace *w, const job *j, range slab, range cols)
{
    for (const factor *b = j->b; b < j->b + w->whole->count; b++)
        if (!b->is_borrowed)
            pipeline_upload(w->pipeline, view_block(b->host, slab, cols), view_block(b->tile, slab, cols));
}

/* Skips the rows of these columns that a triangular result does not store. */
static void accumulate(const workplace *w, const job *j, range slab, range cols)
{
    range rows = view_stored_rows(view_col_panel(j->c, cols));
    for (int t = 0; t < w->whole->count; t++)
        multiply_tiles(w->pipeline, w->whole->terms[t].alpha, view_block(j->a[t].tile, rows, slab),
                       view_block(j->b[t].tile, slab, cols), j->sum_has_begun || t ? ONE : ZERO,
                       view_block(j->sum, rows, cols));
}

static int64_t result_panel_width(const workplace *w, const job *j)
{
    return panel_width(w->pipeline, j->c.type, view_cols(j->c), view_rows(j->c));
}

static void add_slabs(const workplace *w, job *j, int64_t depth, int64_t slab_depth)
{
    bool is_cut_by_diagonal = is_triangle(j->c) && j->rows.start == j->cols.start;
    int64_t width = is_cut_by_diagonal ? result_panel_width(w, j) : view_cols(j->c);
    for (int64_t k = 0; k < depth; k += slab_depth) {
        range slab = {k, smaller(slab_depth, depth - k)};
        load_a(w, j, slab);
        load_b(w, j, slab, all_cols(j->c));
        for (range cols = {0, width}; cols.start < view_cols(j->c); cols.start += width)
            accumulate(w, j, slab, cols);
        j->sum_has_begun = true;
    }
}

static void finish_by_panels(const workplace *w, const job *j, range tail)
{
    scalar beta = j->layer.start == 0 ? w->whole->beta : ONE;
    load_a(w, j, tail);
    for (range cols = {0, result_panel_width(w, j)}; cols.start < view_cols(j->c);
         cols.start += cols.length) {
        load_b(w, j, tail, cols);
        accumulate(w, j, tail, cols);
        pipeline_download(w->pipeline, view_col_panel(j->sum, cols), beta, view_col_panel(j->c, cols));
    }
}

/* So many slabs' arithmetic takes about as long as the result's download. */
static int64_t slabs_in_tail(element_type type)
{
    return type == TYPE_D ? 6 : type == TYPE_C ? 2 : 3;
}

static void run_job(const workplace *w, job *j)
{
    j->sum = tile_for(j->c, w->sum_tile, j->team);
    int64_t depth = w->plan.depth, end = range_end(j->layer);
    int64_t slab_depth = panel_width(w->pipeline, j->c.type, smaller(depth, j->layer.length),
                                     larger(view_rows(j->c), view_cols(j->c)));
    /* The short pass comes first, so that the last one has room for a whole tail. */
    range k = {j->layer.start, (j->layer.length - 1) % depth + 1};
    for (; range_end(k) < end; k = (range){range_end(k), depth}) {
        select_factors(w, j, k);
        add_slabs(w, j, k.length, slab_depth);
    }
    select_factors(w, j, k);
    int64_t head = rounded_down(larger(0, k.length - slabs_in_tail(j->c.type) * slab_depth), CUT);
    add_slabs(w, j, head, slab_depth);
    finish_by_panels(w, j, (range){head, k.length - head});
}

/* Jobs are dealt to the teams in turn. Returns the team whose turn is next. */
static int run_block(const workplace *w, range rows, range cols, int team)
{
    view c = view_block(w->whole->c, rows, cols);
    int64_t k = view_cols(w->whole->terms[0].a), layer_depth = w->plan.layer_depth;
    int teams = pipeline_teams(w->pipeline);
    for (int64_t start = 0; start < k && !view_is_empty(c); start += layer_depth) {
        /* Layers add to c one after the other, so the rounding is the same in every run. */
        if (start)
            pipeline_follow(w->pipeline, team, (team + teams - 1) % teams);
        job j = {.team = team,
                 .rows = rows,
                 .cols = cols,
                 .layer = {start, smaller(layer_depth, k - start)},
                 .c = c};
        run_job(w, &j);
        team = (team + 1) % teams;
    }
    return team;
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

static product_shape shape_of(const product *x)
{
    return (product_shape){.type = x->c.type,
                           .m = view_rows(x->c),
                           .n = view_cols(x->c),
                           .k = view_cols(x->terms[0].a),
                           .terms = x->count,
                           .triangular_result = is_triangle(x->c),
                           .symmetric_factor = is_symmetric(x->terms[0].a)};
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

/* A triangular result goes by column panels, whose corners above the diagonal are scratch. */
static void multiply_resident(pipeline *p, const product *x)
{
    int64_t width = is_triangle(x->c) ? FAST_DEPTH : view_cols(x->c);
    for (int t = 0; t < x->count; t++) {
        term next = x->terms[t];
        if (is_symmetric(next.a))
            mirror_tile(p, next.a, all_cols(next.a));
        for (range cols = {0, width}; cols.start < view_cols(x->c); cols.start += width) {
            range rows = view_stored_rows(view_col_panel(x->c, cols));
            multiply_tiles(p, next.alpha, view_row_panel(next.a, rows), view_col_panel(next.b, cols),
                           t ? ONE : x->beta, view_block(x->c, rows, cols));
        }
    }
    clean_diagonal(p, x->c);
}

void engine_product(pipeline *p, product x)
{
    if (x.c.space == IN_DEVICE) {
        multiply_resident(p, &x);
        return;
    }
    x = normalized(x);
    int64_t room = pipeline_room(p);
    workplace w = {.pipeline = p, .whole = &x, .plan = plan_product(shape_of(&x), pipeline_teams(p), room)};
    w.sum_tile = pipeline_tile(p, x.c, w.plan.rows, w.plan.cols);
    for (int t = 0; t < x.count; t++) {
        w.a_tiles[t] = pipeline_tile(p, x.terms[t].a, w.plan.rows, w.plan.depth);
        w.b_tiles[t] = pipeline_tile(p, x.terms[t].b, w.plan.depth, w.plan.cols);
    }
    int team = 0;
    for (range cols = {0, w.plan.cols}; cols.start < view_cols(x.c); cols.start += cols.length)
        for (range rows = {0, w.plan.rows}; rows.start < view_rows(x.c); rows.start += rows.length)
            team = run_block(&w, rows, cols, team);
    pipeline_release(p, room);
}
