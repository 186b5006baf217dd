#ifndef SCALIFT_TESTING_SUITES_H
#define SCALIFT_TESTING_SUITES_H

#include <check.h>

#undef fail /* Check's deprecated macro would hide the library's function */

/* Each adds its tests to the case. */
void add_layout_tests(TCase *tests);
void add_staging_tests(TCase *tests);
void add_planning_tests(TCase *tests);
void add_support_tests(TCase *tests);
void add_task_tests(TCase *tests);

#endif
