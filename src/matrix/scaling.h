/* Scaling that keeps sums of squares in range. A matrix is a tile; or general and distributed; or on the
 * host, and then passes through the first team's device. All are collective, and fences for a matrix on the
 * host. */
#ifndef SCALIFT_SCALING_H
#define SCALIFT_SCALING_H

#include "pipeline/pipeline.h"

/* Of a general matrix, as tile_largest. */
double matrix_largest(pipeline *p, view a);

/* Of a general matrix: its largest magnitude, and the least such of a row and of a column that are not zero.
 * For a matrix in parts, those of a part may stand for the last two. */
typedef struct {
    double largest, least_row, least_col;
} extent;

extent matrix_extent(pipeline *p, view a);

/* Whether squares might overflow or lose digits in some row or column, or in what elimination leaves of it.
 */
bool endangers_squares(element_type type, extent x);

/* A power of 2 that brings `largest` near 2^exponent, as far as a double can. */
double factor_towards(int exponent, double largest);

/* One that takes it as high as squares can still be added up. That leaves the most room for small elements.
 */
double factor_for_squares(element_type type, double largest);

/* The next two are 1 where there is no need, and NaN unless `largest` is finite. The first is a power of 4
 * that brings it near 1. */
double balancing_factor(element_type type, double largest);

/* The second only keeps it from the ends of the type's range, so that it costs no small element its digits.
 */
double edge_factor(element_type type, double largest);

/* a = factor a, where it is stored. */
void scale_matrix(pipeline *p, double factor, view a);

/* Whatever the general matrix held. */
void clear_matrix(pipeline *p, view a);

#endif
