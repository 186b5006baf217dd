#include "pipeline/local_queue.h"

#include "grid/teams.h"
#include "support/arithmetic.h"

#include <sched.h>

/* A rank with nothing to do never opens the device. */
static bool is_ready(local_queue *w)
{
    if (w->context || failed(w->fault))
        return w->context && !failed(w->fault);
    const device_context *s = w->context =
        device_context_lease_without_ring(w->teams->backend, w->teams->device, w->fault);
    return s && s->backend->begin_call(s->device, w->terms->routine, w->terms->math, w->fault);
}

local_queue local_queue_open(const teams *teams, const call_terms *terms, fault *fault)
{
    return (local_queue){.teams = teams, .terms = terms, .fault = fault};
}

void local_queue_close(local_queue *w)
{
    if (w->context)
        device_context_return(w->context, w->fault->status == STATUS_DEVICE_ERROR, STATUS_OK);
    w->context = NULL;
}

static char *scratch_of(local_queue *w, int64_t bytes)
{
    w->used_bytes += bytes;
    if (!bytes || !is_ready(w) || !budget_allows(w->used_bytes, w->fault))
        return NULL;
    return device_context_scratch(w->context, w->used_buffers++, bytes, w->fault);
}

view local_queue_tile(local_queue *w, view like, int64_t rows, int64_t cols)
{
    int64_t height = like.transposed ? cols : rows, width = like.transposed ? rows : cols;
    view tile = view_dense(like.type, IN_DEVICE, scratch_of(w, rows * cols * element_size(like.type)), height,
                           width, larger(1, height));
    tile.transposed = like.transposed;
    tile.conjugated = like.conjugated;
    return tile;
}

static bool holds(const local_queue *w, view v)
{
    return v.space == IN_DEVICE || (v.operand && is_on_this_device(&w->terms->arrays[v.operand - 1].where,
                                                                   w->teams->backend, w->teams->device));
}

view local_queue_take(local_queue *w, view part, usage usage)
{
    if (holds(w, part) && !(part.operand && w->terms->arrays[part.operand - 1].is_overwritten)) {
        part.space = IN_DEVICE;
        return part;
    }
    view tile = local_queue_tile(w, part, view_rows(part), view_cols(part));
    if (usage != REPLACED)
        local_queue_copy(w, part, tile);
    return tile;
}

void local_queue_copy(local_queue *w, view from, view to)
{
    if (view_is_empty(to) || failed(w->fault) || view_corner(&from) == view_corner(&to))
        return;
    rectangle_copy copy = copy_between(&from, &to);
    if (holds(w, from) != holds(w, to))
        w->moved.bus_bytes += copy.height * copy.width;
    local_queue_run(w, (task){TASK_COPY_IN, .c = to, .copies = &copy, .copy_count = 1});
}

void local_queue_run(local_queue *w, task work)
{
    if (view_is_empty(work.c) || !is_ready(w))
        return;
    const device_context *s = w->context;
    int64_t finished = 0;
    if (s->backend->submit(s->device, QUEUE_COMPUTE, &work, w->fault))
        while (s->backend->collect(s->device, QUEUE_COMPUTE, &finished, w->fault) && !finished)
            sched_yield();
}

int local_queue_list_algorithms(local_queue *w, const task *work, matmul_choice *found, int capacity)
{
    return is_ready(w)
               ? w->context->backend->list_algorithms(w->context->device, work, found, capacity, w->fault)
               : 0;
}
