#include "staging/piece.h"

#include "staging/stream_copy.h"
#include "support/arithmetic.h"

/* Shorter runs are mostly partial cache lines, which gain nothing from streaming. */
enum { LEAST_STREAMED_BYTES = 512 };

enum { CACHE_LINE = 64, LONGEST_PREFETCHED_BYTES = 2048 };

/* The local rows [start, end) of a local column that hold stored elements. */
typedef struct {
    int64_t start, end;
    int64_t diagonal; /* the local row on the triangle's edge, or -1 if another rank has it */
} column_extent;

static column_extent stored_extent(const view *v, int64_t local_col)
{
    bool bounded_above = v->stored.low != -AXIS_UNBOUNDED;
    if (!bounded_above && v->stored.high == AXIS_UNBOUNDED)
        return (column_extent){0, INT64_MAX, -1};
    axis rows = v->rows.layout, cols = v->cols.layout;
    int place = axis_place(rows, v->rows.coordinate);
    int64_t j = axis_global_index(cols, local_col, axis_place(cols, v->cols.coordinate));
    int64_t edge = j + (bounded_above ? v->stored.low : v->stored.high);
    return (column_extent){
        axis_count(rows, larger(0, j + v->stored.low), place),
        axis_count(rows, larger(0, j + v->stored.high + 1), place),
        edge >= 0 && axis_place_of_index(rows, edge) == place ? axis_count(rows, edge, place) : -1};
}

static range stored_part(range run, column_extent extent)
{
    int64_t start = larger(run.start, extent.start);
    return (range){start, smaller(range_end(run), extent.end) - start};
}

/* The processor does not foresee the jump from a short run to the same rows of a later column. */
static void prefetch_later_column(const view *v, const char *run, int64_t bytes)
{
    const char *later = run + 2 * v->ld * element_size(v->type);
    for (int64_t at = 0; bytes <= LONGEST_PREFETCHED_BYTES && at < bytes; at += CACHE_LINE)
        __builtin_prefetch(later + at, 0, 2);
}

static void pack_column(const view *from, int64_t col, run_list rows, char *packed, store_kind stores)
{
    int64_t size = element_size(from->type);
    column_extent extent = stored_extent(from, col);
    for (const range *run = rows.runs; run < rows.runs + rows.count; packed += run++->length * size) {
        range part = stored_part(*run, extent);
        if (part.length <= 0)
            continue;
        char *target = packed + (part.start - run->start) * size;
        const char *source = local_element(from, part.start, col);
        if (stores == PAST_CACHE && part.length * size >= LEAST_STREAMED_BYTES) {
            stream_copy(target, source, part.length * size, from->ld * size);
        } else {
            prefetch_later_column(from, source, part.length * size);
            blend_elements(from->type, &PLAIN_COPY, part.length, source, 1, target);
        }
    }
}

void piece_pack(const view *from, piece part, char *packed, int64_t ld, store_kind stores)
{
    int64_t column_bytes = ld * element_size(from->type);
    for (const range *run = part.cols.runs; column_bytes && run < part.cols.runs + part.cols.count; run++)
        for (int64_t col = run->start; col < range_end(*run); col++, packed += column_bytes)
            pack_column(from, col, part.rows, packed, stores);
    stream_fence();
}

static void unpack_column(const view *to, int64_t col, run_list rows, piece_source from, const blend *how,
                          bool streams)
{
    int64_t size = element_size(to->type), step = from.row_stride * size;
    column_extent extent = stored_extent(to, col);
    for (const range *run = rows.runs; run < rows.runs + rows.count; from.data += run++->length * step) {
        range part = stored_part(*run, extent);
        if (part.length <= 0)
            continue;
        char *target = local_element(to, part.start, col);
        const char *source = from.data + (part.start - run->start) * step;
        if (streams && part.length * size >= LEAST_STREAMED_BYTES) {
            /* Only whole lines bypass the cache. The two ends of the next column's run must be read. */
            __builtin_prefetch(target + to->ld * size, 1, 2);
            __builtin_prefetch(target + (to->ld + part.length) * size - 1, 1, 2);
            stream_copy(target, source, part.length * size, part.length * size);
        } else {
            prefetch_later_column(to, target, part.length * size);
            blend_elements(to->type, how, part.length, source, from.row_stride, target);
        }
        if (to->form == FORM_HERMITIAN && extent.diagonal >= part.start && extent.diagonal < range_end(part))
            drop_imaginary_part(to->type, local_element(to, extent.diagonal, col));
    }
}

void piece_unpack(const view *to, piece part, piece_source from, blend how, store_kind stores)
{
    bool streams = stores == PAST_CACHE && is_plain_copy(&how) && from.row_stride == 1;
    int64_t step = from.col_stride * element_size(to->type);
    for (const range *run = part.cols.runs; part.rows.total && run < part.cols.runs + part.cols.count; run++)
        for (int64_t col = run->start; col < range_end(*run); col++, from.data += step)
            unpack_column(to, col, part.rows, from, &how, streams);
    stream_fence();
}

int64_t first_own_column_failing(const view *v, elements_test *test)
{
    range rows = local_range(&v->rows, v->rows.coordinate), cols = local_range(&v->cols, v->cols.coordinate);
    for (int64_t col = cols.start; col < range_end(cols); col++) {
        range part = stored_part(rows, stored_extent(v, col));
        if (part.length > 0 && !test(v->type, local_element(v, part.start, col), part.length))
            return axis_global_index(v->cols.layout, col, axis_place(v->cols.layout, v->cols.coordinate));
    }
    return -1;
}
