/* Transfers between tiles and arrays in device memory, where a grid has several teams. Each round is an
 * all-to-all among the leaders. The devices meanwhile work on what was recorded before. */
#include "pipeline/pipeline_state.h"

enum { EVERY_TEAM = -1, LONGEST_REACH = 8 };

typedef struct {
    pipeline *pipeline;
    const transfers *all;
    lane_id direction;
    int only_team;
    int reach; /* in one exchange a leader sends to so many teams, and receives from as many */
    int64_t part_bytes, round;
    bool is_to_chunk;
    range positions; /* of the members whose shares are moving */
    int copy_count, message_count;
    rectangle_copy copies[MAX_MESSAGES];
    device_message messages[MAX_MESSAGES];
} redistribution;

/* Part 0 holds this team's chunk. The others hold this team's shares of other teams' chunks. The two exchange
 * buffers are adjacent. */
static char *part_at(const redistribution *r, int part)
{
    return r->pipeline->tiles.exchange_buffers[0].data + part * r->part_bytes;
}

static transfer part_of(const redistribution *r, int team, chunk *c)
{
    transfer t =
        r->only_team == EVERY_TEAM || r->only_team == team ? part_of_team(r->all, team) : (transfer){0};
    *c = chunk_at(&t.host, chunking_of(&t.host, r->part_bytes), r->round);
    return t;
}

static share share_of_member(const grid *grid, const view *block, int team, int position)
{
    return share_of_rank(grid, block, grid->teams->members[grid->teams->first_member[team] + position]);
}

/* Of a replicated matrix, a team may hold a share several times. Gives the first member that does, or -1. */
static int first_holder(const grid *grid, const view *block, int team, share wanted)
{
    for (int position = 0; position < team_size(grid->teams, team); position++) {
        share s = share_of_member(grid, block, team, position);
        if (s.bytes && s.offset == wanted.offset)
            return position;
    }
    return -1;
}

/* For `team`'s shares of the chunk of `owner`, one of which is this leader's. A download that keeps some of
 * the old chunk fetches that first. */
static void list_shares(redistribution *r, int owner, int team, char *part)
{
    const grid *grid = r->pipeline->grid;
    chunk c;
    transfer t = part_of(r, owner, &c);
    view block = chunk_of(&t.host, &c);
    if (!c.rows.length || (r->is_to_chunk && r->direction == LANE_DOWN && is_overwritten(&block, t.beta)))
        return;
    bool are_mine = team == grid->teams->mine;
    for (int position = (int)r->positions.start;
         position < smaller(range_end(r->positions), team_size(grid->teams, team)); position++) {
        share s = share_of_member(grid, &block, team, position);
        bool travels = s.bytes && (!is_replicated(grid, &block) ||
                                   (r->is_to_chunk && team != owner
                                        ? s.is_first_copy && first_holder(grid, &block, owner, s) < 0
                                        : first_holder(grid, &block, team, s) == position));
        if (are_mine && (r->is_to_chunk ? travels : s.bytes > 0))
            r->copies[r->copy_count++] =
                direct_copy(&r->pipeline->staging->direct, &block, position, s, part, r->is_to_chunk);
        if (travels && team != owner)
            r->messages[r->message_count++] = (device_message){
                part + s.offset, s.bytes, are_mine ? owner : team, are_mine == r->is_to_chunk};
    }
}

/* A copy declares both exchange buffers, since its rectangles lie anywhere in them. */
static void run_now(pipeline *p, task work)
{
    if (work.kind == TASK_COPY)
        work.c =
            view_of_bytes(p->tiles.exchange_buffers[0].data, 2 * view_rows(p->tiles.exchange_buffers[0]));
    pipeline_await_lane(p, LANE_PRIORITY, WINDOW - 1);
    runtime_record(p->runtime, LANE_PRIORITY, &work);
    pipeline_await_lane(p, LANE_PRIORITY, 0);
}

static void copy_listed(redistribution *r)
{
    if (r->copy_count)
        run_now(r->pipeline, (task){TASK_COPY, .copies = r->copies, .copy_count = r->copy_count});
    r->copy_count = 0;
}

static void exchange_listed(redistribution *r)
{
    if (r->is_to_chunk)
        copy_listed(r);
    record_collective(r->pipeline,
                      &(collective){ALL_TO_ALL, .messages = r->messages, .message_count = r->message_count},
                      (team_group){1, pipeline_teams(r->pipeline)}, (region){0});
    pipeline_await_lane(r->pipeline, LANE_COMM, 0);
    r->message_count = 0;
    copy_listed(r);
}

static void move_shares(redistribution *r, bool is_to_chunk)
{
    const teams *teams = r->pipeline->grid->teams;
    int count = teams->count, mine = teams->mine;
    r->is_to_chunk = is_to_chunk;
    for (int nearest = 1; nearest < count; nearest += r->reach)
        for (r->positions = (range){0, MAX_MESSAGES / (2 * r->reach)}; r->positions.start < teams->largest;
             r->positions.start += r->positions.length) {
            if (nearest == 1)
                list_shares(r, mine, mine, part_at(r, 0));
            for (int distance = nearest; distance < smaller(nearest + r->reach, count); distance++) {
                list_shares(r, (mine + distance) % count, mine, part_at(r, 1 + distance - nearest));
                list_shares(r, mine, (mine + count - distance) % count, part_at(r, 0));
            }
            exchange_listed(r);
        }
}

static void run_rounds(redistribution *r)
{
    pipeline *p = r->pipeline;
    int64_t rounds = 0;
    chunk c;
    for (int team = 0; team < pipeline_teams(p); team++) {
        transfer t = part_of(r, team, &c);
        rounds = larger(rounds, chunking_of(&t.host, r->part_bytes).count);
    }
    for (r->round = 0; r->round < rounds; r->round++) {
        move_shares(r, true);
        transfer own = part_of(r, pipeline_team(p), &c);
        if (c.rows.length) {
            task work = transform_of_chunk(r->direction, &own, &c, part_at(r, 0));
            work.beta = own.beta;
            work.b = r->direction == LANE_DOWN ? p->download_factors : NO_VIEW;
            run_now(p, work);
        }
        if (r->direction == LANE_DOWN)
            move_shares(r, false);
    }
}

void transfer_between_devices(pipeline *p, lane_id direction, const transfers *all)
{
    const teams *teams = p->grid->teams;
    if (p->runtime)
        run_now(p, (task){TASK_COPY,
                          .a = direction == LANE_DOWN ? part_of_team(all, teams->mine).tile : NO_VIEW});
    if (direction == LANE_DOWN)
        commit_vote_want(&p->staging->vote, NO_TEAM);
    if (!p->runtime)
        return;
    while (direction == LANE_DOWN && commit_vote_is_pending(&p->staging->vote))
        pipeline_advance(p);
    redistribution r = {
        p, all, direction, EVERY_TEAM,
        (int)clamped(MAX_MESSAGES / (2 * teams->largest), 1, smaller(LONGEST_REACH, teams->count - 1))};
    r.part_bytes = rounded_down(2 * view_rows(p->tiles.exchange_buffers[0]) / (r.reach + 1), 256);
    for (int team = 0; team < (all->is_sum ? teams->count : 1); team++) {
        r.only_team = all->is_sum ? team : EVERY_TEAM;
        run_rounds(&r);
    }
}
