/* Passes a test's arguments to a routine of ScaLAPACK's. The tests keep their integers in `int`, and the
 * routine gets copies of 64 bits where the ScaLAPACK that is loaded has such.
 *
 * With SPREAD_OUT set in the environment, Scalift also gets each local piece in a copy whose columns lie so
 * far apart that it spans 2^33 elements. Only the pages that hold something take memory. */
#ifndef SCALIFT_TESTING_PASSING_H
#define SCALIFT_TESTING_PASSING_H

#include "matrix.h"

/* An array of the test's, and the copy that the routine gets. */
typedef struct {
    char *own, *copy;
    element_type type;
    int64_t rows, cols, ld; /* the last is the copy's */
    bool is_mapped;
} stand_in;

/* It starts with only `which`. */
typedef struct {
    library which;
    bool is_c_form; /* of a redistribution, which takes single integers by value */
    int count, stand_in_count;
    void *words[MAX_ARGUMENTS];
    int64_t inputs[MAX_ARGUMENTS][11];
    stand_in stand_ins[MAX_ARGUMENTS];
} argument_list;

void pass_address(argument_list *list, void *address);
void pass_integer(argument_list *list, int value);

/* They may be read and written. */
void pass_integers(argument_list *list, int *values, int64_t count);

/* The submatrix whose corner is at `i` and `j`, counted from 0. */
void pass_submatrix(argument_list *list, const test_matrix *a, int i, int j);

/* Calls p<type><name>, and brings the results back from the copies. */
void call_with_list(argument_list *list, element_type type, const char *name);

#endif
