#ifndef SCALIFT_LOG_H
#define SCALIFT_LOG_H

/* Quoted text from the user must not start a line of its own or drive the terminal. */
void make_printable(char *text);

/* Writes "scalift: " and one line to stderr, in a single write so that ranks do not interleave. */
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
