#include "suites.h"

#include "support/arithmetic.h"
#include "support/element.h"
#include "support/settings.h"

#include <math.h>
#include <stdio.h>

static settings with(const char *name, const char *value)
{
    char entry[200];
    snprintf(entry, sizeof entry, "SCALIFT_%s=%s", name, value);
    return settings_parse((char *[]){"PATH=/bin", entry, NULL}, false);
}

START_TEST(sizes_read_as_people_type_them)
{
    static const struct {
        const char *text;
        int64_t bytes;
    } cases[] = {{"256K", 256 * KIB},      {"512MB", 512 * MIB},          {"2GiB", 2048 * MIB},
                 {" 8 g\r\n", 8192 * MIB}, {"1.5G", 1536 * MIB},          {"1000000", 1000000},
                 {"4096 b", 4096},         {"Auto", SETTING_AUTO},        {"", SETTING_AUTO},
                 {"G", SETTING_AUTO},      {"-1G", SETTING_AUTO},         {"2 GX", SETTING_AUTO},
                 {"1,5G", SETTING_AUTO},   {"99999999999T", SETTING_AUTO}};
    for (int i = 0; i < COUNT_OF(cases); i++)
        ck_assert_msg(with("DEVICE_MEMORY", cases[i].text).device_memory == cases[i].bytes, "'%s'",
                      cases[i].text);
}
END_TEST

START_TEST(words_ignore_case_and_spaces)
{
    ck_assert_int_eq(with("OFFLOAD", " Always ").offload, OFFLOAD_ALWAYS);
    ck_assert_int_eq(with("OFFLOAD", "NEVER").offload, OFFLOAD_NEVER);
    ck_assert_int_eq(with("BACKEND", "Host").backend, BACKEND_HOST);
    ck_assert_int_eq(with("REPORT", "yes").report, 1);
    ck_assert_int_eq(with("RANKS_PER_DEVICE", " 3 ").ranks_per_device, 3);
}
END_TEST

START_TEST(bad_values_keep_the_default)
{
    ck_assert_int_eq(with("OFFLOAD", "alway").offload, OFFLOAD_AUTO);
    ck_assert_int_eq(with("BACKEND", "rocm").backend, BACKEND_CUDA);
    ck_assert_int_eq(with("REPORT", "2").report, 0);
    ck_assert(with("RANKS_PER_DEVICE", "0").ranks_per_device == SETTING_AUTO);
    ck_assert(with("RANKS_PER_DEVICE", "2.5").ranks_per_device == SETTING_AUTO);
}
END_TEST

START_TEST(zero_factors_do_not_read)
{
    double from[2] = {1, 2}, to[2] = {NAN, INFINITY};
    blend_elements(TYPE_Z, &(blend){.alpha = {0, 1}, .conjugate = true}, 1, from, 1, to);
    ck_assert(to[0] == 2 && to[1] == 1);
    from[0] = from[1] = NAN;
    blend_elements(TYPE_Z, &(blend){.beta = {3, 0}}, 1, from, 1, to);
    ck_assert(to[0] == 6 && to[1] == 3);
}
END_TEST

void add_support_tests(TCase *tests)
{
    tcase_add_test(tests, sizes_read_as_people_type_them);
    tcase_add_test(tests, words_ignore_case_and_spaces);
    tcase_add_test(tests, bad_values_keep_the_default);
    tcase_add_test(tests, zero_factors_do_not_read);
}
