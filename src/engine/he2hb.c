/* A panel's reflectors I - V T V' change the rest of the matrix by -(V W' + W V'). Several panels' changes
 * gather as left = [V W ...] and right = [W V ...], and are then made at once. */
#include "engine/he2hb.h"

#include "engine/reflectors.h"
#include "engine/trsm.h"
#include "matrix/tiling.h"
#include "support/arithmetic.h"

/* The columns whose panels gather. Twice as many go in a block of Q. */
static int64_t gathered_width(int64_t n)
{
    return clamped(rounded_up(n / 32, BAND), INT64_C(2) * BAND, FAST_DEPTH / 2);
}

static int64_t block_width(int64_t n)
{
    return 2 * gathered_width(n);
}

int64_t finished_together(int64_t n, int64_t vectors)
{
    return rounded_up(divided_up(vectors, clamped(vectors / (2 * block_width(n)), 1, 4)), CUT);
}

typedef struct {
    view left, right, small, exchange;
} reduction_scratch;

/* Makes the first `depth` columns' changes in some columns of `a`, from the diagonal down. */
static void update_columns(pipeline *p, view a, const reduction_scratch *s, int64_t depth, range cols)
{
    range rows = from_index(cols.start), gathered = {0, depth};
    multiply_tiles(p, MINUS_ONE, view_block(s->left, rows, gathered),
                   view_adjoint(view_block(s->right, cols, gathered)), ONE, view_block(a, rows, cols));
}

static void reduce_panel(pipeline *p, const band_reduction *r, const reduction_scratch *s, int64_t depth,
                         int64_t start)
{
    range cols = {start, BAND}, rows = from_index(start + BAND), gathered = {0, depth}, first = {depth, BAND},
          second = {depth + BAND, BAND};
    view left = view_row_panel(s->left, rows), right = view_row_panel(s->right, rows);
    view y = view_col_panel(right, first), v = view_col_panel(right, second),
         w = view_col_panel(left, second);
    update_columns(p, r->a, s, depth, cols);
    pipeline_run(p, (task){TASK_PANEL_QR, .b = view_col_panel(right, (range){depth, INT64_C(2) * BAND}),
                           .c = view_block(r->a, rows, cols), .d = view_col_panel(r->inverse_taus, cols),
                           .scratch = s->exchange});
    copy_tile(p, v, view_col_panel(left, first));

    /* W = X - V Y'X / 2, where Y = V T, and X = A Y with the gathered changes. */
    view products = view_row_panel(s->small, gathered), square = view_row_panel(s->small, (range){0, BAND});
    multiply_tiles(p, ONE, view_block(r->a, rows, rows), y, ZERO, w);
    multiply_tiles(p, ONE, view_adjoint(view_col_panel(right, gathered)), y, ZERO, products);
    multiply_tiles(p, MINUS_ONE, view_col_panel(left, gathered), products, ONE, w);
    multiply_tiles(p, ONE, view_adjoint(y), w, ZERO, square);
    multiply_tiles(p, (scalar){-0.5, 0}, v, square, ONE, w);
    copy_tile(p, w, y);
}

static void update_rest(pipeline *p, view a, const reduction_scratch *s, int64_t depth, int64_t start)
{
    for (range cols = {start, FAST_DEPTH}; cols.start < view_cols(a); cols.start += cols.length)
        update_columns(p, a, s, depth, cols);
    view rest = view_block(a, from_index(start), from_index(start));
    make_general(p, view_with_form(view_lower(rest, 0), FORM_HERMITIAN));
}

band_reduction reduce_to_band(pipeline *p, view a, bool wants_vectors)
{
    int64_t n = view_rows(a), width = block_width(n);
    band_reduction r = {a, reshaped(new_tile(p, a, n, 1), a.type, 1, n, 1)};
    r.factors = new_tile(p, a, width, wants_vectors ? n : 0);
    int64_t room = pipeline_room(p);
    reduction_scratch s;
    s.left = new_tile(p, a, n, width);
    s.right = new_tile(p, a, n, width);
    s.small = new_tile(p, a, width, BAND);
    s.exchange = new_column(p, a, panel_scratch_bytes(a.type));
    for (int64_t start = 0, depth = 0; start < turns_below(p, n - BAND); start += BAND) {
        reduce_panel(p, &r, &s, depth, start);
        depth += INT64_C(2) * BAND;
        if (depth == width || start + BAND >= n - BAND) {
            update_rest(p, a, &s, depth, start + BAND);
            depth = 0;
        }
    }
    pipeline_release(p, room);
    return r;
}

static int64_t block_count(const band_reduction *r)
{
    return divided_up(larger(0, view_rows(r->a) - BAND), block_width(view_rows(r->a)));
}

static range block_columns(const band_reduction *r, int64_t number)
{
    int64_t n = view_rows(r->a), width = block_width(n);
    return (range){number * width, smaller(width, n - BAND - number * width)};
}

static view block_reflectors(pipeline *p, const band_reduction *r, range cols, view buffer)
{
    return copy_reflectors(p, view_block(r->a, from_index(cols.start + BAND), cols), buffer);
}

/* inv(T) is V'V above the diagonal, and 1 / tau on it. */
void form_block_factors(pipeline *p, const band_reduction *r)
{
    int64_t n = view_rows(r->a), width = block_width(n);
    view buffer = new_tile(p, r->a, n, width), gram = new_tile(p, r->a, width, width);
    for (int64_t number = 0; number < block_count(r); number++) {
        range cols = block_columns(r, number);
        view v = block_reflectors(p, r, cols, buffer), t = view_block(r->factors, all_cols(v), cols),
             inverse = tile_for(t, gram);
        multiply_tiles(p, ONE, view_adjoint(v), v, ZERO, inverse);
        pipeline_run(p, scaled_copy(ONE, view_col_panel(r->inverse_taus, cols), diagonal_of(inverse)));
        make_identity(p, t);
        engine_triangular(p, TASK_TRSM, ONE, view_upper(inverse, 0), t);
    }
}

view new_block_scratch(pipeline *p, const band_reduction *r, int64_t vectors)
{
    int64_t n = view_rows(r->a);
    return new_tile(p, r->a, block_width(n), rounded_up(n, CUT) + 2 * finished_together(n, vectors));
}

void apply_blocks(pipeline *p, const band_reduction *r, view scratch, view z)
{
    int64_t n = view_rows(z), width = block_width(n), count = view_cols(z);
    view buffer = tile_in(scratch, z, n, width),
         products = view_col_panel(tile_in(scratch, z, width, rounded_up(n, CUT) + 2 * count),
                                   from_index(rounded_up(n, CUT)));
    for (int64_t number = block_count(r) - 1; number >= 0; number--) {
        range cols = block_columns(r, number);
        view v = block_reflectors(p, r, cols, buffer);
        apply_block(p, v, view_block(r->factors, all_cols(v), cols), products,
                    view_row_panel(z, from_index(cols.start + BAND)));
    }
}
