#include "suites.h"

#include <stdlib.h>

static void add_case(Suite *suite, const char *name, void (*add_tests)(TCase *))
{
    TCase *tests = tcase_create(name);
    tcase_set_timeout(tests, 120);
    add_tests(tests);
    suite_add_tcase(suite, tests);
}

int main(void)
{
    Suite *suite = suite_create("scalift");
    add_case(suite, "layout", add_layout_tests);
    add_case(suite, "staging", add_staging_tests);
    add_case(suite, "planning", add_planning_tests);
    add_case(suite, "support", add_support_tests);
    add_case(suite, "tasks", add_task_tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failures = srunner_ntests_failed(runner), tests = srunner_ntests_run(runner);
    srunner_free(runner);
    return failures || !tests ? EXIT_FAILURE : EXIT_SUCCESS;
}
