#include "engine/band.h"

#include "engine/vector.h"
#include "support/arithmetic.h"
#include "support/memory.h"

#include <stdlib.h>

static index_side side_of(const dimension *d)
{
    axis own = axis_from(d->layout, d->window.start);
    return (index_side){own, axis_place(own, d->coordinate)};
}

static index_mask mask_of(view a, band kept)
{
    return (index_mask){true, .rows = side_of(rows_of(&a)), .cols = side_of(cols_of(&a)), .kept = kept};
}

/* tile = alpha `from` + beta tile in the band, where `from` is a row, or all ones. */
static void change_band(local_queue *w, view a, band kept, scalar alpha, view from, scalar beta, view tile)
{
    index_mask mask = mask_of(a, kept);
    task change = map_task(MAP_SUM, alpha, from, beta, tile, tile);
    change.mask = &mask;
    local_queue_run(w, change);
}

void engine_laset(const grid *grid, local_queue *w, band part, scalar value, scalar on_diagonal, view a)
{
    view tile = own_queue_tile(w, a, WRITTEN);
    if (!begin_writing(grid, w))
        return;
    change_band(w, a, part, value, NO_VIEW, ZERO, tile);
    change_band(w, a, MAIN_DIAGONAL, on_diagonal, NO_VIEW, ZERO, tile);
    local_queue_copy(w, tile, view_own_part(a));
}

static void change_diagonal(const grid *grid, local_queue *w, scalar alpha, view row, scalar beta, view a)
{
    view tile = own_queue_tile(w, a, WRITTEN);
    if (!begin_writing(grid, w))
        return;
    change_band(w, a, MAIN_DIAGONAL, alpha, row, beta, tile);
    local_queue_copy(w, tile, view_own_part(a));
}

void engine_shift(const grid *grid, local_queue *w, scalar alpha, view a)
{
    change_diagonal(grid, w, alpha, NO_VIEW, ONE, a);
}

void engine_set_diagonal(const grid *grid, local_queue *w, view x, view a)
{
    change_diagonal(grid, w, ONE, view_transposed(beside_rows(grid, w, x, view_transposed(a))), ZERO, a);
}

/* A matrix, this rank's part on its device, and room there for a number from each row or column. */
typedef struct {
    local_queue *queue;
    view whole, tile, lines;
} folding;

static folding folding_of(local_queue *w, view a, element_type type)
{
    view tile = own_queue_tile(w, a, READ);
    return (folding){w, a, tile,
                     local_queue_tile(w, view_plain(type), larger(view_rows(tile), view_cols(tile)), 1)};
}

static folding transposed(folding f)
{
    return (folding){f.queue, view_transposed(f.whole), view_transposed(f.tile), f.lines};
}

static view fold_rows(const folding *f, formula how, double factor, band kept)
{
    index_mask mask = mask_of(f->whole, kept);
    mask.takes_real_part = f->whole.form == FORM_HERMITIAN && kept.low == kept.high;
    task fold = map_task(how, (scalar){factor, 0}, f->tile, ZERO, NO_VIEW,
                         view_row_panel(f->lines, all_rows(f->tile)));
    fold.mask = &mask;
    local_queue_run(f->queue, fold);
    return fold.c;
}

void engine_get_diagonal(const grid *grid, local_queue *w, view a, view x)
{
    view tile = own_queue_tile(w, a, READ);
    folding f = {w, a, tile, partial_sums(w, a)};
    if (view_is_empty(tile))
        local_queue_run(w, scaled_copy(ZERO, NO_VIEW, f.lines));
    fold_rows(&f, FOLD_SUM, 1, MAIN_DIAGONAL);
    add_partial_sums(grid, w, ONE, a, f.lines, ZERO, x);
}

/* On the host, a number for each row of the whole matrix, and room for a rank's own. */
typedef struct {
    scalar *rows, *own;
    int64_t count;
} row_results;

static void add_rows(const folding *f, formula how, double factor, band kept, row_results *all)
{
    if (!is_first_copy(&f->whole) || !all->rows)
        return;
    view found = fold_rows(f, how, factor, kept);
    local_queue_copy(f->queue, found,
                     view_dense(TYPE_Z, IN_HOST, all->own, view_rows(found), 1, view_rows(found)));
    index_side side = side_of(rows_of(&f->whole));
    for (int64_t i = 0; i < view_rows(found) && !failed(f->queue->fault); i++) {
        scalar *row = &all->rows[all->count == 1 ? 0 : axis_global_index(side.layout, i, side.place)];
        *row = folded(how, *row, all->own[i]);
    }
}

/* Collective. Folds the rows of what `a` stands for, each by itself or else all together, and returns the
 * largest magnitude among them, or the one result. */
static scalar fold_matrix(const grid *grid, const folding *f, formula how, double factor, band kept,
                          bool is_by_rows)
{
    row_results all = {.count = is_by_rows ? view_rows(f->whole) : 1};
    all.rows = allocate(all.count + view_rows(f->lines), sizeof(scalar), f->queue->fault);
    all.own = all.rows ? all.rows + all.count : NULL;
    if (is_symmetric(f->whole)) {
        folding mirror = transposed(*f);
        band below = {1, AXIS_UNBOUNDED}, above = {-AXIS_UNBOUNDED, -1};
        add_rows(f, how, factor, view_is_lower(f->whole) ? below : above, &all);
        add_rows(&mirror, how, factor, view_is_lower(f->whole) ? above : below, &all);
    }
    add_rows(f, how, factor, is_symmetric(f->whole) ? MAIN_DIAGONAL : kept, &all);
    scalar result = ZERO;
    if (all_are_well(grid, f->queue) && all.rows) {
        if (how != FOLD_LARGEST)
            grid_reduce(grid, all.rows, 2 * all.count, MPI_DOUBLE, MPI_SUM);
        for (int64_t i = 0; i < all.count; i++)
            result = how == FOLD_SUM ? all.rows[i] : folded(FOLD_LARGEST, result, all.rows[i]);
        if (how != FOLD_SUM)
            grid_largest(grid, &result.re, 1);
        grid_broadcast(grid, &result, sizeof result, 0);
    }
    free(all.rows);
    return result;
}

scalar engine_trace(const grid *grid, local_queue *w, view a)
{
    folding f = folding_of(w, a, TYPE_Z);
    return fold_matrix(grid, &f, FOLD_SUM, 1, MAIN_DIAGONAL, false);
}

/* The squares are those of the matrix scaled to about 1, so that none overflows or is lost. */
double engine_norm(const grid *grid, local_queue *w, norm_kind kind, view a)
{
    folding f = folding_of(w, a, TYPE_Z);
    f = kind == NORM_ONE ? transposed(f) : f;
    if (kind == NORM_ONE || kind == NORM_INFINITY)
        return fold_matrix(grid, &f, FOLD_SIZES, 1, WHOLE_BAND, true).re;
    double largest = fold_matrix(grid, &f, FOLD_LARGEST, 1, WHOLE_BAND, false).re;
    if (kind == NORM_LARGEST || largest == 0 || !isfinite(largest))
        return largest;
    double factor = ldexp(1, (int)clamped(-ilogb(largest), -1000, 1000));
    return sqrt(fold_matrix(grid, &f, FOLD_SQUARES, factor, WHOLE_BAND, false).re) / factor;
}
