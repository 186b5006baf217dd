/* The inside of a pipeline, shared by the files that implement it. */
#ifndef SCALIFT_PIPELINE_STATE_H
#define SCALIFT_PIPELINE_STATE_H

#include "grid/teams.h"
#include "mover/chunk.h"
#include "mover/pipeline.h"
#include "mover/station.h"
#include "mover/tags.h"

/* A team has three lanes of operations. Each lane finishes its operations in order. */
typedef enum { LANE_UP, LANE_DOWN, LANE_COMPUTE, LANE_COUNT } lane_id;

/* How many operations of each lane must be done on the device first. Only the leader keeps these. */
typedef struct {
    int64_t count[LANE_COUNT];
} prerequisites;

typedef struct {
    view host, tile; /* `host` is never transposed */
    scalar beta;
    prerequisites on_device;
    int64_t after_opposite; /* transfers of the opposite lane that this rank must have handled first */
    int followed_team;      /* likewise for another team's downloads */
    int64_t after_followed;
} transfer;

/* One team's uploads or downloads, as far as this rank's own data goes. */
typedef struct {
    transfer *transfers; /* the most recent `window` of them */
    int64_t recorded;
    cursor at;
    int64_t chunks; /* handled so far */
    bool in_flight; /* the chunk at `at` waits for MPI */
    MPI_Request send;
    int followed_team;
    int64_t after_followed;
} lane;

typedef struct {
    task work;
    prerequisites on_device;
} compute_step;

/* The vote before the first write to the user's memory. */
typedef enum { GATE_IDLE, GATE_WANTED, GATE_GATHERING, GATE_VOTING, GATE_OPEN, GATE_SHUT } gate_state;

typedef struct {
    gate_state state;
    int first_team;
    int any_failed;
    MPI_Request request;
} write_gate;

/* A chunk is on its way from being packed until it has left both the ring and the device's staging slots. */
enum { CHUNKS_ON_THE_WAY = 2 * RING_SLOTS };

/* What only a leader tracks. */
typedef struct {
    station *station;
    int64_t submitted[QUEUE_COUNT], finished[QUEUE_COUNT];
    int64_t done[LANE_COUNT];
    chunk on_the_way[2][CHUNKS_ON_THE_WAY];
    cursor gather_at;
    compute_step *steps; /* the most recent `window` of them */
    int64_t recorded_steps;
} leader_state;

struct pipeline {
    const grid *grid;
    const teams *teams;
    fault *fault;
    ring *ring;
    int64_t chunk_bytes, capacity, room, window;
    int next_array;
    lane (*lanes)[2];        /* by team, then LANE_UP or LANE_DOWN */
    MPI_Request *relayed[2]; /* for the chunk in flight on this team's lanes */
    int relayed_count[2];
    char *inbox; /* a share of another team's download */
    write_gate gate;
    leader_state leader;
};

static inline bool is_leader(const pipeline *p)
{
    return p->teams->position == 0;
}

static inline transfer *transfer_at(const pipeline *p, const lane *l, int64_t index)
{
    return &l->transfers[index % p->window];
}

static inline char *ring_slot(const pipeline *p, lane_id direction, int64_t chunk_number)
{
    return (direction == LANE_UP ? p->ring->up : p->ring->down) + chunk_number % RING_SLOTS * p->chunk_bytes;
}

/* Each of these does what can be done without waiting, and says whether anything could. */
bool advance_uploads(pipeline *p, int team);
bool advance_downloads(pipeline *p, int team);
bool advance_gate(pipeline *p);
bool advance_device(pipeline *p);

#endif
