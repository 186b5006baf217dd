/* Divide and conquer for a real tridiagonal matrix (Cuppen; Gu and Eisenstat), down to blocks of one row.
 * Shared with the CUDA kernels.
 *
 * A merge finds the eigenpairs of D + rho z z', where D has the eigenvalues of a block's halves. Each step
 * below is for one index of the whole matrix, so that all blocks of a depth go together. On a GPU the lanes
 * of a warp share an index.
 *
 * A lower bidiagonal matrix L takes the same steps for L L', whose eigenvectors are its left vectors. Values
 * are kept as singular values, and only their differences are squared. The column that couples a block to the
 * next is left out of it, so each block but the last has a null vector. That comes first, as its value is -0.
 * The halves' null vectors make the pole at 0, and rotating them leaves the block's own. On the right, a null
 * vector stands for the column that was left out. */
#ifndef SCALIFT_MERGE_H
#define SCALIFT_MERGE_H

#include "device/eigen_call.h"

#include <float.h>
#include <string.h>

#ifdef __CUDACC__
#include "warp.cuh"
#define MERGE_STEP __device__ static inline
#define MERGE_LANES WARP
#else
#define MERGE_STEP static inline
#define MERGE_LANES 1
#define warp_sum(x) (x)
#define warp_product(x) (x)
#define from_lane(x, lane) (x)
#endif

enum { NO_POLE = -1, IS_ROOT = -1 };

/* Singular values deflate by their own size, down to this one. That keeps the vectors of a graded matrix, and
 * every square in range. */
#define LEAST_RESOLVED_VALUE 1e-30

/* The rows of D, in ascending order. */
typedef struct {
    double value, z, first, last;
    int pole; /* the one of which it is part; none if z is negligible */
} merge_row;

/* A pole of the secular equation stands for a chain of rows whose values are too close to tell apart. */
typedef struct {
    double value, weight; /* the sum of their squares of z */
    double factor;        /* takes their z to that for which the computed roots are exact */
} merge_pole;

/* An eigenpair: either a root, or what deflation split off at a row. */
typedef struct {
    double value, scale;
    double origin, offset; /* a root is their sum; the origin is the nearer pole */
    double own, earlier;   /* else the element in that row, and the factor of z in the chain before it */
    int row, pole;
} merge_column;

typedef struct {
    int n, depth;
    vector_kind vectors;
    double *values, *subdiagonal, *first_row, *last_row, *given_diagonal;
    merge_row *rows;
    merge_pole *poles;
    merge_column *columns;
    int *pole_counts; /* at each block's start */
    int *sorted_row;  /* of each row of the matrix */
    int *ranked_column;
} merge_state;

SHARED_FUNCTION int64_t merge_state_bytes(int64_t n)
{
    return n * (int64_t)(sizeof(merge_row) + sizeof(merge_pole) + sizeof(merge_column) + 3 * sizeof(int));
}

/* `tridiagonal` is needed only by TASK_MERGE. */
SHARED_FUNCTION merge_state merge_state_of(const eigen_call *x, const strided *tridiagonal)
{
    merge_state m;
    memset(&m, 0, sizeof m);
    m.n = x->rows;
    m.depth = x->depth;
    m.vectors = x->vectors;
    if (tridiagonal) {
        m.values = (double *)strided_element(tridiagonal, 0, DIAGONAL);
        m.subdiagonal = (double *)strided_element(tridiagonal, 0, SUBDIAGONAL);
        m.first_row = (double *)strided_element(tridiagonal, 0, FIRST_ROW);
        m.last_row = (double *)strided_element(tridiagonal, 0, LAST_ROW);
        m.given_diagonal = (double *)strided_element(tridiagonal, 0, GIVEN_DIAGONAL);
    }
    m.rows = (merge_row *)x->d;
    m.poles = (merge_pole *)(m.rows + m.n);
    m.columns = (merge_column *)(m.poles + m.n);
    m.pole_counts = (int *)(m.columns + m.n);
    m.sorted_row = m.pole_counts + m.n;
    m.ranked_column = m.sorted_row + m.n;
    return m;
}

/* At this depth the blocks have one row or none. */
SHARED_FUNCTION int leaf_depth(int64_t n)
{
    int depth = 0;
    while (INT64_C(1) << depth < n)
        depth++;
    return depth;
}

SHARED_FUNCTION int block_start(int64_t n, int depth, int64_t number)
{
    return (int)(number * n >> depth);
}

typedef struct {
    int start, middle, end;
} merge_block;

SHARED_FUNCTION merge_block block_around(int n, int depth, int index)
{
    int64_t number = (((int64_t)(index + 1) << depth) - 1) / n;
    merge_block b = {block_start(n, depth, number), block_start(n, depth + 1, 2 * number + 1),
                     block_start(n, depth, number + 1)};
    return b;
}

MERGE_STEP bool is_singular(const merge_state *m)
{
    return m->vectors != EIGENVECTORS;
}

/* A tridiagonal matrix has a z of length 1. A block of one row has an empty half. */
MERGE_STEP double coupling(const merge_state *m, merge_block b)
{
    return b.end - b.start == 1 ? 0 : is_singular(m) ? 1 : 2 * m->subdiagonal[b.middle - 1];
}

/* z is the rows of the halves' vectors that meet, times this. */
MERGE_STEP double factor_of_half(const merge_state *m, merge_block b, bool is_upper)
{
    if (!is_singular(m))
        return sqrt(0.5);
    return b.end - b.start == 1 ? 0 : (is_upper ? m->given_diagonal : m->subdiagonal)[b.middle - 1];
}

/* From `origin` to `value`, in the variable of the secular equation. */
MERGE_STEP double distance_to(const merge_state *m, double value, double origin)
{
    return is_singular(m) ? (value - origin) * (value + origin) : value - origin;
}

/* A total order, so that ranks are a permutation even among NaNs. */
MERGE_STEP int64_t order_key(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

MERGE_STEP int precedes(double a, int index_of_a, double b, int index_of_b)
{
    return order_key(a) < order_key(b) || (order_key(a) == order_key(b) && index_of_a < index_of_b);
}

/* Takes the rank-one couplings off the diagonal. */
MERGE_STEP void make_leaf(const merge_state *m, int i)
{
    m->given_diagonal[i] = m->values[i];
    if (!is_singular(m))
        m->values[i] -= (i ? m->subdiagonal[i - 1] : 0) + m->subdiagonal[i];
    else
        m->values[i] = i < m->n - 1 ? -0.0 : fabs(m->values[i]);
    m->first_row[i] = m->last_row[i] = 1;
}

MERGE_STEP void sort_row(const merge_state *m, int i, int lane)
{
    merge_block b = block_around(m->n, m->depth, i);
    int rank = 0;
    for (int j = b.start + lane; j < b.end; j += MERGE_LANES)
        rank += precedes(m->values[j], j, m->values[i], i);
    rank = b.start + warp_sum(rank);
    bool is_upper = i < b.middle;
    merge_row row = {m->values[i],
                     (is_upper ? m->last_row[i] : m->first_row[i]) * factor_of_half(m, b, is_upper),
                     is_upper || b.start == b.middle ? m->first_row[i] : 0,
                     !is_upper || b.middle == b.end ? m->last_row[i] : 0, NO_POLE};
    if (!lane) {
        m->rows[rank] = row;
        m->sorted_row[i] = rank;
    }
}

/* Adds a row to a pole's chain by a plane rotation, and returns the eigenpair that this splits off. */
MERGE_STEP merge_column join_chain(merge_pole *pole, int pole_index, double value, double z, int row_index)
{
    double weight = pole->weight + z * z, before = sqrt(pole->weight), after = sqrt(weight);
    double shift = (value - pole->value) * (z * z / weight);
    merge_column split = {value - shift,        1,         0,         0, -before / after,
                          z / (before * after), row_index, pole_index};
    pole->value += shift;
    pole->weight = weight;
    return split;
}

/* The first pole of a bidiagonal block, which must not deflate. */
MERGE_STEP void make_null_pole(const merge_state *m, merge_block b)
{
    merge_row *upper = &m->rows[b.start], *lower = upper + 1;
    upper->z = copysign(fmax(fabs(upper->z), DBL_EPSILON * LEAST_RESOLVED_VALUE), upper->z);
    upper->pole = b.start;
    merge_pole pole = {0, upper->z * upper->z, 0};
    if (b.end < m->n) {
        m->columns[b.end - 1] = join_chain(&pole, b.start, 0, lower->z, b.start + 1);
        m->columns[b.end - 1].value = -0.0;
        lower->pole = b.start;
    }
    m->poles[b.start] = pole;
}

/* What may be neglected beside that value. The floor keeps every later square in range, since the whole
 * matrix is scaled to about 1. */
MERGE_STEP double tolerance_beside(const merge_state *m, double value, double block_norm)
{
    return DBL_EPSILON * (is_singular(m) ? fmax(value, LEAST_RESOLVED_VALUE) : fmax(block_norm, 1e-20));
}

/* At a block's start. The roots will take the block's first columns, and the rest its last. The lanes load
 * rows together, and then all take the same steps, of which the first keeps the results. */
MERGE_STEP void deflate(const merge_state *m, int start, int lane)
{
    merge_block b = block_around(m->n, m->depth, start);
    if (start != b.start)
        return;
    double rho = coupling(m, b),
           norm = fmax(fmax(fabs(m->rows[b.start].value), fabs(m->rows[b.end - 1].value)), rho);
    int null_rows = !is_singular(m) || b.end - b.start == 1 ? 0
                    : b.end < m->n                          ? 2
                                                            : 1,
        first_pole = b.start + (null_rows > 0), poles_end = first_pole, deflated = b.end - (null_rows > 1);
    merge_pole pole = {0, 0, 0};
    merge_row loaded = {0, 0, 0, 0, NO_POLE};
    for (int first = b.start + null_rows, i = first; i < b.end; i++) {
        int holder = (i - first) % MERGE_LANES;
        if (!holder && i + lane < b.end)
            loaded = m->rows[i + lane];
        double value = from_lane(loaded.value, holder), z = from_lane(loaded.z, holder);
        if (!(rho * fabs(z) > tolerance_beside(m, value, norm))) {
            merge_column unchanged = {value, 1, 0, 0, 1, 0, i, NO_POLE};
            deflated--;
            if (!lane)
                m->columns[deflated] = unchanged;
            continue;
        }
        if (is_singular(m)) /* to keep clear of the pole at 0 */
            value = fmax(value, tolerance_beside(m, 0, norm));
        double gap = value - pole.value,
               bound = tolerance_beside(m, pole.value, norm) * (z * z + pole.weight);
        if (poles_end > first_pole && gap * gap * (z * z) * pole.weight <= bound * bound) {
            merge_column split = join_chain(&pole, poles_end - 1, value, z, i);
            deflated--;
            if (!lane)
                m->columns[deflated] = split;
        } else {
            pole.value = value;
            pole.weight = z * z;
            poles_end++;
        }
        if (!lane)
            m->poles[poles_end - 1] = pole;
        if (lane == holder)
            m->rows[i].pole = poles_end - 1;
    }
    if (!lane && null_rows)
        make_null_pole(m, b);
    if (!lane)
        m->pole_counts[b.start] = poles_end - b.start;
}

/* The secular function at a point, and its model constant + below / (pole k - x) + above / (pole k+1 - x),
 * which has the same value and slope there. */
typedef struct {
    double value, sum_of_sizes, constant, below, above;
} secular_model;

MERGE_STEP secular_model evaluate_secular(const merge_state *m, const merge_pole *poles, int count, int k,
                                          double rho, double origin, double offset, int lane)
{
    secular_model f = {0, 0, 0, 0, 0};
    double low = poles[k].value, high = poles[k + 1 < count ? k + 1 : k].value;
    for (int i = lane; i < count; i += MERGE_LANES) {
        double inverse = 1 / (distance_to(m, poles[i].value, origin) - offset),
               term = poles[i].weight * inverse, slope = term * inverse;
        f.value += term;
        f.sum_of_sizes += fabs(term);
        f.constant += slope * distance_to(m, poles[i].value, i <= k ? low : high);
        f.below += i <= k ? slope : 0;
        f.above += i <= k ? 0 : slope;
    }
    f.value = 1 / rho + warp_sum(f.value);
    f.sum_of_sizes = 1 / rho + warp_sum(f.sum_of_sizes);
    f.constant = 1 / rho + warp_sum(f.constant);
    double to_low = distance_to(m, low, origin) - offset, to_high = distance_to(m, high, origin) - offset;
    f.below = warp_sum(f.below) * to_low * to_low;
    f.above = warp_sum(f.above) * to_high * to_high;
    return f;
}

/* The root of constant - near / x + far / (gap - x) in (0, gap), without cancellation. */
MERGE_STEP double model_root(double constant, double near, double far, double gap)
{
    double sum = constant * gap + near + far, difference = constant * gap - near + far,
           root = sqrt(difference * difference + 4 * near * far);
    return sum > 0 ? 2 * near * gap / (sum + root) : (sum - root) / (2 * constant);
}

MERGE_STEP double total_weight(const merge_pole *poles, int count, int lane)
{
    double sum = 0;
    for (int i = lane; i < count; i += MERGE_LANES)
        sum += poles[i].weight;
    return warp_sum(sum);
}

/* Li's middle way, solved for the distance from the nearer pole. If that is slow, bisection joins in. */
MERGE_STEP void find_root(const merge_state *m, int index, int lane)
{
    enum { STEPS_BEFORE_BISECTION = 30, MOST_STEPS = STEPS_BEFORE_BISECTION + 2 * 70 };
    merge_block b = block_around(m->n, m->depth, index);
    const merge_pole *poles = m->poles + b.start;
    int count = m->pole_counts[b.start], k = index - b.start;
    if (k >= count)
        return;
    bool is_last = k == count - 1;
    double rho = coupling(m, b), origin = poles[k].value,
           gap = is_last ? 2 * rho * total_weight(poles, count, lane)
                         : distance_to(m, poles[k + 1].value, origin);
    double sign = 1, distance = gap / 2, low = 1e-200, high = gap;
    for (int step = 0; step < MOST_STEPS && high - low > 2 * DBL_EPSILON * high; step++) {
        secular_model f = evaluate_secular(m, poles, count, k, rho, origin, sign * distance, lane);
        if (!step && !is_last && f.value < 0) {
            origin = poles[k + 1].value;
            sign = -1;
        }
        if (sign * f.value > 0)
            high = distance;
        else
            low = distance;
        double next = is_last    ? f.below / f.constant
                      : sign > 0 ? model_root(f.constant, f.below, f.above, gap)
                                 : model_root(-f.constant, f.above, f.below, gap);
        bool is_inside = low < next && next < high;
        if (fabs(f.value) <= 2 * DBL_EPSILON * f.sum_of_sizes ||
            fabs(next - distance) <= 2 * DBL_EPSILON * distance) {
            distance = is_inside ? next : distance;
            break;
        }
        distance = is_inside && (step < STEPS_BEFORE_BISECTION || step % 2) ? next : sqrt(low) * sqrt(high);
    }
    double offset = sign * distance;
    merge_column root = {is_singular(m) ? sqrt(origin * origin + offset) : origin + offset,
                         1,
                         origin,
                         offset,
                         0,
                         0,
                         IS_ROOT,
                         NO_POLE};
    if (!lane)
        m->columns[index] = root;
}

/* Loewner's formula, which makes the vectors orthogonal however close the roots are. */
MERGE_STEP void correct_pole(const merge_state *m, int index, int lane)
{
    merge_block b = block_around(m->n, m->depth, index);
    int end = b.start + m->pole_counts[b.start];
    if (index >= end)
        return;
    double value = m->poles[index].value, product = 1;
    for (int k = b.start + lane; k < end; k += MERGE_LANES)
        product *= (distance_to(m, m->columns[k].origin, value) + m->columns[k].offset) /
                   (k == index ? m->poles[index].weight : distance_to(m, m->poles[k].value, value));
    product = warp_product(product);
    if (!lane)
        m->poles[index].factor = sqrt(product);
}

/* Before the column is scaled. */
MERGE_STEP double vector_element(const merge_state *m, int row_index, const merge_column *column)
{
    const merge_row *row = &m->rows[row_index];
    if (row_index == column->row)
        return column->own;
    if (row->pole == NO_POLE)
        return 0;
    if (column->row != IS_ROOT)
        return row->pole == column->pole && row_index < column->row ? row->z * column->earlier : 0;
    const merge_pole *pole = &m->poles[row->pole];
    return row->z * pole->factor / (distance_to(m, pole->value, column->origin) - column->offset);
}

/* That of the wanted kind of vector, from that of an eigenvector or a left vector. */
MERGE_STEP double wanted_element(const merge_state *m, int row_index, const merge_column *column, double left)
{
    int pole = m->rows[row_index].pole;
    if (m->vectors != RIGHT_VECTORS || pole == NO_POLE)
        return left;
    if (m->poles[pole].value > 0)
        return column->row == IS_ROOT ? left * m->poles[pole].value : left;
    return column->row == IS_ROOT ? -(row_index == pole) : row_index == column->row;
}

/* Normalizes a column, and hands its value and end rows to the next merge. */
MERGE_STEP void finish_column(const merge_state *m, int index, int lane)
{
    merge_block b = block_around(m->n, m->depth, index);
    const merge_column *column = &m->columns[index];
    double squares = 0, wanted_squares = 0, first = 0, last = 0;
    int rank = 0;
    for (int i = b.start + lane; i < b.end; i += MERGE_LANES) {
        double element = vector_element(m, i, column), wanted = wanted_element(m, i, column, element);
        squares += element * element;
        wanted_squares += wanted * wanted;
        first += element * m->rows[i].first;
        last += element * m->rows[i].last;
        rank += precedes(m->columns[i].value, i, column->value, index);
    }
    double scale = 1 / sqrt(warp_sum(squares)), wanted_scale = 1 / sqrt(warp_sum(wanted_squares));
    first = warp_sum(first);
    last = warp_sum(last);
    rank = b.start + warp_sum(rank);
    if (is_singular(m) && !m->depth) /* they descend in the end */
        rank = m->n - 1 - rank;
    if (!lane) {
        m->columns[index].scale = wanted_scale;
        m->values[rank] = column->value;
        m->first_row[rank] = first * scale;
        m->last_row[rank] = last * scale;
        m->ranked_column[rank] = index;
    }
}

/* Row i of the matrix lies in block b. Gives its element of that block's vector j, in the values' order. */
MERGE_STEP double merged_vector(const merge_state *m, merge_block b, int i, int j)
{
    if (b.start + j >= b.end)
        return 0;
    const merge_column *column = &m->columns[m->ranked_column[b.start + j]];
    int row = m->sorted_row[i];
    return wanted_element(m, row, column, vector_element(m, row, column)) * column->scale;
}

#endif
