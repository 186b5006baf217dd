/* Each collective on the rows, the columns and the whole of a device grid. Runs on 4 ranks, a team each.
 * The functions here that are not static take the library's own calls. */
#include "../faults/traps.h"
#include "../support/harness.h"

#include "comm/comm.h"
#include "matrix/tiling.h"
#include "support/clock.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const team_group everyone = {1, 4}, columns = {1, 2}, rows = {2, 2};
static int direct_collectives, links_made;
static bool time_flies;

void comm_record(comm_lane *lane, const exchange *x, const footprint *touches)
{
    direct_collectives += x->is_direct;
    REAL(comm_record)(lane, x, touches);
}

team_link *link_add(const grid *grid, team_group group)
{
    links_made++;
    return REAL(link_add)(grid, group);
}

double clock_seconds(void)
{
    static double gained;
    return REAL(clock_seconds)() + (gained += time_flies && trap.fired);
}

/* A new connection is timed against a long all-gather of MPI's, and one reading of the clock parts the two.
 * Shifting that reading decides the race, whatever else the machine is doing. */
static int nccl_lead_seconds;
static _Thread_local int next_shift;

int MPI_Allgather(const void *from, int sent, MPI_Datatype sent_type, void *to, int count, MPI_Datatype type,
                  MPI_Comm comm)
{
    int result = PMPI_Allgather(from, sent, sent_type, to, count, type, comm);
    next_shift = count > 64 * KIB ? nccl_lead_seconds : 0;
    return result;
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
    int result = (int)syscall(SYS_clock_gettime, clock, time);
    time->tv_sec += next_shift;
    next_shift = 0;
    return result;
}

typedef struct {
    collective_kind kind;
    team_group group;
    element_type type;
    int64_t length;
    char *values;
} problem;

enum { ROOT = 1 };

/* Small integers, so that sums are exact in every type. */
static scalar value_of(const problem *x, int team, int64_t i)
{
    return (scalar){(double)((i + i / 251) % 97) + 100.0 * team, is_complex(x->type) ? -team : 0};
}

static scalar expected_value(const problem *x, int64_t i)
{
    if (x->kind != REDUCE)
        return value_of(x,
                        team_in_group(x->group, my_rank,
                                      x->kind == BROADCAST ? ROOT : (int)(i * x->group.size / x->length)),
                        i);
    scalar sum = value_of(x, my_rank, i);
    for (int other = 0; other < x->group.size && group_position(x->group, my_rank) == ROOT; other++)
        sum = other == ROOT ? sum : scalar_sum(sum, value_of(x, team_in_group(x->group, my_rank, other), i));
    return sum;
}

static void communicate(pipeline *p, void *argument)
{
    const problem *x = argument;
    view tile = new_tile(p, (view){x->type}, x->length, 1);
    int64_t bytes = x->length * element_size(x->type);
    rectangle_copy in = contiguous_copy(tile.data, x->values, bytes),
                   out = contiguous_copy(x->values, tile.data, bytes);
    pipeline_link(p, x->group);
    pipeline_run(p, (task){TASK_COPY, .c = tile, .copies = &in, .copy_count = 1});
    pipeline_communicate(p, x->kind, x->group, ROOT, tile);
    pipeline_run(p, (task){TASK_COPY, .c = tile, .copies = &out, .copy_count = 1});
    pipeline_fence(p);
}

static fault last_fault;

/* Checks the result, unless the call fails. */
static status run(const grid *g, problem x)
{
    int64_t size = element_size(x.type);
    x.values = malloc((size_t)(x.length * size));
    for (int64_t i = 0; i < x.length; i++)
        scalar_store(x.type, value_of(&x, my_rank, i), x.values + i * size);
    call_terms terms = {"collective", .insists = true};
    verdict outcome;
    last_fault = (fault){0};
    pipeline *p =
        pipeline_open(g, &terms, &(pipeline_request){communicate, &x, NEEDS_ALL_ROOM}, &outcome, &last_fault);
    EXPECT(p, "no pipeline: %s", last_fault.detail);
    direct_collectives = 0;
    communicate(p, &x);
    pipeline_close(p, &outcome, &(traffic){0});
    int64_t wrong = 0;
    for (int64_t i = 0; i < x.length && outcome.status == STATUS_OK; i++) {
        scalar got = scalar_load(x.type, x.values + i * size), expected = expected_value(&x, i);
        wrong += got.re != expected.re || got.im != expected.im;
    }
    EXPECT(!wrong, "kind %d of %s: %ld wrong elements", x.kind, type_name(x.type), (long)wrong);
    free(x.values);
    return outcome.status;
}

static const grid *grid_over(int64_t transport)
{
    test_settings.transport = transport;
    test_settings.device_memory = 400 * MIB;
    fault fault = {0};
    grid *g = grid_of(MPI_COMM_WORLD, 2, &(verdict){0}, &fault);
    EXPECT(g && teams_form(g, test_settings.backend, NULL, 1, &fault).status == STATUS_OK, "no teams: %s",
           fault.detail);
    return g;
}

static void expect_way(const grid *g, problem x, bool is_direct)
{
    EXPECT(run(g, x) == STATUS_OK, "kind %d failed: %s", x.kind, last_fault.detail);
    EXPECT(direct_collectives == is_direct, "kind %d took the wrong way", x.kind);
}

static void try_all(int64_t transport)
{
    /* The long ones have more segments than there are slots, and a short last one. */
    enum { SHORT = 96, LONG = BOUNCE_SLOTS * BOUNCE_SLOT_BYTES / 16 + SHORT };
    static const element_type types[] = {TYPE_S, TYPE_D, TYPE_C, TYPE_I, TYPE_HALF};
    const team_group groups[] = {rows, columns, everyone};
    const grid *g = grid_over(transport);
    for (int i = 0; i < COUNT_OF(groups); i++)
        for (collective_kind kind = BROADCAST; kind <= ALL_GATHER; kind++) {
            for (int k = 0; k < COUNT_OF(types); k++)
                expect_way(g, (problem){kind, groups[i], types[k], SHORT}, transport == TRANSPORT_NCCL);
            if (i == (int)kind)
                expect_way(g, (problem){kind, groups[i], TYPE_Z, LONG}, transport == TRANSPORT_NCCL);
        }
    EXPECT(links_made == COUNT_OF(groups), "%d links were made", links_made);
}

static void through_host(void)
{
    try_all(TRANSPORT_MPI);
}

static void connected(void)
{
    try_all(TRANSPORT_NCCL);
}

/* A connection that the traffic of earlier calls has brought about must not change the order of a sum. */
static void after_much_traffic(int lead_seconds)
{
    nccl_lead_seconds = lead_seconds;
    const grid *g = grid_over(TRANSPORT_AUTO);
    expect_way(g, (problem){BROADCAST, rows, TYPE_D, 64}, false);
    g->teams->transport.repeated_bytes = 64 * KIB * MIB;
    bool is_timed = test_settings.backend != BACKEND_HOST;
    expect_way(g, (problem){BROADCAST, rows, TYPE_D, 64}, lead_seconds > 0 || !is_timed);
    expect_way(g, (problem){REDUCE, everyone, TYPE_D, 64}, false);
}

static void nccl_wins(void)
{
    after_much_traffic(50);
}

static void nccl_loses(void)
{
    after_much_traffic(-50);
}

static void arm(const char *operation, int rank)
{
    trap = (trap_state){operation, .armed = my_rank == rank};
    messages = 0;
}

static void row_cannot_connect(void)
{
    const grid *g = grid_over(TRANSPORT_NCCL);
    expect_way(g, (problem){BROADCAST, everyone, TYPE_D, 64}, true);
    arm("connect", 3);
    for (collective_kind kind = BROADCAST; kind <= ALL_GATHER; kind++)
        expect_way(g, (problem){kind, rows, TYPE_D, 64}, false);
    EXPECT(messages == (my_rank == 3), "not one warning, from rank 3");
    trap.armed = false;
    expect_way(g, (problem){BROADCAST, columns, TYPE_D, 64}, true);
}

/* Whatever goes wrong on one leader, all come back, and the next call connects again. */
static void leader_fails(void)
{
    static const char *const operations[] = {"submit", "exchange", "finish", "stall"};
    const grid *g = grid_over(TRANSPORT_NCCL);
    time_flies = true;
    for (int i = 0; i < 2 * COUNT_OF(operations); i++) {
        problem x = {i % 2 ? REDUCE : BROADCAST, i % 2 ? everyone : rows, TYPE_D, 64};
        expect_way(g, x, true);
        arm(operations[i / 2], i % 4);
        EXPECT(run(g, x) == STATUS_DEVICE_ERROR, "%s did not fail", trap.operation);
        EXPECT(!trap.fired || strstr(last_fault.detail, i / 2 == 3 ? "has not ended in 6" : "injected"), "%s",
               last_fault.detail);
        arm("nothing", -1);
        expect_way(g, x, true);
    }
}

int main(int argc, char **argv)
{
    static const scenario all[] = {{"through-host", through_host},
                                   {"connected", connected},
                                   {"nccl-wins", nccl_wins},
                                   {"nccl-loses", nccl_loses},
                                   {"row-cannot-connect", row_cannot_connect},
                                   {"leader-fails", leader_fails}};
    return run_scenario(argc, argv, all, COUNT_OF(all), MPI_THREAD_SINGLE);
}
