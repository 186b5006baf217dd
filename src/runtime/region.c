#include "runtime/region.h"

#include "support/arithmetic.h"

region region_of(const view *v, bool is_written)
{
    view x = storage_of(*v);
    region r = {v->array, is_written, x.rows.window, x.cols.window, x.stored};
    if (x.space != IN_DEVICE || !x.data || !r.rows.length || !r.cols.length)
        return r;
    r.origin = x.data;
    r.ld = x.ld;
    r.element_bytes = element_size(x.type);
    int64_t across =
        (r.cols.length - 1) * x.ld * r.element_bytes; /* negative for a vector that runs backwards */
    r.bytes = (range){(intptr_t)view_corner(&x) + smaller(across, 0),
                      larger(across, -across) + r.rows.length * r.element_bytes};
    return r;
}

static bool indices_overlap(const region *a, const region *b)
{
    int64_t top = larger(a->rows.start, b->rows.start),
            bottom = smaller(range_end(a->rows), range_end(b->rows)) - 1,
            left = larger(a->cols.start, b->cols.start),
            right = smaller(range_end(a->cols), range_end(b->cols)) - 1;
    int64_t lowest_diagonal = larger(top - right, larger(a->stored.low, b->stored.low)),
            highest_diagonal = smaller(bottom - left, smaller(a->stored.high, b->stored.high));
    return top <= bottom && left <= right && lowest_diagonal <= highest_diagonal;
}

bool regions_overlap(const region *a, const region *b)
{
    if (!a->bytes.length || !b->bytes.length)
        return a->array == b->array && indices_overlap(a, b);
    bool count_alike = a->origin == b->origin && a->ld == b->ld && a->element_bytes == b->element_bytes &&
                       larger(range_end(a->rows), range_end(b->rows)) <= a->ld;
    return ranges_overlap(a->bytes, b->bytes) && (!count_alike || indices_overlap(a, b));
}
