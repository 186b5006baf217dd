/* Opening and closing a pipeline: everything that a call needs is acquired, then put to the vote. */
#include "mover/pipeline_state.h"

#include "support/memory.h"
#include "support/settings.h"

#include <stdlib.h>

#define LEAST_BUDGET (256 * KIB)
#define STAGING_SLOTS (INT64_C(2) * RING_SLOTS)
#define LEAST_STAGING (LEAST_BUDGET / 4)
#define TEAM_INBOX_BYTES (128 * MIB)

/* Small problems take small chunks, so that their few transfers still overlap. */
static int64_t wanted_chunk_bytes(const teams *teams, int64_t tile_bytes)
{
    int64_t bytes = clamped(tile_bytes / 64, MIB, RING_SLOT_BYTES);
    return teams->count > 1 ? smaller(bytes, TEAM_INBOX_BYTES / teams->largest) : bytes;
}

static pipeline *create(const grid *grid, int64_t chunk_bytes, fault *fault)
{
    pipeline *p = allocate(1, sizeof *p, fault);
    if (!p)
        return NULL;
    const teams *teams = grid->teams;
    *p = (pipeline){.grid = grid, .teams = teams, .fault = fault, .window = 128};
    p->lanes = allocate(teams->count, sizeof *p->lanes, fault);
    for (int direction = 0; p->lanes && direction < 2; direction++) {
        for (int team = 0; team < teams->count; team++)
            p->lanes[team][direction].transfers = allocate(p->window, sizeof(transfer), fault);
        p->relayed[direction] = allocate(grid->size, sizeof(MPI_Request), fault);
    }
    if (is_leader(p))
        p->leader.steps = allocate(p->window, sizeof(compute_step), fault);
    if (teams->count > 1)
        p->inbox = allocate(1, chunk_bytes, fault);
    return p;
}

/* Whether the device may be broken, or hold tasks that were never collected. */
static bool left_work_behind(const pipeline *p)
{
    return p->fault->status == STATUS_DEVICE_ERROR || p->has_dropped_tasks;
}

static void destroy(pipeline *p)
{
    if (!p)
        return;
    if (p->leader.station)
        station_return(p->leader.station, left_work_behind(p));
    else if (p->ring)
        ring_give_back(p->ring);
    for (int direction = 0; p->lanes && direction < 2; direction++) {
        for (int team = 0; team < p->teams->count; team++)
            free(p->lanes[team][direction].transfers);
        free(p->relayed[direction]);
    }
    free(p->lanes);
    free(p->leader.steps);
    free(p->inbox);
    free(p);
}

/* Returns the device memory that this rank can answer for. `p` may be NULL after a fault. */
static int64_t acquire(pipeline *p, const teams *teams, int64_t least, int64_t wanted, const task *solver,
                       fault *fault)
{
    int64_t capacity = smaller(wanted, settings_get()->device_memory);
    budget_allows(least, fault);
    ring_address address = {0};
    if (p && !failed(fault) && is_leader(p) && (p->leader.station = station_lease(teams->device, fault))) {
        capacity = station_reserve(p->leader.station, least, wanted, solver, fault);
        p->ring = p->leader.station->ring;
        address = p->leader.station->address;
    }
    MPI_MUST(MPI_Bcast, &address, sizeof address, MPI_BYTE, 0, teams->comm);
    if (p && !failed(fault) && !is_leader(p) && address.token)
        p->ring = ring_borrow(address, fault);
    return capacity;
}

pipeline *pipeline_open(const grid *grid, pipeline_request *request, verdict *outcome, fault *fault)
{
    int64_t chunk_bytes = wanted_chunk_bytes(grid->teams, request->wanted_tile_bytes);
    int64_t least = larger(LEAST_BUDGET, request->least_tile_bytes + LEAST_STAGING);
    int64_t wanted = larger(least, request->wanted_tile_bytes + STAGING_SLOTS * chunk_bytes);

    pipeline *p = create(grid, chunk_bytes, fault);
    bool is_first = grid->teams->mine == 0, is_idle = request->first_team_only && !is_first;
    int64_t capacity = acquire(p, grid->teams, is_idle ? LEAST_BUDGET : least,
                               is_idle ? LEAST_BUDGET : wanted, is_first ? request->solver : NULL, fault);
    int64_t minima[] = {is_idle ? wanted : capacity, request->claim, request->digest,
                        -(int64_t)request->digest};
    *outcome = grid_vote(grid, fault->status, minima, COUNT_OF(minima));
    if (outcome->status == STATUS_OK && minima[2] != -minima[3])
        outcome->status = STATUS_DECLINED;
    if (!p || outcome->status != STATUS_OK) {
        destroy(p);
        return NULL;
    }
    p->capacity = minima[0];
    request->claim = minima[1];
    if (p->capacity < wanted)
        chunk_bytes = smaller(chunk_bytes, smaller(p->capacity / 4, p->capacity - request->least_tile_bytes) /
                                               STAGING_SLOTS);
    p->chunk_bytes = rounded_down(chunk_bytes, 256);
    p->room = p->capacity - STAGING_SLOTS * p->chunk_bytes;
    transport_begin(p);
    find_direct_arrays(p, request);
    return p;
}

call_result pipeline_close(pipeline *p, verdict *outcome, traffic *moved)
{
    pipeline_fence(p);
    /* Also tells each leader that its members have left the ring. */
    *outcome = grid_vote(p->grid, p->fault->status, NULL, 0);
    call_result result = outcome->status == STATUS_OK ? CALL_DONE
                         : p->gate.state == GATE_OPEN ? CALL_FAILED_WRITTEN
                                                      : CALL_FAILED_UNTOUCHED;
    *moved = p->leader.moved;
    moved->peer_bytes += is_leader(p) ? atomic_load(&p->ring->relayed_bytes.value) : 0;
    transport_end(p, *outcome);
    destroy(p);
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
