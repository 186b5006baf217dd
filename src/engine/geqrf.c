/* A strip first takes the reflectors to its left. Within it, cuSOLVER factors one block after the other, and
 * each is applied to the rest. */
#include "engine/geqrf.h"

#include "engine/trsm.h"
#include "matrix/cusolvermp.h"
#include "matrix/scaling.h"
#include "support/arithmetic.h"

static int64_t reflector_count(view a)
{
    return smaller(view_rows(a), view_cols(a));
}

static int64_t tau_bytes(view a)
{
    return reflector_count(a) * element_size(a.type);
}

static void factor_column_by_column(const reflector_sweep *s, reflectors block)
{
    for (range j = {0, 1}; j.start < view_cols(block.vectors); j.start++) {
        view rest = view_block(block.vectors, from_index(j.start), from_index(j.start));
        reflect_column(s->pipeline, view_col_panel(rest, (range){0, 1}), view_row_panel(block.taus, j),
                       view_col_panel(rest, from_index(1)), s->v, s->products);
    }
}

/* `start` is the column of the whole matrix at which the tile `rest` begins. */
static void factor_block(const reflector_sweep *s, const qr_factors *f, bool goes_by_column, int64_t start,
                         view rest)
{
    view below = view_row_panel(rest, from_index(start)),
         diagonal = tile_in(f->diagonal, f->q.taus, view_rows(f->q.taus), 1);
    range own = {start, smaller(s->depth, reflector_count(below))};
    reflectors block = {view_col_panel(below, (range){0, own.length}), view_row_panel(f->q.taus, own)};
    if (goes_by_column)
        factor_column_by_column(s, block);
    else
        pipeline_run(s->pipeline, (task){TASK_GEQRF, .b = block.taus, .c = block.vectors});
    pipeline_run(s->pipeline, scaled_copy(ONE, diagonal_of(block.vectors),
                                          view_transposed(view_row_panel(diagonal, own))));
    sweep_apply(s, block, true, view_col_panel(below, from_index(own.length)));
}

qr_factors factor_qr(pipeline *p, view a, bool goes_by_column, view home)
{
    int64_t count = reflector_count(a);
    view like = on_first_team(p, a.type);
    qr_factors f = {.taus = new_column(p, like, tau_bytes(a))};
    f.diagonal = new_column(p, like, tau_bytes(a));
    f.q = (reflectors){view_col_panel(a, (range){0, count}), tile_in(f.taus, like, count, 1)};
    home = a.space == IN_HOST ? a : home;
    reflector_sweep s = sweep_open(p, a, count);
    for (range cols = {0, s.width}; cols.start < turns_below(p, view_cols(a)); cols.start += s.width) {
        view strip = sweep_strip(&s, a, cols);
        sweep_apply(&s, (reflectors){view_col_panel(f.q.vectors, (range){0, cols.start}), f.q.taus}, true,
                    strip);
        for (range block = {0, s.depth}; block.start < turns_below(p, view_cols(strip));
             block.start += s.depth) {
            int64_t start = cols.start + block.start;
            if (start < count)
                factor_block(&s, &f, goes_by_column, start, view_col_panel(strip, from_index(block.start)));
            if (!view_is_empty(home))
                move_out(p, view_col_panel(strip, block), view_col_panel(home, (range){start, s.depth}));
        }
        pipeline_fence(p);
    }
    sweep_close(&s);
    return f;
}

/* A matrix, and where the work on it is done: on the host itself, or on a copy. */
typedef struct {
    view host, here;
    double scale;
    int64_t room; /* before the copy */
    bool goes_by_column, is_home;
} scaled_matrix;

static scaled_matrix placed(pipeline *p, view host, bool fits)
{
    int64_t room = pipeline_room(p);
    return (scaled_matrix){host, fits ? move_in(p, FIRST_TEAM, host) : host, 1, room};
}

static scaled_matrix placed_for_factoring(pipeline *p, view host, bool fits)
{
    const cusolvermp_problem *spread = pipeline_cusolvermp(p);
    scaled_matrix a = placed(p, host, fits);
    a.here = spread ? move_in(p, spread->layout, host) : a.here;
    return a;
}

static double safe_factor(element_type type, extent x)
{
    return endangers_squares(type, x) ? balancing_factor(type, x.largest) : 1;
}

bool qr_needs_single_columns(element_type type, extent x)
{
    double factor = safe_factor(type, x);
    return endangers_squares(type,
                             (extent){x.largest * factor, x.least_row * factor, x.least_col * factor}) ||
           x.least_row < x.largest * epsilon_of_type(type);
}

/* Returns its sizes. */
static extent choose_scaling(pipeline *p, scaled_matrix *a)
{
    element_type type = a->host.type;
    extent x = matrix_extent(p, a->here);
    a->goes_by_column = qr_needs_single_columns(type, x);
    a->scale =
        a->goes_by_column || !isfinite(x.largest) ? edge_factor(type, x.largest) : safe_factor(type, x);
    return x;
}

static void bring_home(pipeline *p, const scaled_matrix *x)
{
    if (x->here.space == IN_DEVICE)
        move_out(p, x->here, x->host);
}

/* Where ScaLAPACK cannot be asked, a NaN or infinity spreads to every result. */
static void return_nan(pipeline *p, const scaled_matrix *x)
{
    scale_matrix(p, NAN, x->here);
    bring_home(p, x);
}

/* Leaves the matrix on the host, and unchanged unless it returns true. */
static bool factor_on_all_devices(pipeline *p, scaled_matrix *a, char *numbers)
{
    scale_matrix(p, a->scale, a->here);
    bool is_done = !a->goes_by_column && factor_in_cusolvermp(p, a->here, numbers) &&
                   isfinite(matrix_largest(p, a->here)) &&
                   fetch_diagonal(p, a->here, a->here.type, numbers + tau_bytes(a->host));
    if (is_done)
        bring_home(p, a);
    pipeline_release(p, a->room);
    a->here = a->host;
    return is_done;
}

static reflectors factor_scaled(pipeline *p, scaled_matrix *a, char *numbers)
{
    /* A trial goes on as after a failure, which needs more. */
    if (is_distributed(a->here) && factor_on_all_devices(p, a, numbers) && !is_trial(p))
        return reflectors_from_host(p, view_col_panel(a->host, (range){0, reflector_count(a->host)}),
                                    numbers);
    if (a->here.space == IN_HOST)
        pipeline_note_method(p, IN_PASSES_METHOD);
    scale_matrix(p, a->scale, a->here);
    a->is_home = a->scale == 1;
    qr_factors f = factor_qr(p, a->here, a->goes_by_column, a->is_home ? a->host : NO_VIEW);
    if (pipeline_fetch(p, f.taus, numbers))
        pipeline_fetch(p, f.diagonal, numbers + tau_bytes(a->host));
    return f.q;
}

static void rescale_triangle(pipeline *p, scaled_matrix *a, double scale)
{
    scale_matrix(p, scale / a->scale, view_upper(a->here, 0));
    a->scale = scale;
}

static void return_factors(pipeline *p, scaled_matrix *a)
{
    rescale_triangle(p, a, 1);
    if (!a->is_home)
        bring_home(p, a);
}

void engine_geqrf(pipeline *p, view host, bool fits, void *numbers)
{
    scaled_matrix a = placed_for_factoring(p, host, fits);
    if (isfinite(choose_scaling(p, &a).largest)) {
        factor_scaled(p, &a, numbers);
        return_factors(p, &a);
    } else if (!pipeline_decline(p, "a is not finite")) {
        return_nan(p, &a);
        for (int64_t i = 0; i < reflector_count(host); i++)
            scalar_store(host.type, (scalar){NAN, 0}, (char *)numbers + i * element_size(host.type));
    }
}

static void solve(pipeline *p, reflectors q, bool is_adjoint, view b)
{
    range top = all_cols(q.vectors);
    view r = view_upper(view_row_panel(q.vectors, top), 0);
    if (is_adjoint)
        clear_matrix(p, view_row_panel(b, from_index(top.length)));
    else
        engine_ormqr(p, q, true, b);
    engine_triangular(p, TASK_TRSM, ONE, is_adjoint ? view_adjoint(r) : r, view_row_panel(b, top));
    if (is_adjoint)
        engine_ormqr(p, q, false, b);
}

/* What rounding leaves of a column that depends on the others. Graded rows make true pivots as small. */
static double negligible_pivot(view a, extent sizes)
{
    double epsilon = epsilon_of_type(a.type);
    return sizes.least_row < sizes.largest * sqrt(epsilon)
               ? 0
               : 2 * epsilon * sqrt((double)view_rows(a)) * sizes.least_col;
}

static int64_t first_up_to(double bound, element_type type, const char *elements, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        scalar x = scalar_load(type, elements + i * element_size(type));
        if (hypot(x.re, x.im) <= bound)
            return i + 1;
    }
    return 0;
}

int64_t engine_gels(pipeline *p, view host_a, bool is_adjoint, view host_b, bool fits, void *numbers)
{
    scaled_matrix a = placed_for_factoring(p, host_a, fits), b = placed(p, host_b, fits);
    view top = view_row_panel(b.here, all_cols(host_a)), given = is_adjoint ? top : b.here,
         solution = is_adjoint ? b.here : top;
    extent sizes = choose_scaling(p, &a);
    double largest = sizes.largest, negligible = negligible_pivot(host_a, sizes) * a.scale;
    b.scale = edge_factor(host_a.type, matrix_largest(p, given));
    if (largest == 0) { /* as in LAPACK */
        clear_matrix(p, b.here);
        bring_home(p, &b);
        return 1;
    }
    if (isnan(a.scale) || isnan(b.scale)) {
        if (!pipeline_decline(p, "a or b is not finite")) {
            return_nan(p, &a);
            return_nan(p, &b);
        }
        return 0;
    }
    reflectors q = factor_scaled(p, &a, numbers);
    rescale_triangle(p, &a, edge_factor(host_a.type, largest)); /* or the solution might overflow */
    scale_matrix(p, b.scale, given);
    solve(p, q, is_adjoint, b.here);
    scale_matrix(p, a.scale / b.scale, solution);
    scale_matrix(p, 1 / b.scale, view_row_panel(b.here, from_index(view_rows(solution))));
    return_factors(p, &a);
    bring_home(p, &b);
    return first_up_to(negligible, host_a.type, (char *)numbers + tau_bytes(host_a), view_cols(host_a));
}
