/* Eigenvalues into ascending order, and their vectors after them. */
#ifndef SCALIFT_ORDERING_H
#define SCALIFT_ORDERING_H

#include "layout/view.h"

/* Value i was at order[i]. Rounding leaves only close values out of order, so few move, and not far. */
void sort_values(element_type type, char *values, int *order, int64_t count);

/* The indices from `start` on whose old places follow each other; empty beyond the last. */
range ordered_run(const int *order, int64_t count, int64_t start);

#endif
