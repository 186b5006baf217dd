#ifndef SCALIFT_MISSPELLING_H
#define SCALIFT_MISSPELLING_H

#include <stdbool.h>
#include <stddef.h>

/* Both ignore the case of `text`, which need not end at its length. The others are in upper case. */

/* Whether a slip in about every fourth letter would turn `name` into the text. */
bool is_misspelling_of(const char *name, const char *text, size_t length);

/* Whether the word stands between the text's underscores or ends. */
bool has_word(const char *word, const char *text, size_t length);

#endif
