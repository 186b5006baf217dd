/* A leader's dealings with other teams' device memory. Each function returns when it is done, and keeps the
 * rest of the pipeline moving meanwhile. Leaders come here in the same order, so none waits for ever. */
#include "mover/pipeline_state.h"

#include "support/memory.h"

#include <stdlib.h>

/* So that an exchange has no more peers than a convoy takes. */
enum { LONGEST_REACH = MAX_SHARERS / 2 - 1 };

static int reach_of(const teams *teams)
{
    return (int)clamped(MAX_PARCELS / (2 * teams->largest), 1, smaller(LONGEST_REACH, teams->count - 1));
}

void courier_create(courier *c, const teams *teams, int64_t chunk_bytes, fault *fault)
{
    c->reach = reach_of(teams);
    int64_t most = (2 * (int64_t)c->reach + 1) * teams->largest;
    c->parcels = allocate(most, sizeof *c->parcels, fault);
    c->copies = allocate(most, sizeof *c->copies, fault);
    c->bounces = allocate(most, sizeof *c->bounces, fault);
    c->requests = allocate(most, sizeof(MPI_Request), fault);
    c->bounce = allocate(2 * COURIER_SLOTS, chunk_bytes, fault);
    c->parties = allocate(teams->count, sizeof *c->parties, fault);
}

void courier_free(courier *c)
{
    free(c->parcels);
    free(c->copies);
    free(c->bounces);
    free(c->requests);
    free(c->bounce);
    free(c->parties);
}

int64_t courier_part_bytes(const pipeline *p)
{
    return rounded_down(COURIER_SLOTS * p->chunk_bytes / (p->leader.courier.reach + 1), 256);
}

void courier_await(pipeline *p, task next)
{
    prerequisites needed = prerequisites_of(p, LANE_COUNT, &next);
    while (!are_met(p, &needed))
        advance_or_yield(p);
}

void courier_run(pipeline *p, task work)
{
    submit_task(p, QUEUE_COURIER, work);
    while (p->leader.finished[QUEUE_COURIER] < p->leader.submitted[QUEUE_COURIER])
        advance_or_yield(p);
}

void courier_copy(pipeline *p, const rectangle_copy *copies, int count)
{
    if (count)
        courier_run(p, (task){TASK_COPY_IN, .copies = copies, .copy_count = count});
}

/* Between the device and the bounce buffer, for the parcels that go one way. */
static void bounce(pipeline *p, int count, bool are_outgoing)
{
    courier *c = &p->leader.courier;
    char *on_host = c->bounce;
    int copies = 0;
    for (const parcel *x = c->parcels; x < c->parcels + count; on_host += x++->bytes)
        if (x->is_outgoing == are_outgoing) {
            c->bounces[copies++] =
                contiguous_copy(are_outgoing ? on_host : x->data, are_outgoing ? x->data : on_host, x->bytes);
            p->leader.moved.bus_bytes += x->bytes;
        }
    courier_copy(p, c->bounces, copies);
}

static void exchange_over_mpi(pipeline *p, int count)
{
    courier *c = &p->leader.courier;
    bounce(p, count, true);
    char *on_host = c->bounce;
    for (int i = 0; i < count; on_host += c->parcels[i++].bytes) {
        int bytes = (int)c->parcels[i].bytes, peer = team_leader(p->teams, c->parcels[i].peer);
        if (c->parcels[i].is_outgoing)
            MPI_MUST(MPI_Issend, on_host, bytes, MPI_BYTE, peer, TAG_COURIER, p->grid->comm, &c->requests[i]);
        else
            MPI_MUST(MPI_Irecv, on_host, bytes, MPI_BYTE, peer, TAG_COURIER, p->grid->comm, &c->requests[i]);
    }
    while (!all_complete(count, c->requests))
        advance_or_yield(p);
    bounce(p, count, false);
}

void courier_exchange(pipeline *p, int count)
{
    leader_state *l = &p->leader;
    for (int i = 0; i < count; i++)
        l->moved.peer_bytes += l->courier.parcels[i].is_outgoing ? 0 : l->courier.parcels[i].bytes;
    if (p->teams->transport.state != FABRIC_CONNECTED || 2 * p->teams->largest > MAX_PARCELS) {
        exchange_over_mpi(p, count);
    } else if (count) {
        memcpy(l->convoy.parcels, l->courier.parcels, (size_t)count * sizeof(parcel));
        l->convoy.parcel_count = count;
        convoy_begin(p);
        while (l->convoy.phase != CONVOY_IDLE)
            advance_or_yield(p);
    }
}

void pipeline_scatter(pipeline *p, int distance, view whole, view inbox)
{
    finish_held_transfers(p);
    if (!is_leader(p))
        return;
    int teams = p->teams->count, to = (p->teams->mine + distance) % teams,
        from = (p->teams->mine + teams - distance) % teams;
    view slice = view_col_panel(whole, (range){to * view_cols(inbox), view_cols(inbox)});
    courier_await(p, (task){.a = slice, .c = inbox});
    int64_t bytes = inbox.ld * view_cols(inbox) * element_size(inbox.type), part = courier_part_bytes(p);
    for (int64_t at = 0; at < bytes; at += part) {
        parcel *pair = p->leader.courier.parcels;
        pair[0] = (parcel){(char *)view_corner(&slice) + at, smaller(part, bytes - at), to, true};
        pair[1] = (parcel){(char *)view_corner(&inbox) + at, pair[0].bytes, from, false};
        courier_exchange(p, 2);
    }
}
