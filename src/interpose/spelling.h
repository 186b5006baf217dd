/* The spellings of a routine's name other than the usual one, such as pdgemm and PDGEMM. A program may have a
 * function of its own with such a name, and with other arguments. So each is a stub that keeps all registers,
 * and jumps to that function if the caller would have been bound to it, and else to the routine. */
#ifndef SCALIFT_SPELLING_H
#define SCALIFT_SPELLING_H

#include "interpose/stub.h"
#include "support/text.h"

typedef struct {
    stub_guide *guide;
    next_symbol namesake;
    any_function *routine;
    const next_symbol *next; /* that the routine forwards to */
} spelling;

stub_guide guide_to_spelling;

#ifdef SCALIFT_WRAP
#define DECLARE_NAMESAKE(symbol) \
    static any_function namesake_##symbol __attribute__((weakref("__real_" #symbol)));
#define NAMESAKE(symbol) namesake_##symbol
#else
#define DECLARE_NAMESAKE(symbol)
#define NAMESAKE(symbol) NULL
#endif

#ifdef STUBS_EXIST
#define SPELLING(symbol, entry, next)                                                         \
    DECLARE_NAMESAKE(symbol)                                                                  \
    STUB_DATA spelling spelling_##symbol = {                                                  \
        guide_to_spelling, {#symbol, false, NAMESAKE(symbol)}, (any_function *)entry, &next}; \
    DEFINE_STUB(EXPANDED_TEXT(EXPORTED(symbol)), "spelling_" #symbol)
#else
#define SPELLING(symbol, entry, next) \
    extern __typeof__(entry) EXPORTED(symbol) __attribute__((alias(#entry)));
#endif

#endif
