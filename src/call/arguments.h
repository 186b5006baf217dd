/* A routine's arguments, as every face hands them over. */
#ifndef SCALIFT_ARGUMENTS_H
#define SCALIFT_ARGUMENTS_H

#include "call/descriptor.h"
#include "call/scalars.h"

/* They have LAPACK's names. What a routine does not take is zero, and such a matrix has no name. */
typedef struct {
    char side, uplo, trans, transa, transb, diag, jobz, jobu, jobvt, range, norm;
    int64_t m, n, k, nrhs, il, iu, ibtype;
    const void *alpha, *beta, *vl, *vu, *abstol;
    operand a, b, c, z, u, vt;
    operand x, y; /* a native call's vectors, whose `matrix` is a scalift_vector */
    void *ipiv, *tau, *w, *s, *result;
    bool errs_like_the_norm; /* the eigensolver that was called, whatever ABSTOL says */
} arguments;

/* Checks the arguments of a call that has started, decides whether to serve it, and says whether it has. */
typedef bool routine(call *c, const arguments *x);

/* Under ScaLAPACK's names, the next two find no fault. The first says whether the address may be used. */
bool call_require_on_host(call *c, const char *name, const void *address);

/* For so many results or inputs of that size, which every rank has. A workspace query needs none. */
void call_require_list(call *c, const char *name, const void *address, int64_t count, int64_t size);

/* Pivots or taus, one for each of the first columns of a matrix. A native caller has all of them on every
 * rank, and pivots of 64 bits. ScaLAPACK's has those of its own columns of the whole array, and its pivots
 * count from that array's start. */
typedef struct {
    void *data;
    view matrix;
    int64_t count;
    bool are_pivots;
} step_list;

/* Checks the caller's list, and returns zeroed memory for free(), with room for `capacity` elements; or NULL
 * after a fault. */
void *call_allocate_list(call *c, const step_list *list, int64_t capacity);

/* Collective. Gives every rank the whole list, and says whether the call can go on. */
bool call_read_list(call *c, const step_list *list, void *all);
void call_write_list(const call *c, const step_list *list, void *all);

#endif
