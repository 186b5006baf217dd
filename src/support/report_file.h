/* Finds a report its file, and keeps the report that the path already holds. */
#ifndef SCALIFT_REPORT_FILE_H
#define SCALIFT_REPORT_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

enum { LONGEST_REPORT_PATH = PATH_MAX + 32 };

/* An empty file, which no other report gets until it is closed; or NULL, with errno. The first line of each
 * of this program's reports holds the `signature`. A helper leaves the path to another program's report, and
 * gets a spare name. Else that name takes what the path held, and comes back in `earlier`. */
FILE *report_file_open(const char *path, const char *signature, bool is_helper,
                       char earlier[LONGEST_REPORT_PATH]);

#endif
