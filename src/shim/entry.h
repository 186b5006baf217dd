/* Macros that stamp out the entry points. They only adapt the ABI; the work is in plain functions. */
#ifndef SCALIFT_ENTRY_H
#define SCALIFT_ENTRY_H

#include "config.h"

#include "call/journal.h"
#include "call/next.h"
#include "call/program.h"
#include "call/routines.h"
#include "support/text.h"

#include <stddef.h>

#define FOR_REAL_TYPES(define, ...) define(s, S, __VA_ARGS__) define(d, D, __VA_ARGS__)
#define FOR_COMPLEX_TYPES(define, ...) define(c, C, __VA_ARGS__) define(z, Z, __VA_ARGS__)
#define FOR_ALL_TYPES(define, ...)      \
    FOR_REAL_TYPES(define, __VA_ARGS__) \
    FOR_COMPLEX_TYPES(define, __VA_ARGS__)

#define FORTRAN_NAME(x, X, name, NAME) FC_FUNC(p##x##name, P##X##NAME)

/* Exports the function `entry` under each name that a Fortran compiler may give p<x><name>. */
#define SPELLINGS(x, X, name, NAME, entry)                                            \
    extern __typeof__(entry) EXPORTED(p##x##name##_) __attribute__((alias(#entry)));  \
    extern __typeof__(entry) EXPORTED(p##x##name) __attribute__((alias(#entry)));     \
    extern __typeof__(entry) EXPORTED(p##x##name##__) __attribute__((alias(#entry))); \
    extern __typeof__(entry) EXPORTED(P##X##NAME) __attribute__((alias(#entry)));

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

/* Defines p<x><name>. `attempt` may use the call `self`; if it is false, the call goes on to ScaLAPACK.
 * Routines written in Fortran then get the hidden lengths of up to three letters, which callers in C often
 * omit. */
#define ENTRY_POINT(x, X, name, NAME, parameters, attempt, arguments)                                       \
    static void x##name##_entry parameters                                                                  \
    {                                                                                                       \
        typedef void signature(UNWRAPPED parameters, size_t, size_t, size_t);                               \
        static tally counts = {"p" #x #name};                                                               \
        NEXT_CACHE(next, WRAPPED(FORTRAN_NAME(x, X, name, NAME)));                                          \
        call self;                                                                                          \
        bool is_read = program_is_compatible();                                                             \
        if (is_read) {                                                                                      \
            entry_log_arguments(&counts, TYPE_##X, EXPANDED_TEXT parameters,                                \
                                (const void *[]){UNWRAPPED arguments});                                     \
            if (entry_settle(&self,                                                                         \
                             call_start(&self, &counts, TYPE_##X, desca[DESCRIPTOR_CONTEXT]) && (attempt))) \
                return;                                                                                     \
        }                                                                                                   \
        ((signature *)next_function(&next, "p" #x #name))(UNWRAPPED arguments, 1, 1, 1);                    \
        if (is_read)                                                                                        \
            journal_returned(&self);                                                                        \
    }                                                                                                       \
    SPELLINGS(x, X, name, NAME, x##name##_entry)

#endif
