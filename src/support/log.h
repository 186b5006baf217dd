#ifndef SCALIFT_LOG_H
#define SCALIFT_LOG_H

#include <stdarg.h>
#include <stddef.h>

/* Quoted text from the user must not start a line of its own or drive the terminal. */
void make_printable(char *text);

/* vsnprintf in the C locale, made printable. */
void format_line(char *line, size_t size, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));

/* Writes "scalift: " and one line to stderr, in a single write so that ranks do not interleave. */
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* As log_line, unless a rank of this node has written the same. It needs no communication. */
void log_once_per_node(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
