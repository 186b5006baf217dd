#include "shim/work_arrays.h"

#include "layout/axis.h"
#include "shim/driver.h"
#include "support/arithmetic.h"

#include <math.h>

static int64_t share_at(int place, int64_t length, int64_t block, int procs)
{
    return axis_count(axis_cyclic(block, block, 0, procs), length, place);
}

static int64_t largest_share(int64_t length, int64_t block, int procs)
{
    return share_at(0, length, block, procs);
}

static work_length exactly(int64_t length)
{
    return (work_length){length, length};
}

work_length reduction_work_length(blacs_place place, int64_t n, int64_t block, bool has_fast_path)
{
    int64_t rows = largest_share(n, block, place.rows), cols = largest_share(n, block, place.cols);
    int64_t least = block * larger(rows + 1, 3);
    return (work_length){least, has_fast_path ? block * (2 * rows + cols + block) : least};
}

static int64_t least_common_multiple(int64_t a, int64_t b)
{
    int64_t multiple = a;
    while (multiple % b)
        multiple += a;
    return multiple;
}

/* The integers hold the pivots, while they are transposed. */
work_lengths lu_inverse_work_lengths(blacs_place place, int64_t n, int64_t ia, const int *descriptor)
{
    int64_t block = descriptor[DESCRIPTOR_NB], pivots = descriptor[DESCRIPTOR_M] + block * place.rows;
    int row = (place.row - descriptor[DESCRIPTOR_RSRC] + place.rows) % place.rows,
        col = (place.col - descriptor[DESCRIPTOR_CSRC] + place.cols) % place.cols,
        row_from_corner = (int)((row + place.rows - (ia - 1) / block % place.rows) % place.rows);
    int64_t blocks = divided_up(share_at(row, pivots, block, place.rows), block),
            period = least_common_multiple(place.rows, place.cols) / place.rows;
    int64_t least = block * share_at(row_from_corner, n, block, place.rows);
    return (work_lengths){
        {least, least},
        .integer_work = place.rows == place.cols
                            ? share_at(col, descriptor[DESCRIPTOR_N], block, place.cols) + block
                            : share_at(col, pivots, block, place.cols) + block * divided_up(blocks, period)};
}

span span_of(int64_t start, int64_t length, int64_t block, int source, int procs, int coordinate)
{
    int first = (int)((source + (start - 1) / block) % procs);
    return (span){length, block, (start - 1) % block, procs, (coordinate - first + procs) % procs};
}

int64_t span_share(span s)
{
    return share_at(s.place, s.offset + s.length, s.block, s.procs);
}

int64_t qr_work_length(span along, span across)
{
    return across.block * (span_share(along) + span_share(across) + across.block);
}

int64_t reflection_work_length(span along, int64_t block, span reflected, span other, bool are_parallel)
{
    int64_t breadth = span_share(other);
    if (!are_parallel) { /* the reflectors are transposed */
        int period = (int)(least_common_multiple(along.procs, reflected.procs) / reflected.procs);
        int64_t most = largest_share(reflected.offset + reflected.length, block, reflected.procs);
        breadth = larger(breadth, span_share(along) + largest_share(most, block, period));
    }
    return larger(block * (block - 1) / 2, (span_share(reflected) + breadth) * block) + block * block;
}

/* ScaLAPACK's QR iteration deals the vectors' elements out over all ranks, one by one. */
int64_t svd_work_length(const svd_shape *s)
{
    int64_t block = s->rows.block, m = s->rows.length, n = s->cols.length,
            iterating = larger(1, 4 * smaller(m, n)), vectors = 0;
    span first_rows = s->rows, first_cols = s->cols;
    first_rows.place = (s->rows.place - s->place.row + s->place.rows) % s->place.rows;
    first_cols.place = (s->cols.place - s->place.col + s->place.cols) % s->place.cols;
    int64_t reducing = larger(block * (span_share(s->rows) + span_share(s->cols) + 1) + span_share(s->cols),
                              larger(span_share(first_rows), span_share(first_cols)));
    const span pairs[][2] = {{s->rows, s->u_cols}, {s->cols, s->vt_rows}};
    for (int i = 0; i < COUNT_OF(pairs); i++) {
        span along = pairs[i][0], across = pairs[i][1];
        vectors += across.length * share_at(rank_at(s->place), along.length, 1, ranks_in(s->place));
        if (across.length)
            iterating = larger(iterating, reflection_work_length(along, block, along, across, true));
    }
    return 1 + (s->is_complex ? 2 : 6) * larger(m, n) + larger(reducing, vectors + iterating);
}

static int64_t own_rows(const eigen_shape *s, int64_t length)
{
    return share_at(s->row_place, length, s->block, s->place.rows);
}

static int64_t own_cols(const eigen_shape *s)
{
    return share_at(s->col_place, s->n, s->block, s->place.cols);
}

/* The complex driver counts only the rows that its n - 1 reflectors reach, from the start of a block. */
static int64_t reflected_rows(const eigen_shape *s)
{
    if (s->is_complex && s->is_upper)
        return own_rows(s, s->n - 1);
    return own_rows(s, s->n) - (s->is_complex && s->block == 1 ? own_rows(s, 1) : 0);
}

/* With this much, the reduction to tridiagonal form moves to a square grid, where it is faster. */
static int64_t fast_tridiagonal_length(const eigen_shape *s)
{
    const int64_t panel = 16;
    int64_t side = 1;
    while ((side + 1) * (side + 1) <= ranks_in(s->place))
        side++;
    int64_t share = larger(divided_up(s->n, side), 2 * panel);
    return 2 * (panel + 1) * (4 * share + 2) +
           (share + (s->is_complex && s->driver == DRIVER_EVX ? 2 : 4)) * share;
}

static work_lengths qr_lengths(const eigen_shape *s)
{
    int64_t n = s->n, nb = s->block, ranks = ranks_in(s->place);
    int64_t tridiagonal = nb * larger(own_rows(s, n) + 1, 3);
    int64_t reflectors = larger(nb * (nb - 1) / 2, (reflected_rows(s) + own_cols(s)) * nb) + nb * nb;
    int64_t vectors = n * larger(1, share_at(rank_at(s->place), n, nb, (int)ranks));
    if (!s->is_complex)
        return (work_lengths){
            exactly(5 * n + 1 + (s->has_vectors ? vectors + larger(reflectors, 2 * n - 2) : tridiagonal))};
    return (work_lengths){
        exactly(3 * n + larger(tridiagonal, s->has_vectors ? larger(reflectors, vectors) : 0)),
        exactly(2 * n + (s->has_vectors ? larger(1, 2 * n - 2) : 0))};
}

static work_lengths divide_and_conquer_lengths(const eigen_shape *s)
{
    int64_t n = s->n, nb = s->block, own = own_rows(s, n) * own_cols(s),
            integers = 7 * n + 8 * (int64_t)s->place.cols + 2;
    if (!s->is_complex)
        return (work_lengths){
            exactly(2 * n + larger(1 + 6 * n + 2 * own, 3 * n + nb * larger(own_rows(s, n) + 1, 3))),
            .integer_work = integers};
    int64_t cols = largest_share(larger(n, larger(nb, 2)), nb, s->place.cols);
    return (work_lengths){exactly(n + (own_rows(s, n) + cols + nb) * nb), exactly(1 + 9 * n + 3 * own),
                          integers};
}

static work_lengths bisection_lengths(const eigen_shape *s)
{
    bool is_generalized = s->driver == DRIVER_GVX;
    int64_t n = s->n, nb = s->block, padded = larger(n, larger(nb, 2));
    int64_t rows = largest_share(is_generalized ? padded : n, nb, s->place.rows);
    int64_t all_cols = largest_share(padded, nb, s->place.cols);
    int64_t cols = largest_share(larger(s->wanted, larger(nb, 2)), nb, s->place.cols);
    int64_t own_vectors = divided_up(s->wanted, ranks_in(s->place)) * padded;
    /* How many vectors an interval holds is not known in advance, so no room for them is demanded. */
    bool counts_vectors = s->has_vectors && !s->is_by_value;
    work_lengths x = {.integer_work = 6 * larger(n, larger(ranks_in(s->place) + 1, 4))};
    if (s->is_complex) {
        x.work = exactly(n + (counts_vectors ? (rows + (is_generalized ? cols : all_cols) + nb) * nb
                                             : larger(nb * (rows + 1), 3)));
        int64_t for_vectors = 4 * n + larger(5 * padded, rows * cols);
        x.real_work.least = counts_vectors ? for_vectors + own_vectors : 4 * n + 5 * padded;
        x.real_work.best = !s->has_vectors || counts_vectors
                               ? x.real_work.least
                               : for_vectors + (is_generalized ? 0 : own_vectors);
    } else {
        int64_t for_vectors = 5 * n + larger(5 * padded, rows * cols + 2 * nb * nb);
        x.work.least =
            counts_vectors ? for_vectors + own_vectors : 5 * n + larger(5 * padded, nb * (rows + 1));
        x.work.best = !s->has_vectors || counts_vectors ? x.work.least : for_vectors;
    }
    x.work.best =
        larger(x.work.best, (s->is_complex || is_generalized ? 1 : 5) * n + fast_tridiagonal_length(s));
    if (is_generalized)
        x.work.best = larger(x.work.best, reduction_work_length(s->place, n, nb, true).best);
    return x;
}

static work_lengths representation_lengths(const eigen_shape *s)
{
    int64_t n = s->n, nb = s->block, padded = larger(n, larger(ranks_in(s->place) + 1, 4));
    int64_t rows = largest_share(n, nb, s->place.rows), cols = largest_share(s->wanted, nb, s->place.cols);
    int64_t reals = 5 * n + 2 +
                    (s->has_vectors ? larger(18 * n, rows * cols + 2 * nb * nb) +
                                          (divided_up(s->wanted, ranks_in(s->place)) + 2) * n
                                    : 12 * n);
    int64_t least =
        s->is_complex ? larger(3, n + nb * larger(s->has_vectors ? rows + cols + nb : rows + 1, 3)) : reals;
    return (work_lengths){{least, larger(least, (s->is_complex ? 1 : 5) * n + fast_tridiagonal_length(s))},
                          exactly(reals),
                          (s->has_vectors ? 12 : 10) * padded + 2 * n};
}

work_lengths eigen_work_lengths(const eigen_shape *shape)
{
    switch (shape->driver) {
    case DRIVER_EV:
        return qr_lengths(shape);
    case DRIVER_EVD:
        return divide_and_conquer_lengths(shape);
    case DRIVER_EVR:
        return representation_lengths(shape);
    default:
        return bisection_lengths(shape);
    }
}

/* Mostly that of applying the reflectors, which for a small matrix grows with the block and not with the
 * order. */
int64_t eigen_work_padding(const eigen_shape *s)
{
    int64_t block = s->block, rows = largest_share(s->n, block, s->place.rows),
            cols = largest_share(s->n, block, s->place.cols);
    return (rows + cols + 2 * block) * block + 2 * s->n;
}

void store_work_length(element_type type, bool is_wide, int64_t length, void *work)
{
    length = is_wide ? length : smaller(length, LONGEST_WORK);
    float nearest = (float)length;
    bool is_short = real_type(type) == TYPE_S && (int64_t)nearest < length;
    scalar_store(type, (scalar){is_short ? nextafterf(nearest, INFINITY) : (double)length, 0}, work);
}

int64_t load_work_length(element_type type, const void *work)
{
    double length = scalar_load(type, work).re;
    if (real_type(type) == TYPE_S && length >= 0x1p24)
        length = nextafterf((float)length, INFINITY);
    return length > 0 ? (int64_t)fmin(length, 0x1p62) : 0;
}
