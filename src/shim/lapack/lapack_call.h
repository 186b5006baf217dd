/* A program's own call of BLAS or LAPACK, on its way to a routine. */
#ifndef SCALIFT_LAPACK_CALL_H
#define SCALIFT_LAPACK_CALL_H

#include "routines/routines.h"
#include "shim/lapack/request.h"

typedef struct {
    call call;
    arguments x;
    /* The arguments' addresses, as in Fortran; NULL for those that the routine does not take. */
    void *given[PARAMETER_KINDS];
} lapack_call;

/* 0 for what is not given, and nothing is stored there. */
int64_t integer_given(const lapack_call *l, parameter which);
void store_integer(const lapack_call *l, parameter which, int64_t index, int64_t value);

/* What LAPACK adds to a routine. Either may be NULL. */
typedef struct {
    /* Before the routine. Adapts the arguments to it, and refuses what only LAPACK would refuse. */
    void (*prepare)(lapack_call *l);
    /* After a served call: stores the further results, and may change INFO. */
    void (*finish)(lapack_call *l);
} lapack_rules;

/* The first two are for routines without work arrays, and for those that need one element for each column. */
extern const lapack_rules lapack_none, lapack_columns, lapack_geqp3, lapack_ormqr, lapack_gels, lapack_gesvd,
    lapack_gesdd, lapack_syev, lapack_syevd, lapack_syevx, lapack_syevr;

/* Where the letters and the scalar of a CBLAS call are kept, since it has none to point to. */
typedef struct {
    char letters[RANGE + 1];
    _Alignas(16) char alpha[16];
} cblas_store;

/* Turns the arguments of a CBLAS call into those of Fortran's. They come as addresses of what was passed. */
void translate_cblas(lapack_call *l, lapack_row row, int order, cblas_store *store);

#endif
