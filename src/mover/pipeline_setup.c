/* Opening and closing a pipeline: everything that a call needs is acquired, then put to the vote. */
#include "mover/pipeline_state.h"

#include "support/memory.h"
#include "support/settings.h"

#include <stdlib.h>

#define LEAST_BUDGET (256 * KIB)
#define STAGING_SLOTS (INT64_C(2) * RING_SLOTS)
#define LEAST_STAGING (LEAST_BUDGET / 4)
/* Chunks that bypass the ring may be so many times larger. */
#define WIDENING 4
#define TEAM_INBOX_BYTES (128 * MIB)

/* Small problems take small chunks, so that their few transfers still overlap. */
static int64_t wanted_chunk_bytes(const teams *teams, int64_t tile_bytes)
{
    int64_t bytes = clamped(tile_bytes / 64, MIB, RING_SLOT_BYTES);
    return teams->count > 1 ? smaller(bytes, TEAM_INBOX_BYTES / teams->largest) : bytes;
}

/* What a call asks for. */
typedef struct {
    int64_t chunk_bytes, least_tile_bytes, wanted;
    int64_t slots;    /* of the staging area */
    int64_t widening; /* the further bytes that wide slots would take */
    bool is_in_place, is_idle, has_courier;
    memory_request own;
} needs;

static pipeline *create(const grid *grid, call_terms *terms, const needs *n, fault *fault)
{
    pipeline *p = allocate(1, sizeof *p, fault);
    if (!p)
        return NULL;
    const teams *teams = grid->teams;
    *p = (pipeline){.grid = grid,
                    .teams = teams,
                    .terms = terms,
                    .fault = fault,
                    .window = 128,
                    .has_courier = n->has_courier};
    p->lanes = allocate(teams->count, sizeof *p->lanes, fault);
    for (int direction = 0; p->lanes && direction < 2; direction++) {
        for (int team = 0; team < teams->count; team++)
            p->lanes[team][direction].transfers = allocate(p->window, sizeof(transfer), fault);
        p->relayed[direction] = allocate(grid->size, sizeof(MPI_Request), fault);
    }
    if (is_leader(p)) {
        p->leader.steps = allocate(p->window, sizeof(compute_step), fault);
        p->leader.copies =
            allocate((int64_t)QUEUE_COUNT * RING_SLOTS * teams->largest, sizeof(rectangle_copy), fault);
        p->leader.passports = allocate((int64_t)teams->largest * terms->array_count, sizeof(passport), fault);
    }
    if (is_leader(p) && p->has_courier)
        courier_create(&p->leader.courier, teams, n->chunk_bytes, fault);
    if (teams->count > 1)
        p->inbox = allocate(1, n->chunk_bytes, fault);
    return p;
}

/* Whether the device may be broken, or hold tasks that were never collected. */
static bool left_work_behind(const pipeline *p)
{
    return p->fault->status == STATUS_DEVICE_ERROR || p->has_dropped_tasks;
}

static void destroy(pipeline *p, status outcome)
{
    if (!p)
        return;
    mirrors_close(p->terms->arrays, p->terms->array_count);
    release_arrays(p);
    if (p->leader.station)
        station_return(p->leader.station, left_work_behind(p), outcome);
    else if (p->ring)
        ring_give_back(p->ring, is_short_of_host_memory(outcome));
    for (int direction = 0; p->lanes && direction < 2; direction++) {
        for (int team = 0; team < p->teams->count; team++)
            free(p->lanes[team][direction].transfers);
        free(p->relayed[direction]);
    }
    free(p->lanes);
    free(p->leader.steps);
    free(p->leader.copies);
    free(p->leader.passports);
    courier_free(&p->leader.courier);
    free(p->inbox);
    free(p);
}

/* Returns the device memory that this rank can answer for. `p` may be NULL after a fault. */
static int64_t acquire(pipeline *p, const teams *teams, memory_request request, fault *fault)
{
    int64_t capacity = smaller(request.wanted, settings_get()->device_memory);
    budget_allows(request.least, fault);
    segment_name address = {0};
    station *s = p && !failed(fault) && is_leader(p)
                     ? station_lease(teams->backend, teams->device, p->terms->insists, fault)
                     : NULL;
    if (s) {
        p->leader.station = s;
        if (s->backend->begin_call(s->device, p->terms->routine, p->terms->math, fault))
            p->leader.memory = station_reserve(s, request, fault);
        capacity = p->leader.memory.arena.bytes;
        p->ring = s->ring;
        address = s->address;
    }
    MPI_MUST(MPI_Bcast, &address, sizeof address, MPI_BYTE, 0, teams->comm);
    if (p && !failed(fault) && !is_leader(p) && address.token)
        p->ring = ring_borrow(address, fault);
    return capacity;
}

static bool has_only_plain_arrays(const call_terms *terms)
{
    bool are_plain = true;
    for (const user_array *a = terms->arrays; a < terms->arrays + terms->array_count; a++)
        are_plain &= !a->where.is_on_device && !a->where.segment.token && !a->is_overwritten;
    return are_plain;
}

static needs needs_of(const teams *teams, const call_terms *terms, const pipeline_request *request)
{
    needs n = {.is_in_place = request->in_place_bytes > 0 && can_work_in_place(teams, terms),
               .is_idle = request->first_team_only && teams->mine != 0,
               .has_courier = teams->count > 1 && (terms->has_device_array || request->scatters)};
    n.slots = STAGING_SLOTS + (n.has_courier ? COURIER_SLOTS : 0);
    n.least_tile_bytes = n.is_in_place ? 0 : request->least_tile_bytes;
    n.chunk_bytes =
        n.is_in_place ? LEAST_STAGING / STAGING_SLOTS : wanted_chunk_bytes(teams, request->wanted_tile_bytes);
    int64_t least = larger(LEAST_BUDGET, n.least_tile_bytes + LEAST_STAGING);
    n.wanted = larger(least, (n.is_in_place ? request->in_place_bytes : request->wanted_tile_bytes) +
                                 n.slots * n.chunk_bytes);
    if (teams->count == 1 && n.chunk_bytes == RING_SLOT_BYTES)
        n.widening = (WIDENING - 1) * n.slots * n.chunk_bytes;
    int64_t idle = n.has_courier ? larger(LEAST_BUDGET, n.slots * n.chunk_bytes) : LEAST_BUDGET,
            busy = n.wanted + (has_only_plain_arrays(terms) ? 0 : n.widening);
    n.own = (memory_request){n.is_idle ? LEAST_BUDGET : least, n.is_idle ? idle : busy,
                             teams->mine == 0 ? request->solver : NULL, terms->device_workspace};
    return n;
}

int64_t pipeline_measure(const grid *grid, const call_terms *terms, const pipeline_request *request,
                         fault *fault)
{
    const teams *teams = grid->teams;
    station *s = teams->position == 0 ? station_lease(teams->backend, teams->device, true, fault) : NULL;
    if (!s)
        return 0;
    int64_t bytes = station_measure(s, needs_of(teams, terms, request).own, fault);
    station_return(s, fault->status == STATUS_DEVICE_ERROR, STATUS_OK);
    return bytes;
}

/* Collective. */
static verdict prepare_arrays(pipeline *p, bool are_all_plain)
{
    if ((!are_all_plain && (p->teams->count == 1 || p->has_courier)) || p->grid->size == 1)
        reach_arrays(p);
    if (are_all_plain)
        return (verdict){STATUS_OK, 0};
    buffer space = p->terms->host_workspace;
    for (int i = 0; i < p->terms->array_count && !failed(p->fault); i++)
        if (!(p->reached >> (i + 1) & 1))
            mirror_open(&p->terms->arrays[i], &space, p->fault);
    return grid_vote(p->grid, p->fault->status, NULL, 0);
}

static void divide_capacity(pipeline *p, const needs *n, int64_t capacity)
{
    int64_t affordable = smaller(capacity / 4, capacity - n->least_tile_bytes) / n->slots;
    p->capacity = capacity;
    p->chunk_bytes =
        rounded_down(capacity < n->wanted ? smaller(n->chunk_bytes, affordable) : n->chunk_bytes, 256);
    p->slot_bytes = p->chunk_bytes * (n->widening && capacity >= n->wanted + n->widening ? WIDENING : 1);
    p->room = capacity - n->slots * p->slot_bytes;
}

pipeline *pipeline_open(const grid *grid, call_terms *terms, pipeline_request *request, verdict *outcome,
                        fault *fault)
{
    enum { CAPACITY, CLAIM, LEAST_DIGEST, NEGATED_GREATEST_DIGEST, ALL_PLAIN };
    needs n = needs_of(grid->teams, terms, request);
    pipeline *p = create(grid, terms, &n, fault);
    int64_t capacity = acquire(p, grid->teams, n.own, fault);
    /* An idle team needs only the staging area, which takes at most a quarter of a reduced capacity. */
    if (n.is_idle)
        capacity = capacity < n.own.wanted ? clamped(4 * capacity, 0, n.wanted - 1) : n.wanted;
    int64_t minima[] = {capacity, request->claim, terms->digest, -(int64_t)terms->digest,
                        has_only_plain_arrays(terms)};
    *outcome = grid_vote(grid, fault->status, minima, COUNT_OF(minima));
    if (outcome->status == STATUS_OK && minima[LEAST_DIGEST] != -minima[NEGATED_GREATEST_DIGEST]) {
        outcome->status = STATUS_DECLINED;
        fail(fault, STATUS_DECLINED, "the ranks passed different arguments");
    }
    if (p && outcome->status == STATUS_OK) {
        request->claim = minima[CLAIM];
        divide_capacity(p, &n, minima[CAPACITY]);
        p->is_in_place = n.is_in_place;
        if (p->is_in_place)
            p->gate.state = GATE_OPEN; /* the first task writes the output */
        else
            *outcome = prepare_arrays(p, minima[ALL_PLAIN]);
    }
    if (!p || outcome->status != STATUS_OK) {
        destroy(p, outcome->status);
        return NULL;
    }
    transport_begin(p);
    return p;
}

call_result pipeline_close(pipeline *p, verdict *outcome, traffic *moved)
{
    pipeline_fence(p);
    if (p->gate.state == GATE_OPEN)
        mirrors_write_back(p->terms->arrays, p->terms->array_count, p->fault);
    /* Once the vote is over, a member may free the memory that its leader has mapped. */
    if (p->leader.station && left_work_behind(p))
        p->leader.station->backend->quiesce(p->leader.station->device);
    release_arrays(p);
    /* Also tells each leader that its members have left the ring. */
    *outcome = grid_vote(p->grid, p->fault->status, NULL, 0);
    call_result result = outcome->status == STATUS_OK ? CALL_DONE
                         : p->gate.state == GATE_OPEN ? CALL_FAILED_WRITTEN
                                                      : CALL_FAILED_UNTOUCHED;
    *moved = p->leader.moved;
    moved->peer_bytes += is_leader(p) ? atomic_load(&p->ring->relayed_bytes.value) : 0;
    transport_end(p, *outcome);
    destroy(p, outcome->status);
    return result;
}

const grid *pipeline_grid(const pipeline *p)
{
    return p->grid;
}

int pipeline_teams(const pipeline *p)
{
    return p->teams->count;
}

int64_t pipeline_chunk_bytes(const pipeline *p)
{
    return p->chunk_bytes;
}
