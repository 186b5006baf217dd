#include "engine/gebrd.h"

#include "matrix/tiling.h"
#include "support/arithmetic.h"

bidiagonal_form reduce_to_bidiagonal(pipeline *p, view a)
{
    int64_t m = view_rows(a), n = view_cols(a);
    view taus = new_tile(p, a, n, 2), top = view_row_panel(a, (range){0, n});
    bidiagonal_form x = {view_lower(view_upper(top, 0), -1),
                         {a, view_col_panel(taus, (range){0, 1})},
                         {view_adjoint(view_block(top, (range){0, n - 1}, from_index(1))),
                          view_col_panel(taus, (range){1, 1})}};
    int64_t room = pipeline_room(p);
    view buffer = new_tile(p, a, m, 1), products = new_tile(p, a, 1, 2 * m);
    for (range j = {0, 1}; j.start < turns_below(p, n); j.start++) {
        range here = from_index(j.start), beyond = from_index(range_end(j));
        reflect_column(p, view_block(a, here, j), view_row_panel(x.q.taus, j), view_block(a, here, beyond),
                       buffer, products);
        if (beyond.start < n)
            reflect_column(p, view_adjoint(view_block(a, j, beyond)), view_row_panel(x.p.taus, j),
                           view_adjoint(view_block(a, beyond, beyond)), buffer, products);
    }
    pipeline_release(p, room);
    return x;
}
