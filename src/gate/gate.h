/* libscalift-blas has the names of BLAS and LAPACK. It is preloaded into programs that make millions of tiny
 * calls and may have no MPI, so it only turns those calls away. For the others it loads the main library. */
#ifndef SCALIFT_GATE_H
#define SCALIFT_GATE_H

#include "interpose/stub.h"
#include "shim/lapack/request.h"

/* One way in which libraries decorate their names. */
typedef struct {
    const char *probe; /* isamax, decorated so */
    bool is_cblas;
    bool is_bare; /* so a program may have a function of its own with such a name */
} naming;

typedef enum { NOT_A_BLAS, NARROW_INTEGERS, WIDE_INTEGERS } library_kind;

/* Of the library that defines the function. Quick after the first time. */
library_kind kind_of_library(any_function *function, const naming *names);

/* The data of one name's stub. */
typedef struct {
    stub_guide *guide;
    const naming *naming;
    unsigned char row, type, rule;
    unsigned char sizes[3]; /* their numbers among the arguments */
    next_symbol next;
    any_function *_Atomic known; /* the next function, once all callers are known to get one that is BLAS's */
} gate_name;

stub_guide guide_through_gate;

/* The function that the caller would have been bound to. Ends the program with advice if there is none. */
any_function *gate_find_next(gate_name *name, const void *caller, bool *is_blas);

/* A forked child can use neither its parent's CUDA nor its threads. */
bool gate_is_in_forked_child(void);

#endif
