#include "timeline.h"

#include "matrix/matrix.h"
#include "pipeline/pipeline_state.h"
#include "support/arithmetic.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define BUS_BYTES_PER_SECOND 44e9
#define NETWORK_BYTES_PER_SECOND 25e9 /* for each GPU, between nodes */
#define LINK_BYTES_PER_SECOND 200e9   /* between the GPUs of a node */
#define COLLECTIVE_SECONDS 30e-6      /* to launch one, and to see that it has ended */
#define HOP_SECONDS 5e-6              /* for each step of its two votes, and of its ring */
#define TURN_SECONDS 0.3e-6           /* in which a rank works out its share of one team's chunk */
#define CHUNK_BYTES (2 * MIB)
enum { GPUS_PER_NODE = 8 };

typedef struct {
    lane_id lane;
    int64_t after[LANE_COUNT];
    double seconds;
    team_group group; /* of a collective */
} operation;

typedef struct {
    operation *operations;
    int count, next;
    double *ends[LANE_COUNT]; /* element i is when i operations are done */
    int done[LANE_COUNT];
    double owed_seconds; /* that priority tasks have taken from the others */
} timeline;

static const modelled *subject;
static schedule recorded;
static timeline *recording;

static void *grown(void *memory, size_t count, size_t size)
{
    void *more = realloc(memory, count * size);
    if (!more)
        abort();
    return more;
}

static operation *record(lane_id lane, footprint touches, double seconds)
{
    schedule *s = &recorded;
    timeline *l = recording;
    s->done[lane] = larger(s->done[lane], s->recorded[lane] + 1 - WINDOW);
    const scheduled *entry = &s->entries[lane][schedule_record(s, lane, &touches) % WINDOW];
    if (l->count % 1024 == 0)
        l->operations = grown(l->operations, (size_t)l->count + 1024, sizeof(operation));
    operation *next = &l->operations[l->count++];
    *next = (operation){lane, .seconds = seconds, .group = {1, 1}};
    memcpy(next->after, entry->after, sizeof next->after);
    return next;
}

void pipeline_fence(pipeline *p)
{
    if (!is_trial(p))
        memcpy(recorded.done, recorded.recorded, sizeof recorded.done);
}

bool pipeline_expects_connection(const pipeline *p)
{
    (void)p;
    return true;
}

bool pipeline_can_share(pipeline *p, const view *host, team_group group, int64_t bytes)
{
    (void)p, (void)host, (void)group, (void)bytes;
    return true;
}

static void record_transfer(pipeline *p, lane_id lane, const transfers *all)
{
    transfer own = part_of_team(all, pipeline_team(p));
    double bytes = 0, teams = pipeline_teams(p);
    for (range cols = {0, LEAF_ORDER}; cols.start < view_cols(own.host); cols.start += cols.length) {
        view panel = view_col_panel(own.host, cols);
        bytes += 8 * (double)view_stored_rows(panel).length * (double)view_cols(panel);
    }
    footprint touches = {0};
    footprint_add(&touches, region_of(&own.tile, lane == LANE_UP));
    if (bytes > 0 && !is_trial(p))
        record(lane, touches,
               fmax(bytes / (teams > GPUS_PER_NODE ? NETWORK_BYTES_PER_SECOND : BUS_BYTES_PER_SECOND),
                    ceil(bytes / CHUNK_BYTES) * teams * TURN_SECONDS));
}

void pipeline_upload(pipeline *p, transfers all)
{
    record_transfer(p, LANE_UP, &all);
}

void pipeline_download(pipeline *p, transfers all)
{
    record_transfer(p, LANE_DOWN, &all);
}

void pipeline_run_in(pipeline *p, lane_id lane, const task *work)
{
    if (view_rows(work->c) && view_cols(work->c) && !work->c.is_elsewhere && !is_trial(p))
        record(lane, footprint_of_task(work), subject->time_task(work));
}

void pipeline_link(pipeline *p, team_group group)
{
    (void)p, (void)group;
}

void pipeline_await_lane(pipeline *p, lane_id lane, int64_t unfinished)
{
    (void)p, (void)lane, (void)unfinished;
}

team_link *link_of(const transport *t, team_group group)
{
    static team_link link;
    (void)t;
    link.group = group;
    return &link;
}

static double latency_of(team_group g)
{
    return COLLECTIVE_SECONDS + HOP_SECONDS * (2 * ceil(log2(g.size)) + g.size - 1);
}

/* The data go around a ring, at the rate of its slowest link. */
void comm_record(comm_lane *lane, const exchange *x, const footprint *touches)
{
    team_group g = x->link->group;
    int team = lane->teams->mine;
    bool is_in_node =
        team_in_group(g, team, 0) / GPUS_PER_NODE == team_in_group(g, team, g.size - 1) / GPUS_PER_NODE;
    double bytes = (double)x->collective.bytes * (x->collective.kind == ALL_GATHER ? 1 - 1.0 / g.size : 1);
    record(LANE_COMM, *touches,
           latency_of(g) + bytes / (is_in_node ? LINK_BYTES_PER_SECOND : NETWORK_BYTES_PER_SECOND))
        ->group = g;
    if (subject->receive && touches->regions[0].is_written)
        subject->receive(&x->collective);
}

void record_vote(pipeline *p)
{
    pipeline_fence(p);
    if (!is_trial(p))
        record(LANE_COMM, (footprint){0}, COLLECTIVE_SECONDS + HOP_SECONDS * log2(pipeline_teams(p)))->group =
            (team_group){1, pipeline_teams(p)};
    pipeline_fence(p);
}

int64_t pipeline_first_info(pipeline *p, view infos, int64_t stride)
{
    (void)infos, (void)stride;
    record_vote(p);
    return 0;
}

view modelled_matrix(int number, int64_t order)
{
    view matrix = view_dense(TYPE_D, IN_HOST, NULL, order, order, order);
    matrix.array = number;
    return matrix;
}

/* When the team could begin its next operation; infinite unless that is for this group. */
static double earliest_start(const timeline *l, team_group g)
{
    const operation *op = &l->operations[l->next];
    if (l->next == l->count || op->group.stride != g.stride || op->group.size != g.size)
        return INFINITY;
    double start = l->ends[op->lane][l->done[op->lane]] + (op->lane == LANE_COMPUTE ? l->owed_seconds : 0);
    for (lane_id lane = 0; lane < LANE_COUNT; lane++)
        start = fmax(start, l->ends[lane][op->after[lane]]);
    return start;
}

static void finish(timeline *l, double start)
{
    const operation *op = &l->operations[l->next++];
    l->owed_seconds =
        op->lane == LANE_COMPUTE ? 0 : l->owed_seconds + (op->lane == LANE_PRIORITY ? op->seconds : 0);
    l->ends[op->lane][++l->done[op->lane]] = start + op->seconds;
}

/* Times one operation. A collective starts when its last team is there. False if the team has ended, or
 * waits. */
static bool advance(timeline *lines, int team)
{
    if (lines[team].next == lines[team].count)
        return false;
    team_group g = lines[team].operations[lines[team].next].group;
    double start = 0;
    for (int i = 0; i < g.size && isfinite(start); i++)
        start = fmax(start, earliest_start(&lines[team_in_group(g, team, i)], g));
    for (int i = 0; i < g.size && isfinite(start); i++)
        finish(&lines[team_in_group(g, team, i)], start);
    return isfinite(start);
}

static void record_team(timeline *line, int team, int count, int64_t order)
{
    comm_lane comm = {0};
    buffer memory = subject->memory;
    teams all = {.count = count, .mine = team};
    comm.teams = &all;
    pipeline p = {&(grid){.teams = &all},
                  &(call_terms){0},
                  &(fault){0},
                  .teams = count,
                  .team = team,
                  .chunk_bytes = CHUNK_BYTES,
                  .tiles = {memory.data, memory.bytes, memory.bytes},
                  .comm = &comm};
    for (int i = 0; i < 2; i++)
        p.tiles.exchange_buffers[i] = pipeline_take(&p, 8 * CHUNK_BYTES);
    recorded = (schedule){0};
    recording = line;
    subject->run(&p, order);
    for (lane_id lane = 0; lane < LANE_COUNT; lane++)
        *(line->ends[lane] = grown(NULL, (size_t)recorded.recorded[lane] + 1, sizeof(double))) = 0;
}

double predict(const modelled *what, int count, int64_t order)
{
    subject = what;
    timeline *lines = memset(grown(NULL, (size_t)count, sizeof *lines), 0, (size_t)count * sizeof *lines);
    for (int team = 0; team < count; team++)
        record_team(&lines[team], team, count, order);
    for (bool moved = true; moved;) {
        moved = false;
        for (int team = 0; team < count; team++)
            while (advance(lines, team))
                moved = true;
    }
    double seconds = 0;
    bool has_ended = true;
    for (timeline *l = lines; l < lines + count; l++) {
        has_ended &= l->next == l->count;
        for (lane_id lane = 0; lane < LANE_COUNT; lane++) {
            seconds = fmax(seconds, l->ends[lane][l->done[lane]]);
            free(l->ends[lane]);
        }
        free(l->operations);
    }
    free(lines);
    if (!has_ended) {
        fprintf(stderr, "the schedule on %d GPUs cannot finish\n", count);
        exit(EXIT_FAILURE);
    }
    return seconds;
}
