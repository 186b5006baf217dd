#include "matrix.h"

#include <stdlib.h>
#include <string.h>

static test_axis dealt(test_axis axis, int procs, int me)
{
    axis.local_count = 0;
    axis.global = malloc(((size_t)axis.length + 1) * sizeof *axis.global);
    int owner = axis.source, left = axis.first_block;
    for (int index = 0; me >= 0 && index < axis.length; index++) {
        if (axis.source < 0 || owner == me)
            axis.global[axis.local_count++] = index;
        if (--left == 0) {
            owner = (owner + 1) % procs;
            left = axis.block;
        }
    }
    return axis;
}

test_matrix matrix_create(element_type type, test_grid grid, test_axis rows, test_axis cols, int padding)
{
    test_matrix a = {type, dealt(rows, grid.rows, grid.row), dealt(cols, grid.cols, grid.col)};
    a.ld = a.rows.local_count && a.cols.local_count ? a.rows.local_count + padding : 1;
    if (padding == 0)
        a.ld = (int)larger(1, a.rows.local_count);
    int type_1[11] = {1,          grid.context, rows.length, cols.length, rows.block,
                      cols.block, rows.source,  cols.source, a.ld};
    int type_2[11] = {
        2,          grid.context, rows.length, cols.length, rows.first_block, cols.first_block, rows.block,
        cols.block, rows.source,  cols.source, a.ld};
    bool is_regular = rows.first_block == rows.block && cols.first_block == cols.block;
    memcpy(a.descriptor, is_regular ? type_1 : type_2, sizeof a.descriptor);
    a.bytes = a.rows.local_count ? (size_t)a.ld * (size_t)a.cols.local_count * (size_t)element_size(type) : 0;
    if (a.bytes)
        a.data = memset(malloc(a.bytes), 0xFF, a.bytes);
    return a;
}

test_matrix matrix_in_blocks(element_type type, test_grid grid, int m, int n, int block)
{
    return matrix_create(type, grid, (test_axis){m, block, block, 0}, (test_axis){n, block, block, 0}, 0);
}

static void *duplicate(const void *data, size_t bytes)
{
    return data ? memcpy(malloc(bytes), data, bytes) : NULL;
}

test_matrix matrix_copy(const test_matrix *original)
{
    test_matrix a = *original;
    a.rows.global = duplicate(a.rows.global, ((size_t)a.rows.length + 1) * sizeof(int));
    a.cols.global = duplicate(a.cols.global, ((size_t)a.cols.length + 1) * sizeof(int));
    a.data = duplicate(a.data, a.bytes);
    return a;
}

void matrix_free(test_matrix *a)
{
    free(a->rows.global);
    free(a->cols.global);
    free(a->data);
}

double complex element_get(element_type type, const void *element)
{
    switch (type) {
    case TYPE_S:
        return *(const float *)element;
    case TYPE_D:
        return *(const double *)element;
    case TYPE_C:
        return *(const float complex *)element;
    case TYPE_Z:
        return *(const double complex *)element;
    default:
        return *(const int *)element;
    }
}

void element_set(element_type type, void *element, double complex value)
{
    if (type == TYPE_S)
        *(float *)element = (float)creal(value);
    else if (type == TYPE_D)
        *(double *)element = creal(value);
    else if (type == TYPE_C)
        *(float complex *)element = (float complex)value;
    else if (type == TYPE_Z)
        *(double complex *)element = value;
    else
        *(int *)element = (int)(creal(value) * 1e9);
}

double complex noise(element_type type, uint64_t seed, int i, int j)
{
    dice d = {seed * 0x2545F4914F6CDD1DU + ((uint64_t)i << 32 | (uint64_t)j)};
    double re = roll_real(&d);
    return CMPLX(re, is_complex(type) ? roll_real(&d) : 0);
}

/* The position of a local element in the window's array, or -1. */
static long position_in(const test_matrix *a, window part, int row, int col)
{
    int i = a->rows.global[row] - part.i, j = a->cols.global[col] - part.j;
    return i >= 0 && i < part.m && j >= 0 && j < part.n ? (long)j * part.m + i : -1;
}

void matrix_scatter(test_matrix *a, window part, const double complex *whole)
{
    for (int col = 0; col < a->cols.local_count; col++) {
        int j = a->cols.global[col] - part.j;
        for (int row = 0; j >= 0 && j < part.n && row < a->rows.local_count; row++)
            if (position_in(a, part, row, col) >= 0)
                element_set(a->type, matrix_element(a, row, col), whole[position_in(a, part, row, col)]);
    }
}

double complex *matrix_gather(const test_matrix *a, window part)
{
    double complex *whole = calloc((size_t)part.m * (size_t)part.n + 1, sizeof *whole);
    for (int col = 0; col < a->cols.local_count; col++)
        for (int row = 0; row < a->rows.local_count; row++)
            if (position_in(a, part, row, col) >= 0)
                whole[position_in(a, part, row, col)] = element_get(a->type, matrix_element(a, row, col));
    MPI_Allreduce(MPI_IN_PLACE, whole, 2 * part.m * part.n, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return whole;
}
