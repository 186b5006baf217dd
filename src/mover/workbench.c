#include "mover/workbench.h"

#include "grid/teams.h"
#include "support/arithmetic.h"

#include <sched.h>

/* A rank with nothing to do never opens the device. */
static bool is_ready(workbench *w)
{
    if (w->station || failed(w->fault))
        return w->station && !failed(w->fault);
    const station *s = w->station = station_lease_without_ring(w->teams->backend, w->teams->device, w->fault);
    return s && s->backend->begin_call(s->device, w->terms->routine, w->terms->math, w->fault);
}

workbench workbench_open(const teams *teams, const call_terms *terms, fault *fault)
{
    return (workbench){.teams = teams, .terms = terms, .fault = fault};
}

void workbench_close(workbench *w)
{
    if (w->station)
        station_return(w->station, w->fault->status == STATUS_DEVICE_ERROR, STATUS_OK);
    w->station = NULL;
}

static char *scratch_of(workbench *w, int64_t bytes)
{
    w->used_bytes += bytes;
    if (!bytes || !is_ready(w) || !budget_allows(w->used_bytes, w->fault))
        return NULL;
    return station_scratch(w->station, w->used_buffers++, bytes, w->fault);
}

view workbench_tile(workbench *w, view like, int64_t rows, int64_t cols)
{
    int64_t height = like.transposed ? cols : rows, width = like.transposed ? rows : cols;
    view tile = view_dense(like.type, IN_DEVICE, scratch_of(w, rows * cols * element_size(like.type)), height,
                           width, larger(1, height));
    tile.transposed = like.transposed;
    tile.conjugated = like.conjugated;
    return tile;
}

static bool holds(const workbench *w, view v)
{
    return v.space == IN_DEVICE || (v.operand && is_on_this_device(&w->terms->arrays[v.operand - 1].where,
                                                                   w->teams->backend, w->teams->device));
}

view workbench_take(workbench *w, view part, usage usage)
{
    if (holds(w, part) && !(part.operand && w->terms->arrays[part.operand - 1].is_overwritten)) {
        part.space = IN_DEVICE;
        return part;
    }
    view tile = workbench_tile(w, part, view_rows(part), view_cols(part));
    if (usage != REPLACED)
        workbench_copy(w, part, tile);
    return tile;
}

void workbench_copy(workbench *w, view from, view to)
{
    if (view_is_empty(to) || failed(w->fault) || view_corner(&from) == view_corner(&to))
        return;
    rectangle_copy copy = copy_between(&from, &to);
    if (holds(w, from) != holds(w, to))
        w->moved.bus_bytes += copy.height * copy.width;
    workbench_run(w, (task){TASK_COPY_IN, .c = to, .copies = &copy, .copy_count = 1});
}

void workbench_run(workbench *w, task work)
{
    if (view_is_empty(work.c) || !is_ready(w))
        return;
    const station *s = w->station;
    int64_t finished = 0;
    if (s->backend->submit(s->device, QUEUE_COMPUTE, &work, w->fault))
        while (s->backend->collect(s->device, QUEUE_COMPUTE, &finished, w->fault) && !finished)
            sched_yield();
}

int workbench_list_algorithms(workbench *w, const task *work, matmul_choice *found, int capacity)
{
    return is_ready(w)
               ? w->station->backend->list_algorithms(w->station->device, work, found, capacity, w->fault)
               : 0;
}
