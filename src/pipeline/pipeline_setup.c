/* Opening and closing a pipeline: everything that a call needs is acquired, then put to the vote. */
#include "pipeline/pipeline_state.h"

#include "comm/transport.h"
#include "pipeline/local_queue.h"
#include "runtime/device_memory.h"
#include "support/address_space.h"
#include "support/memory.h"
#include "support/settings.h"

#include <limits.h>
#include <stdlib.h>

#define STAGING_SLOTS (INT64_C(2) * RING_SLOTS)
#define LEAST_STAGING (64 * KIB)
#define LEAST_BUDGET (LEAST_ROOM + LEAST_STAGING)
/* Chunks that bypass the ring may be so many times larger. */
#define WIDENING 4
/* With several teams, each of the two exchange buffers is as large as so many chunks. */
#define EXCHANGE_SLOTS INT64_C(8)
#define TEAM_INBOX_BYTES (128 * MIB)

/* Small problems take small chunks, so that their few transfers still overlap. With several teams, the upper
 * half of the ring is for messages between devices. */
_Static_assert(INT64_C(2) * BOUNCE_SLOTS * BOUNCE_SLOT_BYTES == FULL_RING_BYTES, "they fill that half");
static int64_t wanted_chunk_bytes(const teams *teams, int64_t tile_bytes)
{
    int64_t bytes = clamped(tile_bytes / 64, MIB, RING_SLOT_BYTES);
    return teams->count > 1 ? smaller(smaller(bytes, RING_SLOT_BYTES / 2), TEAM_INBOX_BYTES / teams->largest)
                            : bytes;
}

/* What a call asks for. */
typedef struct {
    int64_t chunk_bytes, least_tile_bytes, wanted;
    int64_t slots;    /* of the staging area */
    int64_t widening; /* the further bytes that wide slots would take */
    bool is_in_place, is_idle;
    memory_request own;
} needs;

_Static_assert(sizeof(pipeline) % _Alignof(staging) == 0, "the one lies behind the other");

static pipeline *create(const grid *grid, call_terms *terms, const needs *n, fault *fault)
{
    pipeline *p = allocate(1, sizeof *p + sizeof(staging), fault);
    if (!p)
        return NULL;
    const teams *teams = grid->teams;
    staging *s = (staging *)(p + 1);
    *p = (pipeline){grid, terms, fault, teams->count, teams->mine, .staging = s};
    s->grid = grid;
    s->direct = (direct_arrays){terms->arrays, terms->array_count};
    if (teams->position == 0) {
        p->runtime = s->runtime = allocate(1, sizeof(runtime), fault);
        p->comm = teams->count > 1 ? allocate(1, sizeof(comm_lane), fault) : NULL;
        p->stream = terms->follows_stream ? allocate(1, sizeof(local_queue), fault) : NULL;
        s->copies =
            allocate((int64_t)QUEUE_COUNT * RING_SLOTS * teams->largest, sizeof(rectangle_copy), fault);
        s->direct.handles = allocate((int64_t)teams->largest * terms->array_count, sizeof(mem_handle), fault);
    }
    if (teams->count > 1) {
        s->inbox = allocate(1, n->chunk_bytes, fault);
        s->lanes[LANE_UP].others = allocate(WINDOW, sizeof(kept_transfers), fault);
        s->lanes[LANE_DOWN].others = allocate(WINDOW, sizeof(kept_transfers), fault);
    }
    return p;
}

/* Whether the device may be broken, or hold tasks that were never collected. */
static bool left_work_behind(const pipeline *p)
{
    return p->fault->status == STATUS_DEVICE_ERROR || p->runtime->has_dropped_tasks;
}

static void destroy(pipeline *p, status outcome)
{
    if (!p)
        return;
    staging *s = p->staging;
    mirrors_close(p->terms->arrays, p->terms->array_count);
    direct_release(&s->direct, p->grid->teams, p->context);
    if (p->stream)
        local_queue_close(p->stream);
    if (p->context)
        device_context_return(p->context, left_work_behind(p), outcome);
    else if (s->ring)
        ring_give_back(s->ring, is_short_of_host_memory(outcome));
    void *owned[] = {p->runtime,
                     p->comm,
                     p->stream,
                     s->copies,
                     s->direct.handles,
                     s->inbox,
                     s->lanes[LANE_UP].others,
                     s->lanes[LANE_DOWN].others,
                     p};
    for (int i = 0; i < COUNT_OF(owned); i++)
        free(owned[i]);
}

/* The context's own arena, or the program's workspace, may serve another call before this one's tasks have
 * run. So the stream's pool gives the memory. */
static memory_grant reserve_on_stream(pipeline *p, device_context *s, memory_request request)
{
    *p->stream = local_queue_open(p->grid->teams, p->terms, QUEUE_ON_STREAM, p->fault);
    p->runtime->is_on_stream = local_queue_enter(p->stream);
    int64_t bytes = device_memory_planned(s, request, p->fault);
    return (memory_grant){{local_queue_tile(p->stream, view_plain(TYPE_I8), bytes, 1).data, bytes}};
}

/* Returns the device memory that the device context has granted. */
static int64_t attach(pipeline *p, device_context *s, memory_request request)
{
    memory_grant memory = {0};
    if (s->backend->begin_call(s->device, p->terms->routine, p->terms->math, p->fault))
        memory = p->stream ? reserve_on_stream(p, s, request) : device_memory_reserve(s, request, p->fault);
    p->terms->is_short_of_memory |= memory.falls_short;
    p->context = s;
    p->staging->ring = s->ring;
    p->staging->slots = p->tiles.data = memory.arena.data;
    p->runtime->backend = s->backend;
    p->runtime->device = p->stream ? p->stream->device : s->device;
    p->runtime->workspace = memory.workspace;
    p->runtime->fault = p->fault;
    if (p->comm) {
        p->comm->teams = p->grid->teams;
        p->comm->runtime = p->runtime;
        p->comm->bounces[false].memory = ring_up(s->ring) + FULL_RING_BYTES / 2;
        p->comm->bounces[true].memory = ring_down(s->ring) + FULL_RING_BYTES / 2;
    }
    return memory.arena.bytes;
}

static device_wish wish_of(const teams *teams, const call_terms *terms)
{
    return (device_wish){teams->backend, teams->device,
                         !terms->may_share_device || terms->has_device_array ? ACCESS_PRIVATE
                         : teams->count > 1                                  ? ACCESS_OWN_IF_POSSIBLE
                                                                             : ACCESS_SHARED};
}

static device_context *lease(const teams *teams, const call_terms *terms, fault *fault)
{
    device_wish wish = wish_of(teams, terms);
    int64_t bytes = wish.access == ACCESS_SHARED
                        ? ring_bytes_for((int64_t)teams->largest * teams->copiers.count)
                        : FULL_RING_BYTES;
    return device_context_lease(wish, bytes, terms->insists, fault);
}

/* Returns the device memory that this rank can answer for. `p` may be NULL after a fault. */
static int64_t acquire(pipeline *p, const teams *teams, memory_request request, fault *fault)
{
    budget_allows(request.least, fault);
    device_context *s = p && !failed(fault) && p->runtime ? lease(teams, p->terms, fault) : NULL;
    int64_t capacity = s ? attach(p, s, request) : smaller(request.wanted, settings_get()->device_memory);
    segment_name address = s ? s->address : (segment_name){0};
    if (teams->largest > 1)
        MPI_MUST(MPI_Bcast, &address, sizeof address, MPI_BYTE, 0, teams->comm);
    if (p && !failed(fault) && !s && address.token)
        p->staging->ring = ring_borrow(address, fault);
    return capacity;
}

static bool has_only_plain_arrays(const call_terms *terms)
{
    bool are_plain = true;
    for (const user_array *a = terms->arrays; a < terms->arrays + terms->array_count; a++)
        are_plain &= !a->where.is_on_device && !a->where.segment.token && !a->is_overwritten;
    return are_plain;
}

bool has_parts_on_device(const teams *teams, const call_terms *terms)
{
    bool has = true;
    for (const user_array *a = terms->arrays; a < terms->arrays + terms->array_count; a++)
        has &= (view_is_empty(a->window) || !local_bytes(&a->window) ||
                is_on_this_device(&a->where, teams->backend, teams->device)) &&
               !a->is_overwritten && a->window.ld <= INT_MAX && a->window.cols.window.length <= INT_MAX;
    return has;
}

bool can_work_in_place(const teams *teams, const call_terms *terms)
{
    return teams->count == 1 && teams->largest == 1 && has_parts_on_device(teams, terms);
}

static needs needs_of(const grid *grid, call_terms *terms, const pipeline_request *request,
                      const fault *fault)
{
    const teams *teams = grid->teams;
    needs n = {.is_in_place = request->can_work_in_place && can_work_in_place(teams, terms),
               .is_idle = request->busy_teams && teams->mine >= request->busy_teams};
    counted_needs counted =
        failed(fault) ? (counted_needs){0} : count_needs(grid, terms, request, n.is_in_place);
    n.slots = STAGING_SLOTS + (teams->count > 1 ? 2 * EXCHANGE_SLOTS : 0);
    n.least_tile_bytes = counted.least_bytes;
    n.chunk_bytes =
        n.is_in_place ? LEAST_STAGING / STAGING_SLOTS : wanted_chunk_bytes(teams, counted.wanted_bytes);
    int64_t staging =
                request->has_alternative ? smaller(n.least_tile_bytes / 32, n.slots * n.chunk_bytes) : 0,
            least = larger(LEAST_BUDGET, n.least_tile_bytes + larger(LEAST_STAGING, staging));
    n.wanted = larger(least, counted.wanted_bytes + n.slots * n.chunk_bytes);
    if (teams->count == 1 && n.chunk_bytes == RING_SLOT_BYTES)
        n.widening = (WIDENING - 1) * n.slots * n.chunk_bytes;
    int64_t idle = larger(LEAST_BUDGET, n.slots * n.chunk_bytes),
            busy = n.wanted + (has_only_plain_arrays(terms) ? 0 : n.widening);
    n.own = (memory_request){n.is_idle ? LEAST_BUDGET : least, n.is_idle ? idle : busy,
                             .supplied = terms->device_workspace, .headroom = request->headroom_bytes,
                             .key = teams->key};
    if (!n.is_idle)
        n.own.solvers = counted.solvers;
    return n;
}

int64_t pipeline_measure(const grid *grid, call_terms *terms, const pipeline_request *request, fault *fault)
{
    const teams *teams = grid->teams;
    device_context *s =
        teams->position == 0 ? device_context_lease_without_ring(wish_of(teams, terms), fault) : NULL;
    if (!s)
        return 0;
    int64_t bytes = device_memory_measure(s, needs_of(grid, terms, request, fault).own, fault);
    device_context_return(s, fault->status == STATUS_DEVICE_ERROR, STATUS_OK);
    return bytes;
}

/* Collective. */
static verdict prepare_arrays(pipeline *p, bool are_all_plain)
{
    if ((!are_all_plain && (pipeline_teams(p) == 1 || p->terms->has_device_array)) || p->grid->size == 1)
        direct_reach(&p->staging->direct, p->grid, p->context, p->staging->chunk_bytes);
    if (are_all_plain)
        return (verdict){STATUS_OK, 0};
    buffer space = p->terms->host_workspace;
    for (int i = 0; i < p->terms->array_count && !failed(p->fault); i++)
        if (!(p->staging->direct.reached >> (i + 1) & 1)) {
            pipeline_catch_up(p);
            mirror_open(&p->terms->arrays[i], &space, p->fault);
        }
    return grid_vote(p->grid, p->fault->status, NULL, 0);
}

static void divide_capacity(pipeline *p, const needs *n, int64_t capacity, int64_t idle_capacity)
{
    int64_t affordable = smaller(capacity / 4, capacity - n->least_tile_bytes) / n->slots;
    staging *s = p->staging;
    int64_t chunk_bytes = smaller(n->chunk_bytes, idle_capacity / n->slots);
    s->chunk_bytes = rounded_down(capacity < n->wanted ? smaller(chunk_bytes, affordable) : chunk_bytes, 256);
    s->slot_bytes = s->chunk_bytes * (n->widening && capacity >= n->wanted + n->widening ? WIDENING : 1);
    s->ring_slots = smaller(RING_SLOTS, s->ring->bytes / s->chunk_bytes);
    p->chunk_bytes = s->chunk_bytes;
    p->tiles.capacity = capacity;
    p->tiles.room = capacity - STAGING_SLOTS * s->slot_bytes;
    for (int i = 0; i < 2 && pipeline_teams(p) > 1; i++)
        p->tiles.exchange_buffers[i] = pipeline_take(p, EXCHANGE_SLOTS * s->chunk_bytes);
}

static pipeline *try_to_open(const grid *grid, call_terms *terms, const pipeline_request *request,
                             bool cannot_wait, verdict *outcome, fault *fault)
{
    enum { CAPACITY, IDLE_CAPACITY, CLAIM, LEAST_DIGEST, NEGATED_GREATEST_DIGEST, ALL_PLAIN };
    needs n = needs_of(grid, terms, request, fault);
    n.own.cannot_wait = cannot_wait;
    pipeline *p = create(grid, terms, &n, fault);
    void *room = set_room_aside(fault);
    int64_t capacity = acquire(p, grid->teams, n.own, fault);
    release_room(room);
    if (cannot_wait && fault->status == STATUS_ROOM_TAKEN)
        fault->status = STATUS_DEVICE_BUSY;
    /* An idle team holds only the staging area, so its memory limits the chunks and not the tiles. */
    int64_t minima[] = {n.is_idle ? n.wanted : capacity,   n.is_idle ? capacity : INT64_MAX,
                        request->claim && *request->claim, terms->digest,
                        -(int64_t)terms->digest,           has_only_plain_arrays(terms)};
    *outcome = grid_vote(grid, fault->status, minima, COUNT_OF(minima));
    if (outcome->status == STATUS_OK && minima[LEAST_DIGEST] != -minima[NEGATED_GREATEST_DIGEST])
        outcome->status = STATUS_MISMATCH;
    if (p && outcome->status == STATUS_OK) {
        if (request->claim)
            *request->claim = minima[CLAIM];
        divide_capacity(p, &n, minima[CAPACITY], minima[IDLE_CAPACITY]);
        p->is_in_place = n.is_in_place;
        p->session = request->session;
        if (p->is_in_place)
            p->staging->vote.state = VOTE_PASSED; /* the first task writes the output */
        else
            *outcome = prepare_arrays(p, minima[ALL_PLAIN]);
    }
    if (!p || outcome->status != STATUS_OK) {
        destroy(p, outcome->status);
        return NULL;
    }
    bool wants_connection = terms->has_device_array || request->wants_connection;
    if (!terms->follows_stream)
        transport_begin(grid, p->context, wants_connection ? CONNECT_IF_FAST : CONNECT_WHEN_IT_PAYS);
    return p;
}

/* No team holds its room while another waits, so grids that share several devices cannot block each other. */
pipeline *pipeline_open(const grid *grid, call_terms *terms, const pipeline_request *request,
                        verdict *outcome, fault *fault)
{
    for (patience waited = {0};; wait_for_room(&waited, grid->teams->key)) {
        pipeline *p = try_to_open(grid, terms, request, waited.has_run_out, outcome, fault);
        if (fault->status == STATUS_ROOM_TAKEN)
            *fault = (struct fault){0};
        if (outcome->status != STATUS_ROOM_TAKEN)
            return p;
    }
}

static traffic traffic_of(const pipeline *p)
{
    if (!p->context)
        return (traffic){0};
    return (traffic){p->staging->bus_bytes + (p->comm ? p->comm->bounced_bytes : 0),
                     atomic_load(&p->staging->ring->relayed_bytes.value) +
                         (p->comm ? p->comm->received_bytes : 0)};
}

bool pipeline_close(pipeline *p, verdict *outcome, traffic *moved)
{
    pipeline_fence(p);
    bool has_written = p->staging->vote.state == VOTE_PASSED;
    if (has_written)
        mirrors_write_back(p->terms->arrays, p->terms->array_count, p->fault);
    /* Once the vote is over, a member may free the memory that its leader has mapped. */
    if (p->context && left_work_behind(p))
        p->context->backend->quiesce(p->context->device);
    direct_release(&p->staging->direct, p->grid->teams, p->context);
    /* Also tells each leader that its members have left the ring. */
    int64_t negated_repeats = -p->repeated_bytes - (p->comm ? p->comm->bounced_bytes : 0);
    *outcome = grid_vote(p->grid, p->fault->status, &negated_repeats, 1);
    *moved = traffic_of(p);
    p->terms->has_waited |= p->stream && p->runtime->has_waited;
    transport *t = &p->grid->teams->transport;
    t->has_unfinished |= p->terms->follows_stream;
    has_written |= t->has_unfinished && outcome->status == STATUS_DEVICE_ERROR; /* by earlier calls, too */
    transport_end(t, *outcome, -negated_repeats);
    destroy(p, outcome->status);
    return has_written;
}
