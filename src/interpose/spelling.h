/* The spellings of a routine's name other than the usual one, such as pdgemm and PDGEMM. A program may have a
 * function of its own with such a name, and with other arguments. So each is a stub that keeps all registers,
 * and jumps to that function if the caller would have been bound to it, and else to the routine. */
#ifndef SCALIFT_SPELLING_H
#define SCALIFT_SPELLING_H

#include "interpose/next.h"
#include "support/text.h"

typedef struct {
    next_symbol namesake;
    any_function *routine;
    const next_symbol *next; /* that the routine forwards to */
} spelling;

/* For the stubs. */
any_function *spelling_target(spelling *s, const void *caller) __attribute__((visibility("hidden")));

#ifdef SCALIFT_WRAP
#define DECLARE_NAMESAKE(symbol) \
    static any_function namesake_##symbol __attribute__((weakref("__real_" #symbol)));
#define NAMESAKE(symbol) namesake_##symbol
#else
#define DECLARE_NAMESAKE(symbol)
#define NAMESAKE(symbol) NULL
#endif

#define ASSEMBLY_FUNCTION(name, code)                                                  \
    ".pushsection .text\n.globl " name "\n.type " name ",%function\n.p2align 4\n" name \
    ":\n.cfi_startproc\n" code ".cfi_endproc\n.size " name ",.-" name "\n.popsection"

#if defined(__x86_64__)
#define STUB(data) "endbr64\nleaq " data "(%rip),%r11\njmp dispatch_spelling\n"
#elif defined(__aarch64__)
#define STUB(data) "hint 34\nadrp x9," data "\nadd x9,x9,:lo12:" data "\nb dispatch_spelling\n"
#endif

#ifdef STUB
#define SPELLING(symbol, entry, next)                                                                \
    DECLARE_NAMESAKE(symbol)                                                                         \
    __attribute__((used, visibility("hidden")))                                                      \
    spelling spelling_##symbol = {{#symbol, false, NAMESAKE(symbol)}, (any_function *)entry, &next}; \
    __asm__(ASSEMBLY_FUNCTION(EXPANDED_TEXT(EXPORTED(symbol)), STUB("spelling_" #symbol)));
#else
#define SPELLING(symbol, entry, next) \
    extern __typeof__(entry) EXPORTED(symbol) __attribute__((alias(#entry)));
#endif

#endif
