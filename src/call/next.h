/* Finds the program's own ScaLAPACK and BLACS. */
#ifndef SCALIFT_NEXT_H
#define SCALIFT_NEXT_H

typedef void any_function(void);

/* The definition of `symbol` that this library's own hides, or BLACS's where it has none. Looks once, and
 * keeps the answer in `cache`. Ends the program with advice if there is none. */
any_function *next_function(any_function *_Atomic *cache, const char *symbol);

/* The same search, which gives NULL if there is none. */
void *next_symbol(const char *symbol);

#endif
