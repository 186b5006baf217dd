/* Opening and closing the place where a call's work is done. */
#include "call/call.h"

#include "call/journal.h"
#include "call/notes.h"
#include "runtime/device_memory.h"
#include "support/settings.h"

#define WITHOUT_WAITING "without waiting"

/* As if every array needed a mirror. */
static int64_t mirror_bytes(const call *c)
{
    int64_t bytes = 0;
    for (int i = 0; i < c->terms.array_count; i++)
        bytes += rounded_up(local_bytes(&c->terms.arrays[i].window), MIRROR_ALIGNMENT);
    return bytes;
}

static bool open_on_host(call *c)
{
    if (c->stage == STAGE_ALONE && settings_get()->offload == OFFLOAD_NEVER)
        fail(&c->fault, STATUS_DECLINED, "SCALIFT_OFFLOAD is never");
    call_decline_overlaps(c);
    if (!c->terms.cannot_forward)
        return c->stage != STAGE_ALONE || call_is_sound(c);
    buffer space = c->terms.host_workspace;
    c->venue.host_bytes = mirror_bytes(c);
    for (int i = 0; i < c->terms.array_count && call_is_sound(c) && !call_only_measures(c); i++)
        mirror_open(&c->terms.arrays[i], &space, &c->fault);
    if (call_vote(c) && !call_only_measures(c))
        return true;
    mirrors_close(c->terms.arrays, c->terms.array_count);
    return false;
}

/* cuSOLVER refuses sizes that overflow its integers. */
static bool is_too_large(status cause)
{
    return cause == STATUS_NO_DEVICE_MEMORY || cause == STATUS_UNSUPPORTED;
}

static bool open_pipeline(call *c, const pipeline_request *request)
{
    call_venue *v = &c->venue;
    if (call_only_measures(c)) {
        if (call_is_sound(c))
            v->device_bytes =
                larger(v->device_bytes, pipeline_measure(c->grid, &c->terms, request, &c->fault));
        v->host_bytes = c->grid->size > 1 ? mirror_bytes(c) : 0;
        call_vote(c);
        return false;
    }
    verdict outcome;
    v->pipeline = pipeline_open(c->grid, &c->terms, request, &outcome, &c->fault);
    if (outcome.status == STATUS_NO_DEVICE_MEMORY && c->terms.follows_stream) {
        /* A call that waits can make do with less. */
        c->fault = c->fault.status == STATUS_NO_DEVICE_MEMORY ? (fault){0} : c->fault;
        call_wait_for_program(c);
        return open_pipeline(c, request);
    }
    if (outcome.status == STATUS_MISMATCH)
        call_explain_mismatch(c);
    v->lacks_room = is_too_large(outcome.status) && request->has_alternative;
    if (v->lacks_room && is_too_large(c->fault.status))
        c->fault = (fault){0}; /* the alternative may still serve the call */
    return !v->lacks_room && call_passes_with_device(c, outcome);
}

static bool open_queue(call *c, queue_mode mode)
{
    for (const user_array *a = c->terms.arrays; a < c->terms.arrays + c->terms.array_count; a++)
        call_require(
            c, c->grid->teams->backend == BACKEND_CUDA || !a->where.is_on_device || a->where.segment.token,
            "an operand is in a GPU's memory, and the handle has no GPU");
    c->venue.queue = local_queue_open(c->grid->teams, &c->terms, mode, &c->fault);
    c->terms.method = mode == QUEUE_ON_STREAM && !c->terms.has_waited ? WITHOUT_WAITING : NULL;
    return true;
}

/* No rank starts unless all have their memory, since a call that waits might still make do. */
static bool open_pipeline_on_stream(call *c, const pipeline_request *request)
{
    call_venue *v = &c->venue;
    v->on_stream = pipeline_on_stream(c->grid, &c->terms, request, &v->queue);
    v->pipeline = &v->on_stream;
    if (call_vote(c))
        return true;
    c->review.must_wait = c->outcome.status == STATUS_NO_DEVICE_MEMORY;
    local_queue_close(&v->queue);
    return false;
}

bool call_open(call *c, venue_kind kind, const pipeline_request *request)
{
    call_venue *v = &c->venue;
    v->kind = kind;
    v->lacks_room = false;
    if (c->terms.follows_stream && kind != ON_DEVICES)
        call_wait_for_program(c);
    if (kind == ON_HOST)
        return open_on_host(c);
    if ((request ? request->can_work_in_place : kind == IN_QUEUE_ON_STREAM) && call_enqueues(c)) {
        v->kind = IN_QUEUE_ON_STREAM;
        open_queue(c, QUEUE_ON_STREAM);
        return !request || open_pipeline_on_stream(c, request);
    }
    if (c->is_enqueued)
        call_wait_for_program(c);
    if (!call_find_devices(c))
        return false;
    return request ? open_pipeline(c, request)
                   : !call_only_measures(c) &&
                         open_queue(c, kind == IN_QUEUE_ON_HOST ? QUEUE_ON_HOST : QUEUE_WAITS);
}

view call_view_on_host(const call *c, view part)
{
    return through_mirrors(c->terms.arrays, part);
}

/* What closing a venue has found. All ranks get the same, apart from the traffic. */
typedef struct {
    verdict outcome;
    bool has_written;
    traffic moved;
} ending;

static ending close_on_host(call *c)
{
    ending e = {c->outcome, c->outcome.status == STATUS_OK};
    if (e.has_written)
        mirrors_write_back(c->terms.arrays, c->terms.array_count, &c->fault);
    mirrors_close(c->terms.arrays, c->terms.array_count);
    if (e.has_written && c->terms.has_device_array)
        e.outcome = grid_vote(c->grid, c->fault.status, NULL, 0);
    return e;
}

static ending close_pipeline(call *c)
{
    ending e;
    e.has_written = pipeline_close(c->venue.pipeline, &e.outcome, &e.moved);
    if (c->terms.follows_stream && !c->terms.has_waited)
        c->terms.method = WITHOUT_WAITING;
    if (e.outcome.status == STATUS_OK && c->terms.is_short_of_memory)
        warn_of_short_memory(c->tally->name);
    return e;
}

static ending close_queue(call *c)
{
    local_queue *w = &c->venue.queue;
    local_queue_close(w);
    int64_t none_has_written = !w->has_written;
    verdict outcome = grid_vote(c->grid, c->fault.status, &none_has_written, 1);
    return (ending){outcome, !none_has_written, w->moved};
}

bool call_close(call *c)
{
    venue_kind kind = c->venue.kind;
    ending e = kind == ON_HOST ? close_on_host(c) : kind == ON_DEVICES ? close_pipeline(c) : close_queue(c);
    if (e.outcome.status == STATUS_OK)
        journal_count(c, call_is_on_devices(c) ? &e.moved : NULL);
    if (e.outcome.status == STATUS_OK || !e.has_written)
        return call_passes(c, e.outcome);
    c->stage = STAGE_OUTPUT_LOST;
    c->outcome = e.outcome;
    /* Under a ScaLAPACK name there is no way to report this, and the call cannot be repeated. */
    if (!c->origin.is_native)
        call_end_job(c, "failed on rank %d after it began to write its result: %s (%s)", call_rank(c),
                     status_text(e.outcome.status), c->fault.detail);
    return false;
}

bool call_run(call *c, pipeline_request request)
{
    if (!call_open(c, ON_DEVICES, &request))
        return false;
    c->terms.busy_teams = request.busy_teams;
    request.run(c->venue.pipeline, request.problem);
    return call_close(c);
}
