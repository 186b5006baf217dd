#include "engine/vector.h"

#include "staging/redistribute.h"
#include "support/memory.h"

#include <stdlib.h>

bool all_are_well(const grid *grid, const local_queue *w)
{
    return grid_vote(grid, w->fault->status, NULL, 0).status == STATUS_OK;
}

bool begin_writing(const grid *grid, local_queue *w)
{
    return w->has_written = all_are_well(grid, w);
}

view own_queue_tile(local_queue *w, view v, usage usage)
{
    return local_queue_take(w, view_own_part(v), usage);
}

/* Runs a task whose output is own_queue_tile(v), and stores that. */
static void write_own_part(local_queue *w, task work, view v)
{
    local_queue_run(w, work);
    local_queue_copy(w, work.c, view_own_part(v));
}

static bool holds_what_is_wanted(const dimension *from, const dimension *to, bool is_same_way)
{
    bool is_everywhere = from->layout.procs == 1;
    return (is_everywhere && from->window.length == 1) ||
           ((is_everywhere || is_same_way) && dimensions_are_aligned(from, to));
}

static view in_host_memory(local_queue *w, view v, char **memory)
{
    *memory = allocate(1, local_bytes(&v), w->fault);
    v.operand = 0;
    v.conjugated = false;
    v.space = IN_HOST;
    return view_stored_at(v, *memory);
}

/* On the device, the elements of `from` that match this rank's part of `model`, which has its shape. This
 * rank's own part of `from` is `part`. */
static view part_laid_like(const grid *grid, local_queue *w, view from, view part, view model)
{
    bool is_same_way = (from.transposed != from.is_row_major) == (model.transposed != model.is_row_major);
    if (holds_what_is_wanted(rows_of(&from), rows_of(&model), is_same_way) &&
        holds_what_is_wanted(cols_of(&from), cols_of(&model), is_same_way)) {
        view wanted = view_own_part(model);
        return local_queue_take(w, view_block(part, all_rows(wanted), all_cols(wanted)), READ);
    }
    char *sent, *received;
    model.type = from.type;
    view source = in_host_memory(w, from, &sent), target = in_host_memory(w, model, &received);
    local_queue_copy(w, part, view_own_part(source));
    if (redistribute(grid, NULL, ONE, source, ZERO, target, w->fault).status != STATUS_OK)
        fail(w->fault, STATUS_PEER_FAILED, "another rank has failed");
    view own = view_own_part(target), tile = local_queue_tile(w, own, view_rows(own), view_cols(own));
    local_queue_copy(w, own, tile);
    free(sent);
    free(received);
    return from.conjugated ? view_conjugated(tile) : tile;
}

static view laid_like(const grid *grid, local_queue *w, view from, view model)
{
    return part_laid_like(grid, w, from, view_own_part(from), model);
}

/* With the rows of `v`, and `width` columns that are dealt out as given. */
static view with_columns(view v, axis layout, int64_t width)
{
    if (v.is_row_major)
        v = (view){v.type,
                   v.space,
                   .rows = v.cols,
                   .cols = v.rows,
                   .stored = WHOLE_BAND,
                   .transposed = !v.transposed};
    dimension *across = v.transposed ? &v.rows : &v.cols;
    *across = (dimension){layout, across->coordinate, {0, width}};
    v.data = NULL;
    return v;
}

/* The layout of a column that every rank has beside its rows of `a`. */
static view beside(view a)
{
    return with_columns(a, axis_undivided(), 1);
}

view beside_rows(const grid *grid, local_queue *w, view x, view a)
{
    return laid_like(grid, w, x, beside(a));
}

view with_step(view column, int direction, int64_t length)
{
    int64_t step = strided_of(&column).row_step;
    char *first = column.data ? view_corner(&column) : NULL;
    first += first && direction < 0 ? (length - 1) * step * element_size(column.type) : 0;
    return view_transposed(view_dense(column.type, IN_DEVICE, first, 1, length, direction * step));
}

view vector_in_order(local_queue *w, stepped_vector x)
{
    if (x.direction > 0)
        return x.stored;
    view ordered = local_queue_tile(w, view_plain(x.stored.type), x.length, 1);
    if (x.usage != REPLACED)
        local_queue_run(
            w,
            scaled_copy(ONE, with_step(own_queue_tile(w, x.stored, READ), x.direction, x.length), ordered));
    return ordered;
}

void vector_write_back(local_queue *w, view ordered, stepped_vector x)
{
    if (x.direction < 0 && x.usage != READ && w->has_written)
        write_own_part(
            w, scaled_copy(ONE, with_step(ordered, -1, x.length), own_queue_tile(w, x.stored, REPLACED)),
            x.stored);
}

static view copy_in_type(local_queue *w, view tile, element_type type)
{
    view copy = local_queue_tile(w, view_plain(type), view_rows(tile), view_cols(tile));
    local_queue_run(w, scaled_copy(ONE, tile, copy));
    return copy;
}

/* cuBLAS would round the result of 16-bit vectors to 16 bits. */
static view in_standard_type(local_queue *w, view tile)
{
    return is_standard(tile.type) ? tile : copy_in_type(w, tile, widened(tile.type));
}

bool is_first_copy(const view *v)
{
    return v->rows.coordinate < v->rows.layout.procs && v->cols.coordinate < v->cols.layout.procs;
}

/* A rank's share of a sum. For TASK_IAMAX, the largest size and its position. */
static scalar own_share(local_queue *w, task_kind kind, view x, view x_tile, view y_tile)
{
    scalar stored = ZERO;
    int64_t position = 1;
    element_type type = kind == TASK_DOT ? x_tile.type : real_type(x_tile.type);
    view result = kind == TASK_IAMAX
                      ? view_dense(TYPE_I8, IN_HOST, &position, sizeof position, 1, sizeof position)
                      : view_dense(type, IN_HOST, &stored, 1, 1, 1);
    local_queue_run(w, (task){kind, .a = x_tile, .b = y_tile, .c = result});
    if (kind != TASK_IAMAX)
        return scalar_load(type, &stored);
    local_queue_copy(w, view_row_panel(x_tile, (range){position - 1, 1}),
                     view_dense(x_tile.type, IN_HOST, &stored, 1, 1, 1));
    scalar value = scalar_load(x_tile.type, &stored);
    const dimension *along = rows_of(&x);
    int64_t local = local_range(along, along->coordinate).start + position - 1;
    int64_t index = axis_global_index(along->layout, local, axis_place(along->layout, along->coordinate));
    return (scalar){fabs(value.re) + fabs(value.im), (double)(index - along->window.start + 1)};
}

static scalar combined(task_kind kind, scalar so_far, scalar next)
{
    if (kind == TASK_IAMAX)
        return next.im > 0 && (so_far.im == 0 || next.re > so_far.re ||
                               (next.re == so_far.re && next.im < so_far.im))
                   ? next
                   : so_far;
    return kind == TASK_NRM2 ? (scalar){hypot(so_far.re, next.re), 0} : scalar_sum(so_far, next);
}

scalar engine_vector_sum(const grid *grid, local_queue *w, task_kind kind, view x, view y)
{
    scalar *shares = allocate(grid->size, sizeof *shares, w->fault), own = ZERO, all = ZERO;
    view y_tile = kind == TASK_DOT ? laid_like(grid, w, y, x) : NO_VIEW;
    if (is_first_copy(&x) && local_bytes(&x))
        own = own_share(w, kind, x, in_standard_type(w, own_queue_tile(w, x, READ)),
                        in_standard_type(w, y_tile));
    if (all_are_well(grid, w) && shares) {
        shares[0] = own;
        if (grid->size > 1)
            MPI_MUST(MPI_Allgather, &own, 2, MPI_DOUBLE, shares, 2, MPI_DOUBLE, grid->comm);
        for (int rank = 0; rank < grid->size; rank++)
            all = combined(kind, all, shares[rank]);
    }
    free(shares);
    return kind == TASK_IAMAX ? (scalar){all.im, 0} : all;
}

static void update(const grid *grid, local_queue *w, scalar alpha, view x_tile, scalar beta, view y)
{
    view y_tile = own_queue_tile(w, y, scalar_is(beta, 0) ? REPLACED : WRITTEN);
    bool is_axpy =
        scalar_is(beta, 1) && !scalar_is(alpha, 0) && x_tile.type == y.type && y.type != TYPE_BFLOAT;
    if (!begin_writing(grid, w))
        return;
    write_own_part(w,
                   is_axpy ? (task){TASK_AXPY, alpha, .a = x_tile, .c = y_tile}
                           : map_task(MAP_SUM, alpha, x_tile, beta, y_tile, y_tile),
                   y);
}

void engine_vector_update(const grid *grid, local_queue *w, scalar alpha, view x, scalar beta, view y)
{
    update(grid, w, alpha, scalar_is(alpha, 0) ? NO_VIEW : laid_like(grid, w, x, y), beta, y);
}

void engine_vector_swap(const grid *grid, local_queue *w, view x, view y)
{
    view old_x = copy_in_type(w, laid_like(grid, w, x, y), x.type), old_y = laid_like(grid, w, y, x);
    view x_tile = own_queue_tile(w, x, REPLACED), y_tile = own_queue_tile(w, y, REPLACED);
    if (!begin_writing(grid, w))
        return;
    write_own_part(w, scaled_copy(ONE, old_y, x_tile), x);
    write_own_part(w, scaled_copy(ONE, old_x, y_tile), y);
}

/* One column for each process along a's columns. */
static view partial_layout(view a)
{
    int procs = cols_of(&a)->layout.procs;
    view partial = with_columns(a, axis_cyclic(1, 1, 0, procs), procs);
    partial.type = widened(a.type);
    partial.conjugated = false;
    return partial;
}

view partial_sums(local_queue *w, view a)
{
    return local_queue_tile(w, view_plain(widened(a.type)), view_rows(view_own_part(partial_layout(a))), 1);
}

void add_partial_sums(const grid *grid, local_queue *w, scalar alpha, view a, view own, scalar beta, view y)
{
    view partial = partial_layout(a);
    axis holder = axis_from(cols_of(&y)->layout, cols_of(&y)->window.start);
    holder.first = holder.block = AXIS_UNBOUNDED;
    view part = view_own_part(view_stored_at(partial, own.data));
    part.space = IN_DEVICE;
    view sums = part_laid_like(grid, w, partial, part, with_columns(y, holder, view_cols(partial))),
         total = sums;
    if (view_cols(partial) > 1) {
        total = local_queue_tile(w, view_plain(partial.type), view_rows(sums), 1);
        local_queue_run(w, map_task(FOLD_SUM, ONE, sums, ZERO, NO_VIEW, total));
    }
    update(grid, w, alpha, total, beta, y);
}

void engine_gemv(const grid *grid, local_queue *w, scalar alpha, view a, view x, scalar beta, view y)
{
    if (scalar_is(alpha, 0) || !view_cols(a)) {
        update(grid, w, ZERO, NO_VIEW, beta, y);
        return;
    }
    view a_tile = own_queue_tile(w, a, READ), x_tile = beside_rows(grid, w, x, view_transposed(a)),
         own = partial_sums(w, a);
    /* BLAS conjugates only what it transposes, so then the other two are conjugated instead. */
    bool turns = a_tile.conjugated && !a_tile.transposed;
    x_tile = turns ? copy_in_type(w, view_conjugated(x_tile), x.type) : x_tile;
    a_tile.conjugated &= !turns;
    local_queue_run(w, view_is_empty(a_tile)
                           ? scaled_copy(ZERO, NO_VIEW, own)
                           : (task){TASK_BATCH, ONE, ZERO, a_tile, x_tile, own, .batch = &ONE_PRODUCT});
    if (turns)
        local_queue_run(w, scaled_copy(ONE, view_conjugated(own), own));
    add_partial_sums(grid, w, alpha, a, own, beta, y);
}

void engine_ger(const grid *grid, local_queue *w, scalar alpha, view x, view y, view a)
{
    view x_tile = beside_rows(grid, w, x, a);
    /* BLAS conjugates only what it transposes, and a row is not. */
    view y_tile = copy_in_type(w, beside_rows(grid, w, y, view_transposed(a)), y.type);
    view a_tile = own_queue_tile(w, a, WRITTEN);
    if (!begin_writing(grid, w))
        return;
    if (!scalar_is(alpha, 0))
        write_own_part(
            w, (task){TASK_BATCH, alpha, ONE, x_tile, view_transposed(y_tile), a_tile, .batch = &ONE_PRODUCT},
            a);
}

void engine_dgmm(const grid *grid, local_queue *w, view x, view a, view c)
{
    view x_tile = beside_rows(grid, w, x, c), a_tile = laid_like(grid, w, a, c),
         c_tile = own_queue_tile(w, c, REPLACED);
    if (!begin_writing(grid, w))
        return;
    write_own_part(w, map_task(MAP_PRODUCT, ONE, a_tile, ZERO, x_tile, c_tile), c);
}
