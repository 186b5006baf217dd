/* The eigenpairs of a real tridiagonal matrix, or the singular values of a bidiagonal one with the vectors of
 * one side, by divide and conquer. Every team has the matrix, and finds
 * all of its values. */
#ifndef SCALIFT_STEDC_H
#define SCALIFT_STEDC_H

#include "pipeline/pipeline.h"

typedef struct {
    view tridiagonal; /* a tile of TRIDIAGONAL_COLUMNS in double precision */
    view merge;       /* what the last merge found */
    vector_kind vectors;
    range rows; /* of the vectors, that this team works on */
    /* The vectors of all blocks of a depth lie in one tile, each in its own rows and the first columns. These
     * are for the odd depths. */
    view halves;
    view merged;   /* a panel */
    view sizes;    /* a column, for finding its zeros */
    view products; /* memory for the small blocks' vectors, and at the end for panels of the result */
} tridiagonal_solution;

/* The fewest columns of the matrix that will get the vectors, which is dealt out as `a` is. */
int64_t stedc_least_columns(view a);

/* Leaves the values in the diagonal: eigenvalues ascend, and singular values descend. `z` is scratch, or has
 * no columns if no vectors will be wanted; the values are the same either way. */
tridiagonal_solution find_tridiagonal_values(pipeline *p, view tridiagonal, vector_kind vectors, view z);

/* z = the wanted vectors, with each row times its phase. */
void form_tridiagonal_vectors(pipeline *p, const tridiagonal_solution *s, range wanted, view phases, view z);

#endif
