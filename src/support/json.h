#ifndef SCALIFT_JSON_H
#define SCALIFT_JSON_H

#include <stdio.h>

/* In quotes. UTF-8 stays as it is, and any other byte is read as Latin-1. */
void json_write_string(FILE *file, const char *text);

#endif
