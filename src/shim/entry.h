/* ScaLAPACK's entry points. Macros stamp them out, and each only hands its arguments to `intercept`. */
#ifndef SCALIFT_ENTRY_H
#define SCALIFT_ENTRY_H

#include "config.h"

#include "interpose/spelling.h"
#include "routines/routines.h"
#include "scalapack_routines.h"
#include "shim/work_arrays.h"

#include <stddef.h>

/* It has 32 or 64 bits, as in the caller's ScaLAPACK, and so cannot be read without knowing which. */
typedef struct scalapack_int scalapack_int;

/* What a routine does not take is NULL. */
typedef struct {
    arguments common;
    const scalapack_int *context, *lwork, *lrwork, *liwork;
    const void *orfac; /* unused, since all vectors are orthogonal */
    void *work, *rwork, *gap, *scale;
    scalapack_int *iwork, *found, *nz, *ifail, *iclustr, *info;
    bool is_wide; /* its integers have 64 bits */
    int variant;  /* tells apart routines that share their rules */
} scalapack_arguments;

/* What ScaLAPACK adds to a routine. Any of these may be NULL. */
typedef struct {
    /* For arguments that the routine has found valid. Refuses what ScaLAPACK would refuse, and returns the
     * lengths of the work arrays that it demands. */
    work_lengths (*check)(call *c, const scalapack_arguments *x);
    /* After a served call, and after INFO and the work arrays' lengths: stores the other results. */
    void (*finish)(const call *c, const scalapack_arguments *x);
    /* After the next library has answered a query: makes the answer suit both, since either may get the call.
     */
    void (*amend_query)(const call *c, const scalapack_arguments *x);
} scalapack_rules;

typedef struct {
    tally *counts;
    element_type type;
    next_symbol *next;
    const char *parameters; /* their declaration in C, for the log */
    routine *serve;
    const scalapack_rules *rules; /* NULL for the PBLAS */
} entry_point;

/* A call's arguments as the caller gave them. */
typedef struct {
    int count;
    const uintptr_t *passed;
    const uintptr_t *logged; /* their addresses, if some are passed by value; else NULL */
} call_words;

/* Serves the call, or forwards it to the next library. */
void intercept(const entry_point *e, const void *caller, const scalapack_arguments *x, call_words words);

/* Writes the best lengths to the first elements of the work arrays. */
void report_work_lengths(element_type type, const scalapack_arguments *x, work_lengths lengths);

/* Logs the path, and ends the job if a call that was not served cannot be forwarded. Returns `is_served`. */
bool entry_settle(call *c, bool is_served);

/* A caller in C may pass null for what is not read. */
static inline char letter_at(const char *address)
{
    return (char)(address ? *address : 0);
}

static inline int64_t integer_at(bool is_wide, const scalapack_int *address)
{
    return address ? get_integer(is_wide, address, 0) : 0;
}

/* A matrix argument: as parameters, as words to pass on, and as an `operand`. */
#define MATRIX_PARAMETERS(a) \
    void *a, const scalapack_int *i##a, const scalapack_int *j##a, const scalapack_int *desc##a
#define MATRIX_WORDS(a) (uintptr_t)(a), (uintptr_t)i##a, (uintptr_t)j##a, (uintptr_t)desc##a
#define OPERAND(a) \
    ((operand){#a, a, integer_at(is_wide, i##a), integer_at(is_wide, j##a), desc##a, .is_wide = is_wide})

/* Defines `function` with the parameters of the routine `name`. Further initializers of its arguments may
 * follow. */
#define ENTRY_FUNCTION(function, counts, X, next, name, serve, rules, ...)                                  \
    static void function(PARAMETERS_OF_##name)                                                              \
    {                                                                                                       \
        static const entry_point self = {&counts, TYPE_##X, &next, EXPANDED_TEXT(PARAMETERS_OF_##name),     \
                                         serve,   rules};                                                   \
        const uintptr_t words[] = {WORDS_OF_##name};                                                        \
        bool is_wide = scalapack_has_wide_integers(CALLER);                                                 \
        intercept(&self, CALLER, &(scalapack_arguments){FIELDS_OF_##name, .is_wide = is_wide, __VA_ARGS__}, \
                  (call_words){COUNT_OF(words), words});                                                    \
    }

#define FORTRAN_NAME(x, X, name, NAME) FC_FUNC(p##x##name, P##X##NAME)

/* Defines p<x><name>, under each name that a Fortran compiler may give it. */
#define ENTRY_POINT(x, X, name, NAME, ...)                                                                \
    static tally x##name##_counts = {"p" #x #name};                                                       \
    NEXT_SYMBOL(x##name##_next, WRAPPED(FORTRAN_NAME(x, X, name, NAME)), "p" #x #name, true);             \
    ENTRY_FUNCTION(x##name##_entry, x##name##_counts, X, x##name##_next, x##name, __VA_ARGS__)            \
    extern __typeof__(x##name##_entry) EXPORTED(p##x##name##_) __attribute__((alias(#x #name "_entry"))); \
    SPELLING(p##x##name, x##name##_entry, x##name##_next)                                                 \
    SPELLING(p##x##name##__, x##name##_entry, x##name##_next)                                             \
    SPELLING(P##X##NAME, x##name##_entry, x##name##_next)

/* ROUTINE(name, serve, rules) defines a routine of scalapack.txt in all its precisions. Initializers for
 * arguments that its name implies may follow. */
#define ROUTINE(name, ...) FOR_TYPES_OF_##name(ENTRY_POINT, __VA_ARGS__, )

#endif
