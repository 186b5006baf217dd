#include "suites.h"

#include "layout/packed.h"
#include "layout/view.h"

static const axis axes[] = {{4, 4, 0, 3}, {1, 1, 2, 4}, {2, 5, 1, 2}, {9, 2, 3, 5}};

START_TEST(axis_matches_dealing_by_hand)
{
    axis a = axes[_i];
    int64_t counts[5] = {0}, left = a.first;
    for (int64_t index = 0, place = 0; index < 100; index++) {
        for (int p = 0; p < a.procs; p++)
            ck_assert_int_eq(axis_count(a, index, p), counts[p]);
        ck_assert_int_eq(axis_place_of_index(a, index), place);
        ck_assert_int_eq(axis_left_in_block(a, index), left);
        ck_assert_int_eq(axis_global_index(a, counts[place]++, (int)place), index);
        ck_assert_int_eq(axis_from(a, index).source, (a.source + place) % a.procs);
        if (--left == 0) {
            left = a.block;
            place = (place + 1) % a.procs;
        }
    }
}
END_TEST

START_TEST(axis_counts_past_32_bits)
{
    axis a = axis_cyclic(2000000000, 2000000000, 0, 3);
    ck_assert_int_eq(axis_count(a, INT64_C(13000000000), 0), INT64_C(5000000000));
    ck_assert_int_eq(axis_global_index(a, INT64_C(2000000001), 2), INT64_C(10000000001));
}
END_TEST

START_TEST(packed_order_is_a_permutation)
{
    enum { ROWS = 23, COLS = 17 };
    int hits[ROWS * COLS] = {0};
    for (int j = 0; j < COLS; j++)
        for (int i = 0; i < ROWS; i++)
            hits[packed_offset(packed_index_of(axes[_i], ROWS, i), packed_index_of(axes[3 - _i], COLS, j),
                               ROWS)]++;
    for (int at = 0; at < ROWS * COLS; at++)
        ck_assert_int_eq(hits[at], 1);
}
END_TEST

START_TEST(blocks_keep_their_share_of_a_triangle)
{
    view whole = view_dense(TYPE_Z, IN_HOST, NULL, 10, 10, 10);
    view lower = view_lower(_i ? view_adjoint(whole) : whole, 1);
    ck_assert(view_is_lower(lower) && !view_is_upper(lower) && view_is_upper(view_transposed(lower)));
    ck_assert(view_is_empty(view_block(lower, (range){0, 5}, (range){4, 6})));
    range rows = view_stored_rows(view_col_panel(lower, (range){3, 2}));
    ck_assert(rows.start == 4 && rows.length == 6);
    range cols = view_stored_cols(view_row_panel(lower, (range){2, 3}));
    ck_assert(cols.start == 0 && cols.length == 4);
    ck_assert_int_eq(view_rows(view_row_panel(lower, (range){8, 100})), 2);
}
END_TEST

void add_layout_tests(TCase *tests)
{
    tcase_add_loop_test(tests, axis_matches_dealing_by_hand, 0, 4);
    tcase_add_test(tests, axis_counts_past_32_bits);
    tcase_add_loop_test(tests, packed_order_is_a_permutation, 0, 4);
    tcase_add_loop_test(tests, blocks_keep_their_share_of_a_triangle, 0, 2);
}
