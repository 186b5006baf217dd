#include "engine/gebrd.h"

#include "device/bidiagonal_panel.h"
#include "matrix/tiling.h"
#include "support/arithmetic.h"

/* `taus` has a row for each side. */
static void reduce_by_panels(pipeline *p, view a, view taus)
{
    int64_t m = view_rows(a), n = view_cols(a);
    int64_t width = clamped(n / 8, 1, MOST_BIDIAGONAL_STEPS); /* so that the factors stay small beside it */
    view left = new_tile(p, a, m, 2 * width), right = new_tile(p, a, n, 2 * width),
         scratch = new_column(p, a, bidiagonal_scratch_bytes(a.type, (int)m, (int)n));
    for (int64_t start = 0; start < turns_below(p, n); start += width) {
        int64_t steps = smaller(width, n - start);
        range rest = from_index(start), beyond = from_index(start + steps), used = {0, 2 * steps};
        pipeline_run(p, (task){TASK_BIDIAGONAL_PANEL, .a = view_block(left, rest, used),
                               .b = view_block(right, rest, used), .c = view_block(a, rest, rest),
                               .d = view_col_panel(taus, (range){start, steps}), .scratch = scratch,
                               .depth = (int)steps});
        for (range side = {0, steps}; side.start < used.length; side.start += steps)
            multiply_tiles(p, MINUS_ONE, view_block(left, beyond, side),
                           view_adjoint(view_block(right, beyond, side)), ONE, view_block(a, beyond, beyond));
    }
}

static void reduce_by_columns(pipeline *p, view a, const bidiagonal_reflectors *made)
{
    view buffer = new_tile(p, a, view_rows(a), 2), products = new_tile(p, a, 1, view_rows(a));
    for (range j = {0, 1}; j.start < turns_below(p, view_cols(a)); j.start++) {
        range here = from_index(j.start), beyond = from_index(range_end(j));
        reflect_column(p, view_block(a, here, j), view_row_panel(made->left.taus, j),
                       view_block(a, here, beyond), buffer, products);
        if (beyond.start < view_cols(a))
            reflect_column(p, view_adjoint(view_block(a, j, beyond)), view_row_panel(made->right.taus, j),
                           view_adjoint(view_block(a, beyond, beyond)), buffer, products);
    }
}

bidiagonal_reflectors reduce_to_bidiagonal(pipeline *p, view a, bool takes_panels)
{
    int64_t n = view_cols(a);
    view taus = reshaped(new_tile(p, a, 2 * n, 1), a.type, 2, n, 2);
    bidiagonal_reflectors made = {{a, view_transposed(view_row_panel(taus, (range){0, 1}))},
                                  {view_adjoint(view_block(a, (range){0, n - 1}, from_index(1))),
                                   view_transposed(view_row_panel(taus, (range){1, 1}))}};
    int64_t room = pipeline_room(p);
    if (takes_panels)
        reduce_by_panels(p, a, taus);
    else
        reduce_by_columns(p, a, &made);
    pipeline_release(p, room);
    return made;
}
