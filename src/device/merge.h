/* Divide and conquer for a real tridiagonal matrix (Cuppen; Gu and Eisenstat), down to blocks of one row.
 * Shared with the CUDA kernels.
 *
 * A merge finds the eigenpairs of D + rho z z', where D has the eigenvalues of a block's halves. Each step
 * below is for one index of the whole matrix, so that all blocks of a depth go together. On a GPU the lanes
 * of a warp share an index. */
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
#endif

enum { NO_POLE = -1, IS_ROOT = -1 };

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
    double *values, *subdiagonal, *first_row, *last_row;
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
    if (tridiagonal) {
        m.values = (double *)strided_element(tridiagonal, 0, DIAGONAL);
        m.subdiagonal = (double *)strided_element(tridiagonal, 0, SUBDIAGONAL);
        m.first_row = (double *)strided_element(tridiagonal, 0, FIRST_ROW);
        m.last_row = (double *)strided_element(tridiagonal, 0, LAST_ROW);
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

/* For a z of length 1. A block of one row has an empty half. */
MERGE_STEP double coupling(const merge_state *m, merge_block b)
{
    return b.end - b.start > 1 ? 2 * m->subdiagonal[b.middle - 1] : 0;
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
    m->values[i] -= (i ? m->subdiagonal[i - 1] : 0) + m->subdiagonal[i];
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
    merge_row row = {m->values[i], (is_upper ? m->last_row[i] : m->first_row[i]) * sqrt(0.5),
                     is_upper || b.start == b.middle ? m->first_row[i] : 0,
                     !is_upper || b.middle == b.end ? m->last_row[i] : 0, NO_POLE};
    if (!lane) {
        m->rows[rank] = row;
        m->sorted_row[i] = rank;
    }
}

/* Adds a row to a pole's chain by a plane rotation, and returns the eigenpair that this splits off. */
MERGE_STEP merge_column join_chain(merge_pole *pole, int pole_index, merge_row row, int row_index)
{
    double weight = pole->weight + row.z * row.z, before = sqrt(pole->weight), after = sqrt(weight);
    double shift = (row.value - pole->value) * (row.z * row.z / weight);
    merge_column split = {row.value - shift,        1,         0,         0, -before / after,
                          row.z / (before * after), row_index, pole_index};
    pole->value += shift;
    pole->weight = weight;
    return split;
}

/* For one lane, at a block's start. The roots will take the block's first columns, and the rest its last. */
MERGE_STEP void deflate(const merge_state *m, int start)
{
    merge_block b = block_around(m->n, m->depth, start);
    if (start != b.start)
        return;
    /* The floor keeps every later square in range. The whole matrix is scaled to about 1. */
    double rho = coupling(m, b), largest = fmax(fabs(m->rows[b.start].value), fabs(m->rows[b.end - 1].value)),
           tolerance = DBL_EPSILON * fmax(fmax(largest, rho), 1e-20);
    int poles_end = b.start, deflated = b.end;
    merge_pole pole = {0, 0, 0};
    for (int i = b.start; i < b.end; i++) {
        merge_row row = m->rows[i];
        double square = row.z * row.z, gap = row.value - pole.value,
               bound = tolerance * (square + pole.weight);
        if (!(rho * fabs(row.z) > tolerance)) {
            merge_column unchanged = {row.value, 1, 0, 0, 1, 0, i, NO_POLE};
            m->columns[--deflated] = unchanged;
            continue;
        }
        if (poles_end > b.start && gap * gap * square * pole.weight <= bound * bound) {
            m->columns[--deflated] = join_chain(&pole, poles_end - 1, row, i);
        } else {
            pole.value = row.value;
            pole.weight = square;
            poles_end++;
        }
        m->poles[poles_end - 1] = pole;
        m->rows[i].pole = poles_end - 1;
    }
    m->pole_counts[b.start] = poles_end - b.start;
}

/* The secular function at a point, and its model constant + below / (pole k - x) + above / (pole k+1 - x),
 * which has the same value and slope there. */
typedef struct {
    double value, sum_of_sizes, constant, below, above;
} secular_model;

MERGE_STEP secular_model evaluate_secular(const merge_pole *poles, int count, int k, double rho,
                                          double origin, double offset, int lane)
{
    secular_model f = {0, 0, 0, 0, 0};
    double low = poles[k].value, high = poles[k + 1 < count ? k + 1 : k].value;
    for (int i = lane; i < count; i += MERGE_LANES) {
        double inverse = 1 / (poles[i].value - origin - offset), term = poles[i].weight * inverse,
               slope = term * inverse;
        f.value += term;
        f.sum_of_sizes += fabs(term);
        f.constant += slope * (poles[i].value - (i <= k ? low : high));
        f.below += i <= k ? slope : 0;
        f.above += i <= k ? 0 : slope;
    }
    f.value = 1 / rho + warp_sum(f.value);
    f.sum_of_sizes = 1 / rho + warp_sum(f.sum_of_sizes);
    f.constant = 1 / rho + warp_sum(f.constant);
    f.below = warp_sum(f.below) * (low - origin - offset) * (low - origin - offset);
    f.above = warp_sum(f.above) * (high - origin - offset) * (high - origin - offset);
    return f;
}

/* The root of constant - near / x + far / (gap - x) in (0, gap), without cancellation. */
MERGE_STEP double model_root(double constant, double near, double far, double gap)
{
    double sum = constant * gap + near + far, difference = constant * gap - near + far,
           root = sqrt(difference * difference + 4 * near * far);
    return sum > 0 ? 2 * near * gap / (sum + root) : (sum - root) / (2 * constant);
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
           gap = is_last ? 2 * rho : poles[k + 1].value - origin;
    double sign = 1, distance = gap / 2, low = 1e-120, high = gap;
    for (int step = 0; step < MOST_STEPS && high - low > 2 * DBL_EPSILON * high; step++) {
        secular_model f = evaluate_secular(poles, count, k, rho, origin, sign * distance, lane);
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
        distance = is_inside && (step < STEPS_BEFORE_BISECTION || step % 2) ? next : sqrt(low * high);
    }
    merge_column root = {origin + sign * distance, 1, origin, sign * distance, 0, 0, IS_ROOT, NO_POLE};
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
        product *= (m->columns[k].origin - value + m->columns[k].offset) /
                   (k == index ? m->poles[index].weight : m->poles[k].value - value);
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
    return row->z * pole->factor / (pole->value - column->origin - column->offset);
}

/* Normalizes a column, and hands its value and end rows to the next merge. */
MERGE_STEP void finish_column(const merge_state *m, int index, int lane)
{
    merge_block b = block_around(m->n, m->depth, index);
    const merge_column *column = &m->columns[index];
    double squares = 0, first = 0, last = 0;
    int rank = 0;
    for (int i = b.start + lane; i < b.end; i += MERGE_LANES) {
        double element = vector_element(m, i, column);
        squares += element * element;
        first += element * m->rows[i].first;
        last += element * m->rows[i].last;
        rank += precedes(m->columns[i].value, i, column->value, index);
    }
    double scale = 1 / sqrt(warp_sum(squares));
    first = warp_sum(first);
    last = warp_sum(last);
    rank = b.start + warp_sum(rank);
    if (!lane) {
        m->columns[index].scale = scale;
        m->values[rank] = column->value;
        m->first_row[rank] = first * scale;
        m->last_row[rank] = last * scale;
        m->ranked_column[rank] = index;
    }
}

/* Row i of the matrix lies in block b. Gives its element of that block's vector j, counted in ascending
 * order.
 */
MERGE_STEP double merged_vector(const merge_state *m, merge_block b, int i, int j)
{
    if (b.start + j >= b.end)
        return 0;
    const merge_column *column = &m->columns[m->ranked_column[b.start + j]];
    return vector_element(m, m->sorted_row[i], column) * column->scale;
}

#endif
