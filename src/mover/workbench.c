#include "mover/workbench.h"

#include "grid/teams.h"
#include "mover/station.h"
#include "support/arithmetic.h"
#include "support/memory.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>

/* Scratch up to this size stays allocated between calls. */
#define KEPT_BYTES (32 * MIB)

enum { MOST_BUFFERS = 10 };

/* An open device and its scratch. The process keeps those that no call is using. */
struct toolkit {
    const backend *backend;
    device *device;
    device_id id;
    buffer scratch[MOST_BUFFERS];
    toolkit *next;
};

static toolkit *idle;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static toolkit *take_idle(device_id id)
{
    pthread_mutex_lock(&lock);
    toolkit **link = &idle;
    while (*link && !same_device((*link)->id, id))
        link = &(*link)->next;
    toolkit *found = *link;
    if (found)
        *link = found->next;
    pthread_mutex_unlock(&lock);
    return found;
}

static void put_back(toolkit *kit)
{
    pthread_mutex_lock(&lock);
    kit->next = idle;
    idle = kit;
    pthread_mutex_unlock(&lock);
}

static toolkit *create(const teams *teams, fault *fault)
{
    const backend *backend = backend_load(teams->backend, fault);
    toolkit *kit = backend ? allocate(1, sizeof *kit, fault) : NULL;
    if (kit)
        *kit = (toolkit){backend, backend->open(teams->device, fault), teams->device};
    if (kit && kit->device)
        return kit;
    free(kit);
    return NULL;
}

/* A rank with nothing to do never opens the device. */
static bool is_ready(workbench *w)
{
    if (w->kit || failed(w->fault))
        return w->kit && !failed(w->fault);
    toolkit *kit = take_idle(w->teams->device);
    kit = kit ? kit : create(w->teams, w->fault);
    if (!kit)
        return false;
    fault own = {0};
    if (!kit->backend->enter(kit->device, &own)) {
        if (!kit->backend->was_reset(kit->device)) {
            put_back(kit);
            return fail(w->fault, own.status, "%s", own.detail);
        }
        kit->backend->close(kit->device);
        free(kit);
        return is_ready(w);
    }
    w->kit = kit;
    return kit->backend->begin_call(kit->device, w->terms->routine, w->terms->math, w->fault);
}

workbench workbench_open(const teams *teams, const call_terms *terms, fault *fault)
{
    return (workbench){.teams = teams, .terms = terms, .fault = fault};
}

static void release(toolkit *kit, buffer *scratch)
{
    if (scratch->data)
        kit->backend->release(kit->device, scratch->data);
    *scratch = (buffer){0};
}

void workbench_close(workbench *w)
{
    toolkit *kit = w->kit;
    if (!kit)
        return;
    bool is_broken = w->fault->status == STATUS_DEVICE_ERROR;
    if (is_broken)
        kit->backend->quiesce(kit->device);
    for (int i = 0; i < MOST_BUFFERS; i++)
        if (is_broken || kit->scratch[i].bytes > KEPT_BYTES)
            release(kit, &kit->scratch[i]);
    kit->backend->leave(kit->device);
    if (is_broken) {
        kit->backend->close(kit->device);
        free(kit);
    } else {
        put_back(kit);
    }
    w->kit = NULL;
}

static char *scratch_of(workbench *w, int64_t bytes)
{
    w->used_bytes += bytes;
    if (!bytes || !is_ready(w) || !budget_allows(w->used_bytes, w->fault))
        return NULL;
    assert(w->used_buffers < MOST_BUFFERS);
    buffer *scratch = &w->kit->scratch[w->used_buffers++];
    if (scratch->bytes < bytes) {
        release(w->kit, scratch);
        scratch->data = w->kit->backend->allocate(w->kit->device, bytes, w->fault);
        scratch->bytes = scratch->data ? bytes : 0;
    }
    return scratch->data;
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
    const toolkit *kit = w->kit;
    int64_t finished = 0;
    if (kit->backend->submit(kit->device, QUEUE_COMPUTE, &work, w->fault))
        while (kit->backend->collect(kit->device, QUEUE_COMPUTE, &finished, w->fault) && !finished)
            sched_yield();
}

int workbench_list_algorithms(workbench *w, const task *work, matmul_choice *found, int capacity)
{
    return is_ready(w) ? w->kit->backend->list_algorithms(w->kit->device, work, found, capacity, w->fault)
                       : 0;
}
