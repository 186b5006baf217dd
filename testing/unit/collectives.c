#include "suites.h"

#include "comm/collective.h"

#include <math.h>

enum { MOST_TEAMS = 70, BYTES = 3 * MOST_TEAMS };

static char memory[MOST_TEAMS][BYTES];

/* Delivers each round's messages, which must match in order between any two teams. */
static void carry_out(collective c)
{
    static device_message lists[MOST_TEAMS][MAX_MESSAGES];
    int counts[MOST_TEAMS];
    ck_assert_int_le(collective_rounds(&c), (int)(2 * ceil(log2(c.group.size))));
    for (int round = 0; round < collective_rounds(&c); round++) {
        for (int team = 0; team < c.group.size; team++) {
            c.data = memory[team];
            counts[team] = collective_messages(&c, team, round, lists[team]);
        }
        for (int team = 0; team < c.group.size; team++)
            for (device_message *sent = lists[team]; sent < lists[team] + counts[team]; sent++) {
                if (!sent->is_outgoing)
                    continue;
                device_message *got = lists[sent->peer], *end = got + counts[sent->peer];
                while (got < end && (got->is_outgoing || got->peer != team || !got->bytes))
                    got++;
                ck_assert(got < end && got->bytes == sent->bytes);
                memcpy(got->data, sent->data, (size_t)sent->bytes);
                got->bytes = sent->bytes = 0;
            }
        for (int team = 0; team < c.group.size; team++)
            for (int i = 0; i < counts[team]; i++)
                ck_assert(!lists[team][i].bytes);
    }
    for (int team = 0; team < c.group.size; team++) {
        int right = 0;
        while (right < BYTES && memory[team][right] == (char)(right + 1))
            right++;
        ck_assert_int_eq(right, c.bytes);
    }
}

static void fill(int team, int first, int count)
{
    for (int i = first; i < first + count; i++)
        memory[team][i] = (char)(i + 1);
}

START_TEST(a_broadcast_reaches_every_team)
{
    for (int size = 1; size <= MOST_TEAMS; size++) {
        int root = 7 * _i % size, bytes = _i ? BYTES - _i : 5;
        memset(memory, 0, sizeof memory);
        fill(root, 0, bytes);
        carry_out((collective){BROADCAST, {1, size}, NULL, bytes, root});
    }
}
END_TEST

START_TEST(an_all_gather_joins_the_pieces)
{
    for (int size = 1; size <= MOST_TEAMS; size++) {
        memset(memory, 0, sizeof memory);
        for (int team = 0; team < size; team++)
            fill(team, 3 * team, 3);
        carry_out((collective){ALL_GATHER, {1, size}, NULL, 3 * (int64_t)size});
    }
}
END_TEST

void add_collective_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_broadcast_reaches_every_team, 0, 3);
    tcase_add_test(tests, an_all_gather_joins_the_pieces);
}
