/* Recording operations, and waiting for them. */
#include "pipeline/pipeline_state.h"

#include "grid/tags.h"
#include "pipeline/local_queue.h"

#include <assert.h>
#include <sched.h>

void pipeline_advance(pipeline *p)
{
    staging *s = p->staging;
    bool is_ready = !p->runtime || s->vote.first_team != pipeline_team(p) || s->has_first_result;
    bool moved = commit_vote_advance(&s->vote, p->grid, is_ready, p->fault);
    if (p->runtime)
        p->runtime->is_cancelled = s->vote.state == VOTE_FAILED;
    for (lane_id direction = LANE_UP; direction <= LANE_DOWN; direction++) {
        moved |= advance_relay(s, direction);
        moved |= advance_shares(s, direction);
    }
    if (p->runtime && !(s->fed_while_copying && moved))
        moved |= advance_device(s);
    while (p->comm && comm_advance(p->comm))
        moved = true;
    s->fed_while_copying = false;
    if (moved)
        return;
    /* The program may have messages under way that another rank needs before it can join in. */
    int unused;
    if (p->grid->comm != MPI_COMM_NULL)
        MPI_MUST(MPI_Iprobe, MPI_ANY_SOURCE, TAG_NEVER_SENT, p->grid->comm, &unused, MPI_STATUS_IGNORE);
    sched_yield();
}

void pipeline_await_lane(pipeline *p, lane_id lane, int64_t unfinished)
{
    while (schedule_unfinished(&p->runtime->schedule, lane) > unfinished)
        pipeline_advance(p);
}

void pipeline_fence(pipeline *p)
{
    if (!p->staging)
        return;
    while (!staging_is_idle(p->staging))
        pipeline_advance(p);
    for (lane_id lane = 0; p->runtime && lane < LANE_COUNT; lane++)
        pipeline_await_lane(p, lane, 0);
}

static bool is_between_devices(const pipeline *p, const transfers *all)
{
    for (int team = 0; pipeline_teams(p) > 1 && p->staging->direct.reached && team < pipeline_teams(p);
         team++) {
        view host = part_of_team(all, team).host;
        if (!view_is_empty(host))
            return is_reached(&p->staging->direct, &host);
    }
    return false;
}

static void record_transfers(pipeline *p, lane_id direction, const transfers *all)
{
    if (is_trial(p))
        return;
    if (is_between_devices(p, all)) {
        transfer_between_devices(p, direction, all);
        return;
    }
    while (!staging_has_room(p->staging, direction))
        pipeline_advance(p);
    staging_record(p->staging, direction, all);
}

void pipeline_upload(pipeline *p, transfers all)
{
    record_transfers(p, LANE_UP, &all);
}

void pipeline_download(pipeline *p, transfers all)
{
    record_transfers(p, LANE_DOWN, &all);
}

bool pipeline_fears_subnormals(const pipeline *p)
{
    return p->terms->may_have_subnormal_diagonal;
}

void pipeline_run_in(pipeline *p, lane_id lane, const task *work)
{
    if (is_trial(p) && is_solver(work))
        trial_note_solver(p, work);
    if (p->queue)
        p->queue->has_written |= local_queue_run(p->queue, *work);
    if (!p->runtime || work->c.is_elsewhere || !view_rows(work->c) || !view_cols(work->c))
        return;
    pipeline_await_lane(p, lane, WINDOW - 1);
    runtime_record(p->runtime, lane, work);
}

view pipeline_exchange_buffer(pipeline *p)
{
    return p->tiles.exchange_buffers[p->tiles.exchanges++ % 2];
}

int64_t pipeline_room(const pipeline *p)
{
    return p->tiles.room;
}

view pipeline_take(pipeline *p, int64_t bytes)
{
    tile_stack *stack = &p->tiles;
    view taken = view_of_bytes(stack->data ? stack->data + stack->capacity - stack->room : NULL, bytes);
    taken.array = --stack->last_array; /* negative, unlike the arrays of the caller */
    stack->room -= bytes;
    stack->least_room = smaller(stack->least_room, stack->room);
    assert(stack->room >= 0 || is_trial(p));
    return taken;
}

void pipeline_release(pipeline *p, int64_t room)
{
    pipeline_fence(p);
    p->tiles.room = room;
}

view pipeline_in_place(const pipeline *p, view operand)
{
    operand.space = p->is_in_place ? IN_DEVICE : operand.space;
    return operand;
}

void pipeline_note_method(pipeline *p, const char *method)
{
    if (!is_trial(p))
        p->terms->method = method;
}
