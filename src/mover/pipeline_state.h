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

enum { MAX_SHARERS = 16 };

/* Teams that get the same upload. They take turns to bring a chunk over the bus and pass it to the others. */
typedef struct {
    int count; /* 0 or 1 if there are no others */
    int first_turn;
    int teams[MAX_SHARERS];
} sharers;

typedef struct {
    view host, tile; /* `host` is never transposed */
    sharers sharers;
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
    MPI_Request request;
    int followed_team;
    int64_t after_followed;
    view held_host, held_tile; /* an upload that waits for others of the same view */
    bool holds_upload;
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

/* A few chunks of a shared upload on their way between devices. */
typedef struct {
    enum { BATCH_NONE, BATCH_AGREEING, BATCH_MOVING, BATCH_REPORTING } phase;
    int64_t end;
    int is_well, peer_is_well[MAX_SHARERS];
    MPI_Request sends[MAX_SHARERS], receives[MAX_SHARERS];
} batch;

/* Where a member's array for an operand lies, as its leader needs to know it. */
typedef struct {
    whereabouts where;
    bool is_empty, is_exported;
    ipc_handle handle;
    int64_t ld;
    char *data;   /* in the member's process, and then in the leader's */
    void *mapped; /* from the handle */
} passport;

/* What only a leader tracks. */
typedef struct {
    station *station;
    int64_t submitted[QUEUE_COUNT], finished[QUEUE_COUNT];
    int64_t done[LANE_COUNT];
    chunk on_the_way[2][CHUNKS_ON_THE_WAY];
    int64_t staged; /* upload chunks that are whole in the staging area */
    batch batch;
    traffic moved;
    memory_grant memory;
    passport (*passports)[MAX_OPERANDS]; /* by rank, where there is one team */
    rectangle_copy *copies;              /* for the tasks in the queues */
    bool awaits_gate;
    cursor gather_at;
    compute_step *steps; /* the most recent `window` of them */
    int64_t recorded_steps;
} leader_state;

struct pipeline {
    const grid *grid;
    const teams *teams;
    call_terms *terms;
    fault *fault;
    /* A bit for each operand that the leader copies straight from the ranks' arrays; and if some are on the
     * device. */
    unsigned reached, reached_on_device;
    bool is_in_place;
    ring *ring;
    int64_t chunk_bytes, capacity, room, window;
    int next_array, held_uploads;
    int64_t repeated_bytes;
    lane (*lanes)[2];        /* by team, then LANE_UP or LANE_DOWN */
    MPI_Request *relayed[2]; /* for the chunk in flight on this team's lanes */
    int relayed_count[2];
    char *inbox; /* a share of another team's download */
    bool inbox_is_taken;
    bool fed_while_copying; /* the device, in this turn */
    bool has_dropped_tasks; /* that the device may still hold */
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

static inline const transfer *own_transfer(const pipeline *p, lane_id direction, int64_t index)
{
    return transfer_at(p, &p->lanes[p->teams->mine][direction], index);
}

static inline const chunk *chunk_number(const pipeline *p, lane_id direction, int64_t n)
{
    return &p->leader.on_the_way[direction][n % CHUNKS_ON_THE_WAY];
}

static inline char *staging_slot(const pipeline *p, lane_id direction, int64_t n)
{
    return p->leader.memory.arena.data + (direction * (int64_t)RING_SLOTS + n % RING_SLOTS) * p->chunk_bytes;
}

static inline int64_t chunk_size(const transfer *t, const chunk *c)
{
    return c->rows.length * c->cols.length * element_size(t->host.type);
}

/* The team whose bus the chunk crosses. */
static inline int carrier_of(const transfer *t, const chunk *c)
{
    return t->sharers.count > 1 ? t->sharers.teams[(t->sharers.first_turn + c->ordinal) % t->sharers.count]
                                : t->tile.team;
}

static inline bool is_draining(const pipeline *p)
{
    return failed(p->fault) || p->gate.state == GATE_SHUT;
}

static inline bool all_complete(int count, MPI_Request *requests)
{
    int complete;
    MPI_MUST(MPI_Testall, count, requests, &complete, MPI_STATUSES_IGNORE);
    return complete;
}

/* Collective, around a call. */
void transport_begin(pipeline *p);
void transport_end(pipeline *p, verdict outcome);

bool can_work_in_place(const teams *teams, const call_terms *terms);

/* Collective, where there is one team. */
void reach_arrays(pipeline *p);
void release_arrays(pipeline *p);

bool is_direct(const pipeline *p, lane_id direction, const transfer *t, const chunk *c);
bool is_overwritten(const transfer *t, const chunk *c);

/* The copies between a direct chunk's shares and a staging slot. Returns how many there are. */
int list_direct_copies(const pipeline *p, const transfer *t, const chunk *c, char *slot, bool is_to_slot,
                       rectangle_copy *copies);

/* Each of these does what can be done without waiting, and says whether anything could. */
bool advance_uploads(pipeline *p, int team);
bool advance_downloads(pipeline *p, int team);
bool advance_gate(pipeline *p);
bool advance_device(pipeline *p);
bool advance_sharing(pipeline *p);

#endif
