/* Operands of any type, order and memory for the native interface, with their values in double precision on
 * every rank. Their conversions share nothing with the library's. */
#ifndef SCALIFT_TESTING_SPECIMEN_H
#define SCALIFT_TESTING_SPECIMEN_H

#include "placement.h"

double complex decode(element_type type, const void *element);
void encode(element_type type, double complex value, void *element);
double complex rounded_to(element_type type, double complex value);

/* Whether `got` is what a number within `slack` of `wanted` rounds to. */
bool is_rounding_of(element_type type, double complex got, double complex wanted, double slack);

/* How the specimens of one case are drawn. */
typedef struct {
    dice *dice;
    const char *replay;
    test_grid blacs;
    scalift_grid *grid; /* NULL for a rank's own operands */
    place common;       /* or PLACES, for any */
    bool is_plain;      /* no offsets or padding, and one block size */
    bool is_exact;      /* values have so few bits that sums of products need no rounding */
    bool may_be_row_major;
    bool is_connected; /* Each rank has its own device, and NCCL joins them. */
} habitat;

/* False on a rank outside the grid. Ends with habitat_free either way. */
bool habitat_draw(habitat *h, dice *d, const char *replay);
void habitat_free(habitat *h);

typedef struct {
    element_type type;
    int m, n;
    int64_t i, j;
    scalift_matrix layout;
    test_matrix local;
    char *on_host, *before;
    double complex *values; /* m x n. Set these to what the call should leave */
    double *slack;          /* and these to the error that it may make before the last rounding */
} specimen;

typedef enum { RANDOM, POISON, SCALES } filling;

specimen specimen_draw(const habitat *h, element_type type, int m, int n, filling fill, bool is_replicated);

/* Compares the window with `values`, and all else with what was there. Frees the specimen. */
void specimen_check(const habitat *h, specimen *s, const char *name);

#define PASS(s) (s).local.data, (s).i, (s).j, &(s).layout

/* Element (i, j) of op(s). */
double complex value_at(const specimen *s, char op, int i, int j);

/* A column-major specimen of INT8, as twice as many rows of FP4. */
scalift_operand as_fp4(const specimen *bytes);
double fp4_at(const specimen *bytes, int i, int j);

/* A scalar or result in host or device memory. */
typedef struct {
    element_type type;
    test_matrix cell;
    char *on_host;
} number;

number number_draw(const habitat *h, element_type type, double complex value);
double complex number_free(number *x);

/* 0, 1 or another short number. */
double complex draw_factor(dice *d, element_type type);

#endif
