/* Finds the definitions that this library's own hide, and the program's BLACS.
 *
 * The files that use these macros are compiled twice. With SCALIFT_WRAP, for programs that link ScaLAPACK
 * statically, the linker does the finding. */
#ifndef SCALIFT_NEXT_H
#define SCALIFT_NEXT_H

#include "support/loaded.h"

typedef void any_function(void);

typedef struct binding binding;

typedef struct next_symbol {
    const char *name;
    bool is_fortran;               /* so `name` is in lower case, and is sought in each spelling */
    any_function *linked;          /* what the linker found, with SCALIFT_WRAP */
    any_function *_Atomic global;  /* what all callers get, if the whole program sees one definition */
    const binding *_Atomic locals; /* else, what each object that has called gets */
    struct next_symbol *stand_in;  /* takes the calls if no library has this name; or NULL */
} next_symbol;

#define JOINED(a, b) a##b

/* The address that the calling function returns to. Plug-ins may each bring a ScaLAPACK of their own. */
#define CALLER __builtin_return_address(0)

#ifdef SCALIFT_WRAP
#define EXPORTED(symbol) JOINED(__wrap_, symbol)
#define WRAPPED(symbol) JOINED(__real_, symbol)
#define NEXT_SYMBOL(variable, symbol, name, is_fortran) \
    extern any_function symbol;                         \
    static next_symbol variable = {name, is_fortran, symbol}
#else
#define EXPORTED(symbol) symbol
#define NEXT_SYMBOL(variable, symbol, name, ...) \
    static next_symbol variable __attribute__((section("scalift_next"), aligned(8))) = {name, __VA_ARGS__}
#endif

/* The definition that the caller would have been bound to without this library; or NULL. */
any_function *next_for_caller(next_symbol *symbol, const void *caller);

/* That definition, or if the caller sees none, any that is loaded. */
any_function *next_if_any(next_symbol *symbol, const void *caller);

/* That of next_if_any, or else the stand-in's. Ends the program with advice if there is none. */
any_function *next_function(next_symbol *symbol, const void *caller);

/* Looks up what the whole program sees of every NEXT_SYMBOL, so that calls need not wait for the loader while
 * another thread keeps it busy. */
void next_find_all(void);

enum { MOST_WORDS = 40 };

/* Calls a routine whose arguments are integers and addresses, and up to two real numbers. Routines written in
 * Fortran take the lengths of their letters last, which callers in C often omit. So the words that follow are
 * all 1. */
void call_with_words(any_function *function, int count, const uintptr_t *words, const double reals[2]);

/* Whether it defines ScaLAPACK's or BLACS's own routines. */
bool is_scalapack(const loaded_object *object);

static inline void *address_of(any_function *function)
{
    return *(void **)&function;
}

static inline any_function *function_at(void *address)
{
    any_function *function;
    *(void **)&function = address;
    return function;
}

#endif
