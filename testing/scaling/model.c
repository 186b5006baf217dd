/* Predicts dgemm and dpotrf on many GPUs: model ORDER GPUS...
 *
 * The engine runs once for each team, against the pipeline that this file puts in the place of the library's.
 * That gives each team's real operations, dependencies and rounds of messages, which are then timed from the
 * rates below. */
#include "engine/gemm.h"
#include "engine/potrf.h"
#include "matrix/matrix.h"
#include "support/arithmetic.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define GEMM_FLOPS 54e12
#define TRSM_FLOPS 30e12
#define POTRF_SECONDS_PER_COLUMN 0.5e-6
#define MEMORY_BYTES_PER_SECOND 2.5e12
#define LAUNCH_SECONDS 10e-6
#define BUS_BYTES_PER_SECOND 44e9
#define NETWORK_BYTES_PER_SECOND 25e9 /* for each GPU, between nodes */
#define LINK_BYTES_PER_SECOND 200e9   /* between the GPUs of a node */
#define ROUND_SECONDS 30e-6
#define TURN_SECONDS 0.3e-6 /* in which a rank works out its share of one team's chunk */
#define DEVICE_BYTES (38 * KIB * MIB)
#define CHUNK_BYTES (2 * MIB)
enum { GPUS_PER_NODE = 8 };

typedef struct {
    lane_id lane;
    int64_t after[LANE_COUNT];
    double seconds;
    collective *collective;
} operation;

typedef struct {
    operation *operations;
    int count, next, round;
    double *ends[LANE_COUNT]; /* element i is when i operations are done */
    int done[LANE_COUNT];
    double clock;               /* of the operation in progress */
    double owed_seconds;        /* that priority tasks have taken from the others */
    device_message messages[4]; /* of the round in progress, that still lack their peers */
    int message_count;
    double round_seconds;
} timeline;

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
    *next = (operation){lane, .seconds = seconds};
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

bool pipeline_can_share(pipeline *p, const view *host, int64_t bytes)
{
    (void)p, (void)host, (void)bytes;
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

/* gemm's rate with a small depth is fitted to cuBLAS's on an H100. */
void pipeline_run_in(pipeline *p, lane_id lane, const task *work)
{
    double m = (double)view_rows(work->c), n = (double)view_cols(work->c), k = (double)view_cols(work->a);
    if (m * n > 0 && !work->c.is_elsewhere && !is_trial(p))
        record(lane, footprint_of_task(work),
               LAUNCH_SECONDS + (work->kind == TASK_GEMM
                                     ? 2 * m * n * k / fmin(GEMM_FLOPS, 60e12 * k / (k + 110))
                                 : work->kind == TASK_TRSM  ? m * m * n / TRSM_FLOPS
                                 : work->kind == TASK_POTRF ? n * POTRF_SECONDS_PER_COLUMN
                                                            : 16 * m * n / MEMORY_BYTES_PER_SECOND));
}

void pipeline_communicate(pipeline *p, const collective *c, region read, region written)
{
    if (is_trial(p))
        return;
    footprint touches = {0};
    footprint_add(&touches, read);
    footprint_add(&touches, written);
    record(LANE_COMM, touches, 0)->collective = memcpy(grown(NULL, 1, sizeof *c), c, sizeof *c);
}

int64_t pipeline_first_info(pipeline *p, view infos, int64_t stride)
{
    (void)infos, (void)stride;
    pipeline_fence(p);
    pipeline_communicate(p, &(collective){ALL_GATHER, {1, pipeline_teams(p)}, NULL, pipeline_teams(p)},
                         (region){0}, (region){0});
    pipeline_fence(p);
    return 0;
}

/* A round starts when the last of its peers is there, and takes as long as its busier direction. */
static void post_round(timeline *lines, int team, const collective *c)
{
    timeline *l = &lines[team];
    device_message listed[MAX_MESSAGES];
    double seconds[2] = {0};
    int count = collective_messages(c, team, l->round++, listed);
    l->clock += l->round_seconds;
    for (const device_message *x = listed; x < listed + count; x++) {
        timeline *peer = &lines[x->peer];
        seconds[x->is_outgoing] +=
            (double)x->bytes / (x->peer / GPUS_PER_NODE == team / GPUS_PER_NODE ? LINK_BYTES_PER_SECOND
                                                                                : NETWORK_BYTES_PER_SECOND);
        device_message *match = peer->messages;
        while (match < peer->messages + peer->message_count &&
               (match->peer != team || match->is_outgoing == x->is_outgoing))
            match++;
        if (match == peer->messages + peer->message_count) {
            l->messages[l->message_count++] = *x;
            continue;
        }
        *match = peer->messages[--peer->message_count];
        l->clock = peer->clock = fmax(l->clock, peer->clock);
    }
    l->round_seconds = count ? ROUND_SECONDS + fmax(seconds[0], seconds[1]) : 0;
}

/* Times one operation or round. False if the team has ended, or waits for a peer. */
static bool advance(timeline *lines, int team)
{
    timeline *l = &lines[team];
    if (l->next == l->count || l->message_count)
        return false;
    const operation *op = &l->operations[l->next];
    if (!l->round) {
        l->clock = l->ends[op->lane][l->done[op->lane]];
        if (op->lane == LANE_COMPUTE)
            l->clock += l->owed_seconds, l->owed_seconds = 0;
        for (lane_id lane = 0; lane < LANE_COUNT; lane++)
            l->clock = fmax(l->clock, l->ends[lane][op->after[lane]]);
    }
    if (op->collective && l->round < collective_rounds(op->collective)) {
        post_round(lines, team, op->collective);
        return true;
    }
    l->owed_seconds += op->lane == LANE_PRIORITY ? op->seconds : 0;
    l->ends[op->lane][++l->done[op->lane]] = l->clock + op->seconds + l->round_seconds;
    l->round_seconds = l->round = 0;
    free(op->collective);
    l->next++;
    return true;
}

static void record_team(timeline *line, int team, int count, bool is_gemm, int64_t order)
{
    teams all = {.count = count, .mine = team};
    pipeline p = {
        &(grid){.teams = &all}, &(call_terms){0},           .teams = count,
        .team = team,           .chunk_bytes = CHUNK_BYTES, .tiles = {NULL, DEVICE_BYTES, DEVICE_BYTES}};
    for (int i = 0; i < 2; i++)
        p.tiles.exchange_buffers[i] = pipeline_take(&p, 8 * CHUNK_BYTES);
    recorded = (schedule){0};
    recording = line;
    view operands[3];
    for (int i = 0; i < COUNT_OF(operands); i++) {
        operands[i] = view_dense(TYPE_D, IN_HOST, NULL, order, order, order);
        operands[i].array = i;
    }
    if (is_gemm)
        engine_gemm(&p, one_term(ONE, operands[0], operands[1], ZERO, operands[2]));
    else
        engine_potrf(&p, view_with_form(view_lower(operands[0], 0), FORM_HERMITIAN));
    for (lane_id lane = 0; lane < LANE_COUNT; lane++)
        *(line->ends[lane] = grown(NULL, (size_t)recorded.recorded[lane] + 1, sizeof(double))) = 0;
}

/* Negative if some team would wait for ever. */
static double predict(int count, bool is_gemm, int64_t order)
{
    timeline *lines = memset(grown(NULL, (size_t)count, sizeof *lines), 0, (size_t)count * sizeof *lines);
    for (int team = 0; team < count; team++)
        record_team(&lines[team], team, count, is_gemm, order);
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
    return has_ended ? seconds : -1;
}

int main(int argc, char **argv)
{
    int64_t order = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
    for (int i = 2; i < argc || argc < 3; i++) {
        int count = order > 0 ? (int)strtol(argv[i], NULL, 10) : 0;
        if (count < 1) {
            fprintf(stderr, "usage: %s ORDER GPUS...\n", argv[0]);
            return EXIT_FAILURE;
        }
        for (int is_gemm = true; is_gemm >= false; is_gemm--) {
            double seconds = predict(count, is_gemm, order),
                   ideal = pow((double)order, 3) * (is_gemm ? 2 : 1.0 / 3) / GEMM_FLOPS / count;
            if (seconds < 0) {
                fprintf(stderr, "the schedule on %d GPUs cannot finish\n", count);
                return EXIT_FAILURE;
            }
            printf("model: %s:%ld on %d GPUs: %.3g s, efficiency %.0f%%\n", is_gemm ? "dgemm" : "dpotrf",
                   (long)order, count, seconds, 100 * ideal / seconds);
        }
    }
    return EXIT_SUCCESS;
}
