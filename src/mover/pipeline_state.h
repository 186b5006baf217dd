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
    int64_t chunk_bytes;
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

typedef enum { GATE_IDLE, GATE_WANTED, GATE_GATHERING, GATE_VOTING, GATE_OPEN, GATE_SHUT } gate_state;

typedef struct {
    gate_state state;
    int first_team;
    int any_failed;
    MPI_Request request;
} write_gate;

/* A chunk is on its way from being packed until it has left both the ring and the device's staging slots. */
enum { CHUNKS_ON_THE_WAY = 2 * RING_SLOTS };

/* Parcels on their way between devices. */
typedef struct {
    enum { CONVOY_IDLE, CONVOY_AGREEING, CONVOY_MOVING, CONVOY_REPORTING } phase;
    int parcel_count, peer_count, peers[MAX_SHARERS];
    parcel parcels[MAX_PARCELS];
    int is_well, peer_is_well[MAX_SHARERS];
    MPI_Request sends[MAX_SHARERS], receives[MAX_SHARERS];
} convoy;

/* A team's transfers to and from device arrays, as every leader follows them. */
typedef struct {
    transfer held[2];
    bool holds[2];
    cursor at;
    chunk chunk;
    view block;
    bool has_chunk, moves; /* in this turn */
} party;

/* The courier's part of the staging area is as large as so many chunks. */
#define COURIER_SLOTS INT64_C(16)

typedef struct {
    int reach; /* in one exchange a leader sends to so many teams, and receives from as many */
    parcel *parcels;
    rectangle_copy *copies, *bounces;
    MPI_Request *requests;
    char *bounce;   /* host memory, for where there is no fabric */
    party *parties; /* by team; NULL unless the call has a courier */
    bool holds_any[2];
} courier;

/* Where a member's array for an operand lies, as its leader needs to know it. */
typedef struct {
    whereabouts where;
    bool is_empty, is_overwritten, is_exported;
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
    int64_t batch_end;
    convoy convoy;
    courier courier;
    traffic moved;
    memory_grant memory;
    passport *passports;    /* by member, then operand */
    rectangle_copy *copies; /* for the tasks in the queues */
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
    bool is_in_place, has_courier;
    ring *ring;
    int64_t chunk_bytes, capacity, room, window;
    int64_t slot_bytes; /* of the staging area, and so of chunks that bypass the ring */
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
    return p->leader.memory.arena.data + (direction * (int64_t)RING_SLOTS + n % RING_SLOTS) * p->slot_bytes;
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
    int complete = true;
    for (int i = 0; complete && i < count; i++)
        MPI_MUST(MPI_Test, &requests[i], &complete, MPI_STATUS_IGNORE);
    return complete;
}

static inline share share_of_rank(const pipeline *p, const view *block, int rank)
{
    int row = rank / p->grid->cols, col = rank % p->grid->cols;
    return block->is_row_major ? chunk_share(block, col, row) : chunk_share(block, row, col);
}

static inline bool is_reached(const pipeline *p, const view *host)
{
    return p->reached >> host->operand & 1;
}

static inline bool is_replicated(const pipeline *p, const view *host)
{
    return host->rows.layout.procs * host->cols.layout.procs < p->grid->size;
}

static inline share share_of_member(const pipeline *p, const view *block, int team, int position)
{
    return share_of_rank(p, block, p->teams->members[p->teams->first_member[team] + position]);
}

/* What a transfer does to its tile. */
static inline task task_of_transfer(lane_id direction, const transfer *t)
{
    return direction == LANE_UP ? (task){.c = t->tile} : (task){.a = t->tile};
}

bool is_in_the_way(lane_id direction, const transfer *earlier, const task *next);

/* `next` reads a and b and writes c. Its own lane keeps order by itself. */
prerequisites prerequisites_of(const pipeline *p, lane_id own, const task *next);
bool are_met(const pipeline *p, const prerequisites *needed);

void submit_task(pipeline *p, queue_id queue, task work);

/* Between a transfer's tile and one of its chunks, which lies packed at `data`. */
task transform_of_chunk(lane_id direction, const transfer *t, const chunk *c, char *data);

/* The vote waits for the first result of this team, if any. */
void want_gate(pipeline *p, int first_team);
void await_gate(pipeline *p);

/* Collective, around a call. */
void transport_begin(pipeline *p);
void transport_end(pipeline *p, verdict outcome);

/* Collective. */
void reach_arrays(pipeline *p);
void release_arrays(pipeline *p);

bool is_direct(const pipeline *p, lane_id direction, const transfer *t, const chunk *c);
bool is_overwritten(const transfer *t, const chunk *c);

/* Between a member's array and its share's place in a packed chunk. */
rectangle_copy direct_copy(const pipeline *p, const view *block, int position, share s, char *slot,
                           bool is_to_slot);

/* The copies between a direct chunk's shares and a staging slot. Returns how many there are. */
int list_direct_copies(const pipeline *p, const transfer *t, const chunk *c, char *slot, bool is_to_slot,
                       rectangle_copy *copies);

/* The parcels, and any peers that none of them names, are added first. */
void convoy_add_peer(convoy *c, int team);
void convoy_begin(pipeline *p);

void courier_create(courier *c, const teams *teams, int64_t chunk_bytes, fault *fault);
void courier_free(courier *c);
int64_t courier_part_bytes(const pipeline *p);

/* Until nothing recorded is in the way of `next`. */
void courier_await(pipeline *p, task next);
void courier_run(pipeline *p, task work);
void courier_copy(pipeline *p, const rectangle_copy *copies, int count);

/* The first `count` of the courier's parcels. */
void courier_exchange(pipeline *p, int count);

void hold_far_transfer(pipeline *p, lane_id direction, transfer next);
void finish_held_transfers(pipeline *p);

/* Finishes the held transfers if the team's next operation depends on one. */
void make_way_for(pipeline *p, int team, const task *next);

void advance_or_yield(pipeline *p);

/* Each of these does what can be done without waiting, and says whether anything could. */
bool advance_uploads(pipeline *p, int team);
bool advance_downloads(pipeline *p, int team);
bool advance_gate(pipeline *p);
bool advance_device(pipeline *p);
bool advance_sharing(pipeline *p);
bool advance_convoy(pipeline *p);

#endif
