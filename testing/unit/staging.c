#include "suites.h"

#include "runtime/device_memory.h"
#include "staging/chunk.h"
#include "staging/runs.h"
#include "staging/stream_copy.h"
#include "support/settings.h"

#include <string.h>

START_TEST(chunks_cover_a_triangle_once_and_skip_the_rest)
{
    enum { N = 700, BYTES = 2048 };
    static char hits[N][N];
    view lower = view_lower(view_dense(TYPE_D, IN_HOST, NULL, N, N, N), 0);
    int64_t moved = 0;
    chunking cut = chunking_of(&lower, BYTES);
    for (int64_t number = 0; number < cut.count; number++) {
        chunk c = chunk_at(&lower, cut, number);
        ck_assert_int_le(c.rows.length * c.cols.length * 8, BYTES);
        for (int64_t j = c.cols.start; j < range_end(c.cols); j++)
            for (int64_t i = c.rows.start; i < range_end(c.rows); i++, moved++)
                hits[j][i]++;
    }
    for (int j = 0; j < N; j++)
        ck_assert(!memchr(hits[j] + j, 0, (size_t)(N - j)) && !memchr(hits[j], 2, N));
    ck_assert_int_le(moved, N * N * 51 / 100);
}
END_TEST

START_TEST(both_ends_cut_the_same_runs)
{
    dimension from = {axis_cyclic(3, 7, 1, 2), 0, {5, 200}}, to = {axis_cyclic(11, 11, 2, 3), 0, {9, 200}};
    int64_t total = 0;
    fault none = {0};
    for (from.coordinate = 0; from.coordinate < 2; from.coordinate++)
        for (to.coordinate = 0; to.coordinate < 3; to.coordinate++) {
            run_table out, in;
            run_table_build(&out, &from, &to, 5, &none);
            run_table_build(&in, &to, &from, 5, &none);
            run_list sent = runs_shared_with(&out, to.coordinate),
                     received = runs_shared_with(&in, from.coordinate);
            ck_assert_int_eq(sent.count, received.count);
            for (int64_t i = 0; i < sent.count; i++) {
                ck_assert_int_eq(sent.runs[i].length, received.runs[i].length);
                ck_assert_int_eq(axis_global_index(from.layout, sent.runs[i].start,
                                                   axis_place(from.layout, from.coordinate)) -
                                     5,
                                 axis_global_index(to.layout, received.runs[i].start,
                                                   axis_place(to.layout, to.coordinate)) -
                                     9);
            }
            total += sent.total;
            run_table_free(&out);
            run_table_free(&in);
        }
    ck_assert_int_eq(total, 200);
}
END_TEST

START_TEST(streaming_copies_at_any_alignment)
{
    char from[400], to[400];
    for (int i = 0; i < 400; i++)
        from[i] = (char)(1 + i % 100);
    for (int offset = 1; offset <= 64; offset++) {
        int bytes = 5 * offset;
        memset(to, 0, sizeof to);
        stream_copy(to + offset, from + 3, bytes, 0);
        stream_fence();
        ck_assert(memcmp(to + offset, from + 3, (size_t)bytes) == 0 && !to[offset - 1] &&
                  !to[offset + bytes]);
    }
}
END_TEST

START_TEST(contexts_are_shared_and_only_rings_are_limited)
{
    enum { RINGS = 4, DEVICES = 6 };
    device_context *held[DEVICES];
    fault fault = {0};
    for (int i = 0; i < DEVICES; i++) {
        held[i] = device_context_lease_without_ring((device_wish){BACKEND_HOST, (device_id){{i}}}, &fault);
        ck_assert_msg(held[i] && !held[i]->ring, "%s", fault.detail);
    }
    char *scratch = device_memory_scratch(held[0], 0, 32 * MIB, &fault);
    ck_assert(scratch && device_memory_scratch(held[0], 1, 32 * MIB + 1, &fault));
    for (int i = 0; i < DEVICES; i++)
        device_context_return(held[i], false, STATUS_OK);
    ck_assert(held[0]->scratch[0].data == scratch && !held[0]->scratch[1].data);

    for (int i = 0; i < RINGS; i++)
        ck_assert(device_context_lease((device_wish){BACKEND_HOST, held[i]->id}, FULL_RING_BYTES, true,
                                       &fault) == held[i] &&
                  held[i]->ring);
    device_context *second =
        device_context_lease_without_ring((device_wish){BACKEND_HOST, held[0]->id}, &fault);
    ck_assert(second && second != held[0] && !second->ring);
    ck_assert(
        !device_context_lease((device_wish){BACKEND_HOST, held[RINGS]->id}, FULL_RING_BYTES, true, &fault));
    ck_assert_int_eq(fault.status, STATUS_ROOM_TAKEN);

    device_context_return(held[0], true, STATUS_DEVICE_ERROR);
    ck_assert(!held[0]->device && !held[0]->scratch[0].data);
    ck_assert(device_context_lease((device_wish){BACKEND_HOST, held[RINGS]->id}, FULL_RING_BYTES, true,
                                   &(struct fault){0}) == held[RINGS]);
}
END_TEST

void add_staging_tests(TCase *tests)
{
    tcase_add_test(tests, chunks_cover_a_triangle_once_and_skip_the_rest);
    tcase_add_test(tests, both_ends_cut_the_same_runs);
    tcase_add_test(tests, streaming_copies_at_any_alignment);
    tcase_add_test(tests, contexts_are_shared_and_only_rings_are_limited);
}
