/* QR with the classical column pivots. The matrix must fit the first team's device. */
#ifndef SCALIFT_GEQP3_H
#define SCALIFT_GEQP3_H

#include "pipeline/pipeline.h"

/* Every rank has the lists, and gets the results in them. */
typedef struct {
    view a;
    double *first_norms; /* NULL; or for each column STALE_NORM, or infinity if it is to be taken first */
    void *taus;
    int *swaps;     /* room for one for each tau */
    int64_t *order; /* the column, counted from 1, that each of the result's once was */
} pivoted_qr;

void engine_geqp3(pipeline *p, const pivoted_qr *x);

#endif
