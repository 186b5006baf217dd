/* Text that no locale changes. The C library's functions follow the program's. */
#ifndef SCALIFT_TEXT_H
#define SCALIFT_TEXT_H

#include <locale.h>

/* Source text as a string literal. */
#define TEXT(...) #__VA_ARGS__
#define EXPANDED_TEXT(...) TEXT(__VA_ARGS__)

static inline char ascii_upper(char letter)
{
    return (char)(letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter);
}

/* Gives this thread the C locale. Returns the one that it had, for uselocale. */
static inline locale_t use_c_locale(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0)); /* a constant, which needs no freeing */
}

#endif
