/* Macros that stamp out the entry points. They only adapt the ABI; the work is in plain functions. */
#ifndef SCALIFT_ENTRY_H
#define SCALIFT_ENTRY_H

#include "config.h"

#include "call/journal.h"
#include "interpose/next.h"
#include "interpose/program.h"
#include "interpose/spelling.h"
#include "routines/routines.h"
#include "scalapack_routines.h"

#include <stddef.h>

#define FORTRAN_NAME(x, X, name, NAME) FC_FUNC(p##x##name, P##X##NAME)

/* Exports the function `entry` under each name that a Fortran compiler may give p<x><name>. */
#define SPELLINGS(x, X, name, NAME, entry, next)                                     \
    extern __typeof__(entry) EXPORTED(p##x##name##_) __attribute__((alias(#entry))); \
    SPELLING(p##x##name, entry, next)                                                \
    SPELLING(p##x##name##__, entry, next)                                            \
    SPELLING(P##X##NAME, entry, next)

/* A matrix argument: as parameters, as arguments to pass on, and as an `operand`. */
#define MATRIX_PARAMETERS(a) void *a, const int *i##a, const int *j##a, const int *desc##a
#define MATRIX_ARGUMENTS(a) a, i##a, j##a, desc##a
#define OPERAND(a) ((operand){#a, a, *i##a, *j##a, desc##a})

#define UNWRAPPED(...) __VA_ARGS__

/* Logs a call's arguments. `parameters` is their declaration in C, and all are addresses. */
void entry_log_arguments(const tally *routine, element_type type, const char *parameters,
                         const void *const *arguments);

/* Logs the path, and ends the job if a call that was not served cannot be forwarded. Returns `is_served`. */
bool entry_settle(call *c, bool is_served);

/* The routine whose call this thread is forwarding. The next library may pass that call on to another of the
 * routine's names, and so back here. */
extern _Thread_local const tally *forwarded_routine;

/* Defines the function `entry`. `attempt` may use the call `self`; if it is false, the call goes on to the
 * next library, which `next` declares, and `afterwards` follows. Routines written in Fortran get the hidden
 * lengths of up to three letters, which callers in C often omit. */
#define INTERCEPTOR(entry, counts, X, next, parameters, context, attempt, arguments, afterwards)         \
    NEXT_SYMBOL next;                                                                                    \
    static void entry parameters                                                                         \
    {                                                                                                    \
        typedef void signature(UNWRAPPED parameters, size_t, size_t, size_t);                            \
        const tally *outer = forwarded_routine;                                                          \
        bool is_read = outer != &counts && !program_mismatch(CALLER);                                    \
        call self;                                                                                       \
        if (is_read) {                                                                                   \
            entry_log_arguments(&counts, TYPE_##X, EXPANDED_TEXT parameters,                             \
                                (const void *[]){UNWRAPPED arguments});                                  \
            if (entry_settle(&self, call_start(&self, &counts, TYPE_##X, CALLER, context) && (attempt))) \
                return;                                                                                  \
        }                                                                                                \
        forwarded_routine = &counts;                                                                     \
        ((signature *)next_function(&FIRST next, CALLER))(UNWRAPPED arguments, 1, 1, 1);                 \
        forwarded_routine = outer;                                                                       \
        if (is_read) {                                                                                   \
            afterwards;                                                                                  \
            journal_returned(&self);                                                                     \
        }                                                                                                \
    }

#define FIRST(first, ...) first

/* Defines p<x><name> in all its spellings. */
#define ENTRY_POINT(x, X, name, NAME, attempt, afterwards)                                               \
    static tally x##name##_counts = {"p" #x #name};                                                      \
    INTERCEPTOR(x##name##_entry, x##name##_counts, X,                                                    \
                (x##name##_next, WRAPPED(FORTRAN_NAME(x, X, name, NAME)), "p" #x #name, true),           \
                (PARAMETERS_OF_##x##name), desca[DESCRIPTOR_CONTEXT], attempt, (ARGUMENTS_OF_##x##name), \
                afterwards)                                                                              \
    SPELLINGS(x, X, name, NAME, x##name##_entry, x##name##_next)

/* Defines a routine of scalapack.txt in all its precisions. `attempt` sees the arguments by their names
 * there. */
#define AMENDED_ROUTINE(name, attempt, afterwards) FOR_TYPES_OF_##name(ENTRY_POINT, attempt, afterwards)
#define ROUTINE(name, attempt) AMENDED_ROUTINE(name, attempt, (void)0)

/* COSMA has it too. */
#define TRY_GEMM \
    serve_gemm(&self, *transa, *transb, *m, *n, *k, alpha, OPERAND(a), OPERAND(b), beta, OPERAND(c))

#endif
