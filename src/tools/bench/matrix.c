#include "tools/bench/bench.h"

#include "api/scalift.h"

#include <math.h>
#include <mpi.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

process_grid grid_create(int rows, int cols)
{
    process_grid grid;
    Cblacs_get(0, 0, &grid.context);
    Cblacs_gridinit(&grid.context, "R", rows, cols);
    Cblacs_gridinfo(grid.context, &grid.rows, &grid.cols, &grid.row, &grid.col);
    return grid;
}

bool type_is_complex(char type)
{
    return type == 'c' || type == 'z';
}

bool type_is_single(char type)
{
    return type == 's' || type == 'c';
}

size_t type_size(char type)
{
    return (type_is_single(type) ? sizeof(float) : sizeof(double)) * (type_is_complex(type) ? 2 : 1);
}

void store_element(char type, void *array, size_t index, double complex value)
{
    if (type == 'd')
        ((double *)array)[index] = creal(value);
    else if (type == 's')
        ((float *)array)[index] = (float)creal(value);
    else if (type == 'z')
        ((double complex *)array)[index] = value;
    else
        ((float complex *)array)[index] = (float complex)value;
}

double complex load_element(char type, const void *array, size_t index)
{
    return type == 'd'   ? ((const double *)array)[index]
           : type == 's' ? ((const float *)array)[index]
           : type == 'z' ? ((const double complex *)array)[index]
                         : ((const float complex *)array)[index];
}

static int *own_indices(int length, int offset, int block, int me, int procs, int *count)
{
    int *indices = allocate_or_quit(((size_t)length + (size_t)offset) * sizeof *indices);
    *count = 0;
    for (int i = 0; i < length + offset; i++)
        if (i / block % procs == me)
            indices[(*count)++] = i - offset;
    return indices;
}

matrix matrix_create(char type, process_grid grid, int m, int n, int block, int offset, bool is_shared)
{
    matrix a = {type, m, n, offset + 1, {1, grid.context, m + offset, n + offset, block, block}};
    a.row_index = own_indices(m, offset, block, grid.row, grid.rows, &a.local_rows);
    a.col_index = own_indices(n, offset, block, grid.col, grid.cols, &a.local_cols);
    a.descriptor[8] = a.local_rows ? a.local_rows : 1;
    size_t bytes = (size_t)a.local_rows * (size_t)a.local_cols * type_size(type);
    a.is_shared = is_shared;
    if (!is_shared)
        a.data = allocate_or_quit(bytes);
    else if (scalift_malloc(NULL, SCALIFT_MEMORY_HOST, bytes, &a.data))
        quit("%s", scalift_last_error());
    return a;
}

void matrix_free(matrix *a)
{
    free(a->row_index);
    free(a->col_index);
    free_on_device(a);
    if (!a->is_shared)
        free(a->data);
    else if (scalift_free(a->data))
        quit("%s", scalift_last_error());
}

void matrix_fill(matrix *a, unsigned seed)
{
    size_t index = 0;
    for (int col = 0; col < a->local_cols; col++) {
        int dominant_row =
            a->dominance == DOMINANT_DIAGONAL ? a->col_index[col] : a->m - 1 - a->col_index[col];
        uint64_t state = ((uint64_t)a->col_index[col] * 4 + seed) * 0xD1342543DE82EF95U;
        state ^= (state >> 29) + (a->local_rows ? (uint64_t)a->row_index[0] << 40 : 0);
        for (int row = 0; row < a->local_rows; row++) {
            state = state * 6364136223846793005U + 1442695040888963407U;
            double complex value =
                CMPLX((double)(int64_t)state * 0x1p-63, (double)(int64_t)(state << 16) * 0x1p-63);
            if (a->dominance && a->row_index[row] == dominant_row)
                value = a->m;
            if (a->decades)
                value *= pow(10, -a->decades * (a->row_index[row] + a->col_index[col]) / (a->m + a->n));
            store_element(a->type, a->data, index++, value);
        }
    }
}

/* Without the checks for infinities that make C's own complex product slow. */
static double complex times(double complex a, bool conjugate_a, double complex b)
{
    double im = conjugate_a ? -cimag(a) : cimag(a);
    return CMPLX(creal(a) * creal(b) - im * cimag(b), creal(a) * cimag(b) + im * creal(b));
}

void apply_factor(factor f, double complex *x, int capacity)
{
    const matrix *a = f.matrix;
    double complex *y = allocate_or_quit((size_t)capacity * sizeof *y);
    memset(y, 0, (size_t)capacity * sizeof *y);
    for (int j = 0; f.weights && j < a->n; j++)
        x[j] *= load_element(type_is_single(a->type) ? 's' : 'd', f.weights, (size_t)j);
    for (int col = 0; col < a->local_cols; col++)
        for (int row = 0; row < a->local_rows; row++) {
            int i = a->row_index[row], j = a->col_index[col];
            if (i < 0 || j < 0 || (f.uplo == 'L' && i < j) || (f.uplo == 'U' && i > j))
                continue;
            double complex value =
                load_element(a->type, a->data, (size_t)col * (size_t)a->local_rows + (size_t)row);
            if (f.op == 'N')
                y[i] += times(f.mirror == 'C' && i == j ? creal(value) : value, false, x[j]);
            if (f.op != 'N' || (f.mirror && i != j))
                y[j] += times(value, f.op == 'C' || f.mirror == 'C', x[i]);
        }
    MPI_Allreduce(y, x, 2 * capacity, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    free(y);
}
