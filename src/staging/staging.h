/* Between the ranks' arrays and the teams' devices.
 *
 *   arrays <--> ring <--copy--> slots <--arrange, gather--> tiles
 *
 * A transfer goes in rounds, in each of which every team has at most one chunk. Every rank takes transfers,
 * rounds and teams in one order, so none waits for ever however few messages it keeps in flight. Chunk n of a
 * team and a direction uses slot n mod RING_SLOTS on the device, and n mod `ring_slots` in the ring. */
#ifndef SCALIFT_STAGING_H
#define SCALIFT_STAGING_H

#include "runtime/runtime.h"
#include "staging/commit_vote.h"
#include "staging/direct.h"

typedef struct {
    transfer own;
    chunking cut; /* of the own part */
    int64_t chunk_bytes, rounds;
    region extent;          /* of all parts, on the host */
    int64_t after_opposite; /* transfers of the other direction that this rank must have finished first */
    int64_t number;         /* in the leader's schedule, if there is an own part */
} staged_transfer;

/* Other teams' parts are worked out when their turn comes. */
typedef struct {
    transfers all;
    _Alignas(max_align_t) char state[MAX_STATE_BYTES];
} kept_transfers;

typedef struct {
    int64_t transfer, round;
    int turn;       /* within the round */
    int64_t chunks; /* of this team, so far */
} cursor;

enum { MAX_REQUESTS = 32 };

/* They are finished in order. A null request marks the end of something. */
typedef struct {
    mpi_handle requests[MAX_REQUESTS];
    int64_t begun, finished, marks;
} request_queue;

typedef struct {
    chunk chunk;
    int64_t transfer;
} queued_chunk;

typedef struct {
    int64_t recorded;
    staged_transfer transfers[WINDOW];
    kept_transfers *others; /* likewise; NULL for one team */

    /* host_side.c: this rank's own shares. */
    cursor at;
    request_queue sends; /* its marks count the finished transfers */

    /* relay.c: the shares of other teams' ranks in this team's chunks. */
    cursor relay_at;
    request_queue relayed; /* its marks count the finished chunks */

    /* device_side.c. A chunk stays until it has left both the ring and the device's slots. */
    cursor device_at;
    queued_chunk queued[2 * RING_SLOTS];
} staging_lane;

typedef struct staging {
    const grid *grid;
    runtime *runtime; /* NULL unless this rank leads */
    ring *ring;
    char *slots;
    int64_t ring_slots;
    int64_t chunk_bytes, slot_bytes; /* chunks that bypass the ring fill a slot */
    direct_arrays direct;
    commit_vote vote;
    staging_lane lanes[2]; /* LANE_UP and LANE_DOWN */

    char *inbox; /* for a share of another team's download */
    mpi_handle inbox_request;
    bool is_receiving;
    bool fed_while_copying; /* the device, in this turn */

    rectangle_copy *copies; /* for the tasks in the queues */
    bool has_first_result;
    int64_t bus_bytes;
} staging;

/* Collective in effect: each rank makes the same calls. */
bool staging_has_room(const staging *s, lane_id direction);
void staging_record(staging *s, lane_id direction, const transfers *all);
bool staging_is_idle(const staging *s);

transfer staging_part(const staging *s, const transfers *all, int team);

/* Between a transfer's tile and one of its chunks, which lies packed at `data`. */
task transform_of_chunk(lane_id direction, const transfer *t, const chunk *c, char *data);

bool advance_shares(staging *s, lane_id direction);
bool advance_relay(staging *s, lane_id direction);

/* For a leader. Makes no MPI call. */
bool advance_device(staging *s);

static inline const staged_transfer *transfer_at(const staging *s, lane_id direction, int64_t index)
{
    return &s->lanes[direction].transfers[index % WINDOW];
}

static inline char *ring_slot(const staging *s, lane_id direction, int64_t n)
{
    return (direction == LANE_UP ? ring_up : ring_down)(s->ring) + n % s->ring_slots * s->chunk_bytes;
}

/* Whether the ranks may fill, or empty, the slot of this chunk. */
static inline bool slot_is_ready(const staging *s, lane_id direction, int64_t n)
{
    return direction == LANE_UP ? n < s->ring->uploaded.value + s->ring_slots
                                : s->vote.state >= VOTE_PASSED && n < s->ring->landed.value;
}

/* Each member does so once for its own share and, with several teams, once for those that it relays. */
static inline void tick_slot(const staging *s, lane_id direction, int64_t n)
{
    (direction == LANE_UP ? s->ring->filled : s->ring->emptied)[n % RING_SLOTS].value++;
}

/* Moves the cursor on to this team's next chunk, as far as transfers are recorded. */
bool find_own_chunk(const staging *s, lane_id direction, cursor *at, chunk *found);

/* NULL if the queue is full. */
MPI_Request *queue_request(request_queue *q);
bool queue_advance(request_queue *q);

#endif
