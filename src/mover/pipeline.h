/* Runs one call's uploads, device tasks and downloads, overlapped.
 *
 * Every rank of the grid records the same operations in the same order, for all teams. The result is as if
 * each team's operations ran one by one: the pipeline finds their dependencies from the views. Operations
 * of different teams are unordered, unless a fence or pipeline_follow separates them.
 *
 * A failure does not stop the sequence. The rank that failed keeps its counters moving, so nobody waits
 * for ever, and the next vote tells the others. */
#ifndef SCALIFT_PIPELINE_H
#define SCALIFT_PIPELINE_H

#include "device/task.h"
#include "grid/grid.h"
#include "mover/arrays.h"
#include "support/report.h"

typedef struct pipeline pipeline;

/* What the caller of a routine decides, whichever routine it is. */
typedef struct {
    const char *routine;
    int64_t math;
    bool insists;          /* on a device */
    bool cannot_forward;   /* so the engine answers for singular matrices too */
    bool has_device_array; /* on some rank */
    uint32_t digest;       /* of the global arguments; the call is declined if ranks differ */
    buffer device_workspace, host_workspace;
    user_array arrays[MAX_OPERANDS];
    int array_count;
} call_terms;

typedef struct {
    int64_t least_tile_bytes;  /* what the algorithm cannot do without */
    int64_t wanted_tile_bytes; /* more would not help it */
    /* Something each rank knows only of itself. Stays true if it holds on all of them. */
    bool claim;
    const task *solver;   /* the shape of the largest solver task, if any; solvers run on the first team */
    bool first_team_only; /* the others then need no room */
    bool scatters;        /* uses pipeline_scatter */
    /* If positive, the algorithm can work on a lone rank's device arrays where they lie, with this much room.
     */
    int64_t in_place_bytes;
} pipeline_request;

/* Collective; the grid has teams. Returns NULL on all ranks if any has or meets a fault. */
pipeline *pipeline_open(const grid *grid, call_terms *terms, pipeline_request *request, verdict *outcome,
                        fault *fault);

/* Local. The device workspace with which that call would have all that it wants; 0 unless this rank leads. */
int64_t pipeline_measure(const grid *grid, const call_terms *terms, const pipeline_request *request,
                         fault *fault);

/* Whether the grid is one rank, with all its arrays on its device and within the reach of BLAS's integers. */
bool can_work_in_place(const teams *teams, const call_terms *terms);

/* The operand as a tile, if the call works in place; else unchanged. */
view pipeline_in_place(const pipeline *p, view operand);

typedef enum { CALL_DONE, CALL_FAILED_UNTOUCHED, CALL_FAILED_WRITTEN } call_result;

/* Collective. Finishes all operations, and gives the same result on every rank. Only leaders see traffic. */
call_result pipeline_close(pipeline *p, verdict *outcome, traffic *moved);

const grid *pipeline_grid(const pipeline *p);
int pipeline_teams(const pipeline *p);

/* Transfers smaller than this do not fill the bus. */
int64_t pipeline_chunk_bytes(const pipeline *p);

/* Device memory is a stack, laid out alike on every team. */
int64_t pipeline_room(const pipeline *p);
int64_t tile_bytes(element_type type, int64_t rows, int64_t cols);

/* A general tile on team 0, stored in the same orientation as `like` so that moving it transposes nothing. */
view pipeline_tile(pipeline *p, view like, int64_t rows, int64_t cols);

static inline view on_team(view tile, int team)
{
    tile.team = team;
    return tile;
}

/* A column on team 0 for pivots, eigenvalues and the like. */
view pipeline_column(pipeline *p, int64_t bytes);
int64_t column_bytes(int64_t bytes);

/* A column of integers that every rank has, as a host view. */
view pipeline_replicated(pipeline *p, int *values, int64_t count);

/* A fence, after which the tiles made since pipeline_room gave `room` are gone. */
void pipeline_release(pipeline *p, int64_t room);

/* tile = host, where `host` is stored. If several teams get the same view with nothing recorded between, it
 * crosses the bus once where their devices can pass it on. */
void pipeline_upload(pipeline *p, view host, view tile);

/* host = tile + beta host, where `host` is stored. */
void pipeline_download(pipeline *p, view tile, scalar beta, view host);

/* `whole` is a tile with a slice of columns for each team, each stored as `inbox` is. Every team sends the
 * one that is `distance` teams on its slice, which arrives in that team's inbox. */
void pipeline_scatter(pipeline *p, int distance, view whole, view inbox);

/* On the team of work.c. */
void pipeline_run(pipeline *p, task work);

/* Collective, and a fence. Runs a solver task and returns its INFO, or SOLVER_FAILED if any rank has a fault.
 */
enum { SOLVER_FAILED = -1 };
int64_t pipeline_solve(pipeline *p, task work);

/* Collective, and a fence. Each leader finds its device's algorithms for a matmul task, and has their number
 * returned; other ranks get 0. If one finds none, the call fails as unsupported, with `name` in the message.
 */
int pipeline_list_algorithms(pipeline *p, const task *work, matmul_choice *found, int capacity,
                             const char *name);

/* Collective, and a fence. The largest of the first `teams` teams' copies of one FP64 element, which is a NaN
 * or not negative. */
double pipeline_largest(pipeline *p, view element, int teams);

/* Collective, and a fence. Gives every rank a short column of the first team, in memory that is not the
 * user's. Returns false if any rank has a fault. */
bool pipeline_fetch(pipeline *p, view column, void *copy);

/* Collective, and a fence. Zeroed memory for free(), on all ranks or on none. None is no fault. */
void *pipeline_allocate(pipeline *p, int64_t count, int64_t size);

/* For all ranks alike. Leaves the call to ScaLAPACK, unless it has begun to write or cannot be forwarded;
 * says which. */
bool pipeline_decline(pipeline *p, const char *reason);

/* For all ranks alike, before anything is written. The call fails where it cannot be forwarded. */
void pipeline_refuse(pipeline *p, status cause, const char *reason);

/* Whether this rank has a fault. After a collective step that failed, all have. */
bool pipeline_has_failed(const pipeline *p);

/* Later downloads of `team` reach memory after those recorded so far for `earlier_team`. */
void pipeline_follow(pipeline *p, int team, int earlier_team);

/* Returns when this rank has done its part of everything recorded. That orders all access to the user's
 * arrays without any message, because each element is only ever touched by the rank that owns it. */
void pipeline_fence(pipeline *p);

#endif
