#include "suites.h"

#include "device/device.h"
#include "matrix/tiling.h"
#include "runtime/region.h"
#include "support/arithmetic.h"
#include "support/settings.h"

#include <math.h>
#include <stdlib.h>

enum { SIDE = 12 };

static double memory[3][SIDE * SIDE];

static view square(int which)
{
    return view_dense(TYPE_D, IN_DEVICE, memory[which], SIDE, SIDE, SIDE);
}

static int below(int bound)
{
    return (int)(random() % bound);
}

static view random_part(bool may_reshape)
{
    view v =
        view_block(square(0), (range){below(SIDE), 1 + below(SIDE)}, (range){below(SIDE), 1 + below(SIDE)});
    int64_t order = smaller(view_rows(v), view_cols(v));
    int shape = below(may_reshape ? 5 : 3);
    return shape == 0   ? v
           : shape == 1 ? view_lower(v, below(3) - 1)
           : shape == 2 ? view_upper(v, below(3) - 1)
           : shape == 3 ? diagonal_of(view_block(v, (range){0, order}, (range){0, order}))
                        : reshaped(v, TYPE_S, 2 * view_rows(v), view_cols(v), INT64_C(2) * SIDE);
}

/* Marks the bytes of the view, and says whether any was marked before. */
static bool mark(view v, bool *marks)
{
    bool was_marked = false;
    for (int64_t j = v.cols.window.start; j < range_end(v.cols.window); j++)
        for (int64_t i = v.rows.window.start; i < range_end(v.rows.window); i++)
            for (int k = 0; i - j >= v.stored.low && i - j <= v.stored.high && k < element_size(v.type);
                 k++) {
                bool *byte = &marks[local_element(&v, i, j) - (char *)memory + k];
                was_marked |= *byte;
                *byte = true;
            }
    return was_marked;
}

START_TEST(regions_overlap_where_their_bytes_do)
{
    bool may_reshape = _i;
    for (int trial = 0; trial < 5000; trial++) {
        view a = random_part(may_reshape), b = random_part(may_reshape);
        bool marks[sizeof memory[0]] = {0};
        mark(a, marks);
        region x = region_of(&a, true), y = region_of(&b, false);
        bool share_a_byte = mark(b, marks), found = regions_overlap(&x, &y);
        ck_assert(may_reshape ? found || !share_a_byte : found == share_a_byte);
    }
}
END_TEST

static fault run_on_host(task work)
{
    fault fault = {0};
    for (int i = 0; i < SIDE * SIDE; i++)
        memory[0][i] = memory[1][i] = memory[2][i] = 1;
    const backend *host = backend_load(BACKEND_HOST, &fault);
    ck_assert(host);
    host->stream->enqueue(NULL, &work, &fault);
    return fault;
}

START_TEST(a_task_that_writes_more_than_it_declares_fails)
{
    ck_assert(!run_on_host((task){TASK_GEMM, ONE, ZERO, square(0), square(1), square(2)}).status);
    ck_assert(memory[2][SIDE] == SIDE);
    view column = view_col_panel(square(0), (range){0, 1});
    const task liars[] = {{TASK_GEMM, ONE, ZERO, square(0), square(1), view_lower(square(2), 0)},
                          {TASK_IAMAX, .a = column, .c = view_dense(TYPE_S, IN_HOST, memory[2], 1, 1, 1)}};
    fault fault = run_on_host(liars[_i]);
    ck_assert(fault.status == STATUS_DEVICE_ERROR && strstr(fault.detail, "not declared"));
    ck_assert(memory[2][0] == 1 && memory[2][SIDE] == 1);
}
END_TEST

START_TEST(a_task_that_reads_more_than_it_declares_gets_nan)
{
    ck_assert(
        !run_on_host((task){TASK_GEMM, ONE, ZERO, view_lower(square(0), 0), square(1), square(2)}).status);
    ck_assert(isnan(memory[2][0]) && memory[2][SIDE - 1] == SIDE);
}
END_TEST

START_TEST(every_kind_of_task_has_traits)
{
    for (task_kind kind = 0; kind < TASK_KINDS; kind++)
        ck_assert(TASK_TRAITS[kind].name);
}
END_TEST

void add_task_tests(TCase *tests)
{
    tcase_add_loop_test(tests, regions_overlap_where_their_bytes_do, 0, 2);
    tcase_add_loop_test(tests, a_task_that_writes_more_than_it_declares_fails, 0, 2);
    tcase_add_test(tests, a_task_that_reads_more_than_it_declares_gets_nan);
    tcase_add_test(tests, every_kind_of_task_has_traits);
}
