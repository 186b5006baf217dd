/* The optional log of calls. Warnings and the report do not go through it. */
#ifndef SCALIFT_LOGGER_H
#define SCALIFT_LOGGER_H

#include <stdbool.h>
#include <stdio.h>

/* Level n has bit n - 1 of the mask. */
enum { LOG_ERROR = 1, LOG_PATH, LOG_ARGUMENTS, LOG_LEVELS = LOG_ARGUMENTS };

typedef void logger_callback(int level, const char *routine, const char *message);

bool logger_wants(int level);
void logger_write(int level, const char *routine, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Each of these overrides the environment. A callback takes the place of the file; NULL for both means
 * stderr. */
void logger_set_mask(int mask);
void logger_set_file(FILE *file, bool is_owned);
void logger_set_callback(logger_callback *callback);
void logger_disable_for_good(void);

#endif
