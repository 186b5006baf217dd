/* A panel's reflectors I - V T V' change the rest of the matrix by -(V W' + W V'). Several panels' changes
 * gather as left = [V W ...] and right = [W V ...], and are then made at once.
 *
 * Every team keeps all of those two. The team that holds a panel factors it, and broadcasts its reflectors.
 * Each team multiplies them by its own columns, and the teams gather the pieces. No sum crosses devices. */
#include "engine/he2hb.h"

#include "matrix/columns.h"
#include "support/arithmetic.h"

enum { PANEL_DEPTH = 2 * BAND };

device_layout eigen_layout(int64_t n, int teams)
{
    enum { TILES_PER_TEAM = 8, WIDEST = FAST_DEPTH / 2 };
    return teams <= 1 ? FIRST_TEAM
                      : (device_layout){
                            1, teams, clamped(rounded_down(n / teams / TILES_PER_TEAM, BAND), BAND, WIDEST)};
}

static int64_t gathered_depth(view a)
{
    return larger(rounded_down(reflector_block_width(a), PANEL_DEPTH), PANEL_DEPTH);
}

typedef struct {
    view left, right; /* their rows are those of the matrix from `top` on, and then padding */
    int64_t top;
    view pieces; /* of a product, one from each team */
    view small, terms, exchange;
} reduction_scratch;

/* Memory limits the product with the rest of the matrix only in this type. Others go faster on both
 * triangles. */
static bool keeps_one_triangle(view a)
{
    return a.type == TYPE_D && !is_distributed(a);
}

/* A round has one tile of each team. */
static int64_t round_width(view a)
{
    return tile_side(a) * a.cols.layout.procs;
}

static int64_t padded_order(view a)
{
    return is_distributed(a) ? rounded_up(view_rows(a), round_width(a)) : view_rows(a);
}

/* Rows that are done with would otherwise travel in every broadcast. */
static void drop_finished_rounds(view a, reduction_scratch *s, int64_t start)
{
    if (!is_distributed(a))
        return;
    s->top = rounded_down(start, round_width(a));
    s->left = tile_in(s->left, a, padded_order(a) - s->top, view_cols(s->left));
    s->right = tile_in(s->right, a, padded_order(a) - s->top, view_cols(s->right));
}

/* The rows of `left` or `right` that go with those of the matrix. */
static view rows_from(view a, const reduction_scratch *s, view gathered, int64_t start)
{
    return view_row_panel(gathered, (range){start - s->top, view_rows(a) - start});
}

/* Makes the first `depth` columns' changes in some columns of one tile, from the row `start` down. */
static void update_columns(pipeline *p, view a, const reduction_scratch *s, int64_t depth, int64_t start,
                           range cols)
{
    range gathered = {0, depth};
    multiply_tiles(
        p, MINUS_ONE, view_col_panel(rows_from(a, s, s->left, start), gathered),
        view_adjoint(view_block(rows_from(a, s, s->right, cols.start), (range){0, cols.length}, gathered)),
        ONE, own_part(view_block(a, from_index(start), cols)));
}

/* A team's columns of the Hermitian `rest` give those rows of rest y. Returns all rows from `top` on, as they
 * will be once they are gathered. */
static view multiply_in_pieces(pipeline *p, const reduction_scratch *s, view rest, view y)
{
    int teams = column_holders(rest).size;
    view pieces = tile_in(s->pieces, rest, view_rows(s->left) / teams, (int64_t)teams * BAND);
    range own = local_range(&rest.cols, rest.cols.coordinate);
    own.start -= s->top / teams;
    multiply_tiles(p, ONE, view_adjoint(own_part(rest)), y, ZERO,
                   view_block(pieces, own, (range){(int64_t)rest.cols.coordinate * BAND, BAND}));
    pipeline_communicate(p, ALL_GATHER, column_holders(rest), 0, pieces);
    view packed = view_dense(rest.type, IN_PACKED, pieces.data, view_rows(s->left), BAND, 0);
    packed.rows.layout = rest.cols.layout;
    return packed;
}

/* These columns of `left` get A y, where A is the matrix from `start` on with the changes gathered so far. */
static void multiply_rest(pipeline *p, view a, const reduction_scratch *s, int64_t depth, int64_t start,
                          view y, range to)
{
    range gathered = {0, depth};
    view rest = view_block(a, from_index(start), from_index(start)), left = rows_from(a, s, s->left, start),
         product = view_col_panel(left, to), along = view_row_panel(s->small, gathered), pieces = NO_VIEW;
    if (is_distributed(a))
        pieces = multiply_in_pieces(p, s, rest, y);
    else if (keeps_one_triangle(a))
        pipeline_run(p, (task){TASK_SYMMETRIC_PRODUCT, .a = view_lower(rest, 0), .b = y, .c = product,
                               .scratch = s->terms});
    else
        multiply_tiles(p, ONE, rest, y, ZERO, product);

    /* The changes' share is formed while the pieces travel. */
    multiply_tiles(p, ONE, view_adjoint(view_col_panel(rows_from(a, s, s->right, start), gathered)), y, ZERO,
                   along);
    multiply_tiles(p, MINUS_ONE, view_col_panel(left, gathered), along, is_distributed(a) ? ZERO : ONE,
                   product);
    if (is_distributed(a))
        pipeline_run(
            p, (task){TASK_TRANSFORM, ONE, depth ? ONE : ZERO, pieces, .c = view_col_panel(s->left, to)});
}

static void reduce_panel(pipeline *p, view a, view inverse_taus, const reduction_scratch *s, int64_t depth,
                         int64_t start)
{
    range cols = {start, BAND}, first = {depth, BAND}, second = {depth + BAND, BAND};
    view left = rows_from(a, s, s->left, start + BAND), right = rows_from(a, s, s->right, start + BAND);
    view y = view_col_panel(right, first), v = view_col_panel(right, second),
         w = view_col_panel(left, second), both = view_col_panel(right, (range){depth, PANEL_DEPTH});
    update_columns(p, a, s, depth, start, cols);
    pipeline_run(p, (task){TASK_PANEL_QR, .b = both,
                           .c = own_part(view_block(a, from_index(start + BAND), cols)),
                           .d = view_col_panel(inverse_taus, cols), .scratch = s->exchange});
    broadcast_from_holder(p, a, start, both);

    /* W = X - V Y'X / 2, where Y = V T, and X = A Y. */
    view square = view_row_panel(s->small, (range){0, BAND});
    multiply_rest(p, a, s, depth, start + BAND, y, second);
    multiply_tiles(p, ONE, view_adjoint(y), w, ZERO, square);
    multiply_tiles(p, (scalar){-0.5, 0}, v, square, ONE, w);
    copy_tile(p, v, view_col_panel(left, first));
    copy_tile(p, w, y);
}

/* One device computes the lower triangle. Several compute both, which is sooner done than sending one. */
static void update_rest(pipeline *p, view a, const reduction_scratch *s, int64_t depth, int64_t start)
{
    for (range cols = {start, 0}; range_end(cols) < view_cols(a);) {
        cols = rest_of_tile(a, range_end(cols), FAST_DEPTH);
        update_columns(p, a, s, depth, is_distributed(a) ? start : cols.start, cols);
    }
    view rest = view_block(a, from_index(start), from_index(start));
    if (!is_distributed(a) && !keeps_one_triangle(a))
        make_general(p, view_with_form(view_lower(rest, 0), FORM_HERMITIAN));
}

panel_reflectors reduce_to_band(pipeline *p, view a, bool wants_vectors)
{
    int64_t n = view_rows(a), width = gathered_depth(a);
    panel_reflectors r = new_panel_reflectors(p, a, BAND, wants_vectors);
    int64_t room = pipeline_room(p);
    reduction_scratch s = {new_tile(p, a, padded_order(a), width)};
    s.right = new_tile(p, a, padded_order(a), width);
    s.pieces = new_tile(p, a, padded_order(a), is_distributed(a) ? BAND : 0);
    s.terms = new_column(p, a, keeps_one_triangle(a) ? product_scratch_bytes((int)n) : 0);
    s.small = new_tile(p, a, width, BAND);
    s.exchange = new_column(p, a, panel_scratch_bytes(a.type));
    for (int64_t start = 0, depth = 0; start < turns_below(p, n - BAND); start += BAND) {
        reduce_panel(p, a, r.inverse_taus, &s, depth, start);
        depth += PANEL_DEPTH;
        if (depth == width || start + BAND >= n - BAND) {
            update_rest(p, a, &s, depth, start + BAND);
            drop_finished_rounds(a, &s, start + BAND);
            depth = 0;
        }
    }
    pipeline_release(p, room);
    return r;
}
