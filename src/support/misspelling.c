#include "support/misspelling.h"

#include "support/arithmetic.h"
#include "support/text.h"

#include <string.h>

/* A slip changes, drops or adds a letter, or swaps two. */
static bool is_within(int slips, const char *name, const char *text, const char *end)
{
    while (*name && text < end && *name == ascii_upper(*text))
        name++, text++;
    if (!*name || text == end)
        return (int64_t)strlen(name) + (end - text) <= slips;
    bool is_swap = end - text > 1 && name[0] == ascii_upper(text[1]) && name[1] == ascii_upper(text[0]);
    return slips > 0 &&
           (is_within(slips - 1, name + 1, text + 1, end) || is_within(slips - 1, name + 1, text, end) ||
            is_within(slips - 1, name, text + 1, end) ||
            (is_swap && is_within(slips - 1, name + 2, text + 2, end)));
}

bool is_misspelling_of(const char *name, const char *text, size_t length)
{
    return is_within((int)(strlen(name) + 2) / 4, name, text, text + length);
}

bool has_word(const char *word, const char *text, size_t length)
{
    for (const char *end = text + length, *stop; text < end; text = stop + 1) {
        stop = text + smaller((int64_t)strcspn(text, "_"), end - text);
        if (is_within(0, word, text, stop))
            return true;
    }
    return false;
}
