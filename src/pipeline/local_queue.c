#include "pipeline/local_queue.h"

#include "device/host_map.h"
#include "grid/teams.h"
#include "runtime/device_memory.h"
#include "support/arithmetic.h"
#include "support/memory.h"
#include "support/settings.h"

#include <assert.h>
#include <sched.h>
#include <stdlib.h>

static void enter_stream(local_queue *w)
{
    const stream_device *s = w->terms->asynchronous;
    w->backend = s->backend;
    w->device = s->backend->enter(s->device, w->fault) ? s->device : NULL;
    if (w->device)
        s->backend->stream->follow(s->device, s->stream, w->fault);
}

static void lease_context(local_queue *w)
{
    w->context =
        device_context_lease_without_ring((device_wish){w->teams->backend, w->teams->device}, w->fault);
    w->backend = w->context ? w->context->backend : NULL;
    w->device = w->context ? w->context->device : NULL;
}

/* A rank with nothing to do never opens the device. */
bool local_queue_enter(local_queue *w)
{
    if (w->device || failed(w->fault) || w->mode == QUEUE_ON_HOST)
        return !failed(w->fault);
    (w->mode == QUEUE_ON_STREAM ? enter_stream : lease_context)(w);
    return w->device && !failed(w->fault) &&
           w->backend->begin_call(w->device, w->terms->routine, w->terms->math, w->fault);
}

local_queue local_queue_open(const teams *teams, const call_terms *terms, queue_mode mode, fault *fault)
{
    return (local_queue){teams, terms, fault, mode};
}

void local_queue_close(local_queue *w)
{
    for (char **own = w->buffers; own < w->buffers + w->used_buffers; own++)
        if (w->mode == QUEUE_ON_HOST)
            free(*own);
        else if (w->mode == QUEUE_ON_STREAM && *own)
            w->backend->stream->release(w->device, *own);
    if (w->context)
        device_context_return(w->context, w->fault->status == STATUS_DEVICE_ERROR, STATUS_OK);
    else if (w->device)
        w->backend->leave(w->device);
    w->context = NULL;
    w->device = NULL;
    w->used_buffers = 0;
}

static char *scratch_of(local_queue *w, int64_t bytes)
{
    w->used_bytes += bytes;
    if (!bytes || !local_queue_enter(w) ||
        (w->mode != QUEUE_ON_HOST && !budget_allows(w->used_bytes, w->fault)))
        return NULL;
    int number = w->used_buffers++;
    assert(number < MAX_SCRATCH_BUFFERS);
    return w->buffers[number] = w->mode == QUEUE_ON_HOST ? allocate(1, bytes, w->fault)
                                : w->mode == QUEUE_ON_STREAM
                                    ? w->backend->stream->allocate(w->device, bytes, w->fault)
                                    : device_memory_scratch(w->context, number, bytes, w->fault);
}

buffer local_queue_workspace(local_queue *w, int64_t least, int64_t wanted)
{
    int64_t allowed = smaller(wanted, settings_get()->device_memory - w->used_bytes);
    if (allowed < least || !local_queue_enter(w))
        return (buffer){0};
    if (w->mode == QUEUE_ON_STREAM)
        return (buffer){scratch_of(w, allowed), allowed};
    memory_request request = {least, allowed, .supplied = w->terms->device_workspace, .key = w->teams->key};
    memory_grant memory;
    fault lack;
    for (patience waited = {0};; wait_for_room(&waited, request.key)) {
        lack = (fault){0};
        request.cannot_wait = waited.has_run_out;
        memory = device_memory_reserve(w->context, request, &lack);
        if (lack.status != STATUS_ROOM_TAKEN)
            break;
    }
    if (memory.falls_short)
        warn_of_short_memory(w->terms->routine);
    if (failed(&lack) && lack.status != STATUS_NO_DEVICE_MEMORY)
        fail(w->fault, lack.status, "%s", lack.detail);
    return failed(&lack) ? (buffer){0} : memory.arena;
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
    return v.space == IN_DEVICE || w->mode == QUEUE_ON_HOST ||
           (v.operand &&
            is_on_this_device(&w->terms->arrays[v.operand - 1].where, w->teams->backend, w->teams->device));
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
    local_queue_run(w, (task){TASK_COPY, .c = to, .copies = &copy, .copy_count = 1});
}

bool local_queue_run(local_queue *w, task work)
{
    if (view_is_empty(work.c) || !local_queue_enter(w))
        return false;
    int64_t finished = 0;
    if (w->mode == QUEUE_ON_HOST && work.copy_count)
        copy_on_host(work.copies);
    else if (w->mode == QUEUE_ON_HOST)
        host_map(&work);
    else if (w->mode == QUEUE_ON_STREAM)
        w->backend->stream->enqueue(w->device, &work, w->fault);
    else if (w->backend->submit(w->device, QUEUE_COMPUTE, &work, w->fault))
        while (w->backend->collect(w->device, QUEUE_COMPUTE, &finished, w->fault) && !finished)
            sched_yield();
    return true;
}
