#include "support/log.h"

#include "support/launcher.h"
#include "support/text.h"

#include <stdio.h>

enum { LONGEST_LINE = 800 };

void make_printable(char *text)
{
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || *text == '\x7F')
            *text = '?';
}

void format_line(char *line, size_t size, const char *format, va_list arguments)
{
    locale_t programs = use_c_locale();
    vsnprintf(line, size, format, arguments);
    uselocale(programs);
    make_printable(line);
}

static void write_line(bool is_once_per_node, const char *format, va_list arguments)
{
    char line[LONGEST_LINE];
    format_line(line, sizeof line, format, arguments);
    if (!is_once_per_node || is_first_on_node_with(line))
        fprintf(stderr, "scalift: %s\n", line);
}

void log_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(false, format, arguments);
    va_end(arguments);
}

void log_once_per_node(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(true, format, arguments);
    va_end(arguments);
}
