/* Distributed test matrices. Their index arithmetic is naive, and shares nothing with the library's. */
#ifndef SCALIFT_TESTING_MATRIX_H
#define SCALIFT_TESTING_MATRIX_H

#include "harness.h"

#include "support/complex.h"

typedef struct {
    int length, first_block, block, source;
    int local_count;
    int *global; /* by local index */
} test_axis;

typedef struct {
    element_type type;
    test_axis rows, cols;
    int ld, descriptor[11];
    size_t bytes;
    char *data; /* NULL on a rank that stores nothing */
} test_matrix;

/* `rows` and `cols` give the first four fields. Every element starts as a NaN, the padding too. */
test_matrix matrix_create(element_type type, test_grid grid, test_axis rows, test_axis cols, int padding);
test_matrix matrix_in_blocks(element_type type, test_grid grid, int m, int n, int block);
test_matrix matrix_copy(const test_matrix *original);
void matrix_free(test_matrix *a);

static inline void *matrix_element(const test_matrix *a, int local_row, int local_col)
{
    return a->data + ((size_t)local_col * (size_t)a->ld + (size_t)local_row) * (size_t)element_size(a->type);
}

double complex element_get(element_type type, const void *element);
void element_set(element_type type, void *element, double complex value);

/* The same on every rank; each part is in (-1, 1). */
double complex noise(element_type type, uint64_t seed, int i, int j);

/* Rows and columns count from 0. */
typedef struct {
    int i, j, m, n;
} window;

/* These two take a column-major m x n array that every rank has. Gathering is collective over the world. */
void matrix_scatter(test_matrix *a, window part, const double complex *whole);
double complex *matrix_gather(const test_matrix *a, window part);

#endif
