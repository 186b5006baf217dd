/* Operands that lie so that each rank can do its share of an operation with what it holds. */
#ifndef SCALIFT_OWN_PARTS_H
#define SCALIFT_OWN_PARTS_H

#include "layout/view.h"

/* Whether each rank holds the same rows of both views. */
static inline bool rows_lie_alike(view a, view b)
{
    bool is_same_way = (a.transposed != a.is_row_major) == (b.transposed != b.is_row_major);
    return (is_same_way || rows_of(&a)->layout.procs == 1) &&
           dimensions_are_aligned(rows_of(&a), rows_of(&b));
}

static inline bool cols_lie_alike(view a, view b)
{
    return rows_lie_alike(view_transposed(a), view_transposed(b));
}

static inline bool views_lie_alike(view a, view b)
{
    return rows_lie_alike(a, b) && cols_lie_alike(a, b);
}

static inline bool each_rank_has_all_rows(view v)
{
    return rows_of(&v)->layout.procs == 1;
}

static inline bool each_rank_has_all_cols(view v)
{
    return cols_of(&v)->layout.procs == 1;
}

static inline bool each_rank_has_all(view v)
{
    return each_rank_has_all_rows(v) && each_rank_has_all_cols(v);
}

/* What this rank holds, as an undivided view. Only a view that it holds whole keeps its trapezoid. */
static inline view part_held(view v)
{
    return view_is_empty(v) || each_rank_has_all(v) ? v : view_own_part(v);
}

#endif
