#ifndef SCALIFT_TEXT_H
#define SCALIFT_TEXT_H

/* Source text as a string literal. */
#define TEXT(...) #__VA_ARGS__
#define EXPANDED_TEXT(...) TEXT(__VA_ARGS__)

/* Not toupper, which follows the program's locale. */
static inline char ascii_upper(char letter)
{
    return (char)(letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter);
}

#endif
