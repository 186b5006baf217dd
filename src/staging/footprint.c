#include "staging/footprint.h"

#include "support/arithmetic.h"

int64_t local_bytes(const view *window)
{
    if (view_is_empty(*window))
        return 0;
    view part = view_own_part(*window);
    return view_rows(part) * view_cols(part) * element_size(window->type);
}

byte_footprint footprint_of_part(const view *window)
{
    if (!window->data || !local_bytes(window))
        return (byte_footprint){0};
    view part = view_own_part(*window);
    int64_t size = element_size(part.type);
    return (byte_footprint){(intptr_t)part.data, part.rows.window.length * size, part.ld * size,
                            part.cols.window.length};
}

bool footprints_meet(byte_footprint x, byte_footprint y)
{
    if (!x.cols || !y.cols)
        return false;
    /* With one pitch, the columns of x that y spans all meet it alike, but for those at the ends. */
    int64_t first = larger(0, (y.start - x.start) / x.pitch - 1),
            last = x.pitch == y.pitch ? first + 3 : x.cols, end = y.start + footprint_span(y);
    for (int64_t j = first; j < smaller(last, x.cols) && x.start + j * x.pitch < end; j++) {
        int64_t start = x.start + j * x.pitch;
        int64_t reached = start < y.start + y.height ? 0 : (start - y.start - y.height) / y.pitch + 1;
        if (reached < y.cols && y.start + reached * y.pitch < start + x.height)
            return true;
    }
    return false;
}

bool parts_share_memory(const view *a, const view *b)
{
    return footprints_meet(footprint_of_part(a), footprint_of_part(b));
}
