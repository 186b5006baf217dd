/* Finds the program's own ScaLAPACK and BLACS.
 *
 * The files that use these macros are compiled twice. With SCALIFT_WRAP, for programs that link ScaLAPACK
 * statically, the linker does the finding. */
#ifndef SCALIFT_NEXT_H
#define SCALIFT_NEXT_H

typedef void any_function(void);

#define JOINED(a, b) a##b

#ifdef SCALIFT_WRAP
#define EXPORTED(symbol) JOINED(__wrap_, symbol)
#define WRAPPED(symbol) JOINED(__real_, symbol)
#define NEXT_CACHE(cache, symbol) \
    extern any_function symbol;   \
    static any_function *_Atomic cache = symbol
#else
#define EXPORTED(symbol) symbol
#define NEXT_CACHE(cache, symbol) static any_function *_Atomic cache
#endif

/* The definition that this library's own hides, or BLACS's where it has none; NULL if there is none. `name`
 * is C's, or Fortran's in lower case, which is sought in each spelling. Keeps the answer in `cache`. */
any_function *next_if_any(any_function *_Atomic *cache, const char *name);

/* Likewise, but ends the program with advice if there is none. */
any_function *next_function(any_function *_Atomic *cache, const char *name);

#endif
