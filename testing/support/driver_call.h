/* One call of a driver, with all of its arguments. Whatever it must not read holds NaN. */
#ifndef SCALIFT_TESTING_DRIVER_CALL_H
#define SCALIFT_TESTING_DRIVER_CALL_H

#include "matrix.h"

typedef struct {
    const char *routine; /* the real name, without its type letter */
    element_type type;
    char uplo, trans, diag, jobz, range;
    int ibtype, m, n, nrhs, il, iu;
    int block, offset, row_source, col_source, margin; /* `offset` counts blocks */
    bool is_rough; /* no dominant diagonal, so pivots may be close calls */
    uint64_t seed;
} driver_case;

extern const char *const driver_routines[];
extern const int driver_routine_count;

/* `routine` may be NULL, for any. */
driver_case driver_draw(dice *d, const char *routine);
driver_case driver_plain(const char *routine, element_type type, int n);

typedef struct {
    driver_case is;
    test_grid grid;
    const char *signature;
    char name[8];
    test_matrix a, b, z;
    window a_part, b_part;
    int *ipiv;
    double complex vl, vu, abstol, scale; /* as storage for either real type */
    int found, vectors, info;
    int lwork, lrwork, liwork;
    void *w, *work, *rwork, *gap;
    int *iwork, *ifail, *iclustr;
} driver_call;

/* Only for ranks in the grid. Work arrays have the lengths that stock's query gives. */
driver_call driver_prepare(const driver_case *c, test_grid grid);

/* Makes the work arrays as long as that library asks. They start with stock's lengths. */
void driver_query(library which, driver_call *x);
void driver_free(driver_call *x);

/* `letter` is one of those in the table of signatures. */
bool driver_takes(const driver_call *x, char letter);

/* Element (i, j) of the whole Hermitian or general input A or B, rounded to the call's type. */
double complex driver_input(const driver_call *x, char operand, int i, int j);

/* Changes an element of the submatrix of A or B, on the rank that has it. */
void driver_set(driver_call *x, char operand, int i, int j, double complex value);

/* Returns what the library counted. Stock's inner calls stay on stock. */
call_counts driver_run(library which, driver_call *x);

#endif
